//! The messages to the helper that stops commands if the server dies: an id, or its negative to take it back.

use std::os::fd::BorrowedFd;

/// Runs in the child, so it makes only system calls.
pub fn announce_self(pipe: BorrowedFd) {
    tell(pipe, rustix::process::getpid().as_raw_pid());
}

pub fn tell(pipe: BorrowedFd, message: i32) {
    let _ = rustix::io::retry_on_intr(|| rustix::io::write(pipe, &message.to_ne_bytes()));
}

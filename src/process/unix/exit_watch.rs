//! Learning that a child has exited, without reaping it.

use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::Once;

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::signal::unix::{SignalKind, signal};

use super::most_open_files;
use super::system::process_descriptor;
use crate::process::Exit;

/// Where the server's parent ignored SIGCHLD, a quick child would leave no exit status.
pub fn keep_exit_statuses() {
    static RESET: Once = Once::new();
    // SAFETY: the default action runs no code. Nothing listens for SIGCHLD before the first child starts.
    RESET.call_once(|| unsafe {
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
    });
}

pub struct ExitWatch {
    child: Pid,
    /// Readable once this child has exited. Without one there is only SIGCHLD, which wakes the waiter
    /// of every live command at each exit.
    descriptor: Option<AsyncFd<OwnedFd>>,
}

impl ExitWatch {
    pub fn new(child: Pid) -> Self {
        // SAFETY: an `OwnedFd` stays open, and the same, for as long as the `AsyncFd` holds it.
        let register = |fd| unsafe { AsyncFd::register_with_interest(fd, Interest::READABLE) }.ok();
        Self {
            child,
            descriptor: process_descriptor(child)
                .filter(can_be_spared)
                .and_then(register),
        }
    }

    pub async fn exit(&self) -> Exit {
        if let Some(descriptor) = &self.descriptor
            && descriptor.readable().await.is_ok()
            && let Some(exit) = self.exit_so_far()
        {
            return exit;
        }
        let mut exits = signal(SignalKind::child()).expect("SIGCHLD can be caught");
        loop {
            if let Some(exit) = self.exit_so_far() {
                return exit;
            }
            exits.recv().await;
        }
    }

    fn exit_so_far(&self) -> Option<Exit> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let Ok(status) = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(self.child), options))
        else {
            return Some(Exit::Code(-1));
        };
        status.map(|status| match status.terminating_signal() {
            Some(signal) => Exit::Signal(signal),
            None => Exit::Code(status.exit_status().unwrap_or(-1)),
        })
    }
}

/// Pipes and connections can't do without descriptors, so these are kept only while few are in use. A
/// new descriptor takes the lowest free number.
fn can_be_spared(descriptor: &OwnedFd) -> bool {
    (descriptor.as_raw_fd() as usize) < most_open_files() / 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_exit_is_seen_with_or_without_a_descriptor() {
        let without_descriptor = |child| ExitWatch {
            child,
            descriptor: None,
        };
        for watch in [ExitWatch::new, without_descriptor] {
            for (script, expected) in [("exit 7", Exit::Code(7)), ("kill -9 $$", Exit::Signal(9))] {
                let mut child = std::process::Command::new("/bin/sh")
                    .args(["-c", &format!("read line; {script}")])
                    .stdin(std::process::Stdio::piped())
                    .spawn()
                    .unwrap();
                let watch = watch(Pid::from_child(&child));
                let release = async { drop(child.stdin.take()) };
                let (exit, ()) = tokio::join!(biased; watch.exit(), release);
                assert_eq!(exit, expected);
                assert_eq!(watch.exit().await, expected);
                child.wait().expect("the child is still there to reap");
            }
        }
    }
}

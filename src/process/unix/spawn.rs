//! What it takes to start a session leader. `clone` does it on Linux, and `fork` elsewhere.

use std::io;
use std::os::fd::BorrowedFd;
use std::path::Path;

use crate::process::Environment;

pub struct Spawn<'a> {
    pub program: &'a Path,
    pub argv: &'a [String],
    pub folder: &'a Path,
    pub environment: &'a Environment,
    /// Becomes stdout and stderr, so that they stay in the order written.
    pub output: BorrowedFd<'a>,
    /// `output` is a terminal, and becomes stdin too.
    pub terminal: bool,
}

/// Runs in the child, once its streams are in place.
pub fn lead_session(terminal: bool) -> io::Result<()> {
    rustix::process::setsid()?;
    if terminal {
        rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?;
    }
    Ok(())
}

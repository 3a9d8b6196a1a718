//! What it takes to start a session leader. `clone` does it on Linux, and `fork` elsewhere.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::BorrowedFd;
use std::path::Path;

use crate::process::Environment;

#[derive(Clone, Copy)]
pub struct Spawn<'a> {
    pub program: &'a Path,
    pub argv: &'a [String],
    pub folder: &'a Path,
    pub environment: &'a Environment,
    pub stdin: Stdin<'a>,
    /// Becomes stdout and stderr, so that they stay in the order written.
    pub output: BorrowedFd<'a>,
    /// Where the child announces itself.
    pub reaper: Option<BorrowedFd<'static>>,
}

#[derive(Clone, Copy)]
pub enum Stdin<'a> {
    Null,
    Pipe(BorrowedFd<'a>),
    /// It also becomes the session's controlling terminal.
    Terminal(BorrowedFd<'a>),
}

/// The part of the child's set-up that is the same however it was started.
#[derive(Clone, Copy)]
pub struct SessionSetup {
    takes_terminal: bool,
    reaper: Option<BorrowedFd<'static>>,
}

impl Spawn<'_> {
    pub(super) fn session_setup(&self) -> SessionSetup {
        SessionSetup {
            takes_terminal: matches!(self.stdin, Stdin::Terminal(_)),
            reaper: self.reaper,
        }
    }
}

impl SessionSetup {
    /// Runs in the child, once its streams are in place. It makes only system calls.
    pub fn apply(self) -> io::Result<()> {
        self.lead_session()?;
        // The child's group is now orphaned, so the kernel discards a stop that is pending.
        unblock_signals();
        Ok(())
    }

    pub fn lead_session(self) -> io::Result<()> {
        rustix::process::setsid()?;
        if let Some(pipe) = self.reaper {
            super::announce::announce_self(pipe);
        }
        if self.takes_terminal {
            rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?;
        }
        Ok(())
    }
}

pub fn unblock_signals() {
    change_mask(libc::SIG_SETMASK, &signal_set(&[]));
}

/// Holds Ctrl-Z back from this thread and the child that it starts. A child that stopped before
/// its exec would leave the server waiting for it.
pub struct StopsDeferred(libc::sigset_t);

impl StopsDeferred {
    pub fn begin() -> Self {
        let stops = signal_set(&[libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU]);
        Self(change_mask(libc::SIG_BLOCK, &stops))
    }
}

impl Drop for StopsDeferred {
    fn drop(&mut self) {
        change_mask(libc::SIG_SETMASK, &self.0);
    }
}

pub fn signal_set(signals: &[libc::c_int]) -> libc::sigset_t {
    let mut set = MaybeUninit::zeroed();
    // SAFETY: the set is plain data, for which zeroes are valid, and both calls only write to it.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for signal in signals {
            libc::sigaddset(set.as_mut_ptr(), *signal);
        }
        set.assume_init()
    }
}

/// Returns the mask that this thread had.
pub fn change_mask(how: libc::c_int, set: &libc::sigset_t) -> libc::sigset_t {
    let mut before = signal_set(&[]);
    // SAFETY: both pointers are to live sets.
    unsafe { libc::pthread_sigmask(how, set, &raw mut before) };
    before
}

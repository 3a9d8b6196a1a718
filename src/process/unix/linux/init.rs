//! The first process in a sandbox's namespaces. It builds the sandbox, starts the command, and ends
//! all that is left when the command does. The command can't be that process itself, as the kernel
//! would shield it from TERM.
//!
//! It is a fork of a server that has threads, so it makes only system calls: no allocating, locking
//! or panicking.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};

use rustix::io::Errno;
use rustix::process::{DumpableBehavior, Pid, Signal, WaitOptions};

use super::clone::{Prepared, Stack, run_in_child};
use super::landlock::{self, Abi};
use super::mounts::Plan;
use super::seccomp;
use super::syscall::checked;
use crate::process::Access;
use crate::process::platform::spawn::{SessionSetup, change_mask, signal_set, unblock_signals};

/// How long others get to finish after the command has, as `> >(tee log)` needs.
const DRAIN: libc::timespec = libc::timespec {
    tv_sec: 0,
    tv_nsec: 50_000_000,
};

/// The rights that root keeps: those over files and users, which builds in containers rely on.
/// They are numbered from CAP_CHOWN to CAP_SETUID, and then CAP_NET_BIND_SERVICE.
const KEPT_CAPABILITIES: [libc::c_ulong; 8] = [0, 1, 3, 4, 5, 6, 7, 10];

/// What the server is told, as three numbers.
#[derive(Clone, Copy)]
pub enum Report {
    Started,
    SetupFailed { errno: i32, mount: usize },
    ExecFailed { errno: i32 },
    Ended { status: i32 },
}

impl Report {
    pub const BYTES: usize = 12;

    fn encode(self) -> [[u8; 4]; 3] {
        let numbers = match self {
            Self::Started => [0, 0, 0],
            Self::SetupFailed { errno, mount } => [1, errno, mount as i32],
            Self::ExecFailed { errno } => [2, errno, 0],
            Self::Ended { status } => [3, status, 0],
        };
        numbers.map(i32::to_ne_bytes)
    }

    pub fn decode(bytes: [u8; Self::BYTES]) -> Self {
        let number = |index: usize| i32::from_ne_bytes(bytes.as_chunks().0[index]);
        match number(0) {
            0 => Self::Started,
            1 => Self::SetupFailed {
                errno: number(1),
                mount: number(2) as usize,
            },
            2 => Self::ExecFailed { errno: number(1) },
            _ => Self::Ended { status: number(1) },
        }
    }
}

pub struct Init<'a> {
    pub server: BorrowedFd<'a>,
    pub plan: &'a mut Plan,
    pub root: Access,
    pub has_own_network: bool,
    pub ruleset: Option<&'a OwnedFd>,
    pub filter: &'static seccompiler::BpfProgram,
    pub abi: Abi,
    /// `None` to try the set-up alone.
    pub command: Option<(&'a Prepared<'a>, SessionSetup)>,
    pub stack: Stack,
}

impl Init<'_> {
    pub fn run(mut self) -> ! {
        let mut mount = usize::MAX;
        let errno = |error: io::Error| error.raw_os_error().unwrap_or(libc::EINVAL);
        let last = match self.build(&mut mount).map(|()| self.start_command()) {
            Err(error) => Report::SetupFailed {
                errno: errno(error),
                mount,
            },
            Ok(Err(error)) => Report::ExecFailed {
                errno: errno(error),
            },
            Ok(Ok(None)) => Report::Started,
            Ok(Ok(Some(command))) => {
                self.tell(Report::Started);
                close_all_but(&mut [self.server.as_raw_fd()]);
                Report::Ended {
                    status: supervise(command),
                }
            }
        };
        self.tell(last);
        // SAFETY: this ends the process without running the server's exit handlers.
        unsafe { libc::_exit(0) }
    }

    fn tell(&self, report: Report) {
        let _ = rustix::io::write(self.server, report.encode().as_flattened());
    }

    fn build(&mut self, mount: &mut usize) -> io::Result<()> {
        // The server's death ends the whole sandbox, with no help from the reaper.
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        if let Some((prepared, session)) = self.command {
            prepared.take_streams()?;
            session.lead_session()?;
        }
        // Other commands' pipes would otherwise stay open, and so would the server's end of ours.
        let ruleset = self.ruleset.map_or(0, AsRawFd::as_raw_fd);
        close_all_but(&mut [0, 1, 2, self.server.as_raw_fd(), ruleset]);
        if self.has_own_network {
            bring_up_own_loopback()?;
        }
        // The server says when it has mapped the user, unless it has died.
        if rustix::io::read(self.server, &mut [0])? == 0 {
            return Err(Errno::PIPE.into());
        }
        // This process holds a copy of the server's memory.
        rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
        self.plan.carry_out(self.root, mount)?;
        if let Some(ruleset) = self.ruleset {
            landlock::allow_writing(self.abi, ruleset, c"/tmp")?;
            landlock::allow_writing(self.abi, ruleset, c"/dev")?;
            // It fails where stdout is a pipe, which needs no rule.
            let _ = landlock::allow_terminal(ruleset, rustix::stdio::stdout());
        }
        Ok(())
    }

    fn start_command(&mut self) -> io::Result<Option<Pid>> {
        let Some((prepared, _)) = self.command else {
            return Ok(None);
        };
        let become_command = || {
            drop_capabilities()?;
            seccomp::apply(self.filter)?;
            self.ruleset.map_or(Ok(()), landlock::restrict)?;
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM, libc::SIGCHLD] {
                // SAFETY: this only replaces the server's handlers, which must not run here.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
            }
            unblock_signals();
            prepared.execute()
        };
        // SAFETY: the closure makes only system calls.
        unsafe { run_in_child(&mut self.stack, &become_command, |_| ()) }.map(Some)
    }
}

/// Returns the command's wait status, once nothing else is left.
fn supervise(command: Pid) -> i32 {
    let status = loop {
        match rustix::process::wait(WaitOptions::empty()) {
            Ok(Some((ended, status))) if ended == command => break status.as_raw(),
            Ok(_) | Err(Errno::INTR) => {}
            Err(_) => break libc::SIGKILL,
        }
    };
    let reap =
        |options| while let Ok(Some(_)) | Err(Errno::INTR) = rustix::process::wait(options) {};
    if takes_signal(
        libc::SIGTERM,
        libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        },
    ) {
        // The server is stopping everything, and sends KILL when their time to tidy up is over.
        reap(WaitOptions::empty());
    }
    takes_signal(
        libc::SIGCHLD,
        libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        },
    );
    reap(WaitOptions::NOHANG);
    if rustix::process::wait(WaitOptions::NOHANG).is_ok() {
        takes_signal(libc::SIGCHLD, DRAIN);
        // SAFETY: from the first process of a namespace, -1 means all the others in it.
        unsafe { libc::kill(-1, libc::SIGKILL) };
        reap(WaitOptions::empty());
    }
    status
}

/// Every signal is blocked here, so one that came is still pending.
fn takes_signal(signal: libc::c_int, patience: libc::timespec) -> bool {
    // SAFETY: the set and the time are live, and no information is asked for.
    unsafe { libc::sigtimedwait(&signal_set(&[signal]), std::ptr::null_mut(), &patience) == signal }
}

/// Returns the mask that this thread had. A child inherits the full one.
pub fn block_all_signals() -> libc::sigset_t {
    let mut all = signal_set(&[]);
    // SAFETY: the set is live.
    unsafe { libc::sigfillset(&mut all) };
    change_mask(libc::SIG_SETMASK, &all)
}

fn close_all_but(kept: &mut [i32]) {
    kept.sort_unstable();
    let mut first = 0;
    for end in kept.iter().map(|kept| *kept as u32).chain([u32::MAX]) {
        if first < end {
            // SAFETY: nothing in this process uses those descriptors again, as it never returns.
            unsafe { libc::syscall(libc::SYS_close_range, first, end - 1, 0) };
        }
        first = end.saturating_add(1);
    }
}

fn bring_up_own_loopback() -> io::Result<()> {
    // SAFETY: the request is plain data, named `lo`, and the socket is this function's own.
    unsafe {
        checked(libc::unshare(libc::CLONE_NEWNET))?;
        let socket = libc::socket(libc::AF_INET, libc::SOCK_DGRAM | libc::SOCK_CLOEXEC, 0);
        checked(socket)?;
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&b"lo".map(|byte| byte as libc::c_char));
        request.ifr_ifru.ifru_flags = (libc::IFF_UP | libc::IFF_RUNNING) as libc::c_short;
        checked(libc::ioctl(
            socket,
            libc::SIOCSIFFLAGS as _,
            &raw const request,
        ))?;
        checked(libc::close(socket))
    }
}

/// Any other user loses them all at the exec. Root would get back whatever is in the bounding set.
fn drop_capabilities() -> io::Result<()> {
    for capability in (0..).filter(|capability| !KEPT_CAPABILITIES.contains(capability)) {
        // SAFETY: the call takes numbers, and touches no memory.
        match checked(unsafe { libc::prctl(libc::PR_CAPBSET_DROP, capability, 0, 0, 0) }) {
            // Past the last one that this kernel has.
            Err(error) if error.raw_os_error() == Some(libc::EINVAL) => break,
            result => result?,
        }
    }
    Ok(())
}

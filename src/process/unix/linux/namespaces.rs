//! The server's side of a sandbox with namespaces: starting its first process, and hearing from it.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, OnceLock};

use rustix::process::{Pid, Signal, WaitOptions};
use tokio::io::AsyncReadExt;

use super::clone::{Prepared, Stack};
use super::init::{Init, Report, block_all_signals};
use super::landlock::{Abi, Writing};
use super::mounts::Plan;
use super::seccomp::{self, Denials, Sockets};
use crate::process::platform::spawn::{Spawn, change_mask};
use crate::process::{Access, Exit, Sandbox, SpawnError};
use crate::sync::{lock, off_thread};

pub struct Setup {
    plan: Mutex<Plan>,
    root: Access,
    network: bool,
    ruleset: Option<OwnedFd>,
    filter: &'static seccompiler::BpfProgram,
}

/// The line from a sandbox's first process.
pub struct Reports(tokio::sync::Mutex<tokio::net::UnixStream>);

/// Tries a whole set-up, once. Ubuntu lets a namespace be made and then nothing be mounted in it,
/// and Docker refuses only `/proc`.
pub fn are_available() -> bool {
    static ANSWER: OnceLock<bool> = OnceLock::new();
    if let Some(answer) = ANSWER.get() {
        return *answer;
    }
    match try_setup() {
        // A shortage says nothing of the machine. The command will be refused, and not run with less.
        Err(error)
            if matches!(
                error.raw_os_error(),
                Some(libc::EAGAIN | libc::ENOMEM | libc::EMFILE | libc::ENFILE)
            ) =>
        {
            true
        }
        result => *ANSWER.get_or_init(|| result.is_ok()),
    }
}

fn try_setup() -> io::Result<()> {
    let setup = Setup::new(&Sandbox {
        paths: Default::default(),
        network: false,
    })?;
    let (init, mut stream) = setup.fork(None)?;
    let mut bytes = [0; Report::BYTES];
    let read = stream.read_exact(&mut bytes);
    std::thread::spawn(move || end(init));
    match read.map(|()| Report::decode(bytes))? {
        Report::SetupFailed { errno, .. } => Err(io::Error::from_raw_os_error(errno)),
        _ => Ok(()),
    }
}

fn end(init: Pid) {
    let _ = rustix::process::kill_process(init, Signal::KILL);
    let _ =
        rustix::io::retry_on_intr(|| rustix::process::waitpid(Some(init), WaitOptions::empty()));
}

impl Setup {
    pub fn new(sandbox: &Sandbox) -> io::Result<Self> {
        let abi = Abi::of_kernel();
        // A read-only mount still lets a named pipe be written to, and a socket be connected to.
        let ruleset = abi
            .exists()
            .then(|| Writing::new(abi, sandbox, sandbox.with_access(Access::Writable))?.finish());
        let sockets = match sandbox.network {
            true => Sockets::Any,
            false if abi.keeps_unix_sockets_apart() => Sockets::NamespacedAndUnix,
            false => Sockets::Namespaced,
        };
        Ok(Self {
            plan: Mutex::new(Plan::new(sandbox)?),
            root: sandbox.access("/".as_ref()),
            network: sandbox.network,
            ruleset: ruleset.transpose()?,
            filter: seccomp::filter(Denials {
                sockets,
                new_sessions: false,
                truncation: false,
            })?,
        })
    }

    /// The outer error is the sandbox's, and the inner one the program's.
    pub async fn start(&self, spawn: &Spawn<'_>) -> Result<io::Result<(Pid, Reports)>, SpawnError> {
        let unenforceable = |reason: String| SpawnError::Sandbox(io::Error::other(reason));
        let spawn = Spawn {
            reaper: None,
            ..*spawn
        };
        let forked = match Prepared::new(&spawn) {
            Ok(prepared) => self.fork(Some((&prepared, &spawn))),
            Err(error) => return Ok(Err(error)),
        };
        let (init, stream) = forked.map_err(|error| unenforceable(error.to_string()))?;
        let reports = stream
            .set_nonblocking(true)
            .and_then(|()| tokio::net::UnixStream::from_std(stream));
        let reports = reports.ok().map(|stream| Reports(stream.into()));
        let report = match &reports {
            Some(reports) => reports.next().await,
            None => None,
        };
        if let (Some(Report::Started), Some(reports)) = (report, reports) {
            return Ok(Ok((init, reports)));
        }
        off_thread(move || end(init)).await;
        match report {
            Some(Report::ExecFailed { errno }) => Ok(Err(io::Error::from_raw_os_error(errno))),
            Some(Report::SetupFailed { errno, mount }) => {
                let plan = lock(&self.plan);
                let place = plan.path_at(mount).map_or(String::new(), |path| {
                    format!("{}: ", path.to_string_lossy())
                });
                Err(unenforceable(format!(
                    "{place}{}",
                    io::Error::from_raw_os_error(errno)
                )))
            }
            _ => Err(unenforceable("its first process was lost".into())),
        }
    }

    fn fork(&self, command: Option<(&Prepared, &Spawn)>) -> io::Result<(Pid, UnixStream)> {
        let (mut ours, theirs) = UnixStream::pair()?;
        let mut plan = lock(&self.plan);
        let init = Init {
            server: theirs.as_fd(),
            plan: &mut plan,
            root: self.root,
            has_own_network: !self.network,
            ruleset: self.ruleset.as_ref(),
            filter: self.filter,
            abi: Abi::of_kernel(),
            command: command.map(|(prepared, spawn)| (prepared, spawn.session_setup())),
            stack: Stack::new(),
        };
        let flags = libc::CLONE_NEWUSER
            | libc::CLONE_NEWNS
            | libc::CLONE_NEWPID
            | libc::CLONE_NEWIPC
            | libc::SIGCHLD;
        let usual_mask = block_all_signals();
        // SAFETY: with no stack given this is a fork, and the child makes only system calls until it exits.
        let forked = unsafe { libc::syscall(libc::SYS_clone, flags, 0, 0, 0, 0) };
        if forked == 0 {
            init.run();
        }
        let child = Pid::from_raw(forked.max(0) as i32).ok_or_else(io::Error::last_os_error);
        change_mask(libc::SIG_SETMASK, &usual_mask);
        let child = child?;
        map_users(child)
            .and_then(|()| ours.write_all(&[1]))
            .inspect_err(|_| end(child))?;
        Ok((child, ours))
    }
}

/// The command sees its own user id. Root sees every id that the server can, so that it still owns
/// what it owned.
fn map_users(child: Pid) -> io::Result<()> {
    let write = |name: &str, text: &str| {
        std::fs::write(format!("/proc/{}/{name}", child.as_raw_pid()), text)
    };
    let map = |name: &str, own: u32| {
        let as_root = rustix::process::geteuid()
            .is_root()
            .then(|| write(name, &same_ranges(name)?));
        if matches!(as_root, Some(Ok(()))) {
            return Ok(());
        }
        if name == "gid_map" {
            write("setgroups", "deny")?;
        }
        write(name, &format!("{own} {own} 1"))
    };
    map("uid_map", rustix::process::geteuid().as_raw())?;
    map("gid_map", rustix::process::getegid().as_raw())
}

fn same_ranges(name: &str) -> io::Result<String> {
    let own = std::fs::read_to_string(format!("/proc/self/{name}"))?;
    let range = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [first, _, count] => Some(format!("{first} {first} {count}\n")),
        _ => None,
    };
    Ok(own.lines().filter_map(range).collect())
}

impl Reports {
    async fn next(&self) -> Option<Report> {
        let mut bytes = [0; Report::BYTES];
        // A report is written at once, so a wait that is cancelled has taken no part of one.
        self.0.lock().await.read_exact(&mut bytes).await.ok()?;
        Some(Report::decode(bytes))
    }

    /// How the command ended. The first process takes a while longer to go, as its mounts do.
    pub async fn exit(&self) -> Exit {
        match self.next().await {
            Some(Report::Ended { status }) if libc::WIFEXITED(status) => {
                Exit::Code(libc::WEXITSTATUS(status))
            }
            Some(Report::Ended { status }) => Exit::Signal(libc::WTERMSIG(status)),
            _ => Exit::Signal(libc::SIGKILL),
        }
    }
}

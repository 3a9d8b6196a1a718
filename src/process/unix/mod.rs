//! Each command leads a session of its own: it has no terminal to read from, and the session
//! names everything that it started.

mod announce;
mod child;
mod exit_watch;
mod plain;
mod process_table;
mod reaper;
mod session;
mod spawn;
mod streams;

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "macos/mod.rs")]
mod system;

#[cfg(any(test, not(target_os = "linux")))]
mod fork;
#[cfg(any(test, not(target_os = "linux")))]
mod seatbelt;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rustix::fs::Access;
use tokio::signal::unix::{SignalKind, signal};

pub use self::find_program as find_shell;
pub use child::{Child, Input};
pub use reaper::reap_after;
pub use streams::standard_streams;
pub use system::{enforcement, gaps};

pub fn default_shell() -> Vec<String> {
    vec!["/bin/sh".into(), "-c".into()]
}

/// Searches as sh does from `folder`: the first executable file wins.
pub fn find_program(name: &str, path: Option<&OsStr>, folder: &Path) -> Option<PathBuf> {
    let runnable =
        |file: &Path| rustix::fs::access(file, Access::EXEC_OK).is_ok() && file.is_file();
    if name.contains('/') {
        return runnable(&folder.join(name)).then(|| name.into());
    }
    std::env::split_paths(path?)
        .map(|entry| entry.join(name))
        .find(|file| runnable(&folder.join(file)))
}

/// Listens from now on, and resolves to the exit code that suits the signal received.
pub fn termination() -> impl Future<Output = u8> {
    let listen = |kind| signal(kind).expect("these signals can be caught");
    let [mut hangup, mut interrupt, mut terminate] = [
        SignalKind::hangup(),
        SignalKind::interrupt(),
        SignalKind::terminate(),
    ]
    .map(listen);
    async move {
        tokio::select! {
            _ = hangup.recv() => 129,
            _ = interrupt.recv() => 130,
            _ = terminate.recv() => 143,
        }
    }
}

pub fn signal_name(signal: i32) -> Option<&'static str> {
    Some(match signal {
        libc::SIGHUP => "SIGHUP",
        libc::SIGINT => "SIGINT",
        libc::SIGQUIT => "SIGQUIT",
        libc::SIGILL => "SIGILL",
        libc::SIGTRAP => "SIGTRAP",
        libc::SIGABRT => "SIGABRT",
        libc::SIGBUS => "SIGBUS",
        libc::SIGFPE => "SIGFPE",
        libc::SIGKILL => "SIGKILL",
        libc::SIGSEGV => "SIGSEGV",
        libc::SIGPIPE => "SIGPIPE",
        libc::SIGTERM => "SIGTERM",
        libc::SIGXCPU => "SIGXCPU",
        libc::SIGXFSZ => "SIGXFSZ",
        _ => return None,
    })
}

pub fn most_open_files() -> usize {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    limit
        .and_then(|limit| limit.try_into().ok())
        .unwrap_or(usize::MAX)
}

//! The Linux sandbox.
//!
//! Where the kernel allows user namespaces, a command gets its own mounts, processes and network,
//! and the policy holds whole. Elsewhere Landlock and seccomp do what they can. They only ever deny
//! whole trees, so they can't keep `.git` read-only inside a writable project.

mod clone;
mod init;
mod landlock;
mod mounts;
mod namespaces;
mod output;
mod seccomp;
mod syscall;

use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::process::{Pid, PidfdFlags, pidfd_open};
use tempfile::TempDir;

use self::landlock::{Abi, Reading, Writing};
pub use self::namespaces::Reports;
pub use self::output::OutputReader;
use self::seccomp::{Denials, Sockets};
use super::reaper::scratch_folder;
use super::spawn::Spawn;
use crate::process::sandbox::Enforcement;
use crate::process::{Access, Environment, Gap, Sandbox, SpawnError};

const NAMESPACE_REMEDY: &str = "Allow user namespaces. On Ubuntu 24.04, give mcp-cli an AppArmor profile with `userns,`. \
    In Docker, pass `--security-opt seccomp=unconfined --security-opt systempaths=unconfined`.";

/// What can't be made private without namespaces, and what builds can't do without.
const SHARED: [&str; 4] = ["/tmp", "/dev/shm", "/dev/ptmx", "/dev/pts"];

/// `None` before Linux 5.3, or where a container forbids the call.
pub fn process_descriptor(process: Pid) -> Option<OwnedFd> {
    pidfd_open(process, PidfdFlags::empty()).ok()
}

enum Method {
    Namespaces,
    /// Landlock keeps the policy whole, by denying what namespaces would make private.
    Denying,
    /// Landlock keeps what it can of the policy, which a person has accepted.
    Sharing,
    Nothing,
}

impl Method {
    fn of(sandbox: &Sandbox) -> Self {
        if namespaces::are_available() {
            Self::Namespaces
        } else if !Abi::of_kernel().exists() {
            Self::Nothing
        } else if sandbox.guarded().next().is_none() && Abi::of_kernel().scopes() {
            Self::Denying
        } else {
            Self::Sharing
        }
    }
}

pub fn gaps(sandbox: &Sandbox) -> Vec<Gap> {
    match Method::of(sandbox) {
        Method::Namespaces | Method::Denying => Vec::new(),
        Method::Nothing => vec![Gap::Everything],
        Method::Sharing => {
            let gaps = [
                sandbox.guarded().next().map(|_| Gap::InsideWritable),
                (!sandbox.network).then_some(Gap::Network),
                Some(Gap::Temporary),
                (!Abi::of_kernel().scopes()).then_some(Gap::Signals),
                Some(Gap::Daemons),
                Some(Gap::Metadata),
            ];
            gaps.into_iter().flatten().collect()
        }
    }
}

pub fn enforcement() -> Enforcement {
    let abi = Abi::of_kernel();
    let landlock = if abi.exists() {
        format!("Landlock {abi}")
    } else {
        "no Landlock".into()
    };
    if namespaces::are_available() {
        Enforcement {
            means: format!("namespaces, seccomp and {landlock}"),
            remedy: None,
        }
    } else {
        Enforcement {
            means: format!("{landlock}, and no user namespaces"),
            remedy: Some(NAMESPACE_REMEDY),
        }
    }
}

/// Rules built in the server, for the child to apply to itself.
pub struct Confinement {
    rules: Rules,
    pub scratch: Option<TempDir>,
}

enum Rules {
    Namespaces(namespaces::Setup),
    Landlock {
        reading: Arc<Reading>,
        writing: OwnedFd,
        filter: &'static seccompiler::BpfProgram,
    },
    None,
}

impl Confinement {
    pub fn new(sandbox: &Sandbox, environment: &mut Environment) -> io::Result<Self> {
        let abi = Abi::of_kernel();
        let (sockets, shared) = match Method::of(sandbox) {
            Method::Nothing => {
                return Ok(Self {
                    rules: Rules::None,
                    scratch: None,
                });
            }
            Method::Namespaces => {
                environment.set("TMPDIR", "/tmp");
                return Ok(Self {
                    rules: Rules::Namespaces(namespaces::Setup::new(sandbox)?),
                    scratch: None,
                });
            }
            Method::Denying if !sandbox.network => (Sockets::None, &[][..]),
            Method::Denying => (Sockets::Any, &[][..]),
            Method::Sharing => (Sockets::Any, &SHARED[..]),
        };
        let scratch = scratch_folder()?;
        environment.set("TMPDIR", scratch.path());
        let writable = sandbox
            .with_access(Access::Writable)
            .chain(shared.iter().map(Path::new))
            .chain([scratch.path()]);
        let writing = Writing::new(abi, sandbox, writable)?.finish()?;
        let denials = Denials {
            sockets,
            new_sessions: shared.is_empty(),
            truncation: !abi.guards_truncation(),
        };
        let rules = Rules::Landlock {
            reading: Reading::current(abi, sandbox, readable(sandbox))?,
            writing,
            filter: seccomp::filter(denials)?,
        };
        Ok(Self {
            rules,
            scratch: Some(scratch),
        })
    }

    pub async fn start(
        &self,
        spawn: &Spawn<'_>,
    ) -> Result<io::Result<(Pid, Option<Reports>)>, SpawnError> {
        let started = match &self.rules {
            Rules::Namespaces(setup) => {
                return Ok(setup
                    .start(spawn)
                    .await?
                    .map(|(init, reports)| (init, Some(reports))));
            }
            Rules::None => spawn.start(),
            Rules::Landlock {
                reading,
                writing,
                filter,
            } => {
                let confine = || {
                    seccomp::apply(filter)?;
                    landlock::restrict(writing)?;
                    landlock::restrict(&reading.ruleset)
                };
                // SAFETY: `confine` makes four system calls, and nothing else.
                unsafe { spawn.start_after(confine) }
            }
        };
        Ok(started.map(|leader| (leader, None)))
    }
}

/// The entries that can be read although they lie in a hidden one, or below a folder that can't be listed.
fn readable(sandbox: &Sandbox) -> Vec<PathBuf> {
    let holds_hidden = |path: &Path| {
        sandbox
            .with_access(Access::Hidden)
            .any(|hidden| hidden.starts_with(path))
    };
    let visible = sandbox
        .paths
        .iter()
        .filter(|(path, access)| **access != Access::Hidden && !holds_hidden(path));
    visible.map(|(path, _)| path.clone()).collect()
}

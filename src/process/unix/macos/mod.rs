//! The macOS sandbox: a Seatbelt profile, applied by `sandbox-exec`. It has no namespaces, so
//! loopback is the machine's own, and temporary files are private only through `TMPDIR`.

mod output;

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::process::Pid;
use tempfile::TempDir;

pub use self::output::OutputReader;
use super::reaper::scratch_folder;
use super::seatbelt::Profile;
use super::spawn::Spawn;
use crate::process::sandbox::Enforcement;
use crate::process::{Environment, Exit, Gap, Sandbox, SpawnError};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// The command is the session's leader here, and its exit is seen directly.
pub enum Reports {}

impl Reports {
    pub async fn exit(&self) -> Exit {
        match *self {}
    }
}

/// macOS has none.
pub fn process_descriptor(_process: Pid) -> Option<OwnedFd> {
    None
}

pub fn gaps(sandbox: &Sandbox) -> Vec<Gap> {
    if !Path::new(SANDBOX_EXEC).exists() {
        return vec![Gap::Everything];
    }
    if !Profile::shares(sandbox) {
        return Vec::new();
    }
    let loopback = (!sandbox.network).then_some(Gap::Loopback);
    loopback
        .into_iter()
        .chain([Gap::Temporary, Gap::Daemons])
        .collect()
}

pub fn enforcement() -> Enforcement {
    let means = if Path::new(SANDBOX_EXEC).exists() {
        "Seatbelt"
    } else {
        "nothing, as sandbox-exec is missing"
    };
    Enforcement {
        means: means.into(),
        remedy: Some(
            "macOS has no private loopback or /tmp. For those, run mcp-cli in a Linux container.",
        ),
    }
}

pub struct Confinement {
    /// The words that go before the command's own. None where there is no sandbox to be had.
    words: Vec<String>,
    pub scratch: Option<TempDir>,
}

impl Confinement {
    pub fn new(sandbox: &Sandbox, environment: &mut Environment) -> io::Result<Self> {
        if !Path::new(SANDBOX_EXEC).exists() {
            return Ok(Self {
                words: Vec::new(),
                scratch: None,
            });
        }
        let scratch = scratch_folder()?;
        environment.set("TMPDIR", scratch.path());
        let profile = Profile::new(
            sandbox,
            &scratch.path().canonicalize()?,
            &std::env::temp_dir().canonicalize()?,
        );
        let words = [
            vec![SANDBOX_EXEC.into()],
            profile.into_options(),
            vec!["--".into()],
        ]
        .concat();
        Ok(Self {
            words,
            scratch: Some(scratch),
        })
    }

    pub async fn start(
        &self,
        spawn: &Spawn<'_>,
    ) -> Result<io::Result<(Pid, Option<Reports>)>, SpawnError> {
        let argv = [
            &self.words[..],
            &[spawn.program.display().to_string()],
            &spawn.argv[1..],
        ]
        .concat();
        let confined = Spawn {
            program: Path::new(SANDBOX_EXEC),
            argv: &argv,
            ..*spawn
        };
        let spawn = if self.words.is_empty() {
            spawn
        } else {
            &confined
        };
        Ok(spawn.start().map(|leader| (leader, None)))
    }
}

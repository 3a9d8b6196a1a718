//! The macOS sandbox: a Seatbelt profile, applied by `sandbox-exec`.

use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};

use rustix::process::Pid;

use super::spawn::Spawn;
use crate::process::Sandbox;

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// Later rules win.
const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork file-read* sysctl-read ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/tty") (subpath "/dev/fd"))
"#;

const NETWORK: &str = r#"(allow network* system-socket)
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd"
  "com.apple.SystemConfiguration.DNSConfiguration" "com.apple.networkd" "com.apple.trustd.agent"))
"#;

/// The words that go before the command's own.
pub struct Confinement(Vec<String>);

pub fn sandbox_obstacle() -> Option<String> {
    (!Path::new(SANDBOX_EXEC).exists()).then(|| format!("{SANDBOX_EXEC} is missing"))
}

impl Confinement {
    pub fn new(sandbox: &Sandbox, scratch: &Path) -> Result<Self, String> {
        sandbox_obstacle().map_or(Ok(()), Err)?;
        let scratch = [scratch.canonicalize().map_err(|error| error.to_string())?];
        let mut profile = format!("{BASE}{}", if sandbox.network { NETWORK } else { "" });
        let mut words = vec![SANDBOX_EXEC.to_owned()];
        let granted_in_hidden: Vec<PathBuf> = sandbox
            .write
            .iter()
            .filter(|path| sandbox.hides(path))
            .cloned()
            .collect();
        let rules: [(&str, &[PathBuf]); 5] = [
            ("allow file-write*", &sandbox.write),
            ("allow file-write*", &scratch),
            ("deny file-read-data file-write*", &sandbox.hidden),
            ("allow file-read-data", &sandbox.read),
            ("allow file-read-data file-write*", &granted_in_hidden),
        ];
        for (rule, paths) in rules {
            for path in paths {
                // As a parameter, a path can't be read as part of the profile.
                let name = format!("PATH_{}", words.len());
                let _ = writeln!(profile, "({rule} (subpath (param \"{name}\")))");
                words.push(format!("-D{name}={}", path.display()));
            }
        }
        words.extend(["-p".into(), profile, "--".into()]);
        Ok(Self(words))
    }

    pub fn start(&self, spawn: &Spawn) -> io::Result<Pid> {
        let argv = [
            &self.0[..],
            &[spawn.program.display().to_string()],
            &spawn.argv[1..],
        ]
        .concat();
        Spawn {
            program: Path::new(SANDBOX_EXEC),
            argv: &argv,
            ..*spawn
        }
        .start()
    }
}

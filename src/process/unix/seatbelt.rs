//! The policy as a Seatbelt profile, in which later rules win. It is plain text, so it is tested
//! on every Unix.

use std::fmt::Write;
use std::path::Path;

use crate::process::{Access, Sandbox};

const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork file-read* sysctl-read user-preference-read ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
; Java asks for the processor's type in a way that counts as a write.
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
; Java and Node look at power management as they start.
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
; Users and groups, the folders that confstr names, and preferences.
(allow mach-lookup
  (global-name "com.apple.PowerManagement.control")
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.cfprefsd.agent")
  (global-name "com.apple.cfprefsd.daemon"))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (subpath "/dev/fd"))
; Terminals: new ones, and the one that a repl was given.
(allow pseudo-tty)
(allow file-write* file-ioctl (literal "/dev/ptmx"))
(allow file-write* (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))
(allow file-ioctl (regex #"^/dev/ttys[0-9]+"))
"#;

const NETWORK: &str = r#"(allow network* system-socket)
; Name lookup, proxies, and the checking of certificates.
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.networkd")
  (global-name "com.apple.SecurityServer")
  (global-name "com.apple.ocspd")
  (global-name "com.apple.trustd.agent"))
"#;

const LOOPBACK: &str = r#"(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
"#;

pub struct Profile {
    text: String,
    /// As a parameter, a path can't be read as part of the profile.
    parameters: Vec<String>,
}

impl Profile {
    /// A policy that lets a project be written is for builds, which need loopback and the shared
    /// temporary folders. Any other is kept whole by denying those.
    pub fn shares(sandbox: &Sandbox) -> bool {
        sandbox.guarded().next().is_some()
    }

    /// Java ignores `TMPDIR`, and uses the user's own `temporary` folder.
    pub fn new(sandbox: &Sandbox, scratch: &Path, temporary: &Path) -> Self {
        let mut profile = Self {
            text: BASE.into(),
            parameters: Vec::new(),
        };
        if sandbox.network {
            profile.text += NETWORK;
        }
        if Self::shares(sandbox) {
            profile.text += LOOPBACK;
            profile.add("allow file-write*", "subpath", temporary);
            profile.add("allow file-write*", "subpath", Path::new("/private/tmp"));
            profile.add(
                "allow network-bind network-inbound network-outbound",
                "subpath",
                scratch,
            );
        }
        for (path, access) in &sandbox.paths {
            let rules: &[&str] = match access {
                Access::Hidden => &["deny file-read-data file-write*"],
                Access::ReadOnly => &["allow file-read-data", "deny file-write*"],
                Access::Writable => &["allow file-read-data file-write*"],
            };
            rules
                .iter()
                .for_each(|rule| profile.add(rule, "subpath", path));
        }
        for folder in sandbox.pinned() {
            profile.add("deny file-write-unlink", "literal", folder);
        }
        profile.add("allow file-write*", "subpath", scratch);
        profile
    }

    pub fn into_options(mut self) -> Vec<String> {
        self.parameters.extend(["-p".into(), self.text]);
        self.parameters
    }

    fn add(&mut self, rule: &str, filter: &str, path: &Path) {
        let name = format!("PATH_{}", self.parameters.len());
        let _ = writeln!(self.text, "({rule} ({filter} (param \"{name}\")))");
        self.parameters.push(format!("-D{name}={}", path.display()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deeper_entry_comes_later_and_no_path_is_profile_text() {
        let paths = [
            ("/p\")", Access::Writable),
            ("/p\")/.github/hooks", Access::ReadOnly),
        ];
        let sandbox = Sandbox {
            paths: paths.map(|(path, access)| (path.into(), access)).into(),
            network: false,
        };
        let mut options =
            Profile::new(&sandbox, Path::new("/scratch"), Path::new("/temporary")).into_options();
        let mut text = options.pop().unwrap();
        assert!(!text.contains("/p\")") && !text.contains("(allow network*"));
        for (name, path) in options
            .iter()
            .filter_map(|option| option.strip_prefix("-D")?.split_once('='))
        {
            text = text.replace(&format!("(param \"{name}\")"), path);
        }
        let place = |rule: &str| text.find(rule).expect(rule);
        assert!(
            place("(allow file-read-data file-write* (subpath /p\")))")
                < place("(deny file-write* (subpath /p\")/.github/hooks))")
        );
        place("(deny file-write-unlink (literal /p\")/.github))");
    }
}

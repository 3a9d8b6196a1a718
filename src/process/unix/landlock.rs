//! The Linux sandbox: Landlock for files and signals, and `seccomp` for the rest.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope,
};
use rustix::fs::{CWD, FileType, Mode, OFlags};
use rustix::process::Pid;

use super::seccomp;
use super::spawn::Spawn;
use crate::process::Sandbox;

/// The first version that can keep signals inside the sandbox.
const NEEDED: ABI = ABI::V6;

const DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];

/// Rules built in the server, for the child to apply to itself.
pub struct Confinement {
    ruleset: OwnedFd,
    filter: &'static seccompiler::BpfProgram,
}

pub fn sandbox_obstacle() -> Option<String> {
    empty_ruleset().and_then(|_| seccomp::filter(false)).err()
}

fn empty_ruleset() -> Result<RulesetCreated, String> {
    let create = || {
        let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        ruleset.handle_access(AccessFs::from_all(NEEDED))?.scope(Scope::Signal)?.create()
    };
    create().map_err(|error: RulesetError| format!("it needs Linux 6.12 or later with Landlock enabled ({error})"))
}

impl Confinement {
    pub fn new(sandbox: &Sandbox, scratch: &Path) -> Result<Self, String> {
        let mut rules = Rules(empty_ruleset()?);
        let (read, write) = (AccessFs::from_read(NEEDED), AccessFs::from_all(NEEDED));
        // Making a device would open the disk to a root user.
        let write = write & !(AccessFs::MakeBlock | AccessFs::MakeChar);
        let hidden: Vec<&PathBuf> = sandbox.hidden.iter().collect();
        rules.allow(Path::new("/"), AccessFs::ReadDir.into())?;
        rules.allow_around(Path::new("/"), &hidden, read)?;
        for path in &sandbox.read {
            rules.allow(path, read)?;
        }
        for path in sandbox.write.iter().map(PathBuf::as_path).chain([scratch]) {
            rules.allow(path, write & !AccessFs::ReadFile)?;
            let inside: Vec<_> = hidden.iter().copied().filter(|hidden| *hidden != path).collect();
            rules.allow_around(path, &inside, read)?;
        }
        for device in DEVICES {
            rules.allow(Path::new(device), write)?;
        }
        let ruleset = Option::<OwnedFd>::from(rules.0).ok_or("Landlock made no ruleset")?;
        Ok(Self { ruleset, filter: seccomp::filter(sandbox.network)? })
    }

    pub fn start(&self, spawn: &Spawn) -> io::Result<Pid> {
        let confine = || {
            // This also sets no_new_privs, which Landlock needs.
            seccompiler::apply_filter(self.filter).map_err(|_| io::Error::last_os_error())?;
            // SAFETY: the call takes a descriptor and flags, and touches no memory.
            match unsafe { libc::syscall(libc::SYS_landlock_restrict_self, self.ruleset.as_raw_fd(), 0) } {
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            }
        };
        // SAFETY: `confine` makes three system calls, and nothing else.
        unsafe { spawn.start_after(confine) }
    }
}

struct Rules(RulesetCreated);

impl Rules {
    fn allow(&mut self, path: &Path, access: BitFlags<AccessFs>) -> Result<(), String> {
        self.allow_at(CWD, path, access)
    }

    /// A symlink gets no rule: what it points to is judged where it lies.
    fn allow_at(&mut self, folder: BorrowedFd, path: &Path, access: BitFlags<AccessFs>) -> Result<(), String> {
        let Ok(file) = open(folder, path) else { return Ok(()) };
        let access = match rustix::fs::fstat(&file).map(|stat| FileType::from_raw_mode(stat.st_mode)) {
            Ok(FileType::Directory) => access,
            Ok(FileType::Symlink) | Err(_) => return Ok(()),
            Ok(_) => access & AccessFs::from_file(NEEDED),
        };
        let added = (&mut self.0).add_rule(PathBeneath::new(file, access));
        added.map(drop).map_err(|error| format!("{}: {error}", path.display()))
    }

    /// Landlock only adds rights, so hiding a path means allowing each of its siblings.
    fn allow_around(&mut self, path: &Path, hidden: &[&PathBuf], access: BitFlags<AccessFs>) -> Result<(), String> {
        let beneath: Vec<_> = hidden.iter().copied().filter(|hidden| hidden.starts_with(path)).collect();
        if beneath.is_empty() {
            return self.allow(path, access);
        }
        let Some(folder) = open(CWD, path).ok().filter(|_| beneath.iter().all(|hidden| *hidden != path)) else {
            return Ok(());
        };
        let leading_on: Vec<_> = beneath.iter().filter_map(|hidden| hidden.iter().nth(path.iter().count())).collect();
        for name in std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.file_name()) {
            if leading_on.contains(&&*name) {
                self.allow_around(&path.join(name), &beneath, access)?;
            } else {
                self.allow_at(folder.as_fd(), name.as_ref(), access)?;
            }
        }
        Ok(())
    }
}

fn open(folder: BorrowedFd, path: &Path) -> rustix::io::Result<OwnedFd> {
    rustix::fs::openat(folder, path, OFlags::PATH | OFlags::CLOEXEC | OFlags::NOFOLLOW, Mode::empty())
}

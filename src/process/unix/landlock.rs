//! The Linux sandbox: Landlock for files and signals, and `seccomp` for the rest.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use landlock::{
    ABI, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, Scope,
};
use rustix::fs::{FileType, Mode, OFlags};
use rustix::process::Pid;

use super::seccomp;
use super::spawn::Spawn;
use crate::process::Sandbox;
use crate::stamp::Stamp;
use crate::sync::lock;

/// The first version that can keep signals inside the sandbox.
const NEEDED: ABI = ABI::V6;

const DEVICES: [&str; 6] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
];

/// Rules built in the server, for the child to apply to itself. An access must pass both sets.
pub struct Confinement {
    reading: Arc<Reading>,
    writing: OwnedFd,
    filter: &'static seccompiler::BpfProgram,
}

pub fn sandbox_obstacle() -> Option<String> {
    Rules::over(AccessFs::from_write(NEEDED))
        .and_then(|_| seccomp::filter(false))
        .err()
}

impl Confinement {
    pub fn new(sandbox: &Sandbox, scratch: &Path) -> Result<Self, String> {
        let writable = || sandbox.write.iter().map(PathBuf::as_path).chain([scratch]);
        let mut writing = Rules::over(AccessFs::from_write(NEEDED))?;
        for path in writable().chain(DEVICES.map(Path::new)) {
            // Making a device would open the disk to a root user.
            writing.allow(
                path,
                AccessFs::from_write(NEEDED) & !(AccessFs::MakeBlock | AccessFs::MakeChar),
            )?;
        }
        let in_hidden = writable().filter(|path| sandbox.hides(path));
        let granted = sandbox
            .read
            .iter()
            .cloned()
            .chain(in_hidden.map(PathBuf::from))
            .collect();
        let reading = Reading::current(sandbox, granted)?;
        Ok(Self {
            reading,
            writing: writing.finish()?,
            filter: seccomp::filter(sandbox.network)?,
        })
    }

    pub fn start(&self, spawn: &Spawn) -> io::Result<Pid> {
        let restrict = |ruleset: &OwnedFd| {
            // SAFETY: the call takes a descriptor and flags, and touches no memory.
            match unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) }
            {
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            }
        };
        let confine = || {
            // This also sets no_new_privs, which Landlock needs.
            seccompiler::apply_filter(self.filter).map_err(|_| io::Error::last_os_error())?;
            restrict(&self.writing).and_then(|()| restrict(&self.reading.ruleset))
        };
        // SAFETY: `confine` makes four system calls, and nothing else.
        unsafe { spawn.start_after(confine) }
    }
}

/// Leave to read all but the hidden paths. Landlock only adds rights, so hiding a path takes a rule for
/// each of its siblings. That is most of a sandbox's cost, so the rules are kept while they are right.
struct Reading {
    ruleset: OwnedFd,
    hidden: Vec<PathBuf>,
    granted: Vec<PathBuf>,
    /// Of the granted paths, and of each folder on the way to a hidden one.
    stamps: Vec<Option<Stamp>>,
}

impl Reading {
    fn current(sandbox: &Sandbox, granted: Vec<PathBuf>) -> Result<Arc<Self>, String> {
        static LATEST: Mutex<Option<Arc<Reading>>> = Mutex::new(None);
        let hidden = sandbox.hidden.as_slice();
        let mut on_the_way: Vec<&Path> = hidden
            .iter()
            .flat_map(|path| path.ancestors().skip(1))
            .collect();
        on_the_way.sort_unstable();
        on_the_way.dedup();
        let stamps = on_the_way
            .iter()
            .copied()
            .chain(granted.iter().map(PathBuf::as_path))
            .map(Stamp::of)
            .collect();
        let mut latest = lock(&LATEST);
        let is_right = |kept: &&Arc<Self>| {
            kept.hidden == hidden && kept.granted == granted && kept.stamps == stamps
        };
        if let Some(kept) = latest.as_ref().filter(is_right) {
            return Ok(kept.clone());
        }
        // A set that is silent on moving files between folders would forbid it.
        let mut rules = Rules::over(AccessFs::from_read(NEEDED) | AccessFs::Refer)?;
        rules.allow(Path::new("/"), AccessFs::ReadDir | AccessFs::Refer)?;
        // Each folder is opened by name, as the one above it may be closed to listing.
        for entry in on_the_way
            .iter()
            .flat_map(std::fs::read_dir)
            .flatten()
            .flatten()
            .map(|entry| entry.path())
        {
            if !sandbox.hides(&entry) && !on_the_way.contains(&&*entry) {
                rules.allow(&entry, AccessFs::from_read(NEEDED))?;
            }
        }
        if hidden.is_empty() {
            rules.allow(Path::new("/"), AccessFs::from_read(NEEDED))?;
        }
        granted
            .iter()
            .try_for_each(|path| rules.allow(path, AccessFs::from_read(NEEDED)))?;
        Ok(latest
            .insert(Arc::new(Self {
                ruleset: rules.finish()?,
                hidden: hidden.into(),
                granted,
                stamps,
            }))
            .clone())
    }
}

struct Rules(RulesetCreated);

impl Rules {
    /// A set that forbids `access` everywhere, and signals to outside processes.
    fn over(access: BitFlags<AccessFs>) -> Result<Self, String> {
        let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        let create = || {
            ruleset
                .handle_access(access)?
                .scope(Scope::Signal)?
                .create()
        };
        let too_old = |error: RulesetError| {
            format!("it needs Linux 6.12 or later with Landlock enabled ({error})")
        };
        create().map(Self).map_err(too_old)
    }

    /// A symlink gets no rule: what it points to is judged where it lies.
    fn allow(&mut self, path: &Path, access: BitFlags<AccessFs>) -> Result<(), String> {
        let flags = OFlags::PATH | OFlags::CLOEXEC | OFlags::NOFOLLOW;
        let Ok(file) = rustix::fs::open(path, flags, Mode::empty()) else {
            return Ok(());
        };
        let access =
            match rustix::fs::fstat(&file).map(|stat| FileType::from_raw_mode(stat.st_mode)) {
                Ok(FileType::Directory) => access,
                Ok(FileType::Symlink) | Err(_) => return Ok(()),
                Ok(_) => access & AccessFs::from_file(NEEDED),
            };
        let added = (&mut self.0).add_rule(PathBeneath::new(file, access));
        added
            .map(drop)
            .map_err(|error| format!("{}: {error}", path.display()))
    }

    fn finish(self) -> Result<OwnedFd, String> {
        Option::from(self.0).ok_or_else(|| "Landlock made no ruleset".into())
    }
}

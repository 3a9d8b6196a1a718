//! Landlock's rules for files, signals and Unix sockets, at whatever level the kernel has.

use std::ffi::CStr;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};
use std::{fmt, io};

use landlock::{
    ABI, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, Scope,
};
use rustix::fs::{FileType, Mode, OFlags};

use crate::process::{Access, Sandbox};
use crate::stamp::Stamp;
use crate::sync::lock;

pub const DEVICES: [&str; 6] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
];

#[derive(Clone, Copy)]
pub struct Abi(i32);

impl Abi {
    pub fn of_kernel() -> Self {
        const ASK_FOR_VERSION: u32 = 1;
        // SAFETY: with this flag the call reads no memory.
        static VERSION: LazyLock<i64> = LazyLock::new(|| unsafe {
            libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, ASK_FOR_VERSION)
        });
        Self(*VERSION as i32)
    }

    /// The first version forbids moving a file between folders, which no build survives.
    pub fn exists(self) -> bool {
        self.0 >= 2
    }

    pub fn guards_truncation(self) -> bool {
        self.0 >= 3
    }

    /// Whether it can keep signals and abstract sockets inside the sandbox.
    pub fn scopes(self) -> bool {
        self.0 >= 6
    }

    pub fn keeps_unix_sockets_apart(self) -> bool {
        self.0 >= 9
    }

    /// Making a device would open the disk to a root user. A socket that the command made needs no rule.
    fn rights_to_write(self) -> BitFlags<AccessFs> {
        AccessFs::from_write(ABI::from(self.0))
            & !(AccessFs::MakeBlock | AccessFs::MakeChar | AccessFs::ResolveUnix)
    }
}

impl fmt::Display for Abi {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Forbids writing anywhere but the paths given.
pub struct Writing(Rules);

impl Writing {
    pub fn new<'a>(
        abi: Abi,
        sandbox: &Sandbox,
        writable: impl Iterator<Item = &'a Path>,
    ) -> io::Result<Self> {
        let mut handled = AccessFs::from_write(ABI::from(abi.0));
        let mut scopes = Scope::Signal | Scope::AbstractUnixSocket;
        if sandbox.network {
            handled.remove(AccessFs::ResolveUnix);
            scopes.remove(Scope::AbstractUnixSocket);
        }
        let mut rules = Rules::over(abi, handled, abi.scopes().then_some(scopes))?;
        for path in writable {
            rules.allow(path, abi.rights_to_write())?;
        }
        for device in DEVICES {
            rules.allow(Path::new(device), abi.rights_to_write())?;
        }
        Ok(Self(rules))
    }

    pub fn finish(self) -> io::Result<OwnedFd> {
        self.0.finish()
    }
}

/// For a folder that exists only in the child. It makes only system calls, which the crate doesn't promise.
pub fn allow_writing(abi: Abi, ruleset: &OwnedFd, folder: &CStr) -> io::Result<()> {
    let folder = rustix::fs::open(folder, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
    add_rule(ruleset, folder.as_fd(), abi.rights_to_write())
}

/// Lets a repl open its own terminal by name, as `>/dev/stderr` does.
pub fn allow_terminal(ruleset: &OwnedFd, terminal: BorrowedFd) -> io::Result<()> {
    add_rule(ruleset, terminal, AccessFs::WriteFile.into())
}

fn add_rule(ruleset: &OwnedFd, file: BorrowedFd, rights: BitFlags<AccessFs>) -> io::Result<()> {
    #[repr(C, packed)]
    struct PathRule {
        rights: u64,
        file: i32,
    }
    const PATH_RULE: u32 = 1;
    let rule = PathRule {
        rights: rights.bits(),
        file: file.as_raw_fd(),
    };
    // SAFETY: the rule is laid out as the kernel's `landlock_path_beneath_attr`, and outlives the call.
    super::syscall::checked(unsafe {
        libc::syscall(
            libc::SYS_landlock_add_rule,
            ruleset.as_raw_fd(),
            PATH_RULE,
            &raw const rule,
            0,
        )
    })
}

pub fn restrict(ruleset: &OwnedFd) -> io::Result<()> {
    // SAFETY: the call takes a descriptor and flags, and touches no memory.
    super::syscall::checked(unsafe {
        libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0)
    })
}

/// Permission to read all but the hidden paths. Landlock only adds rights, so hiding a path takes a rule
/// for each of its siblings. That is most of the cost, so the rules are kept while they are right.
pub struct Reading {
    pub ruleset: OwnedFd,
    hidden: Vec<PathBuf>,
    granted: Vec<PathBuf>,
    /// Of the granted paths, and of each folder on the way to a hidden one.
    stamps: Vec<Option<Stamp>>,
}

impl Reading {
    pub fn current(abi: Abi, sandbox: &Sandbox, granted: Vec<PathBuf>) -> io::Result<Arc<Self>> {
        static LATEST: Mutex<Option<Arc<Reading>>> = Mutex::new(None);
        let hidden: Vec<PathBuf> = sandbox
            .with_access(Access::Hidden)
            .map(PathBuf::from)
            .collect();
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
        let read = AccessFs::from_read(ABI::from(abi.0));
        // A set that is silent on moving files between folders would forbid it.
        let mut rules = Rules::over(abi, read | AccessFs::Refer, None)?;
        rules.allow(Path::new("/"), AccessFs::ReadDir | AccessFs::Refer)?;
        // Each folder is opened by name, as the one above it may be closed to listing.
        for entry in on_the_way
            .iter()
            .flat_map(std::fs::read_dir)
            .flatten()
            .flatten()
            .map(|entry| entry.path())
        {
            if sandbox.access(&entry) != Access::Hidden && !on_the_way.contains(&&*entry) {
                rules.allow(&entry, read)?;
            }
        }
        if hidden.is_empty() {
            rules.allow(Path::new("/"), read)?;
        }
        granted
            .iter()
            .try_for_each(|path| rules.allow(path, read))?;
        Ok(latest
            .insert(Arc::new(Self {
                ruleset: rules.finish()?,
                hidden,
                granted,
                stamps,
            }))
            .clone())
    }
}

struct Rules {
    ruleset: RulesetCreated,
    abi: Abi,
}

impl Rules {
    /// A set that forbids `access` everywhere.
    fn over(
        abi: Abi,
        access: BitFlags<AccessFs>,
        scopes: Option<BitFlags<Scope>>,
    ) -> io::Result<Self> {
        let mut ruleset = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(access);
        if let Some(scopes) = scopes {
            ruleset = ruleset.and_then(|ruleset| ruleset.scope(scopes));
        }
        let ruleset = ruleset
            .and_then(Ruleset::create)
            .map_err(io::Error::other)?;
        Ok(Self { ruleset, abi })
    }

    /// A symlink gets no rule: what it points to is judged where it lies.
    fn allow(&mut self, path: &Path, access: BitFlags<AccessFs>) -> io::Result<()> {
        let flags = OFlags::PATH | OFlags::CLOEXEC | OFlags::NOFOLLOW;
        let Ok(file) = rustix::fs::open(path, flags, Mode::empty()) else {
            return Ok(());
        };
        let access = match FileType::from_raw_mode(rustix::fs::fstat(&file)?.st_mode) {
            FileType::Directory => access,
            FileType::Symlink => return Ok(()),
            _ => access & AccessFs::from_file(ABI::from(self.abi.0)),
        };
        let added = (&mut self.ruleset).add_rule(PathBeneath::new(file, access));
        added
            .map(drop)
            .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))
    }

    fn finish(self) -> io::Result<OwnedFd> {
        Option::from(self.ruleset).ok_or_else(|| io::Error::other("Landlock made no ruleset"))
    }
}

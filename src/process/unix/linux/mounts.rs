//! The file system as a sandboxed command sees it: all read-only, with the policy's entries mounted
//! over it. The server makes the plan, and the child carries it out with system calls alone.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::mount::{MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags};

use super::landlock::DEVICES;
use super::syscall::checked;
use crate::process::{Access, Sandbox};

/// What a hidden file is covered with. It has a name only while the mounts are made.
const EMPTY_FILE: &CStr = c"/dev/.empty";

const DEVICE_LINKS: [(&CStr, &CStr); 5] = [
    (c"pts/ptmx", c"/dev/ptmx"),
    (c"/proc/self/fd", c"/dev/fd"),
    (c"/proc/self/fd/0", c"/dev/stdin"),
    (c"/proc/self/fd/1", c"/dev/stdout"),
    (c"/proc/self/fd/2", c"/dev/stderr"),
];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The real path, mounted on itself.
    Real(Access),
    EmptyFolder,
    EmptyFile,
    /// A new, writable folder in memory.
    Private,
    Terminals,
    Processes,
}

pub struct Mount {
    path: CString,
    kind: Kind,
    /// What must be made for it to be mounted on, inside a folder that began empty.
    missing_folders: Vec<CString>,
    is_missing_file: bool,
    /// The real path's tree, taken before anything covers it or makes it read-only.
    tree: Option<OwnedFd>,
}

pub struct Plan(Vec<Mount>);

impl Plan {
    pub fn new(sandbox: &Sandbox) -> io::Result<Self> {
        let own = [
            ("/tmp", Kind::Private),
            ("/dev", Kind::Private),
            ("/dev/shm", Kind::Private),
            ("/dev/pts", Kind::Terminals),
            ("/proc", Kind::Processes),
        ];
        let devices = DEVICES.map(|device| (device, Kind::Real(Access::Writable)));
        let own = own
            .into_iter()
            .chain(devices)
            .map(|(path, kind)| (Path::new(path), kind));
        let mut kinds: BTreeMap<&Path, Kind> = own
            .filter(|(path, kind)| path.exists() || !matches!(kind, Kind::Real(_)))
            .collect();
        for folder in sandbox.pinned() {
            kinds.entry(folder).or_insert(Kind::Real(Access::Writable));
        }
        for (path, access) in &sandbox.paths {
            let kind = match access {
                Access::Hidden if path.is_dir() => Kind::EmptyFolder,
                Access::Hidden => Kind::EmptyFile,
                // Only asking to write to `/tmp` shares it.
                Access::ReadOnly if kinds.get(path.as_path()) == Some(&Kind::Private) => continue,
                _ if path.starts_with("/proc")
                    || path == Path::new("/dev")
                    || path == Path::new("/dev/pts")
                    || path == Path::new("/dev/ptmx") =>
                {
                    continue;
                }
                access => Kind::Real(*access),
            };
            kinds.insert(path, kind);
        }
        let mut mounts = Vec::new();
        let mut made = BTreeSet::new();
        for (&path, &kind) in &kinds {
            let around = path
                .ancestors()
                .skip(1)
                .find_map(|folder| Some((folder, *kinds.get(folder)?)));
            let around_kind = around.map_or(Kind::Real(Access::ReadOnly), |(_, kind)| kind);
            let is_redundant = kind == Kind::Real(Access::ReadOnly) && around_kind == kind;
            let is_in_new_folder = matches!(around_kind, Kind::Private | Kind::EmptyFolder);
            let is_out_of_sight = is_in_new_folder
                && matches!(kind, Kind::EmptyFile | Kind::EmptyFolder)
                && !kinds
                    .keys()
                    .any(|other| *other != path && other.starts_with(path));
            if is_redundant || is_out_of_sight || path.parent().is_none() {
                continue;
            }
            let is_missing_file = is_in_new_folder
                && matches!(kind, Kind::Real(_))
                && !path.symlink_metadata()?.is_dir();
            let inside = path
                .ancestors()
                .skip(usize::from(is_missing_file))
                .take_while(|folder| {
                    is_in_new_folder && Some(*folder) != around.map(|(top, _)| top)
                });
            let mut missing_folders = inside
                .filter(|folder| made.insert(*folder))
                .map(c_path)
                .collect::<io::Result<Vec<_>>>()?;
            missing_folders.reverse();
            mounts.push(Mount {
                path: c_path(path)?,
                kind,
                missing_folders,
                is_missing_file,
                tree: None,
            });
        }
        // `/dev` comes first, as it holds the file that hides others.
        mounts.sort_by_key(|mount| mount.path.as_c_str() != c"/dev");
        Ok(Self(mounts))
    }

    /// The path of the mount that `carry_out` failed at.
    pub fn path_at(&self, index: usize) -> Option<&CStr> {
        self.0.get(index).map(|mount| mount.path.as_c_str())
    }

    /// Runs in the child. `progress` is left at the mount that failed, if one did.
    pub fn carry_out(&mut self, root: Access, progress: &mut usize) -> io::Result<()> {
        rustix::mount::mount_change(
            c"/",
            MountPropagationFlags::PRIVATE | MountPropagationFlags::REC,
        )?;
        for (index, mount) in self.0.iter_mut().enumerate() {
            *progress = index;
            mount.take_tree()?;
        }
        if root != Access::Writable {
            make_read_only(open(c"/")?.as_fd(), libc::AT_RECURSIVE)?;
        }
        for (index, mount) in self.0.iter_mut().enumerate() {
            *progress = index;
            mount.put_in_place()?;
        }
        *progress = usize::MAX;
        for mount in self
            .0
            .iter()
            .filter(|mount| mount.kind == Kind::EmptyFolder)
        {
            make_read_only(open(&mount.path)?.as_fd(), 0)?;
        }
        for (target, link) in DEVICE_LINKS {
            rustix::fs::symlink(target, link)?;
        }
        Ok(rustix::fs::unlink(EMPTY_FILE)?)
    }
}

impl Mount {
    fn take_tree(&mut self) -> io::Result<()> {
        if let Kind::Real(access) = self.kind {
            self.tree = Some(copy_tree(&self.path, access)?);
        }
        Ok(())
    }

    fn put_in_place(&mut self) -> io::Result<()> {
        for folder in &self.missing_folders {
            rustix::fs::mkdir(folder, Mode::from_raw_mode(0o755))?;
        }
        if self.is_missing_file {
            make_file(&self.path)?;
        }
        let safe = MountFlags::NOSUID | MountFlags::NODEV;
        let (system, flags, options) = match self.kind {
            // In a sticky folder, Linux refuses `>` to a device that another user owns.
            Kind::Private if self.path.as_c_str() == c"/dev" => (c"tmpfs", safe, c"mode=755"),
            Kind::Private => (c"tmpfs", safe, c"mode=1777"),
            Kind::EmptyFolder => (c"tmpfs", safe, c"mode=755"),
            Kind::Terminals => (
                c"devpts",
                MountFlags::NOSUID,
                c"newinstance,ptmxmode=666,mode=620",
            ),
            Kind::Processes => (c"proc", safe | MountFlags::NOEXEC | MountFlags::RDONLY, c""),
            Kind::EmptyFile => {
                return attach(&copy_tree(EMPTY_FILE, Access::ReadOnly)?, &self.path);
            }
            Kind::Real(_) => return attach(&self.tree.take().ok_or(Errno::BADF)?, &self.path),
        };
        rustix::mount::mount(system, &self.path, system, flags, options)?;
        if self.path.as_c_str() == c"/dev" {
            make_file(EMPTY_FILE)?;
        }
        Ok(())
    }
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

/// Follows no symlink. Another sandboxed command may have planted one since the path was resolved.
fn open(path: &CStr) -> io::Result<OwnedFd> {
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(rustix::fs::openat2(
        CWD,
        path,
        flags,
        Mode::empty(),
        ResolveFlags::NO_SYMLINKS,
    )?)
}

fn make_file(path: &CStr) -> io::Result<()> {
    Ok(rustix::fs::mknodat(
        CWD,
        path,
        FileType::RegularFile,
        Mode::RUSR,
        0,
    )?)
}

fn copy_tree(path: &CStr, access: Access) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_RECURSIVE
        | OpenTreeFlags::AT_EMPTY_PATH;
    let tree = rustix::mount::open_tree(open(path)?, c"", flags)?;
    if access != Access::Writable {
        make_read_only(tree.as_fd(), libc::AT_RECURSIVE)?;
    }
    Ok(tree)
}

fn attach(tree: &OwnedFd, path: &CStr) -> io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    Ok(rustix::mount::move_mount(
        tree,
        c"",
        open(path)?,
        c"",
        flags,
    )?)
}

fn make_read_only(mount: BorrowedFd, depth: libc::c_int) -> io::Result<()> {
    let change = libc::mount_attr {
        attr_set: libc::MOUNT_ATTR_RDONLY,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    let flags = libc::AT_EMPTY_PATH | depth;
    // SAFETY: the path is NUL-terminated, and the size passed is the struct's own.
    checked(unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            mount.as_raw_fd(),
            c"".as_ptr(),
            flags,
            &raw const change,
            size_of_val(&change),
        )
    })
}

//! The two ways to start a session leader.

use std::ffi::{CString, OsStr, c_char, c_int};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::Pid;

use crate::process::Environment;

pub struct Spawn<'a> {
    pub program: &'a Path,
    pub argv: &'a [String],
    pub folder: &'a Path,
    pub environment: &'a Environment,
    /// Becomes stdout and stderr, so that they stay in the order written.
    pub output: BorrowedFd<'a>,
}

unsafe extern "C" {
    fn posix_spawn_file_actions_addchdir_np(
        actions: *mut libc::posix_spawn_file_actions_t,
        path: *const c_char,
    ) -> c_int;
}

#[cfg(target_os = "linux")]
const NEW_SESSION: c_int = libc::POSIX_SPAWN_SETSID as c_int;
#[cfg(not(target_os = "linux"))]
const NEW_SESSION: c_int = 0x400;

/// NUL-terminated strings in one allocation.
#[derive(Default)]
struct Strings {
    bytes: Vec<u8>,
    starts: Vec<usize>,
}

impl Strings {
    fn push(&mut self, parts: &[&OsStr]) -> io::Result<()> {
        self.starts.push(self.bytes.len());
        for part in parts {
            if part.as_bytes().contains(&0) {
                return Err(io::Error::new(io::ErrorKind::InvalidInput, "a word or variable holds a NUL"));
            }
            self.bytes.extend_from_slice(part.as_bytes());
        }
        self.bytes.push(0);
        Ok(())
    }

    fn pointers(&self) -> Vec<*mut c_char> {
        let strings = self.starts.iter().map(|&start| self.bytes[start..].as_ptr().cast_mut().cast());
        strings.chain([std::ptr::null_mut()]).collect()
    }
}

fn check(status: c_int) -> io::Result<()> {
    if status == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(status)) }
}

impl Spawn<'_> {
    /// `posix_spawn` copies no page tables. The standard library can't ask it for a new session.
    pub fn quickly(&self) -> io::Result<Pid> {
        let (mut argv, mut variables) = (Strings::default(), Strings::default());
        self.argv.iter().try_for_each(|word| argv.push(&[word.as_ref()]))?;
        self.environment.iter().try_for_each(|(name, value)| variables.push(&[name, "=".as_ref(), value]))?;
        let program = CString::new(self.program.as_os_str().as_bytes())?;
        let folder = CString::new(self.folder.as_os_str().as_bytes())?;
        let (argv_pointers, variable_pointers) = (argv.pointers(), variables.pointers());
        let (mut actions, mut attributes, mut signals) =
            (MaybeUninit::uninit(), MaybeUninit::uninit(), MaybeUninit::uninit());
        let (actions, attributes, signals) = (actions.as_mut_ptr(), attributes.as_mut_ptr(), signals.as_mut_ptr());
        let mut pid = 0;
        // SAFETY: each object is initialised before use and destroyed once, and every string and
        // pointer array outlives the call.
        unsafe {
            check(libc::posix_spawn_file_actions_init(actions))?;
            let spawned = check(libc::posix_spawnattr_init(attributes)).and_then(|()| {
                let spawned = (|| {
                    let output = self.output.as_raw_fd();
                    check(libc::posix_spawn_file_actions_addopen(
                        actions,
                        0,
                        c"/dev/null".as_ptr(),
                        libc::O_RDONLY,
                        0,
                    ))?;
                    check(libc::posix_spawn_file_actions_adddup2(actions, output, 1))?;
                    check(libc::posix_spawn_file_actions_adddup2(actions, output, 2))?;
                    check(posix_spawn_file_actions_addchdir_np(actions, folder.as_ptr()))?;
                    // Rust ignores SIGPIPE, and a child would inherit that.
                    libc::sigemptyset(signals);
                    libc::sigaddset(signals, libc::SIGPIPE);
                    check(libc::posix_spawnattr_setsigdefault(attributes, signals))?;
                    check(libc::posix_spawnattr_setflags(
                        attributes,
                        (NEW_SESSION | libc::POSIX_SPAWN_SETSIGDEF as c_int) as _,
                    ))?;
                    let (argv, variables) = (argv_pointers.as_ptr(), variable_pointers.as_ptr());
                    check(libc::posix_spawn(&mut pid, program.as_ptr(), actions, attributes, argv, variables))
                })();
                libc::posix_spawnattr_destroy(attributes);
                spawned
            });
            libc::posix_spawn_file_actions_destroy(actions);
            spawned?;
        }
        Pid::from_raw(pid).ok_or_else(|| io::Error::other("no process id"))
    }

    /// Forks, for the set-up that `posix_spawn` can't do. With `terminal`, `output` is one.
    /// `setup` runs in the child, and may only make system calls.
    pub fn with_setup(
        &self,
        terminal: bool,
        setup: impl Fn() -> io::Result<()> + Send + Sync + 'static,
    ) -> io::Result<Pid> {
        let output = || self.output.try_clone_to_owned().map(Stdio::from);
        let mut command = Command::new(self.program);
        command.arg0(&self.argv[0]).args(&self.argv[1..]).current_dir(self.folder);
        command.env_clear().envs(self.environment.iter());
        command.stdin(if terminal { output()? } else { Stdio::null() }).stdout(output()?).stderr(output()?);
        // SAFETY: between fork and exec this makes only system calls, and allocates nothing.
        unsafe {
            command.pre_exec(move || {
                rustix::process::setsid()?;
                if terminal {
                    rustix::process::ioctl_tiocsctty(BorrowedFd::borrow_raw(0))?;
                }
                setup()
            });
        }
        Ok(Pid::from_child(&command.spawn()?))
    }
}

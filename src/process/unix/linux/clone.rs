//! Starts a process as `posix_spawn` does: the child borrows the server's memory until it execs, while
//! this thread waits. `posix_spawn` itself can't apply a sandbox, and a fork adds half a millisecond.

use std::ffi::{CString, OsStr, c_char, c_int, c_void};
use std::io;

use std::os::unix::ffi::OsStrExt;

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, WaitOptions};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

use crate::process::platform::reaper;
use crate::process::platform::spawn::{Spawn, Stdin, StopsDeferred};

/// Ample for a few system calls and a signal handler.
const STACK_BYTES: usize = 64 * 1024;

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
                return Err(io::Error::new(
                    io::ErrorKind::InvalidInput,
                    "a word or variable holds a NUL",
                ));
            }
            self.bytes.extend_from_slice(part.as_bytes());
        }
        self.bytes.push(0);
        Ok(())
    }

    fn pointers(&self) -> Vec<*const c_char> {
        let strings = self
            .starts
            .iter()
            .map(|&start| self.bytes[start..].as_ptr().cast());
        strings.chain([std::ptr::null()]).collect()
    }
}

/// All that a child needs to become a command, made beforehand because a child can't allocate.
pub struct Prepared<'a> {
    spawn: &'a Spawn<'a>,
    program: CString,
    folder: CString,
    argv: Vec<*const c_char>,
    variables: Vec<*const c_char>,
    _strings: [Strings; 2],
}

/// For a child that borrows its parent's memory.
pub struct Stack(Box<[std::mem::MaybeUninit<u128>]>);

impl Stack {
    pub fn new() -> Self {
        Self(Box::new_uninit_slice(STACK_BYTES / size_of::<u128>()))
    }
}

impl<'a> Prepared<'a> {
    pub fn new(spawn: &'a Spawn) -> io::Result<Self> {
        let mut argv = Strings::default();
        let mut variables = Strings::default();
        spawn
            .argv
            .iter()
            .try_for_each(|word| argv.push(&[word.as_ref()]))?;
        spawn
            .environment
            .iter()
            .try_for_each(|(name, value)| variables.push(&[name, "=".as_ref(), value]))?;
        Ok(Self {
            spawn,
            program: CString::new(spawn.program.as_os_str().as_bytes())?,
            folder: CString::new(spawn.folder.as_os_str().as_bytes())?,
            argv: argv.pointers(),
            variables: variables.pointers(),
            _strings: [argv, variables],
        })
    }

    pub fn take_streams(&self) -> io::Result<()> {
        match self.spawn.stdin {
            Stdin::Null => dup2_stdin(rustix::fs::open(
                c"/dev/null",
                OFlags::RDONLY | OFlags::CLOEXEC,
                Mode::empty(),
            )?)?,
            Stdin::Pipe(stream) | Stdin::Terminal(stream) => dup2_stdin(stream)?,
        }
        dup2_stdout(self.spawn.output)?;
        Ok(dup2_stderr(self.spawn.output)?)
    }

    pub fn execute(&self) -> io::Result<!> {
        rustix::process::chdir(self.folder.as_c_str())?;
        // SAFETY: the strings and both arrays are NUL-terminated, and outlive the call.
        unsafe {
            // Rust ignores SIGPIPE, and the command would inherit that.
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            libc::execve(
                self.program.as_ptr(),
                self.argv.as_ptr(),
                self.variables.as_ptr(),
            );
        }
        Err(io::Error::last_os_error())
    }
}

impl Spawn<'_> {
    pub fn start(&self) -> io::Result<Pid> {
        // SAFETY: the set-up does nothing.
        unsafe { self.start_after(|| Ok(())) }
    }

    /// # Safety
    /// `setup` runs in the child. It may only make system calls: no allocating, locking or panicking.
    pub(super) unsafe fn start_after(&self, setup: impl Fn() -> io::Result<()>) -> io::Result<Pid> {
        let prepared = Prepared::new(self)?;
        let become_command = || {
            prepared.take_streams()?;
            self.session_setup().apply()?;
            setup()?;
            prepared.execute()
        };
        let _deferred = StopsDeferred::begin();
        // SAFETY: the closure makes only system calls, given that `setup` does.
        unsafe { run_in_child(&mut Stack::new(), &become_command, reaper::release) }
    }
}

struct Errand<'a> {
    become_command: &'a dyn Fn() -> io::Result<!>,
    failure: Option<io::Error>,
}

/// Only stop signals are held back. Any other that comes before the exec was sent to the server's
/// group, and the server's handlers only note that it came.
///
/// # Safety
/// As for `Spawn::start_after`.
pub unsafe fn run_in_child(
    stack: &mut Stack,
    become_command: &dyn Fn() -> io::Result<!>,
    on_failure: fn(Pid),
) -> io::Result<Pid> {
    extern "C" fn child(errand: *mut c_void) -> c_int {
        // SAFETY: this is the errand below, which the waiting thread doesn't touch meanwhile.
        let errand = unsafe { &mut *errand.cast::<Errand>() };
        errand.failure = (errand.become_command)().err();
        127
    }
    let mut errand = Errand {
        become_command,
        failure: None,
    };

    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: the stack is aligned, and CLONE_VFORK holds this thread until the child is done with it.
    let id = unsafe {
        libc::clone(
            child,
            stack.0.as_mut_ptr_range().end.cast(),
            flags,
            (&raw mut errand).cast(),
        )
    };
    let id = Pid::from_raw(id.max(0)).ok_or_else(io::Error::last_os_error)?;
    match errand.failure {
        Some(error) => {
            on_failure(id);
            let _ = rustix::io::retry_on_intr(|| {
                rustix::process::waitpid(Some(id), WaitOptions::empty())
            });
            Err(error)
        }
        None => Ok(id),
    }
}

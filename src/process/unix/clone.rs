//! Starts a process as `posix_spawn` does: the child borrows the server's memory until it execs, while
//! this thread waits. `posix_spawn` itself can't apply a sandbox, and a fork adds half a millisecond.

use std::convert::Infallible;
use std::ffi::{CString, OsStr, c_char, c_int, c_void};
use std::io;

use std::os::unix::ffi::OsStrExt;

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, WaitOptions};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

use super::reaper;
use super::spawn::{Spawn, Stdin, StopsDeferred};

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

impl Spawn<'_> {
    pub fn start(&self) -> io::Result<Pid> {
        // SAFETY: the set-up does nothing.
        unsafe { self.start_after(|| Ok(())) }
    }

    /// # Safety
    /// `setup` runs in the child. It may only make system calls: no allocating, locking or panicking.
    pub unsafe fn start_after(&self, setup: impl Fn() -> io::Result<()>) -> io::Result<Pid> {
        let (mut argv, mut variables) = (Strings::default(), Strings::default());
        self.argv
            .iter()
            .try_for_each(|word| argv.push(&[word.as_ref()]))?;
        self.environment
            .iter()
            .try_for_each(|(name, value)| variables.push(&[name, "=".as_ref(), value]))?;
        let program = CString::new(self.program.as_os_str().as_bytes())?;
        let folder = CString::new(self.folder.as_os_str().as_bytes())?;
        let (argv_pointers, variable_pointers) = (argv.pointers(), variables.pointers());
        let become_command = || {
            match self.stdin {
                Stdin::Null => dup2_stdin(rustix::fs::open(
                    c"/dev/null",
                    OFlags::RDONLY | OFlags::CLOEXEC,
                    Mode::empty(),
                )?)?,
                Stdin::Pipe(stream) | Stdin::Terminal(stream) => dup2_stdin(stream)?,
            }
            dup2_stdout(self.output)?;
            dup2_stderr(self.output)?;
            rustix::process::chdir(folder.as_c_str())?;
            self.session_setup().apply()?;
            setup()?;
            // SAFETY: the strings and both arrays are NUL-terminated, and outlive the call.
            unsafe {
                // Rust ignores SIGPIPE, and the command would inherit that.
                libc::signal(libc::SIGPIPE, libc::SIG_DFL);
                libc::execve(
                    program.as_ptr(),
                    argv_pointers.as_ptr(),
                    variable_pointers.as_ptr(),
                );
            }
            Err(io::Error::last_os_error())
        };
        // SAFETY: the closure makes only system calls, given that `setup` does.
        unsafe { run_in_child(&become_command) }
    }
}

struct Errand<'a> {
    become_command: &'a dyn Fn() -> io::Result<Infallible>,
    failure: Option<io::Error>,
}

/// Only stop signals are held back. Any other that comes before the exec was sent to the server's
/// group, and the server's handlers only note that it came.
///
/// # Safety
/// As for `Spawn::start_after`.
unsafe fn run_in_child(become_command: &dyn Fn() -> io::Result<Infallible>) -> io::Result<Pid> {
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
    let mut stack = Box::<[u128]>::new_uninit_slice(STACK_BYTES / size_of::<u128>());
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    let _deferred = StopsDeferred::begin();
    // SAFETY: the stack is aligned, and CLONE_VFORK holds this thread until the child is done with it.
    let id = unsafe {
        libc::clone(
            child,
            stack.as_mut_ptr_range().end.cast(),
            flags,
            (&raw mut errand).cast(),
        )
    };
    let id = Pid::from_raw(id.max(0)).ok_or_else(io::Error::last_os_error)?;
    match errand.failure {
        Some(error) => {
            reaper::release(id);
            let _ = rustix::io::retry_on_intr(|| {
                rustix::process::waitpid(Some(id), WaitOptions::empty())
            });
            Err(error)
        }
        None => Ok(id),
    }
}

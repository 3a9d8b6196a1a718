//! Starts a process with the standard library, which forks.

use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::process::Pid;

use super::spawn::{Spawn, Stdin, StopsDeferred};

impl Spawn<'_> {
    pub fn start(&self) -> io::Result<Pid> {
        let copy = |stream: BorrowedFd| stream.try_clone_to_owned().map(Stdio::from);
        let mut command = Command::new(self.program);
        command
            .arg0(&self.argv[0])
            .args(&self.argv[1..])
            .current_dir(self.folder);
        command.env_clear().envs(self.environment.iter());
        command.stdin(match self.stdin {
            Stdin::Null => Stdio::null(),
            Stdin::Pipe(stream) | Stdin::Terminal(stream) => copy(stream)?,
        });
        command
            .stdout(copy(self.output)?)
            .stderr(copy(self.output)?);
        let setup = self.session_setup();
        // SAFETY: between fork and exec this makes only system calls, and allocates nothing.
        unsafe { command.pre_exec(move || setup.apply()) };
        let _deferred = StopsDeferred::begin();
        Ok(Pid::from_child(&command.spawn()?))
    }
}

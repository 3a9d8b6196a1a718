use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::process::Pid;

use super::spawn::{Spawn, lead_session};

impl Spawn<'_> {
    pub fn start(&self) -> io::Result<Pid> {
        let (output, terminal) = (
            || self.output.try_clone_to_owned().map(Stdio::from),
            self.terminal,
        );
        let mut command = Command::new(self.program);
        command
            .arg0(&self.argv[0])
            .args(&self.argv[1..])
            .current_dir(self.folder);
        command.env_clear().envs(self.environment.iter());
        command
            .stdin(if terminal { output()? } else { Stdio::null() })
            .stdout(output()?)
            .stderr(output()?);
        // SAFETY: between fork and exec this makes only system calls, and allocates nothing.
        unsafe { command.pre_exec(move || lead_session(terminal)) };
        Ok(Pid::from_child(&command.spawn()?))
    }
}

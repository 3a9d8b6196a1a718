//! Starts a process with the standard library, which forks.

use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::process::Pid;

use super::spawn::{Spawn, Stdin, StopsDeferred};

impl Spawn<'_> {
    #[cfg(not(target_os = "linux"))]
    pub fn start(&self) -> io::Result<Pid> {
        self.start_by_forking()
    }

    fn start_by_forking(&self) -> io::Result<Pid> {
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

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::os::fd::AsFd;
    use std::path::Path;

    use rustix::process::{WaitOptions, getsid, waitpid};

    use super::*;
    use crate::process::Environment;

    #[test]
    fn a_forked_child_leads_a_session_with_its_own_words_folder_variables_and_streams() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("note"), "from the folder\n").unwrap();
        let mut environment = Environment::default();
        environment.set("GREETING", "hello");
        environment.unset("HOME");
        let script =
            r#"read -r typed; cat note; echo "$typed $GREETING $1 ${HOME-unset}" >&2; exit 3"#;
        let argv = ["sh", "-c", script, "name", "a word"].map(String::from);
        let (input, mut keyboard) = io::pipe().unwrap();
        let (mut reader, output) = io::pipe().unwrap();
        let spawn = Spawn {
            program: Path::new("/bin/sh"),
            argv: &argv,
            folder: folder.path(),
            environment: &environment,
            stdin: Stdin::Pipe(input.as_fd()),
            output: output.as_fd(),
            reaper: None,
        };
        let missing = Spawn {
            program: Path::new("/no/such/program"),
            ..spawn
        };
        assert_eq!(
            missing.start_by_forking().unwrap_err().kind(),
            io::ErrorKind::NotFound
        );

        let child = spawn.start_by_forking().unwrap();
        drop(output);
        assert_eq!(getsid(Some(child)).unwrap(), child);
        keyboard.write_all(b"typed\n").unwrap();
        let mut printed = String::new();
        reader.read_to_string(&mut printed).unwrap();
        assert_eq!(printed, "from the folder\ntyped hello a word unset\n");
        let (_, status) = waitpid(Some(child), WaitOptions::empty()).unwrap().unwrap();
        assert_eq!(status.exit_status(), Some(3));
    }
}

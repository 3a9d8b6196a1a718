use std::fs::File;
use std::io::Read;
use std::sync::mpsc::{self, Receiver};

use super::{PATIENCE, Project};

/// A named pipe that a command holds open with `exec 3>NAME`, and so does all that it starts.
/// It tells when the command has begun, and when the last of those processes has gone.
pub struct Tether(Receiver<()>);

/// Has `command`, and so all that it starts, hold `pipe` open.
pub fn pass_on(command: &mut std::process::Command, pipe: std::io::PipeWriter) {
    let inherit = move || {
        Ok(rustix::io::fcntl_setfd(
            &pipe,
            rustix::io::FdFlags::empty(),
        )?)
    };
    // SAFETY: between fork and exec this makes one system call.
    unsafe { std::os::unix::process::CommandExt::pre_exec(command, inherit) };
}

impl Tether {
    /// For the other end of a pipe that was given to `pass_on`.
    pub fn of_pipe(mut pipe: std::io::PipeReader) -> Self {
        let (events, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            pipe.read_to_end(&mut Vec::new()).unwrap();
            let _ = events.send(());
        });
        Self(receiver)
    }
    pub fn new(project: &Project, name: &str) -> Self {
        project.make_pipes(&[name]);
        let ((events, receiver), path) = (mpsc::channel(), project.path(name));
        std::thread::spawn(move || {
            let mut pipe = File::open(path).unwrap();
            let _ = events.send(());
            pipe.read_to_end(&mut Vec::new()).unwrap();
            let _ = events.send(());
        });
        Self(receiver)
    }

    #[track_caller]
    pub fn wait_until_held(&self) -> &Self {
        self.0
            .recv_timeout(PATIENCE)
            .expect("the command never started");
        self
    }

    /// Sooner than any of the tests' `sleep 300` would end by itself.
    #[track_caller]
    pub fn wait_until_released(&self) {
        self.0
            .recv_timeout(PATIENCE / 4)
            .expect("a process survived");
    }
}

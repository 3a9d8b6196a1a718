use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, WaitOptions};
use rustix::termios::{self, LocalModes, Winsize};

use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use super::exit_watch::{ExitWatch, keep_exit_statuses};
use super::session::{self, Stopping};
use super::spawn::{Spawn, Stdin};
use super::system::{Confinement, OutputReader, Reports};
use super::{find_program, plain, reaper};
use crate::process::{Exit, Launch, SpawnError, StdinKind};
use crate::sync::{compute, off_thread};

/// A terminal silently drops the rest of a longer line, unless the program has a line editor.
const LONGEST_LINE: usize = if cfg!(target_os = "linux") {
    4095
} else {
    1023
};

/// A started command. Its leader is reaped only on drop, so that the id which names its session
/// can't pass to a stranger while it may still be signalled.
pub struct Child {
    leader: Pid,
    leader_watch: ExitWatch,
    output: Arc<AsyncFd<OwnedFd>>,
    reader: OutputReader,
    interactive: bool,
    /// The end of a silent stdin that is never written to.
    _open_stdin: Option<io::PipeWriter>,
    confinement: Option<Confinement>,
    /// Where the leader is a sandbox's first process, and not the command.
    reports: Option<Reports>,
}

/// The keyboard of an interactive child.
#[derive(Clone)]
pub struct Input(Arc<AsyncFd<OwnedFd>>);

impl Child {
    /// The most output that the main process can leave unread when it exits.
    pub const MOST_UNREAD: usize = OutputReader::MOST_UNREAD;

    pub async fn spawn(launch: &Launch) -> Result<Self, SpawnError> {
        keep_exit_statuses();
        let failure = |error| launch.failure(error);
        let interactive = launch.stdin == StdinKind::Terminal;
        let silence = (launch.stdin == StdinKind::Silent)
            .then(io::pipe)
            .transpose()
            .map_err(failure)?;
        let (silence, _open_stdin) = silence.unzip();
        let (ours, theirs) = if interactive { terminal() } else { pipe() }.map_err(failure)?;
        let interest = if interactive {
            Interest::READABLE | Interest::WRITABLE
        } else {
            Interest::READABLE
        };
        // SAFETY: an `OwnedFd` stays open, and the same, for as long as the `AsyncFd` holds it.
        let output = unsafe { AsyncFd::register_with_interest(ours, interest) };
        let output = Arc::new(output.map_err(|error| failure(error.into()))?);
        let mut environment = std::borrow::Cow::Borrowed(&launch.environment);
        let confinement = launch
            .sandbox
            .as_ref()
            .map(|sandbox| Confinement::new(sandbox, environment.to_mut()));
        let confinement = confinement.transpose().map_err(SpawnError::Sandbox)?;
        let spawn = Spawn {
            program: "".as_ref(),
            argv: &[],
            folder: &launch.folder,
            environment: &environment,
            stdin: match &silence {
                Some(pipe) => Stdin::Pipe(pipe.as_fd()),
                None if interactive => Stdin::Terminal(theirs.as_fd()),
                None => Stdin::Null,
            },
            output: theirs.as_fd(),
            reaper: None,
        };
        let (leader, reports) = start(launch, spawn, confinement.as_ref()).await?;
        Ok(Self {
            leader,
            leader_watch: ExitWatch::new(leader),
            output,
            reader: OutputReader::default(),
            interactive,
            _open_stdin,
            confinement,
            reports,
        })
    }

    pub fn input(&self) -> Option<Input> {
        self.interactive.then(|| Input(self.output.clone()))
    }

    /// Zero once every writer has gone.
    pub async fn read(&self, buffer: &mut [u8]) -> usize {
        // A terminal reports its last writer's leaving as an error.
        self.output
            .async_io(Interest::READABLE, |fd| Ok(self.reader.read(fd, buffer)?))
            .await
            .unwrap_or(0)
    }

    /// Lets a command that prints a lot run ahead of its reader.
    pub fn widen_output(&self) {
        self.reader.widen(self.output.get_ref());
    }

    /// Waits for the main process alone.
    pub async fn wait(&self) -> Exit {
        match &self.reports {
            Some(reports) => reports.exit().await,
            None => self.leader_watch.exit().await,
        }
    }

    /// Ends everything that the command started.
    pub async fn stop(&self) {
        let leader = self.leader;
        off_thread(move || Stopping::begin([leader]).complete()).await;
    }

    /// Whether anything that the command started outlives its main process.
    pub async fn has_leftovers(&self) -> bool {
        let leader = self.leader;
        compute(move || session::has_members(leader)).await
    }

    /// Whether leftovers must be stopped at once: nothing outlives a sandboxed command.
    pub fn must_leave_nothing(&self) -> bool {
        self.confinement.is_some() && self.reports.is_none()
    }

    /// Waits for a sandbox to be taken down, which can take a while.
    pub async fn clean_up(mut self) {
        if self.reports.is_some() {
            self.leader_watch.exit().await;
        }
        if let Some(scratch) = self
            .confinement
            .take()
            .and_then(|confinement| confinement.scratch)
        {
            off_thread(move || drop(scratch)).await;
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        reaper::release(self.leader);
        let _ = rustix::process::waitpid(Some(self.leader), WaitOptions::NOHANG);
    }
}

impl Input {
    pub async fn send(&self, mut bytes: &[u8]) -> io::Result<()> {
        let is_by_line = || {
            termios::tcgetattr(self.0.get_ref())
                .is_ok_and(|now| now.local_modes.contains(LocalModes::ICANON))
        };
        if bytes
            .split(|byte| *byte == b'\n')
            .any(|line| line.len() > LONGEST_LINE)
            && is_by_line()
        {
            return Err(io::Error::other(format!(
                "its terminal takes {LONGEST_LINE} bytes a line. Send shorter lines"
            )));
        }
        while !bytes.is_empty() {
            let written = self
                .0
                .async_io(Interest::WRITABLE, |fd| Ok(rustix::io::write(fd, bytes)?))
                .await?;
            bytes = &bytes[written..];
        }
        Ok(())
    }

    /// Types Ctrl-D. A child that has gone needs no telling.
    pub async fn end(&self) {
        let _ = self.send(b"\x04").await;
    }
}

/// Whatever goes wrong without sh, such as a script with no `#!`, is for sh to handle.
async fn start(
    launch: &Launch,
    spawn: Spawn<'_>,
    confinement: Option<&Confinement>,
) -> Result<(Pid, Option<Reports>), SpawnError> {
    if let Some((program, argv)) = plain::command(launch)
        && let Ok(started) = start_program(
            Spawn {
                program: &program,
                argv: &argv,
                ..spawn
            },
            confinement,
        )
        .await?
    {
        return Ok(started);
    }
    let argv = launch.argv();
    let program = argv[0].contains('/').then(|| argv[0].clone().into());
    let program =
        program.or_else(|| find_program(&argv[0], spawn.environment.get("PATH"), &launch.folder));
    let program = program.ok_or_else(|| launch.failure(io::ErrorKind::NotFound.into()))?;
    let started = start_program(
        Spawn {
            program: &program,
            argv: &argv,
            ..spawn
        },
        confinement,
    )
    .await?;
    started.map_err(|error| launch.failure(error))
}

async fn start_program(
    spawn: Spawn<'_>,
    confinement: Option<&Confinement>,
) -> Result<io::Result<(Pid, Option<Reports>)>, SpawnError> {
    let spawn = Spawn {
        reaper: reaper::pipe(),
        ..spawn
    };
    match confinement {
        Some(confinement) => Box::pin(confinement.start(&spawn)).await,
        None => Ok(spawn.start().map(|leader| (leader, None))),
    }
}

fn pipe() -> io::Result<(OwnedFd, OwnedFd)> {
    let (reader, writer) = io::pipe()?;
    rustix::fs::fcntl_setfl(&reader, OFlags::NONBLOCK)?;
    Ok((reader.into(), writer.into()))
}

fn terminal() -> io::Result<(OwnedFd, OwnedFd)> {
    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
    let ours = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    rustix::io::fcntl_setfd(&ours, rustix::io::FdFlags::CLOEXEC)?;
    rustix::fs::fcntl_setfl(&ours, OFlags::NONBLOCK)?;
    grantpt(&ours)?;
    unlockpt(&ours)?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let theirs = rustix::fs::open(ptsname(&ours, Vec::new())?, flags, Mode::empty())?;
    // Wide, so that a line editor neither wraps nor scrolls what it echoes.
    termios::tcsetwinsize(
        &theirs,
        Winsize {
            ws_row: 50,
            ws_col: 4000,
            ws_xpixel: 0,
            ws_ypixel: 0,
        },
    )?;
    Ok((ours, theirs))
}

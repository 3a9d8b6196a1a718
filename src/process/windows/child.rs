//! Each command runs in a job object, which Windows ends when the server's handle to it closes.

use std::io::{self, Read};

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdin;
use tokio::sync::{Mutex, mpsc};

use super::command_line::command_for;
use crate::process::{Exit, Launch, SpawnError, StdinKind};
use crate::sync::lock;

/// No larger than the smallest buffer that `read` is given.
const CHUNK_BYTES: usize = 4096;

/// Waiting on the job would wait for all its members, so the main process is polled.
const EXIT_POLL: Duration = Duration::from_millis(5);

pub struct Child {
    job: std::sync::Mutex<Box<dyn ChildWrapper>>,
    output: Mutex<mpsc::Receiver<Vec<u8>>>,
    input: Option<Input>,
}

/// A pipe: an interactive child gets no console here.
#[derive(Clone)]
pub struct Input(Arc<Mutex<Option<ChildStdin>>>);

impl Child {
    /// Well above what the main process can leave unread, in its pipe and in the queue of chunks.
    pub const MOST_UNREAD: usize = 1024 * 1024;

    /// A sandbox is not applied. The gate has seen to it that a person accepts that.
    pub async fn spawn(launch: &Launch) -> Result<Self, SpawnError> {
        Self::start(launch).map_err(|error| launch.failure(error))
    }

    fn start(launch: &Launch) -> io::Result<Self> {
        let mut command = command_for(launch)?;
        let (mut reader, writer) = io::pipe()?;
        command.stdin(match launch.stdin {
            StdinKind::Empty => Stdio::null(),
            StdinKind::Silent | StdinKind::Terminal => Stdio::piped(),
        });
        command.stdout(writer.try_clone()?).stderr(writer);
        let mut job = CommandWrap::from(command)
            .wrap(KillOnDrop)
            .wrap(JobObject)
            .spawn()?;
        // A silent stdin stays with the job, which keeps it open.
        let input = job
            .stdin()
            .take_if(|_| launch.stdin == StdinKind::Terminal)
            .map(|stdin| Input(Arc::new(Mutex::new(Some(stdin)))));
        let (chunks, output) = mpsc::channel(16);
        std::thread::spawn(move || {
            let mut buffer = [0; CHUNK_BYTES];
            while let Ok(length @ 1..) = reader.read(&mut buffer)
                && chunks.blocking_send(buffer[..length].to_vec()).is_ok()
            {}
        });
        Ok(Self {
            job: job.into(),
            output: output.into(),
            input,
        })
    }

    pub fn input(&self) -> Option<Input> {
        self.input.clone()
    }

    pub async fn read(&self, buffer: &mut [u8]) -> usize {
        let chunk = self.output.lock().await.recv().await.unwrap_or_default();
        buffer[..chunk.len()].copy_from_slice(&chunk);
        chunk.len()
    }

    /// An anonymous pipe's size is fixed here.
    pub fn widen_output(&self) {}

    pub async fn wait(&self) -> Exit {
        loop {
            let status = lock(&self.job).inner_mut().try_wait();
            match status {
                Ok(None) => tokio::time::sleep(EXIT_POLL).await,
                ended => {
                    return Exit::Code(
                        ended
                            .ok()
                            .flatten()
                            .and_then(|status| status.code())
                            .unwrap_or(-1),
                    );
                }
            }
        }
    }

    pub async fn stop(&self) {
        let _ = lock(&self.job).start_kill();
    }

    /// Closing the job ends whatever is left in it.
    pub async fn has_leftovers(&self) -> bool {
        false
    }

    pub fn must_leave_nothing(&self) -> bool {
        false
    }

    /// A command has no temporary folder of its own here.
    pub async fn clean_up(self) {}
}

impl Input {
    pub async fn send(&self, bytes: &[u8]) -> io::Result<()> {
        let mut stdin = self.0.lock().await;
        let stdin = stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        stdin.write_all(bytes).await?;
        stdin.flush().await
    }

    pub async fn end(&self) {
        self.0.lock().await.take();
    }
}

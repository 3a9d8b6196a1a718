//! One process from its start to the end of everything that it started.

use std::io::ErrorKind;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::hints::{hints, where_it_looked};
use super::{Ending, Outcome, Run, Runs};
use crate::policy::Job;
use crate::process::{Child, Exit, Launch, SpawnError};
use crate::sync::lock;

/// How long output may keep coming after the main process has gone, as from `> >(tee log)`.
const DRAIN: Duration = Duration::from_millis(50);

/// The most that a pipe can hold, and so that the main process can have left unread.
const PIPE_BYTES: usize = 1024 * 1024;

/// A quiet command costs the first size; a flood grows its buffer to the second.
const FIRST_READ: usize = 4 * 1024;
const LARGEST_READ: usize = 256 * 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Deadline {
    at: Instant,
    after: Duration,
}

impl Deadline {
    /// The earlier of `outer` and a timeout that starts now.
    pub fn within(outer: Option<Self>, timeout: Option<Duration>) -> Option<Self> {
        timeout
            .map(|after| Self {
                at: Instant::now() + after,
                after,
            })
            .into_iter()
            .chain(outer)
            .min()
    }
}

pub(super) async fn interruption(deadline: Option<Deadline>, stop: &CancellationToken) -> Ending {
    let Some(Deadline { at, after }) = deadline else {
        stop.cancelled().await;
        return Ending::Stopped;
    };
    stop.run_until_cancelled(sleep_until(at))
        .await
        .map_or(Ending::Stopped, |()| Ending::TimedOut {
            after,
            waiting_for: None,
        })
}

impl Runs {
    pub(super) async fn run_job(&self, run: &Run, job: &Job, outer: Option<Deadline>) -> Outcome {
        let deadline = Deadline::within(outer, job.command.timeout());
        let began = Instant::now();
        let _turn = match self
            .queue
            .wait(job.command.lock.as_deref(), deadline, &run.stop)
            .await
        {
            Ok(_) if run.stop.is_cancelled() => return Ending::Stopped.into(),
            Ok(turn) => turn,
            Err(ending) => return ending.into(),
        };
        let waited = began.elapsed();
        let launch = match job.launch() {
            Ok(launch) => launch,
            Err(error) => return Ending::NotStarted(error.to_string()).into(),
        };
        let child = match Child::spawn(&launch) {
            Ok(child) => child,
            Err(error) => {
                let lookup_failed = matches!(&error, SpawnError::Program { error, .. }
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied));
                let hints = lookup_failed.then(|| {
                    where_it_looked(
                        &launch,
                        "Correct `shell`, or add its folder to `extraPath`.",
                    )
                });
                return Outcome {
                    hints: hints.into_iter().collect(),
                    ..Ending::NotStarted(error.to_string()).into()
                };
            }
        };
        *lock(&run.input) = child.input();
        let mut pump = Pump::new(child);
        let ending = pump
            .follow(interruption(deadline, &run.stop), |bytes| run.write(bytes))
            .await;
        run.transcript().flush();
        *lock(&run.input) = None;
        let ending_of_server = self.shutdown.clone();
        self.tasks
            .spawn(async move { pump.linger(interruption(deadline, &ending_of_server)).await });
        let succeeded = matches!(ending, Ending::Exited(Exit::Code(code)) if job.command.ok_exit_codes.contains(&code));
        if succeeded
            && job
                .command
                .ready
                .as_ref()
                .is_some_and(|ready| !run.transcript().has_seen(ready))
        {
            return Ending::Failed(format!("{ending} before `ready` matched")).into();
        }
        let hints = if succeeded {
            Vec::new()
        } else {
            hints(&ending, &launch, waited)
        };
        Outcome {
            succeeded,
            hints,
            ..ending.into()
        }
    }
}

/// Runs a program of the server's own, not one from the config, and returns its raw output.
/// It is stopped, like any command, if this future is dropped or the output passes `limit`.
pub async fn run_unlisted(launch: &Launch, limit: usize) -> Result<(Ending, Vec<u8>), SpawnError> {
    let mut pump = Pump::new(Child::spawn(launch)?);
    let stop = CancellationToken::new();
    let _stop_on_drop = stop.clone().drop_guard();
    let task = tokio::spawn(async move {
        let mut output = Vec::new();
        let collect = |bytes: &[u8]| {
            if output.len() > limit {
                stop.cancel()
            } else {
                output.extend_from_slice(bytes)
            }
        };
        let ending = pump.follow(interruption(None, &stop), collect).await;
        pump.linger(async {}).await;
        (ending, output)
    });
    Ok(task.await.unwrap_or((Ending::Stopped, Vec::new())))
}

struct Pump {
    child: Child,
    reader: Reader,
}

struct Reader {
    buffer: Vec<u8>,
    open: bool,
}

impl Reader {
    /// Never resolves once the output has closed.
    async fn next(&mut self, child: &Child, sink: &mut impl FnMut(&[u8])) -> usize {
        if !self.open {
            return std::future::pending().await;
        }
        let length = child.read(&mut self.buffer).await;
        self.open = length > 0;
        if self.open {
            sink(&self.buffer[..length]);
        }
        if length == self.buffer.len() && length < LARGEST_READ {
            self.buffer.resize(length * 4, 0);
            if self.buffer.len() == LARGEST_READ {
                child.widen_output();
            }
        }
        length
    }

    async fn during<T>(
        &mut self,
        child: &Child,
        sink: &mut impl FnMut(&[u8]),
        event: impl Future<Output = T>,
    ) -> T {
        tokio::pin!(event);
        loop {
            tokio::select! {
                biased;
                result = &mut event => return result,
                length = self.next(child, sink) => if length > FIRST_READ {
                    // A flood is always ready, and would keep other requests waiting.
                    tokio::task::yield_now().await;
                },
            }
        }
    }
}

impl Pump {
    fn new(child: Child) -> Self {
        Self {
            child,
            reader: Reader {
                buffer: vec![0; FIRST_READ],
                open: true,
            },
        }
    }

    /// Passes output to `sink` until the main process exits, or is stopped because of `interruption`.
    async fn follow(
        &mut self,
        interruption: impl Future<Output = Ending>,
        mut sink: impl FnMut(&[u8]),
    ) -> Ending {
        let Self { child, reader } = self;
        let end = async {
            tokio::select! {
                biased;
                exit = child.wait() => Ending::Exited(exit),
                ending = interruption => {
                    child.stop().await;
                    ending
                }
            }
        };
        let ending = reader.during(child, &mut sink, end).await;
        let (deadline, mut drained) = (Instant::now() + DRAIN, 0);
        while reader.open && (drained <= PIPE_BYTES || Instant::now() < deadline) {
            tokio::select! {
                biased;
                length = reader.next(child, &mut sink) => drained += length,
                () = sleep_until(deadline) => break,
            }
        }
        ending
    }

    /// What the command left behind with its output still attached is the server's to end.
    /// Until then its output is read and dropped, or it would block, or die of SIGPIPE.
    async fn linger(self, until: impl Future) {
        let Self { child, mut reader } = self;
        // The reply goes out first.
        tokio::task::yield_now().await;
        let closed = async {
            while reader.open {
                reader.next(&child, &mut |_| {}).await;
                tokio::task::yield_now().await;
            }
        };
        tokio::select! {
            biased;
            () = closed => {}
            _ = until => child.stop().await,
        }
    }
}

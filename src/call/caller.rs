//! Who is calling, and how they wait.

use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::config::Explain;
use crate::output::Masked;
use crate::runs::Run;
use crate::text::elapsed;

/// Many clients give up on a silent call at 60 s.
const HAND_BACK: Duration = Duration::from_secs(50);

const PROGRESS_AT_MOST: Duration = Duration::from_secs(1);
const PROGRESS_AT_LEAST: Duration = Duration::from_secs(5);

pub struct Caller {
    /// For the audit log.
    pub client: String,
    pub cancel: CancellationToken,
    pub progress: Option<mpsc::Sender<Masked>>,
    /// When to reply even though the work isn't done.
    pub hand_back: Option<Instant>,
    /// Overrides the config.
    pub explain: Option<Explain>,
    pub began: Instant,
}

pub enum Waited<T> {
    Done(T),
    Cancelled,
    OutOfTime,
}

impl Caller {
    /// Waits for as long as it takes.
    pub fn patient(client: impl Into<String>, cancel: CancellationToken) -> Self {
        Self {
            client: client.into(),
            cancel,
            progress: None,
            hand_back: None,
            explain: None,
            began: Instant::now(),
        }
    }

    /// Progress keeps a client waiting. Without it, the call is handed back in time.
    pub fn agent(
        client: String,
        cancel: CancellationToken,
        progress: Option<mpsc::Sender<Masked>>,
    ) -> Self {
        let patient = Self::patient(client, cancel);
        Self {
            hand_back: progress.is_none().then(|| patient.began + HAND_BACK),
            progress,
            ..patient
        }
    }

    /// Waits for `event`, at most until `deadline`, reporting `run`'s progress meanwhile.
    pub async fn wait<T>(
        &self,
        run: &Run,
        deadline: Option<Instant>,
        event: impl Future<Output = T>,
    ) -> Waited<T> {
        let out_of_time = async {
            match deadline {
                Some(deadline) => sleep_until(deadline).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            biased;
            result = event => Waited::Done(result),
            () = self.cancel.cancelled() => Waited::Cancelled,
            () = out_of_time => Waited::OutOfTime,
            never = self.report_progress(run) => match never {},
        }
    }

    /// The earlier of the hand-back and `time` from now.
    pub fn within(&self, time: Duration) -> Option<Instant> {
        self.hand_back
            .into_iter()
            .chain([Instant::now() + time])
            .min()
    }

    async fn report_progress(&self, run: &Run) -> std::convert::Infallible {
        let Some(progress) = &self.progress else {
            return std::future::pending().await;
        };
        let (mut reported, mut reported_at) = (Masked::default(), Instant::now());
        loop {
            tokio::time::sleep(PROGRESS_AT_MOST).await;
            let line = run.transcript().latest_line().clipped(200);
            if line != reported || reported_at.elapsed() >= PROGRESS_AT_LEAST {
                let silent = || {
                    run.secrets
                        .mask(&format!("running for {}", elapsed(run.started.elapsed())))
                };
                // If the client is behind, this line is of no use to it.
                let _ = progress.try_send(if line.is_empty() {
                    silent()
                } else {
                    line.clone()
                });
                (reported, reported_at) = (line, Instant::now());
            }
        }
    }
}

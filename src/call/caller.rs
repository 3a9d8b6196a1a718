//! Who is calling, and how long they will wait.

use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::config::Explain;
use crate::output::Masked;
use crate::runs::Run;
use crate::sync::lock;
use crate::text::elapsed;

/// Many clients give up on a silent call at 60 s, and Codex on any call at 300 s.
const PATIENCE_IN_SILENCE: Duration = Duration::from_secs(50);
const PATIENCE_WITH_PROGRESS: Duration = Duration::from_secs(240);

/// However long a person took to answer, a quick command gets this long to finish.
const PATIENCE_AFTER_ANSWER: Duration = Duration::from_secs(5);

const PROGRESS_AT_MOST: Duration = Duration::from_secs(1);
const PROGRESS_AT_LEAST: Duration = Duration::from_secs(5);
const LONGEST_PROGRESS: usize = 200;

pub struct Caller {
    /// For the audit log.
    pub client: String,
    pub cancel: CancellationToken,
    /// Overrides the config.
    pub explain: Option<Explain>,
    /// How long until the call must reply, even though the work isn't done.
    pub patience: Option<Duration>,
    progress: Option<mpsc::Sender<Masked>>,
    arrived: Instant,
    /// When it arrived, or when its question was answered.
    began: Mutex<Instant>,
}

pub enum Waited<T> {
    Done(T),
    Cancelled,
    OutOfTime,
}

impl Caller {
    /// Waits for as long as it takes.
    pub fn patient(client: impl Into<String>, cancel: CancellationToken) -> Self {
        let now = Instant::now();
        Self {
            client: client.into(),
            cancel,
            explain: None,
            patience: None,
            progress: None,
            arrived: now,
            began: Mutex::new(now),
        }
    }

    pub fn agent(
        client: String,
        cancel: CancellationToken,
        progress: Option<mpsc::Sender<Masked>>,
    ) -> Self {
        let patience = match progress {
            Some(_) => PATIENCE_WITH_PROGRESS,
            None => PATIENCE_IN_SILENCE,
        };
        Self {
            patience: Some(patience),
            progress,
            ..Self::patient(client, cancel)
        }
    }

    pub fn explaining(self, explain: Option<Explain>) -> Self {
        Self { explain, ..self }
    }

    pub fn hand_back(&self) -> Option<Instant> {
        let usual = self.arrived + self.patience?;
        Some(usual.max(*lock(&self.began) + PATIENCE_AFTER_ANSWER))
    }

    /// The earlier of the hand-back and `time` from now.
    pub fn within(&self, time: Duration) -> Option<Instant> {
        self.hand_back()
            .into_iter()
            .chain(Instant::now().checked_add(time))
            .min()
    }

    /// Leaves out the time that a person took.
    pub fn time_spent(&self) -> Duration {
        lock(&self.began).elapsed()
    }

    pub(super) fn resume_after_answer(&self) {
        *lock(&self.began) = Instant::now();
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
            never = self.report_progress(run) => never,
        }
    }

    async fn report_progress(&self, run: &Run) -> ! {
        let Some(progress) = &self.progress else {
            std::future::pending::<!>().await
        };
        let mut reported = Masked::default();
        let mut reported_at = Instant::now();
        loop {
            sleep(PROGRESS_AT_MOST).await;
            let line = run.transcript().latest_line().clipped(LONGEST_PROGRESS);
            if line == reported && reported_at.elapsed() < PROGRESS_AT_LEAST {
                continue;
            }
            let message = if line.is_empty() {
                run.secrets
                    .mask(&format!("running for {}", elapsed(run.started.elapsed())))
            } else {
                line.clone()
            };
            // If the client is behind, this line is of no use to it.
            let _ = progress.try_send(message);
            reported = line;
            reported_at = Instant::now();
        }
    }
}

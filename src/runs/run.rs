//! One piece of work in progress or done. A supervisor task drives it, so it can outlive its request.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::Outcome;
use crate::output::{Position, Secrets, Transcript};
use crate::process::Input;
use crate::sync::lock;

pub struct Run {
    pub tool: String,
    pub started: Instant,
    pub reply_bytes: usize,
    pub secrets: Arc<Secrets>,
    /// Set once a reply names the run.
    pub(super) id: OnceLock<String>,
    pub(super) transcript: Arc<Mutex<Transcript>>,
    pub(super) outcome: watch::Sender<Option<Arc<Outcome>>>,
    pub(super) activity: watch::Sender<()>,
    pub(super) stop: CancellationToken,
    pub(super) input: Mutex<Option<Input>>,
    /// How far the agent has been shown, once it follows the run as it goes.
    pub(super) shown: Mutex<Option<Position>>,
    /// How many calls want it to stay up.
    pub(super) holders: AtomicUsize,
}

impl Run {
    pub fn transcript(&self) -> MutexGuard<'_, Transcript> {
        lock(&self.transcript)
    }

    pub fn write(&self, bytes: &[u8]) {
        self.transcript().write(bytes);
        self.activity.send_replace(());
    }

    pub fn outcome(&self) -> Option<Arc<Outcome>> {
        self.outcome.borrow().clone()
    }

    pub async fn ended(&self) -> Arc<Outcome> {
        let mut outcomes = self.outcome.subscribe();
        let outcome = outcomes
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|outcome| outcome.clone());
        outcome.expect("the run holds the sender")
    }

    /// Resolves once `condition` holds, looking again at each new output; or when the run ends.
    pub async fn until(&self, mut condition: impl FnMut(&Transcript) -> bool) {
        let mut activity = self.activity.subscribe();
        while self.outcome().is_none() && !condition(&self.transcript()) {
            let _ = activity.changed().await;
        }
    }

    /// Ends the run and everything that it started.
    pub async fn stop(&self) -> Arc<Outcome> {
        self.stop.cancel();
        self.ended().await
    }

    pub fn hold(&self) {
        self.holders.fetch_add(1, Ordering::Relaxed);
    }

    /// Undoes one `hold`. The last to do so stops the run, and gets `true`.
    pub(super) fn release(&self) -> bool {
        let is_last = self.holders.fetch_sub(1, Ordering::Relaxed) == 1;
        if is_last {
            self.stop.cancel();
        }
        is_last
    }

    pub fn stop_signal(&self) -> &CancellationToken {
        &self.stop
    }

    pub fn input(&self) -> Option<Input> {
        lock(&self.input).clone()
    }

    pub fn shown(&self) -> Position {
        lock(&self.shown).unwrap_or(Position::START)
    }

    pub fn is_followed(&self) -> bool {
        lock(&self.shown).is_some()
    }

    /// Marks all output so far as shown, and returns the line that the new part begins on, if any.
    pub fn take_new(&self) -> Option<u64> {
        let now = self.transcript().position();
        let before = lock(&self.shown).replace(now).unwrap_or(Position::START);
        (before != now).then_some(before.line)
    }
}

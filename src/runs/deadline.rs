//! What cuts a run short: its timeout, or a stop.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::Ending;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Deadline {
    at: Instant,
    after: Duration,
}

impl Deadline {
    /// The earlier of `outer` and a timeout that starts now.
    pub fn within(outer: Option<Self>, timeout: Option<Duration>) -> Option<Self> {
        let own = timeout.map(|after| Self {
            at: Instant::now() + after,
            after,
        });
        own.into_iter().chain(outer).min()
    }
}

pub(super) async fn interruption(deadline: Option<Deadline>, stop: &CancellationToken) -> Ending {
    let Some(Deadline { at, after }) = deadline else {
        stop.cancelled().await;
        return Ending::Stopped;
    };
    match stop.run_until_cancelled(sleep_until(at)).await {
        Some(()) => Ending::TimedOut {
            after,
            waiting_for: None,
        },
        None => Ending::Stopped,
    }
}

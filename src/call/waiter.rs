//! What a call waits for, once its run has begun.

use std::sync::Arc;

use super::Work;
use crate::config::Mode;
use crate::runs::{Observers, Run};

pub trait Waiter: Sync {
    /// A waiter that must see a run from its first byte gets one of its own, and never joins another.
    fn observers(&self) -> Option<Observers>;

    fn wait(&self, run: &Arc<Run>, work: &Work) -> impl Future<Output = Finding> + Send;
}

pub enum Finding {
    /// The run's own outcome decides.
    Ended,
    Up,
    NotReady,
    /// The waiter's own verdicts, on a run that it has seen to its end.
    Passed,
    Failed(String),
}

/// Waits for a command to end or, if it stays up, to be ready.
pub struct AsAgent;

impl Waiter for AsAgent {
    fn observers(&self) -> Option<Observers> {
        None
    }

    async fn wait(&self, run: &Arc<Run>, work: &Work) -> Finding {
        let Some(command) = work
            .command()
            .filter(|command| command.mode != Mode::Foreground)
        else {
            run.ended().await;
            return Finding::Ended;
        };
        let ready = tokio::time::timeout(
            Run::LONGEST_WAIT_FOR_READY,
            run.ready(command.ready.as_ref()),
        )
        .await;
        match ready {
            _ if run.outcome().is_some() => Finding::Ended,
            Ok(()) => Finding::Up,
            Err(_) => Finding::NotReady,
        }
    }
}

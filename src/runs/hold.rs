//! A caller's interest in a run. The last to lose interest stops it.

use std::ops::Deref;
use std::sync::Arc;

use super::Run;
use crate::sync::lock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    Started,
    Joined,
}

pub struct Hold {
    run: Arc<Run>,
    pub arrival: Arrival,
}

impl Hold {
    pub fn new(run: Arc<Run>, arrival: Arrival) -> Self {
        lock(&run.interest).holders += 1;
        Self { run, arrival }
    }

    /// Waits for a handed-back run again, so that cancelling this call stops it as it would have the first.
    pub fn take_over(run: Arc<Run>) -> Self {
        lock(&run.interest).is_kept = false;
        Self::new(run, Arrival::Joined)
    }

    /// The run goes on until it ends or is stopped by name, whoever else lets go.
    pub fn leave_running(self) {
        lock(&self.run.interest).is_kept = true;
    }

    /// Lets go and, if that stops the run, waits until it has stopped.
    pub async fn release(self) {
        let run = self.run.clone();
        drop(self);
        if run.stop.is_cancelled() {
            run.stop().await;
        }
    }
}

impl Deref for Hold {
    type Target = Arc<Run>;

    fn deref(&self) -> &Arc<Run> {
        &self.run
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut interest = lock(&self.run.interest);
        interest.holders -= 1;
        if interest.holders == 0 && !interest.is_kept && self.run.outcome().is_none() {
            self.run.stop.cancel();
        }
    }
}

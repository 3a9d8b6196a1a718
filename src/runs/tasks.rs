//! The tasks that drive runs. The server's end stops them all, and waits for them.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::run::ReplyStyle;
use super::{Ending, Observers, Outcome, Run};
use crate::output::{Folding, Store, Transcript};
use crate::policy::Request;

pub struct Tasks {
    pub shutdown: CancellationToken,
    tracker: TaskTracker,
    store: Arc<Store>,
}

impl Tasks {
    pub(super) fn new() -> Self {
        Self {
            shutdown: CancellationToken::new(),
            tracker: TaskTracker::new(),
            store: Store::new(),
        }
    }

    /// Runs work that isn't a command. It writes to the run, and heeds its stop signal.
    pub fn start_work<Work>(
        &self,
        request: &Request,
        work: impl FnOnce(Arc<Run>) -> Work,
    ) -> Arc<Run>
    where
        Work: Future<Output = Outcome> + Send + 'static,
    {
        let style = ReplyStyle {
            bytes: request.snapshot.top.reply_bytes(),
            folding: Folding::Never,
        };
        let run = self.new_run(request, &request.tool, style, Observers::default());
        self.drive(&run, work(run.clone()));
        run
    }

    pub(super) fn new_run(
        &self,
        request: &Request,
        tool: &str,
        style: ReplyStyle,
        observers: Observers,
    ) -> Arc<Run> {
        let transcript = Transcript::new(request.secrets.clone(), self.store.clone());
        let stop = self.shutdown.child_token();
        Arc::new(Run::new(
            tool,
            style,
            request.secrets.clone(),
            transcript,
            stop,
            observers,
        ))
    }

    pub(super) fn drive(
        &self,
        run: &Arc<Run>,
        work: impl Future<Output = Outcome> + Send + 'static,
    ) {
        let mut finish = Finish {
            run: run.clone(),
            outcome: None,
        };
        self.tracker.spawn(async move {
            finish.outcome = Some(work.await);
            drop(finish);
        });
    }

    /// Runs `task` to its end even if the server is shutting down.
    pub fn see_through(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tracker.spawn(task);
    }

    /// Makes `shut_down` wait for as long as the value lives.
    pub fn delay_shutdown(&self) -> impl Send + use<> {
        self.tracker.token()
    }

    /// Stops everything, and waits until it has stopped.
    pub async fn shut_down(&self) {
        self.shutdown.cancel();
        self.tracker.close();
        self.tracker.wait().await;
    }
}

/// Publishes a run's outcome when dropped, so that even a panic leaves nobody waiting.
struct Finish {
    run: Arc<Run>,
    outcome: Option<Outcome>,
}

impl Drop for Finish {
    fn drop(&mut self) {
        let panicked = || Ending::Panicked.into();
        self.run
            .finish(self.outcome.take().unwrap_or_else(panicked));
    }
}

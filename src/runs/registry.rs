//! Starts runs, and remembers those that a reply has named or a later call may rejoin.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::queue::Queue;
use super::{Ending, Outcome, Run};
use crate::config::Mode;
use crate::output::{Secrets, Store, Transcript};
use crate::policy::{Identity, Permit, Plan};
use crate::sync::lock;
use crate::text::random_id;

/// Bounds the memory of runs too short to be dropped for their size.
const MOST_NAMED: usize = 1000;

pub struct Runs {
    pub(super) queue: Queue,
    pub shutdown: CancellationToken,
    pub(super) tasks: TaskTracker,
    store: Arc<Store>,
    named: Mutex<VecDeque<Arc<Run>>>,
    /// Runs that went on after their reply, until the agent has been told how they ended.
    detached: Mutex<Vec<(Identity, Arc<Run>)>>,
}

impl Runs {
    pub fn new() -> Arc<Self> {
        let (shutdown, tasks, named, detached) = Default::default();
        Arc::new(Self {
            queue: Queue::new(),
            shutdown,
            tasks,
            store: Store::new(),
            named,
            detached,
        })
    }

    /// `prepare` gets the transcript before any output does.
    pub fn start(
        self: &Arc<Self>,
        permit: &Permit,
        prepare: impl FnOnce(&mut Transcript),
    ) -> Arc<Run> {
        self.start_plan(&permit.plan, &permit.request.secrets, prepare)
    }

    pub(super) fn start_plan(
        self: &Arc<Self>,
        plan: &Arc<Plan>,
        secrets: &Arc<Secrets>,
        prepare: impl FnOnce(&mut Transcript),
    ) -> Arc<Run> {
        let (command, runs, owned) = (plan.command(), self.clone(), plan.clone());
        let run = self.start_task(
            &command.name,
            command.reply_bytes(),
            secrets,
            |run| async move { runs.run_plan(&run, &owned).await },
        );
        // The runtime has one thread, so the task can't have begun.
        let mut transcript = run.transcript();
        if let Some(ready) = &command.ready {
            transcript.watch_for(ready.clone());
        }
        prepare(&mut transcript);
        drop(transcript);
        run
    }

    /// Runs `work`, which writes to the run and heeds its stop signal.
    pub fn start_task<Work>(
        self: &Arc<Self>,
        tool: &str,
        reply_bytes: usize,
        secrets: &Arc<Secrets>,
        work: impl FnOnce(Arc<Run>) -> Work,
    ) -> Arc<Run>
    where
        Work: Future<Output = Outcome> + Send + 'static,
    {
        let run = Arc::new(Run {
            tool: tool.into(),
            started: Instant::now(),
            reply_bytes,
            secrets: secrets.clone(),
            id: OnceLock::new(),
            transcript: Arc::new(Mutex::new(Transcript::new(
                secrets.clone(),
                self.store.clone(),
            ))),
            outcome: watch::Sender::new(None),
            activity: watch::Sender::new(()),
            stop: self.shutdown.child_token(),
            input: Mutex::default(),
            shown: Mutex::default(),
            holders: Default::default(),
        });
        let (work, mut finish) = (
            work(run.clone()),
            Finish {
                run: run.clone(),
                outcome: None,
            },
        );
        self.tasks.spawn(async move {
            finish.outcome = Some(work.await);
            drop(finish);
        });
        run
    }

    /// The run's id. From the first time that this is asked, its output is kept.
    pub fn name<'a>(&self, run: &'a Arc<Run>) -> &'a str {
        run.id.get_or_init(|| {
            if run.outcome().is_some() {
                run.transcript().retire();
            }
            let mut named = lock(&self.named);
            if named.len() >= MOST_NAMED
                && let Some(oldest) = named
                    .iter()
                    .position(|run| run.outcome().is_some())
                    .and_then(|at| named.remove(at))
            {
                self.forget_detached(&oldest);
            }
            named.push_back(run.clone());
            random_id::<10>()
        })
    }

    pub fn find(&self, id: &str) -> Option<Arc<Run>> {
        let named = lock(&self.named);
        named
            .iter()
            .find(|run| run.id.get().is_some_and(|own| own == id) && !run.transcript().is_expired())
            .cloned()
    }

    /// Lets the same call, made again, find `run`.
    pub fn detach(&self, plan: &Plan, run: &Arc<Run>) {
        self.forget_detached(run);
        lock(&self.detached).push((plan.identity(), run.clone()));
    }

    pub fn forget_detached(&self, run: &Arc<Run>) {
        lock(&self.detached).retain(|(_, detached)| !Arc::ptr_eq(detached, run));
    }

    pub fn identity_of(&self, run: &Arc<Run>) -> Option<Identity> {
        lock(&self.detached)
            .iter()
            .find(|(_, detached)| Arc::ptr_eq(detached, run))
            .map(|(identity, _)| identity.clone())
    }

    /// The run that the same call left going. One that has ended counts only if it was meant to end.
    pub async fn rejoin(&self, plan: &Plan) -> Option<Arc<Run>> {
        let run = self
            .detached_like(plan, |ours, theirs| ours == theirs)
            .pop()?;
        if run.stop.is_cancelled() {
            run.ended().await;
        } else if run.outcome().is_none()
            || plan.command().mode == Mode::Foreground && !run.transcript().is_expired()
        {
            return Some(run);
        }
        self.forget_detached(&run);
        None
    }

    /// What the same call left up, if it has since ended by itself, and the agent hasn't been told.
    pub fn ended_unseen(&self, plan: &Plan) -> Option<(Arc<Run>, Arc<Outcome>)> {
        let run = self
            .detached_like(plan, |ours, theirs| ours == theirs)
            .pop()?;
        run.outcome()
            .filter(|_| !run.stop.is_cancelled())
            .map(|outcome| (run, outcome))
    }

    /// Stops what the same call started under an earlier version of a command that stays up.
    pub async fn stop_outdated(&self, plan: &Plan) {
        for run in self.detached_like(plan, |ours, theirs| {
            ours.values == theirs.values && ours.version != theirs.version
        }) {
            run.stop().await;
            self.forget_detached(&run);
        }
    }

    fn detached_like(
        &self,
        plan: &Plan,
        alike: impl Fn(&Identity, &Identity) -> bool,
    ) -> Vec<Arc<Run>> {
        let (detached, ours) = (
            lock(&self.detached),
            std::cell::LazyCell::new(|| plan.identity()),
        );
        let same_tool = detached
            .iter()
            .filter(|(identity, _)| identity.tool == plan.command().name);
        same_tool
            .filter(|(identity, _)| alike(&ours, identity))
            .map(|(_, run)| run.clone())
            .collect()
    }

    /// Runs `task` to its end even if the server is shutting down.
    pub fn see_through(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(task);
    }

    /// Stops everything, and waits until it has stopped.
    pub async fn shut_down(&self) {
        self.shutdown.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }
}

/// Publishes a run's outcome when dropped, so that even a panic leaves nobody waiting.
struct Finish {
    run: Arc<Run>,
    outcome: Option<Outcome>,
}

impl Drop for Finish {
    fn drop(&mut self) {
        let outcome = self
            .outcome
            .take()
            .unwrap_or_else(|| Ending::Failed("internal error in mcp-cli".into()).into());
        self.run.transcript().flush();
        if self.run.id.get().is_some() {
            self.run.transcript().retire();
        }
        self.run.outcome.send_replace(Some(Arc::new(Outcome {
            duration: self.run.started.elapsed(),
            ..outcome
        })));
        self.run.activity.send_replace(());
    }
}

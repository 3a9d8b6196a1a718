//! From a permit to a run.

use std::sync::Arc;

use super::detached::Detached;
use super::names::Names;
use super::queue::Queue;
use super::run::ReplyStyle;
use super::tasks::Tasks;
use super::{Arrival, Hold, Observers, Run, job, steps};
use crate::config::Mode;
use crate::policy::{Permit, Permitted};

pub struct Runs {
    pub tasks: Tasks,
    pub names: Names,
    pub detached: Detached,
    pub(super) queue: Queue,
}

impl Runs {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            tasks: Tasks::new(),
            names: Names::default(),
            detached: Detached::default(),
            queue: Queue::new(),
        })
    }

    /// Starts a run that is the caller's alone.
    pub fn start(self: &Arc<Self>, permit: Permit, observers: Observers) -> Hold {
        Hold::new(
            self.start_after(Vec::new(), permit, observers),
            Arrival::Started,
        )
    }

    /// Like `start`, but callers share one copy of a command that stays up. A second dev server
    /// would fight the first for its port.
    pub fn start_or_join(self: &Arc<Self>, permit: Permit) -> Hold {
        if permit.plan().command().mode == Mode::Foreground {
            return self.start(permit, Observers::default());
        }
        self.detached
            .join_or_add(permit.plan().identity(), |outdated| {
                self.start_after(outdated, permit, Observers::default())
            })
    }

    fn start_after(
        self: &Arc<Self>,
        outdated: Vec<Arc<Run>>,
        permit: Permit,
        mut observers: Observers,
    ) -> Arc<Run> {
        let command = permit.plan().command();
        observers.patterns.extend(command.ready.clone());
        let run = self.tasks.new_run(
            permit.request(),
            &command.name,
            ReplyStyle {
                bytes: command.reply_bytes(),
                folding: command.folding(),
            },
            observers,
        );
        let runs = self.clone();
        let driven = run.clone();
        self.tasks.drive(&run, async move {
            for earlier in outdated {
                earlier.stop().await;
            }
            let plan = permit.plan().clone();
            match permit.open() {
                Permitted::Job(permit) => {
                    job::perform(&runs.tasks, &runs.queue, &driven, permit, None).await
                }
                sequence => steps::perform(&runs, &driven, &plan, sequence).await,
            }
        });
        run
    }
}

impl steps::Starter for Arc<Runs> {
    fn tasks(&self) -> &Tasks {
        &self.tasks
    }

    fn queue(&self) -> &Queue {
        &self.queue
    }

    fn start_step(&self, step: Permit) -> Hold {
        self.start_or_join(step)
    }
}

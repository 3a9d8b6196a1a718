//! Permission to act. Only the gate grants it, and acting uses it up.

use std::sync::Arc;

use super::{Draft, Job, LaunchError, Plan, Request};
use crate::config::{Command, Snapshot};
use crate::process::{Gap, Launch};

/// Permission to run exactly one plan, once.
pub struct Permit {
    request: Request,
    plan: Arc<Plan>,
    /// What its sandboxes may leave open.
    gaps: Vec<Gap>,
}

/// What a permit comes to, one level down.
pub enum Permitted {
    Job(JobPermit),
    Steps {
        command: Arc<Command>,
        steps: Vec<Permit>,
    },
}

/// Permission to start one process.
pub struct JobPermit(Job, Vec<Gap>);

/// Permission to send text to Gemini under one config.
pub struct GeminiPermit(Arc<Snapshot>);

impl Permit {
    pub(super) fn new(draft: Draft, gaps: Vec<Gap>) -> Self {
        Self {
            request: draft.request,
            plan: draft.plan,
            gaps,
        }
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    pub fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    pub fn open(self) -> Permitted {
        match &*self.plan {
            Plan::Job(job) => Permitted::Job(JobPermit(job.clone(), self.gaps)),
            Plan::Steps { command, steps } => {
                let permit = |plan: &Arc<Plan>| Self {
                    request: self.request.clone(),
                    plan: plan.clone(),
                    gaps: self.gaps.clone(),
                };
                Permitted::Steps {
                    command: command.clone(),
                    steps: steps.iter().map(permit).collect(),
                }
            }
        }
    }
}

impl JobPermit {
    pub fn job(&self) -> &Job {
        &self.0
    }

    /// The only way from a command in the config to something that can be started.
    pub async fn into_launch(self) -> Result<Launch, LaunchError> {
        let effort = self.0.effort();
        effort.perform(move || self.0.launch(&self.1)).await
    }
}

impl GeminiPermit {
    pub(super) fn new(snapshot: Arc<Snapshot>) -> Self {
        Self(snapshot)
    }

    pub fn into_snapshot(self) -> Arc<Snapshot> {
        self.0
    }
}

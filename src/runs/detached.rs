//! Runs that the same call, made again, finds: until the agent has been told how they ended.

use std::sync::{Arc, Mutex, Weak};

use super::{Arrival, Hold, Run};
use crate::policy::{Identity, Plan};
use crate::sync::lock;

#[derive(Default)]
pub struct Detached(Mutex<Vec<(Identity, Weak<Run>)>>);

impl Detached {
    pub fn add(&self, plan: &Plan, run: &Arc<Run>) {
        self.forget(run);
        lock(&self.0).push((plan.identity(), Arc::downgrade(run)));
    }

    pub fn forget(&self, run: &Arc<Run>) {
        let run = Arc::downgrade(run);
        lock(&self.0).retain(|(_, known)| !known.ptr_eq(&run) && known.strong_count() > 0);
    }

    pub fn identity_of(&self, run: &Arc<Run>) -> Option<Identity> {
        let run = Arc::downgrade(run);
        let entries = lock(&self.0);
        entries
            .iter()
            .find(|(_, known)| known.ptr_eq(&run))
            .map(|(identity, _)| identity.clone())
    }

    /// The latest run of the same call, live or ended, unless it was told to stop.
    pub fn find(&self, plan: &Plan) -> Option<Arc<Run>> {
        let entries = lock(&self.0);
        // Most calls have no such run, and working out an identity takes a digest.
        entries
            .iter()
            .find(|(identity, _)| identity.tool == plan.command().name)?;
        let wanted = plan.identity();
        let (_, run) = entries.iter().rfind(|(identity, _)| *identity == wanted)?;
        run.upgrade()
            .filter(|run| !run.stop.is_cancelled() && !run.transcript().is_expired())
    }

    /// Joins the live run of a command that stays up, or has `start` make one, in one step.
    /// `start` gets the runs that must be stopped first: those of the same call that are still
    /// stopping, or that began under an earlier version of the command.
    pub(super) fn join_or_add(
        &self,
        identity: Identity,
        start: impl FnOnce(Vec<Arc<Run>>) -> Arc<Run>,
    ) -> Hold {
        let mut entries = lock(&self.0);
        let is_same_call = |known: &Identity| {
            known.tool == identity.tool
                && known.values == identity.values
                && known.root == identity.root
        };
        let live = |run: &Weak<Run>| run.upgrade().filter(|run| run.outcome().is_none());
        let mut current = entries
            .iter()
            .filter(|(known, _)| *known == identity)
            .filter_map(|(_, run)| live(run));
        if let Some(run) = current.find(|run| !run.stop.is_cancelled()) {
            return Hold::new(run, Arrival::Joined);
        }
        let earlier = entries.extract_if(.., |(known, _)| is_same_call(known));
        let run = start(earlier.filter_map(|(_, run)| live(&run)).collect());
        entries.push((identity, Arc::downgrade(&run)));
        Hold::new(run, Arrival::Started)
    }
}

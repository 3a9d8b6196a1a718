use std::sync::Arc;

use super::Journal;
use crate::gemini::Gemini;
use crate::policy::Gate;
use crate::runs::Runs;
use crate::state::StateFolder;

/// The parts that all calls share.
pub struct Host {
    pub gate: Gate,
    pub runs: Arc<Runs>,
    pub gemini: Arc<Gemini>,
    pub journal: Journal,
    pub state: Arc<StateFolder>,
}

impl Host {
    pub fn new(gate: Gate, state: Arc<StateFolder>) -> Arc<Self> {
        Arc::new(Self {
            gate,
            runs: Runs::new(),
            gemini: Arc::default(),
            journal: Journal::new(state.clone()),
            state,
        })
    }
}

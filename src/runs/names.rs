//! The runs that a reply has named, so that a later call can read them.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::Run;
use crate::sync::lock;
use crate::text::random_id;

/// Bounds the memory of runs too short to be dropped for their size.
const MOST_NAMED: usize = 1000;

#[derive(Default)]
pub struct Names(Mutex<VecDeque<Arc<Run>>>);

impl Names {
    pub const ID_LENGTH: usize = 20;
    /// Gives the run an id, unless it has one. From then on its output is kept.
    pub fn assign<'a>(&self, run: &'a Arc<Run>) -> &'a str {
        run.id.get_or_init(|| {
            if run.outcome().is_some() {
                run.transcript().retire();
            }
            let mut named = lock(&self.0);
            if named.len() >= MOST_NAMED
                && let Some(oldest) = named.iter().position(|run| run.outcome().is_some())
            {
                named.remove(oldest);
            }
            named.push_back(run.clone());
            random_id::<{ Self::ID_LENGTH / 2 }>()
        })
    }

    pub fn find(&self, id: &str) -> Option<Arc<Run>> {
        let named = lock(&self.0);
        let run = named
            .iter()
            .find(|run| run.id.get().is_some_and(|own| own == id))?;
        (!run.transcript().is_expired()).then(|| run.clone())
    }
}

//! Room for HTTP connections. Those that never show the token can't crowd out the others, or use up
//! the descriptors that commands need.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

const MOST_CONNECTIONS: usize = 2048;

pub(super) struct Connections {
    places: Arc<Semaphore>,
    /// Oldest first. Some have shown the token or closed since they were last looked at.
    strangers: VecDeque<Arc<Standing>>,
}

pub(super) struct Place {
    pub standing: Arc<Standing>,
    _place: OwnedSemaphorePermit,
}

#[derive(Default)]
pub(super) struct Standing {
    has_shown_token: AtomicBool,
    pub evicted: CancellationToken,
}

impl Standing {
    pub fn token_was_shown(&self) {
        self.has_shown_token.store(true, Ordering::Relaxed);
    }
}

impl Connections {
    pub fn new() -> Self {
        let most = MOST_CONNECTIONS.min(crate::process::most_open_files() / 2);
        Self {
            places: Arc::new(Semaphore::new(most)),
            strangers: VecDeque::new(),
        }
    }

    /// When every place is taken, the oldest stranger gives up its own.
    pub async fn admit(&mut self) -> Place {
        self.strangers.retain(|standing| {
            Arc::strong_count(standing) > 1 && !standing.has_shown_token.load(Ordering::Relaxed)
        });
        if self.places.available_permits() == 0
            && let Some(oldest) = self.strangers.pop_front()
        {
            oldest.evicted.cancel();
        }
        let place = self.places.clone().acquire_owned().await;
        let standing = Arc::<Standing>::default();
        self.strangers.push_back(standing.clone());
        Place {
            standing,
            _place: place.expect("the semaphore is never closed"),
        }
    }
}

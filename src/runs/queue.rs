//! Whose turn it is: named locks, and the cap on commands at once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::{Mutex as TurnLock, OwnedMutexGuard, Semaphore, SemaphorePermit};
use tokio_util::sync::CancellationToken;

use super::Ending;
use super::supervise::{Deadline, interruption};
use crate::sync::lock;

/// Keeps an eager agent from exhausting processes and descriptors.
const MOST_RUNNING: usize = 64;

/// Keeps the line from growing without end.
const MOST_WAITING: usize = 1024;

pub(super) struct Queue {
    slots: Semaphore,
    places: Semaphore,
    locks: Mutex<HashMap<String, Weak<TurnLock<()>>>>,
}

pub(super) struct Turn<'a> {
    _lock: Option<OwnedMutexGuard<()>>,
    _slot: SemaphorePermit<'a>,
}

impl Queue {
    pub fn new() -> Self {
        Self {
            slots: Semaphore::new(MOST_RUNNING),
            places: Semaphore::new(MOST_WAITING),
            locks: Mutex::default(),
        }
    }

    /// The lock comes first, so that waiting for it takes no slot.
    pub async fn wait(
        &self,
        name: Option<&str>,
        deadline: Option<Deadline>,
        stop: &CancellationToken,
    ) -> Result<Turn<'_>, Ending> {
        let named = name.map(|name| self.named(name));
        let free = named.clone().map(TurnLock::try_lock_owned).transpose();
        if let (Ok(_lock), Ok(_slot)) = (free, self.slots.try_acquire()) {
            return Ok(Turn { _lock, _slot });
        }
        let full = |_| {
            Ending::NotStarted(format!(
                "the limit of {MOST_WAITING} waiting calls is reached. Let some finish first"
            ))
        };
        let _place = self.places.try_acquire().map_err(full)?;
        let mut waiting_for = format!("the lock `{}`", name.unwrap_or_default());
        let turn = async {
            let _lock = match named {
                Some(named) => Some(named.lock_owned().await),
                None => None,
            };
            waiting_for = format!("one of the {MOST_RUNNING} running commands to end");
            Turn {
                _lock,
                _slot: self
                    .slots
                    .acquire()
                    .await
                    .expect("the semaphore is never closed"),
            }
        };
        tokio::select! {
            biased;
            ending = interruption(deadline, stop) => Err(match ending {
                Ending::TimedOut { after, .. } => Ending::TimedOut { after, waiting_for: Some(waiting_for) },
                stopped => stopped,
            }),
            turn = turn => Ok(turn),
        }
    }

    fn named(&self, name: &str) -> Arc<TurnLock<()>> {
        let mut locks = lock(&self.locks);
        locks.get(name).and_then(Weak::upgrade).unwrap_or_else(|| {
            let named = Arc::default();
            locks.retain(|_, named| named.strong_count() > 0);
            locks.insert(name.into(), Arc::downgrade(&named));
            named
        })
    }
}

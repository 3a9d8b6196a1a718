//! Whose turn it is: named locks, and the caps on commands at once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::{Mutex as TurnLock, OwnedMutexGuard, Semaphore, SemaphorePermit};
use tokio_util::sync::CancellationToken;

use super::Ending;
use super::deadline::{Deadline, interruption};
use super::lock_file::{LockFile, LockKey};
use super::outcome::NotStarted;
use crate::config::Mode;
use crate::policy::Job;
use crate::process::Environment;
use crate::sync::lock;

/// These keep an eager agent from exhausting processes and descriptors. Commands that stay up are
/// counted apart, since they never give their place back.
const MOST_RUNNING: usize = 64;
const MOST_STAYING_UP: usize = 128;

/// Keeps the line from growing without end.
const MOST_WAITING: usize = 1024;

pub(super) struct Queue {
    running: Semaphore,
    staying_up: Semaphore,
    waiting: Semaphore,
    locks: Mutex<HashMap<LockKey, Weak<TurnLock<()>>>>,
}

pub(super) struct Turn<'a> {
    lock: Option<HeldLock>,
    _slot: SemaphorePermit<'a>,
}

struct HeldLock {
    key: LockKey,
    _between_processes: Option<LockFile>,
    _in_this_process: OwnedMutexGuard<()>,
}

impl Turn<'_> {
    pub fn lend_to(&self, environment: &mut Environment) {
        if let Some(lock) = &self.lock {
            lock.key.lend_to(environment);
        }
    }
}

impl Queue {
    pub fn new() -> Self {
        Self {
            running: Semaphore::new(MOST_RUNNING),
            staying_up: Semaphore::new(MOST_STAYING_UP),
            waiting: Semaphore::new(MOST_WAITING),
            locks: Mutex::default(),
        }
    }

    /// The lock comes first, so that waiting for it takes no slot.
    pub async fn wait(
        &self,
        job: &Job,
        deadline: Option<Deadline>,
        stop: &CancellationToken,
    ) -> Result<Turn<'_>, Ending> {
        if job.command.mode != Mode::Foreground {
            let slot = self
                .staying_up
                .try_acquire()
                .map_err(|_| NotStarted::TooManyStayingUp(MOST_STAYING_UP))?;
            return Ok(Turn {
                lock: None,
                _slot: slot,
            });
        }
        if job.command.lock.is_none()
            && let Ok(slot) = self.running.try_acquire()
        {
            return Ok(Turn {
                lock: None,
                _slot: slot,
            });
        }
        let _place = self
            .waiting
            .try_acquire()
            .map_err(|_| NotStarted::TooManyWaiting(MOST_WAITING))?;
        let mut waiting_for = String::new();
        let turn = async {
            let mut held = None;
            if let Some(name) = &job.command.lock {
                waiting_for = format!("the lock `{name}`");
                held = Some(
                    self.take_lock(LockKey::new(job.snapshot().root(), name))
                        .await,
                );
            }
            waiting_for = format!("one of the {MOST_RUNNING} running commands to end");
            let slot = self.running.acquire().await;
            Turn {
                lock: held,
                _slot: slot.expect("the semaphore is never closed"),
            }
        };
        tokio::select! {
            biased;
            turn = turn => Ok(turn),
            ending = interruption(deadline, stop) => Err(match ending {
                Ending::TimedOut { after, .. } => Ending::TimedOut { after, waiting_for: Some(waiting_for) },
                stopped => stopped,
            }),
        }
    }

    /// This process's callers queue in order, and only the first of them contends for the file.
    async fn take_lock(&self, key: LockKey) -> HeldLock {
        let in_this_process = self.line_for(&key).lock_owned().await;
        HeldLock {
            _between_processes: key.acquire().await,
            _in_this_process: in_this_process,
            key,
        }
    }

    fn line_for(&self, key: &LockKey) -> Arc<TurnLock<()>> {
        let mut locks = lock(&self.locks);
        locks.get(key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let line = Arc::default();
            locks.retain(|_, line| line.strong_count() > 0);
            locks.insert(key.clone(), Arc::downgrade(&line));
            line
        })
    }
}

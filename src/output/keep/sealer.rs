//! Puts a flood's blocks away on another thread, while the runtime's thread reads the next.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Mutex, OnceLock};

use crate::sync::lock;

/// The thread may have to wait for a core, which the command is using. Reading goes on meanwhile,
/// for this many blocks.
const MOST_WAITING: usize = 4;

struct Job {
    /// Gives back the buffer that it has emptied.
    work: Box<dyn FnOnce() -> String + Send>,
    done: SyncSender<String>,
}

#[derive(Default)]
pub(super) struct Sealer(OnceLock<Option<SyncSender<Job>>>);

/// One run's work that has been handed over, oldest first.
#[derive(Default)]
pub(super) struct Pending(Mutex<VecDeque<Receiver<String>>>);

impl Sealer {
    /// Where no thread can be started, the work is done here.
    pub fn begin(&self, pending: &Pending, work: impl FnOnce() -> String + Send + 'static) {
        let (done, result) = sync_channel(1);
        match self.0.get_or_init(start_thread) {
            Some(queue) => drop(queue.send(Job {
                work: Box::new(work),
                done,
            })),
            None => drop(done.send(work())),
        }
        lock(&pending.0).push_back(result);
    }
}

fn start_thread() -> Option<SyncSender<Job>> {
    let (queue, jobs) = sync_channel::<Job>(MOST_WAITING);
    let serve = move || {
        for Job { work, done } in jobs {
            let _ = done.send(work());
        }
    };
    std::thread::Builder::new().spawn(serve).ok().map(|_| queue)
}

impl Pending {
    /// An empty buffer for the next block, which is a new one only if all the others are in use.
    /// `None` if the run already has as many as it may.
    pub fn spare_buffer(&self) -> Option<String> {
        let mut results = lock(&self.0);
        if let Some(buffer) = results.front().and_then(|oldest| oldest.try_recv().ok()) {
            results.pop_front();
            return Some(buffer);
        }
        (results.len() < MOST_WAITING).then(String::new)
    }

    /// The oldest block's buffer, once that block has been put away.
    pub fn wait_for_buffer(&self) -> String {
        let oldest = lock(&self.0).pop_front();
        oldest
            .and_then(|result| result.recv().ok())
            .unwrap_or_default()
    }

    /// Waits for all the work, which takes a tenth of a millisecond for each block.
    pub fn finish(&self) {
        for result in lock(&self.0).drain(..) {
            let _ = result.recv();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_that_prints_slowly_needs_no_further_buffer() {
        let (done, result) = sync_channel(1);
        let pending = Pending(Mutex::new([result].into()));
        assert_eq!(pending.spare_buffer().unwrap().capacity(), 0);
        done.send(String::with_capacity(100)).unwrap();
        assert_eq!(pending.spare_buffer().unwrap().capacity(), 100);
        assert!(lock(&pending.0).is_empty());
    }
}

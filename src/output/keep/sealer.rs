//! Puts a flood's blocks away on another thread, while the runtime's thread reads the next.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Mutex, OnceLock};

use crate::sync::lock;

struct Job {
    /// Gives back the buffer that it has emptied.
    work: Box<dyn FnOnce() -> String + Send>,
    done: SyncSender<String>,
}

#[derive(Default)]
pub(super) struct Sealer(OnceLock<Option<SyncSender<Job>>>);

/// Work that has been handed over.
#[derive(Default)]
pub(super) struct Pending(Mutex<Option<Receiver<String>>>);

impl Sealer {
    /// Where no thread can be started, the work is done here.
    pub fn begin(&self, work: impl FnOnce() -> String + Send + 'static) -> Pending {
        let (done, result) = sync_channel(1);
        match self.0.get_or_init(start_thread) {
            Some(queue) => drop(queue.send(Job {
                work: Box::new(work),
                done,
            })),
            None => drop(done.send(work())),
        }
        Pending(Mutex::new(Some(result)))
    }
}

fn start_thread() -> Option<SyncSender<Job>> {
    let (queue, jobs) = sync_channel::<Job>(1);
    let serve = move || {
        for Job { work, done } in jobs {
            let _ = done.send(work());
        }
    };
    std::thread::Builder::new().spawn(serve).ok().map(|_| queue)
}

impl Pending {
    /// Waits for the work, which takes a tenth of a millisecond, and returns its buffer.
    pub fn finish(&self) -> String {
        let result = lock(&self.0).take();
        result
            .and_then(|result| result.recv().ok())
            .unwrap_or_default()
    }
}

//! Locking that outlives a panic in one request, and work that must not hold up the runtime.

use std::num::NonZeroUsize;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use tokio::sync::Semaphore;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does work that may wait, as for a lock, a disk or a terminal, on another thread.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and is about to drop this task too.
        Err(_) => std::future::pending().await,
    }
}

/// Does work that keeps a core busy on another thread, with no more at once than there are cores.
pub async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    static CORES: LazyLock<Semaphore> = LazyLock::new(|| {
        Semaphore::new(std::thread::available_parallelism().map_or(1, NonZeroUsize::get))
    });
    let core = CORES.acquire().await;
    off_thread(move || {
        let _core = core;
        work()
    })
    .await
}

/// Lets one caller go on in each round of the runtime. A request takes several rounds to answer, and a
/// plain yield would put the work of every busy task into each of them.
pub async fn take_turn() {
    static TURN: Semaphore = Semaphore::const_new(1);
    let _turn = TURN.acquire().await;
    tokio::task::yield_now().await;
}

/// For work whose size is known beforehand. A hand-off between threads costs more than slight work.
#[derive(Clone, Copy)]
pub enum Effort {
    Slight,
    Heavy,
}

impl Effort {
    pub async fn perform<T: Send + 'static>(self, work: impl FnOnce() -> T + Send + 'static) -> T {
        match self {
            Self::Slight => work(),
            Self::Heavy => compute(work).await,
        }
    }
}

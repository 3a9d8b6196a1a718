//! Writing to a stream whose reader may be slow or stuck, without holding up the runtime.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use tokio::sync::watch;

/// With this much unwritten, an outlet has no room.
const LARGEST_BACKLOG: usize = 1024 * 1024;

/// A queue, and the thread that empties it.
pub struct Outlet {
    queue: mpsc::Sender<Item>,
    backlog: Arc<watch::Sender<usize>>,
}

enum Item {
    Text(String),
    Marker(mpsc::Sender<()>),
}

impl Outlet {
    pub fn new(mut write: impl FnMut(&str) + Send + 'static) -> Self {
        let (queue, items) = mpsc::channel();
        let backlog = Arc::new(watch::Sender::new(0));
        let unwritten = backlog.clone();
        std::thread::spawn(move || {
            for item in items {
                match item {
                    Item::Text(text) => {
                        write(&text);
                        unwritten.send_modify(|bytes| *bytes -= text.len());
                    }
                    Item::Marker(reached) => drop(reached),
                }
            }
        });
        Self { queue, backlog }
    }

    pub fn send(&self, text: String) {
        self.backlog.send_modify(|bytes| *bytes += text.len());
        let _ = self.queue.send(Item::Text(text));
    }

    pub fn has_room(&self) -> bool {
        *self.backlog.borrow() < LARGEST_BACKLOG
    }

    pub async fn room(&self) {
        let _ = self
            .backlog
            .subscribe()
            .wait_for(|bytes| *bytes < LARGEST_BACKLOG)
            .await;
    }

    pub async fn emptied(&self) {
        let _ = self.backlog.subscribe().wait_for(|bytes| *bytes == 0).await;
    }

    /// For the end of the program, when there is no runtime to wait on.
    pub fn empty_within(&self, patience: Duration) {
        let (marker, reached) = mpsc::channel();
        let _ = self.queue.send(Item::Marker(marker));
        let _ = reached.recv_timeout(patience);
    }
}

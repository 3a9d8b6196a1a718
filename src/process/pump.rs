//! Reading one process's output, from its start to the end of everything that it started.

use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use super::read_buffer::ReadBuffer;
use super::{Child, Exit};
use crate::sync::take_turn;

/// How long output may keep coming after the main process has gone, as from `> >(tee log)`.
const DRAIN: Duration = Duration::from_millis(50);

/// A quiet command costs the first size; a flood grows its buffer to the second.
const FIRST_READ: usize = 4 * 1024;
const LARGEST_READ: usize = 256 * 1024;

/// Silent leftovers are looked for ever more seldom, from the first pause up to the second.
const FIRST_LOOK: Duration = Duration::from_millis(10);
const SLOWEST_LOOK: Duration = Duration::from_secs(30);

/// Where output goes.
pub trait Sink: Send {
    fn write(&mut self, bytes: &[u8]);

    /// Until this resolves nothing more is read, so the command waits too.
    fn room(&mut self) -> impl Future<Output = ()> + Send {
        async {}
    }
}

impl<Write: FnMut(&[u8]) + Send> Sink for Write {
    fn write(&mut self, bytes: &[u8]) {
        self(bytes);
    }
}

pub struct Pump {
    child: Child,
    reader: Reader,
}

struct Reader {
    buffer: ReadBuffer,
    open: bool,
}

impl Reader {
    /// Never resolves once the output has closed.
    async fn next(&mut self, child: &Child, sink: &mut impl Sink) -> usize {
        if !self.open {
            return std::future::pending().await;
        }
        let buffer = self.buffer.bytes();
        let length = child.read(buffer).await;
        self.open = length > 0;
        if self.open {
            sink.write(&buffer[..length]);
        }
        if length == buffer.len() && length < LARGEST_READ {
            let larger = length * 4;
            self.buffer = ReadBuffer::new(larger);
            if larger == LARGEST_READ {
                child.widen_output();
            }
        }
        length
    }

    async fn read_for_ever(&mut self, child: &Child, sink: &mut impl Sink) -> ! {
        loop {
            sink.room().await;
            if self.next(child, sink).await > FIRST_READ {
                // A flood is always ready, and would keep other requests waiting.
                take_turn().await;
            }
        }
    }
}

impl Pump {
    pub fn new(child: Child) -> Self {
        Self {
            child,
            reader: Reader {
                buffer: ReadBuffer::new(FIRST_READ),
                open: true,
            },
        }
    }

    /// Passes output to `sink` until the main process exits. If `interruption` resolves first,
    /// everything is stopped, and its value is the error.
    pub async fn follow<Reason>(
        &mut self,
        interruption: impl Future<Output = Reason>,
        mut sink: impl Sink,
    ) -> Result<Exit, Reason> {
        let Self { child, reader } = self;
        let end = async {
            tokio::select! {
                biased;
                exit = child.wait() => {
                    if child.must_leave_nothing() {
                        child.stop().await;
                    }
                    Ok(exit)
                }
                reason = interruption => {
                    // Hundreds of calls may be cancelled at once.
                    take_turn().await;
                    child.stop().await;
                    Err(reason)
                }
            }
        };
        let ending = tokio::select! {
            biased;
            ending = end => ending,
            never = reader.read_for_ever(child, &mut sink) => never,
        };
        let deadline = Instant::now() + DRAIN;
        let mut drained = 0;
        while reader.open && (drained <= Child::MOST_UNREAD || Instant::now() < deadline) {
            let length = tokio::select! {
                biased;
                length = reader.next(child, &mut sink) => length,
                () = sleep_until(deadline) => break,
            };
            drained += length;
            if length > FIRST_READ {
                take_turn().await;
            }
        }
        ending
    }

    /// Waits for what the command left behind with its output still attached, and stops it at
    /// `interruption`. Its output is read and dropped, or it would block, or die of SIGPIPE.
    pub async fn outlast_writers(&mut self, interruption: impl Future) {
        let Self { child, reader } = self;
        let closed = async {
            while reader.open {
                reader.next(child, &mut |_: &[u8]| {}).await;
                tokio::task::yield_now().await;
            }
        };
        tokio::select! {
            biased;
            () = closed => {}
            _ = interruption => child.stop().await,
        }
    }

    /// Resolves when nothing that the command started is left.
    pub async fn deserted(&self) {
        let mut pause = FIRST_LOOK;
        while self.child.has_leftovers().await {
            sleep(pause).await;
            pause = SLOWEST_LOOK.min(pause * 2);
        }
    }

    pub async fn stop(&self) {
        self.child.stop().await;
    }

    pub async fn clean_up(self) {
        self.child.clean_up().await;
    }
}

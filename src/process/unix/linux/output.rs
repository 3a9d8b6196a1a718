//! Reads a flood from a pipe without holding up the command that writes it.
//!
//! The kernel locks a pipe while it copies from it, so a reader and a writer can only take turns.
//! Moving the pages to a second pipe copies nothing, and the command then writes on during the copy.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::OnceLock;

use rustix::io::{Errno, read};
use rustix::pipe::{PipeFlags, SpliceFlags, fcntl_setpipe_size, pipe_with, splice};

/// The size of each pipe, which is the most that Linux allows by default.
const PIPE_BYTES: usize = 1024 * 1024;

/// Reads one command's output, through a relay once that is a flood.
#[derive(Default)]
pub struct OutputReader {
    relay: OnceLock<Relay>,
}

impl OutputReader {
    pub const MOST_UNREAD: usize = 2 * PIPE_BYTES;

    pub fn read(&self, source: &OwnedFd, buffer: &mut [u8]) -> rustix::io::Result<usize> {
        match self.relay.get() {
            Some(relay) => relay.read(source, buffer),
            None => read(source, buffer),
        }
    }

    /// Does nothing if `source` is not a pipe, or if the user has no room left for pipes.
    pub fn widen(&self, source: &OwnedFd) {
        if let Ok(relay) = Relay::new(source) {
            self.relay.get_or_init(|| relay);
        }
    }
}

/// The second pipe.
struct Relay {
    reader: OwnedFd,
    writer: OwnedFd,
}

impl Relay {
    fn new(source: &OwnedFd) -> io::Result<Self> {
        fcntl_setpipe_size(source, PIPE_BYTES)?;
        let (reader, writer) = pipe_with(PipeFlags::CLOEXEC | PipeFlags::NONBLOCK)?;
        fcntl_setpipe_size(&writer, PIPE_BYTES)?;
        Ok(Self { reader, writer })
    }

    /// Behaves as a read of `source` would.
    fn read(&self, source: &OwnedFd, buffer: &mut [u8]) -> rustix::io::Result<usize> {
        match read(&self.reader, &mut *buffer) {
            Err(Errno::AGAIN) => {}
            result => return result,
        }
        match splice(
            source,
            None,
            &self.writer,
            None,
            PIPE_BYTES,
            SpliceFlags::NONBLOCK,
        )? {
            0 => Ok(0),
            _ => read(&self.reader, buffer),
        }
    }
}

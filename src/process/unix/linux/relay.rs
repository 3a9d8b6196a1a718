//! Reads a flood from a pipe without holding up the command that writes it.
//!
//! The kernel locks a pipe while it copies from it, so a reader and a writer can only take turns.
//! Moving the pages to a second pipe copies nothing, and the command then writes on during the copy.

use std::io;
use std::os::fd::OwnedFd;

use rustix::io::{Errno, read};
use rustix::pipe::{PipeFlags, SpliceFlags, fcntl_setpipe_size, pipe_with, splice};

/// The size of each pipe, which is the most that Linux allows by default.
const PIPE_BYTES: usize = 1024 * 1024;

/// The second pipe.
pub struct Relay {
    reader: OwnedFd,
    writer: OwnedFd,
}

impl Relay {
    /// Fails if `source` is not a pipe, or if the user has no room left for pipes.
    pub fn new(source: &OwnedFd) -> io::Result<Self> {
        fcntl_setpipe_size(source, PIPE_BYTES)?;
        let (reader, writer) = pipe_with(PipeFlags::CLOEXEC | PipeFlags::NONBLOCK)?;
        fcntl_setpipe_size(&writer, PIPE_BYTES)?;
        Ok(Self { reader, writer })
    }

    /// Behaves as a read of `source` would.
    pub fn read(&self, source: &OwnedFd, buffer: &mut [u8]) -> rustix::io::Result<usize> {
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

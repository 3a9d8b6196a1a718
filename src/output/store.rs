//! The one file that all long output spills to. It has no name, so it goes when the server does.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, Weak};

use super::transcript::Transcript;
use crate::stderr;
use crate::sync::lock;

/// The unit of storage, and the most output that a live run holds in memory.
pub(super) const BLOCK_BYTES: usize = 256 * 1024;

/// Keeps all runs together from filling the disk.
const STORE_BYTES: usize = 256 * 1024 * 1024;

pub struct Store {
    file: Mutex<Option<File>>,
    free: Mutex<Vec<u16>>,
    /// Oldest first: the order in which they make room.
    finished: Mutex<VecDeque<Weak<Mutex<Transcript>>>>,
    complained: std::sync::Once,
}

/// One block's place in the file, free again once nothing reads it.
pub(super) struct Slot {
    store: Arc<Store>,
    index: u16,
}

impl Store {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            file: Mutex::default(),
            free: Mutex::new((0..(STORE_BYTES / BLOCK_BYTES) as u16).rev().collect()),
            finished: Mutex::default(),
            complained: std::sync::Once::new(),
        })
    }

    /// Keeps a finished transcript readable until newer output needs its room.
    pub fn retire(&self, transcript: &Arc<Mutex<Transcript>>) {
        lock(transcript).leave_memory();
        let mut finished = lock(&self.finished);
        finished.retain(|old| old.strong_count() > 0);
        finished.push_back(Arc::downgrade(transcript));
    }

    /// `None` when the disk fails, or live runs hold all the room.
    pub(super) fn write(self: &Arc<Self>, text: &mut String) -> Option<Slot> {
        let slot = Slot {
            index: self.allocate()?,
            store: self.clone(),
        };
        // The kernel takes whole pages in fewer, larger pieces.
        let length = text.len();
        text.push_str(&" ".repeat(length.next_multiple_of(4096) - length));
        let written = slot.with_file(|file| file.write_all(text.as_bytes()));
        text.truncate(length);
        let complain = |error: &io::Error| {
            self.complained.call_once(|| {
                let folder = std::env::temp_dir();
                stderr::say(format_args!(
                    "can't keep long output in {}: {error}",
                    folder.display()
                ));
            });
        };
        written.inspect_err(complain).ok().map(|()| slot)
    }

    fn allocate(&self) -> Option<u16> {
        loop {
            if let Some(index) = lock(&self.free).pop() {
                return Some(index);
            }
            let oldest = lock(&self.finished).pop_front()?;
            if let Some(transcript) = oldest.upgrade() {
                lock(&transcript).expire();
            }
        }
    }
}

impl Slot {
    pub fn read(&self, buffer: &mut [u8]) -> io::Result<()> {
        self.with_file(|file| file.read_exact(buffer))
    }

    fn with_file(&self, action: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
        let mut file = lock(&self.store.file);
        let file = match &mut *file {
            Some(file) => file,
            unopened => unopened.insert(tempfile::tempfile()?),
        };
        file.seek(SeekFrom::Start(u64::from(self.index) * BLOCK_BYTES as u64))?;
        action(file)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        lock(&self.store.free).push(self.index);
    }
}

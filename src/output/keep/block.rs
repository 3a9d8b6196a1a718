//! A stretch of kept text, in memory or in the one file that all long output spills to.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, Once};
use std::time::Instant;

use lz4_flex::block::{compress_into, decompress_into, get_maximum_output_size};

use super::packing::{Costs, Packing};
use crate::stderr;
use crate::sync::lock;

/// The unit of storage. A live run has one block in memory, and a few more on their way to disk.
pub(in crate::output) const BLOCK_BYTES: usize = 256 * 1024;

const PAGE_BYTES: usize = 4096;

/// Whole lines, unless one is longer than a block.
pub(in crate::output) struct Block {
    pub first_line: u64,
    /// The line that the byte after this block belongs to.
    pub next_line: u64,
    pub offset: u64,
    pub length: usize,
    pub place: Place,
}

pub(in crate::output) enum Place {
    Memory(String),
    Disk(Slot),
}

impl Block {
    /// The block's bytes, read into `buffer` if need be. Empty if the disk has lost them.
    pub fn bytes<'a>(&'a self, buffer: &'a mut Vec<u8>) -> &'a [u8] {
        match &self.place {
            Place::Memory(text) => text.as_bytes(),
            Place::Disk(_) => {
                buffer.clear();
                self.append_to(buffer);
                buffer
            }
        }
    }

    pub fn append_to(&self, bytes: &mut Vec<u8>) {
        match &self.place {
            Place::Memory(text) => bytes.extend_from_slice(text.as_bytes()),
            Place::Disk(slot) => {
                let before = bytes.len();
                bytes.resize(before + self.length, 0);
                if slot.read_into(&mut bytes[before..]).is_err() {
                    bytes.truncate(before);
                }
            }
        }
    }

    pub fn end(&self) -> u64 {
        self.offset + self.length as u64
    }

    pub fn text_in_memory(&self) -> Option<&str> {
        match &self.place {
            Place::Memory(text) => Some(text),
            Place::Disk(_) => None,
        }
    }
}

pub(in crate::output) fn count_lines(text: &[u8]) -> u64 {
    bytecount::count(text, b'\n') as u64
}

/// The file has no name, so it goes when the server does.
pub(in crate::output) struct SpillFile {
    file: Mutex<Option<File>>,
    /// Where a block is compressed on its way out.
    packed: Mutex<Vec<u8>>,
    costs: Mutex<Costs>,
    free: Mutex<Vec<u16>>,
    complained: Once,
}

/// One block's place in the file, free again once nothing reads it. What a compressed block doesn't
/// fill stays a hole.
pub(in crate::output) struct Slot {
    file: Arc<SpillFile>,
    index: u16,
    /// `None` if the text was written as it is.
    packed_length: Option<usize>,
}

impl SpillFile {
    pub fn new(slots: u16) -> Arc<Self> {
        Arc::new(Self {
            file: Mutex::default(),
            packed: Mutex::default(),
            costs: Mutex::default(),
            free: Mutex::new((0..slots).rev().collect()),
            complained: Once::new(),
        })
    }

    pub fn free_slot(self: &Arc<Self>) -> Option<Slot> {
        let index = lock(&self.free).pop()?;
        Some(Slot {
            file: self.clone(),
            index,
            packed_length: None,
        })
    }
}

impl Slot {
    /// `None` when the disk fails.
    pub fn fill(mut self, text: &str) -> Option<Self> {
        let packing = lock(&self.file.costs).choose();
        let began = Instant::now();
        let written = match packing {
            Packing::Compressed => self.write_compressed(text),
            Packing::Plain => self.write_plain(text),
        };
        lock(&self.file.costs).record(packing, text.len(), began.elapsed());
        if let Err(error) = written {
            self.file.complained.call_once(|| {
                let folder = std::env::temp_dir();
                stderr::say(format_args!(
                    "can't keep long output in {}: {error}",
                    folder.display()
                ));
            });
            return None;
        }
        Some(self)
    }

    fn write_plain(&self, text: &str) -> io::Result<()> {
        self.with_file(|file| file.write_all(text.as_bytes()))
    }

    fn write_compressed(&mut self, text: &str) -> io::Result<()> {
        let mut packed = lock(&self.file.packed);
        if packed.is_empty() {
            // Allocated as zeroes, the part that is never used takes no memory.
            *packed = vec![0; get_maximum_output_size(BLOCK_BYTES)];
        }
        let length = compress_into(text.as_bytes(), &mut packed).map_err(io::Error::other)?;
        if length >= text.len() {
            return self.write_plain(text);
        }
        self.packed_length = Some(length);
        // Part of a page would have to be read before it was written.
        self.with_file(|file| file.write_all(&packed[..length.next_multiple_of(PAGE_BYTES)]))
    }

    fn read_into(&self, text: &mut [u8]) -> io::Result<()> {
        let Some(packed_length) = self.packed_length else {
            return self.with_file(|file| file.read_exact(text));
        };
        let mut packed = vec![0; packed_length];
        self.with_file(|file| file.read_exact(&mut packed))?;
        decompress_into(&packed, text)
            .map(drop)
            .map_err(io::Error::other)
    }

    fn with_file(&self, action: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
        let mut file = lock(&self.file.file);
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
        lock(&self.file.free).push(self.index);
    }
}

#[cfg(test)]
mod tests {
    use sha2::{Digest, Sha256};

    use super::*;

    #[test]
    fn a_block_that_does_not_shrink_stays_within_its_slot() {
        let noise: String = (0_u32..)
            .flat_map(|seed| Sha256::digest(seed.to_le_bytes()))
            .map(|byte| char::from(byte & 0x7f))
            .take(BLOCK_BYTES)
            .collect();
        let texts = [noise, "line\n".repeat(1000)];
        let file = SpillFile::new(2);
        let mut slots = [file.free_slot().unwrap(), file.free_slot().unwrap()];
        for (slot, text) in slots.iter_mut().zip(&texts).rev() {
            slot.write_compressed(text).unwrap();
        }
        for (slot, text) in slots.iter().zip(&texts) {
            let mut read = vec![0; text.len()];
            slot.read_into(&mut read).unwrap();
            assert!(read == text.as_bytes());
        }
    }
}

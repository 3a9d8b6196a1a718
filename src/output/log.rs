//! One run's masked text, as numbered blocks: its start and its end, within a cap.

use std::sync::Arc;

use super::clues::Clues;
use super::store::{BLOCK_BYTES, Slot, Store};
use super::view::View;

/// Keeps one run from taking the whole store.
const RUN_BLOCKS: usize = 64 * 1024 * 1024 / BLOCK_BYTES;

/// When the store can't take a block, this many stay in memory: the first and the latest.
const MEMORY_BLOCKS: usize = 3;

/// Whole lines, unless one is longer than a block.
pub(super) struct Block {
    pub first_line: u64,
    /// The line that the byte after this block belongs to.
    pub next_line: u64,
    pub offset: u64,
    pub length: usize,
    place: Place,
}

enum Place {
    Memory(String),
    Disk(Slot),
}

impl Block {
    /// The block's bytes, read into `buffer` if need be. Empty if the disk has lost them.
    pub fn bytes<'a>(&'a self, buffer: &'a mut Vec<u8>) -> &'a [u8] {
        match &self.place {
            Place::Memory(text) => text.as_bytes(),
            Place::Disk(slot) => {
                buffer.resize(self.length, 0);
                slot.read(buffer).map_or(&[], |()| buffer)
            }
        }
    }

    pub fn end(&self) -> u64 {
        self.offset + self.length as u64
    }

    fn in_memory(&self) -> bool {
        matches!(self.place, Place::Memory(_))
    }
}

pub(super) struct Log {
    store: Arc<Store>,
    blocks: Vec<Arc<Block>>,
    clues: Clues,
    /// The newest text, not yet in a block.
    open: String,
    open_line: u64,
    open_offset: u64,
    last_line: String,
}

pub(super) fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

impl Log {
    pub fn new(store: Arc<Store>) -> Self {
        let (blocks, clues, open, last_line) = Default::default();
        Self {
            store,
            blocks,
            clues,
            open,
            open_line: 1,
            open_offset: 0,
            last_line,
        }
    }

    pub fn append(&mut self, mut text: &str) {
        while self.open.len() + text.len() > BLOCK_BYTES {
            let room = text.floor_char_boundary(BLOCK_BYTES - self.open.len());
            let line_end = memchr::memrchr(b'\n', &text.as_bytes()[..room]).map(|at| at + 1);
            let cut = line_end.unwrap_or(if self.open.ends_with('\n') { 0 } else { room });
            self.open.push_str(&text[..cut]);
            self.seal();
            text = &text[cut..];
        }
        self.open.push_str(text);
    }

    pub fn bytes(&self) -> u64 {
        self.open_offset + self.open.len() as u64
    }

    pub fn next_line(&self) -> u64 {
        self.open_line + count_lines(self.open.as_bytes())
    }

    pub fn ends_mid_line(&self) -> bool {
        !self.open.is_empty() && !self.open.ends_with('\n')
    }

    /// All the text, if there is so little that it never left memory.
    pub fn short_text(&self) -> Option<&str> {
        (self.open_offset == 0).then_some(&self.open)
    }

    pub fn last_line(&self) -> &str {
        last_line(&self.open).unwrap_or(&self.last_line)
    }

    pub fn view(&self, unfinished: &str) -> View {
        let mut blocks = self.blocks.clone();
        let open = format!("{}{unfinished}", self.open);
        if !open.is_empty() {
            blocks.push(Arc::new(self.block(open.len(), Place::Memory(open))));
        }
        View::new(blocks, self.clues.clone())
    }

    pub fn leave_memory(&mut self) {
        // A disk block for every little run would crowd out the long ones.
        if self.open.len() > 4096 {
            self.seal();
        }
        self.open.shrink_to_fit();
        self.clues.forget_shapes();
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.store.clone());
    }

    fn block(&self, length: usize, place: Place) -> Block {
        Block {
            first_line: self.open_line,
            next_line: self.next_line(),
            offset: self.open_offset,
            length,
            place,
        }
    }

    fn seal(&mut self) {
        self.clues.scan(&self.open, self.open_line);
        self.last_line = crate::text::clip(self.last_line(), 400).into_owned();
        if self.blocks.len() == RUN_BLOCKS {
            self.blocks.remove(RUN_BLOCKS / 2);
        }
        let slot = self.store.write(&mut self.open).or_else(|| {
            let middle = self.blocks.len() / 2;
            (middle > 1).then(|| self.blocks.remove(middle))?;
            self.store.write(&mut self.open)
        });
        let place = slot.map_or_else(|| Place::Memory(self.open.clone()), Place::Disk);
        let block = self.block(self.open.len(), place);
        (self.open_line, self.open_offset) = (block.next_line, block.end());
        self.open.clear();
        self.blocks.push(Arc::new(block));
        let in_memory = || {
            self.blocks
                .iter()
                .enumerate()
                .filter(|(_, block)| block.in_memory())
        };
        if in_memory().count() > MEMORY_BLOCKS
            && let Some((second, _)) = in_memory().nth(1)
        {
            self.blocks.remove(second);
        }
    }
}

pub(super) fn last_line(text: &str) -> Option<&str> {
    text.trim_end()
        .rsplit('\n')
        .next()
        .filter(|line| !line.is_empty())
}

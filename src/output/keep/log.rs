//! One run's masked text, as numbered blocks: its start and its end, within a cap.

use std::sync::{Arc, Mutex};

use super::block::{BLOCK_BYTES, Block, Place, count_lines};
use super::clues::Clues;
use super::sealer::Pending;
use super::store::{Shelf, Store};
use super::view::View;
use crate::sync::lock;

/// A finished run with less than this stays in memory. A block on disk for every little run would
/// crowd out the long ones.
const KEPT_IN_MEMORY: usize = 4096;

const LONGEST_LAST_LINE: usize = 400;

pub(super) struct Log {
    store: Arc<Store>,
    /// Made for the first block, which most runs never fill.
    shelf: Option<Arc<Shelf>>,
    clues: Arc<Mutex<Clues>>,
    /// The latest blocks, until they are on the shelf.
    sealing: Pending,
    /// The newest text, not yet in a block.
    open: String,
    open_line: u64,
    open_offset: u64,
    last_line: String,
}

impl Log {
    pub fn new(store: Arc<Store>) -> Self {
        Self {
            store,
            shelf: None,
            clues: Arc::default(),
            sealing: Pending::default(),
            open: String::new(),
            open_line: 1,
            open_offset: 0,
            last_line: String::new(),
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

    /// Removes the last line, if it is whole, begins at `floor` or later, and is still in memory.
    pub fn take_back_line(&mut self, floor: u64) -> Option<String> {
        let line = self.open.strip_suffix('\n')?;
        let start = line
            .rfind('\n')
            .map(|at| at + 1)
            .or((self.open_offset == 0).then_some(0))?;
        if self.open_offset + (start as u64) < floor {
            return None;
        }
        self.open.pop();
        Some(self.open.split_off(start))
    }

    pub fn bytes(&self) -> u64 {
        self.open_offset + self.open.len() as u64
    }

    pub fn next_line(&self) -> u64 {
        self.open_line + count_lines(self.open.as_bytes())
    }

    /// The line that holds the byte at `offset`, or the first in memory if that is older.
    pub fn line_at(&self, offset: u64) -> u64 {
        let within = offset
            .saturating_sub(self.open_offset)
            .min(self.open.len() as u64);
        self.open_line + count_lines(&self.open.as_bytes()[..within as usize])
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
        self.sealing.finish();
        let mut blocks = self
            .shelf
            .as_ref()
            .and_then(|shelf| shelf.blocks())
            .unwrap_or_default();
        let open = format!("{}{unfinished}", self.open);
        if !open.is_empty() {
            blocks.push(Arc::new(self.block(open.len(), Place::Memory(open))));
        }
        View::new(blocks, lock(&self.clues).clone())
    }

    /// No more text will come. What there is stays readable until newer output needs its room.
    pub fn retire(&mut self) {
        if self.open.len() > KEPT_IN_MEMORY {
            self.seal();
        }
        self.sealing.finish();
        self.open.shrink_to_fit();
        lock(&self.clues).forget_shapes();
        if let Some(shelf) = &self.shelf {
            self.store.retire(shelf);
        }
    }

    pub fn is_expired(&self) -> bool {
        self.shelf.as_ref().is_some_and(|shelf| shelf.is_expired())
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
        self.last_line = crate::text::clip(self.last_line(), LONGEST_LAST_LINE).into_owned();
        let shelf = self
            .shelf
            .get_or_insert_with(|| self.store.new_shelf())
            .clone();
        let mut block = self.block(self.open.len(), Place::Memory(String::new()));
        self.open_line = block.next_line;
        self.open_offset = block.end();
        let mut searched = 0;
        let spare = self.sealing.spare_buffer().unwrap_or_else(|| {
            // The sealer is behind, so this thread takes on some of its work before it waits.
            searched = Clues::harmless_length(&self.open);
            self.sealing.wait_for_buffer()
        });
        let mut text = std::mem::replace(&mut self.open, spare);
        let store = self.store.clone();
        let clues = self.clues.clone();
        self.store.sealer.begin(&self.sealing, move || {
            lock(&clues).scan_from(searched, &text, block.first_line);
            block.place = match store.slot_for(&shelf).and_then(|slot| slot.fill(&text)) {
                Some(slot) => Place::Disk(slot),
                None => Place::Memory(text.clone()),
            };
            shelf.push(block);
            text.clear();
            text
        });
    }
}

pub(super) fn last_line(text: &str) -> Option<&str> {
    text.trim_end()
        .rsplit('\n')
        .next()
        .filter(|line| !line.is_empty())
}

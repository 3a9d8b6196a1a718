//! Shares the room for long output between runs.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};

use super::block::{BLOCK_BYTES, Block, Slot, SpillFile};
use super::sealer::Sealer;
use crate::sync::lock;

/// Keeps all runs together from filling the disk.
const STORE_BLOCKS: usize = 256 * 1024 * 1024 / BLOCK_BYTES;

/// Keeps one run from taking the whole store.
const RUN_BLOCKS: usize = 64 * 1024 * 1024 / BLOCK_BYTES;

/// When the store can't take a block, this many stay in memory: the first and the latest.
const MEMORY_BLOCKS: usize = 3;

pub struct Store {
    pub(super) sealer: Sealer,
    file: Arc<SpillFile>,
    live: Mutex<Vec<Weak<Shelf>>>,
    /// Oldest first: the order in which they make room.
    finished: Mutex<VecDeque<Weak<Shelf>>>,
}

/// One run's blocks, in order. `None` once they have expired.
pub(super) struct Shelf(Mutex<Option<Vec<Arc<Block>>>>);

impl Store {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            sealer: Sealer::default(),
            file: SpillFile::new(STORE_BLOCKS as u16),
            live: Mutex::default(),
            finished: Mutex::default(),
        })
    }

    pub(super) fn new_shelf(&self) -> Arc<Shelf> {
        let shelf = Arc::new(Shelf(Mutex::new(Some(Vec::new()))));
        let mut live = lock(&self.live);
        live.retain(|shelf| shelf.strong_count() > 0);
        live.push(Arc::downgrade(&shelf));
        shelf
    }

    /// Keeps a finished run's blocks until newer output needs their room.
    pub(super) fn retire(&self, shelf: &Arc<Shelf>) {
        let shelf = Arc::downgrade(shelf);
        lock(&self.live).retain(|live| !live.ptr_eq(&shelf));
        let mut finished = lock(&self.finished);
        finished.retain(|old| old.strong_count() > 0);
        finished.push_back(shelf);
    }

    /// Makes room for one more block on `shelf`. `None` if there is none to be made.
    pub(super) fn slot_for(&self, shelf: &Shelf) -> Option<Slot> {
        if shelf.len() >= RUN_BLOCKS {
            shelf.drop_middle();
        }
        loop {
            if let Some(slot) = self.file.free_slot() {
                return Some(slot);
            }
            self.make_room()?;
        }
    }

    /// Live runs that hold over half of the store give way first, the largest of them each time.
    /// So chatty servers crowd out neither a newer run nor the results of finished ones.
    fn make_room(&self) -> Option<()> {
        let live: Vec<_> = lock(&self.live).iter().filter_map(Weak::upgrade).collect();
        let held: usize = live.iter().map(|shelf| shelf.len()).sum();
        let shrink_largest = || live.iter().max_by_key(|shelf| shelf.len())?.drop_middle();
        if held > STORE_BLOCKS / 2 {
            shrink_largest().or_else(|| self.expire_oldest())
        } else {
            self.expire_oldest().or_else(shrink_largest)
        }
    }

    fn expire_oldest(&self) -> Option<()> {
        let oldest = lock(&self.finished).pop_front()?;
        if let Some(shelf) = oldest.upgrade() {
            *lock(&shelf.0) = None;
        }
        Some(())
    }
}

impl Shelf {
    /// `None` once they have expired.
    pub fn blocks(&self) -> Option<Vec<Arc<Block>>> {
        lock(&self.0).clone()
    }

    pub fn is_expired(&self) -> bool {
        lock(&self.0).is_none()
    }

    pub fn push(&self, block: Block) {
        let Some(blocks) = &mut *lock(&self.0) else {
            return;
        };
        blocks.push(Arc::new(block));
        let in_memory: Vec<_> = (0..blocks.len())
            .filter(|&index| blocks[index].text_in_memory().is_some())
            .collect();
        if in_memory.len() > MEMORY_BLOCKS {
            blocks.remove(in_memory[1]);
        }
    }

    fn len(&self) -> usize {
        lock(&self.0).as_ref().map_or(0, Vec::len)
    }

    /// Drops a block beside those dropped before, so that the start and the end stay unbroken.
    fn drop_middle(&self) -> Option<()> {
        let mut blocks = lock(&self.0);
        let blocks = blocks
            .as_mut()
            .filter(|blocks| blocks.len() > MEMORY_BLOCKS)?;
        let middle = blocks.len() / 2;
        let after_gap =
            (1..blocks.len()).find(|&index| blocks[index - 1].end() != blocks[index].offset);
        let index = match after_gap {
            Some(after_gap) if after_gap > middle => after_gap - 1,
            Some(after_gap) => after_gap,
            None => middle,
        };
        blocks.remove(index);
        Some(())
    }
}

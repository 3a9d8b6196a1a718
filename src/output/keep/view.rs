//! A run's output at one moment. Reading it holds no lock, and later output doesn't disturb it.

use std::sync::Arc;

use super::block::Block;
use super::clues::Clues;
use super::section::Section;

pub struct View {
    pub(in crate::output) blocks: Vec<Arc<Block>>,
    pub(in crate::output) clues: Clues,
}

impl View {
    pub(in crate::output) fn new(blocks: Vec<Arc<Block>>, clues: Clues) -> Self {
        Self { blocks, clues }
    }

    pub fn bytes(&self) -> u64 {
        self.blocks.last().map_or(0, |block| block.end())
    }

    pub fn lines(&self) -> u64 {
        self.blocks.last().map_or(0, |block| {
            block.next_line - u64::from(block.bytes(&mut Vec::new()).ends_with(b"\n"))
        })
    }

    /// The first and last line of each stretch that was too much to keep.
    pub fn dropped(&self) -> impl Iterator<Item = (u64, u64)> {
        let gaps = self
            .blocks
            .windows(2)
            .filter(|pair| pair[0].end() != pair[1].offset);
        gaps.map(|pair| {
            (
                pair[0].next_line,
                (pair[1].first_line - 1).max(pair[0].next_line),
            )
        })
    }

    /// The blocks that may hold line `number` or later ones.
    pub(in crate::output) fn blocks_from(&self, number: u64) -> &[Arc<Block>] {
        &self.blocks[self
            .blocks
            .partition_point(|block| block.next_line < number)..]
    }

    /// Reads neighbouring blocks as one text.
    pub(in crate::output) fn join(blocks: &[Arc<Block>]) -> Section {
        let mut bytes = Vec::with_capacity(blocks.iter().map(|block| block.length).sum());
        for block in blocks {
            block.append_to(&mut bytes);
        }
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|damaged| String::from_utf8_lossy(damaged.as_bytes()).into_owned());
        Section {
            first_line: blocks.first().map_or(1, |block| block.first_line),
            text,
        }
    }

    /// The kept text from line `number` on, a block at a time.
    pub(in crate::output) fn sections_from(&self, number: u64) -> impl Iterator<Item = Section> {
        self.blocks_from(number)
            .chunks(1)
            .map(move |block| Self::join(block).starting_at(number))
    }
}

//! A run's output at one moment. Reading it holds no lock, and later output doesn't disturb it.

use std::sync::Arc;

use super::block::{Block, count_lines};
use super::clues::Clues;

pub struct View {
    pub(super) blocks: Vec<Arc<Block>>,
    pub(super) clues: Clues,
}

/// Neighbouring lines. The first and the last may be parts of longer ones.
#[derive(Clone)]
pub(super) struct Section {
    pub first_line: u64,
    pub text: String,
}

impl Section {
    pub fn lines(&self) -> impl Iterator<Item = (u64, &str)> {
        (self.first_line..).zip(self.text.split_terminator('\n'))
    }

    pub fn newlines(&self) -> u64 {
        count_lines(self.text.as_bytes())
    }

    /// Where line `number` starts, or the end of the text.
    pub fn offset_of(&self, number: u64) -> usize {
        let Some(skipped) = number.checked_sub(self.first_line + 1) else {
            return 0;
        };
        memchr::memchr_iter(b'\n', self.text.as_bytes())
            .nth(skipped as usize)
            .map_or(self.text.len(), |at| at + 1)
    }

    pub fn starting_at(mut self, number: u64) -> Self {
        self.text.drain(..self.offset_of(number));
        self.first_line = self.first_line.max(number);
        self
    }
}

impl View {
    pub(super) fn new(blocks: Vec<Arc<Block>>, clues: Clues) -> Self {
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
    pub(super) fn blocks_from(&self, number: u64) -> &[Arc<Block>] {
        &self.blocks[self
            .blocks
            .partition_point(|block| block.next_line < number)..]
    }

    /// Reads neighbouring blocks as one text.
    pub(super) fn join(blocks: &[Arc<Block>]) -> Section {
        let mut text = String::with_capacity(blocks.iter().map(|block| block.length).sum());
        let mut buffer = Vec::new();
        for block in blocks {
            text.push_str(
                &encoding_rs::UTF_8
                    .decode_without_bom_handling(block.bytes(&mut buffer))
                    .0,
            );
        }
        Section {
            first_line: blocks.first().map_or(1, |block| block.first_line),
            text,
        }
    }

    /// The kept text from line `number` on, a block at a time.
    pub(super) fn sections_from(&self, number: u64) -> impl Iterator<Item = Section> {
        self.blocks_from(number)
            .chunks(1)
            .map(move |block| Self::join(block).starting_at(number))
    }
}

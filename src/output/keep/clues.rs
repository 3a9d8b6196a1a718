//! Error lines and their neighbours, gathered as output streams past.
//! They let an excerpt show the middle of a log that is too long to rank, or to keep.

use std::collections::HashSet;
use std::sync::Arc;

use super::block::count_lines;
use super::section::Section;
use crate::output::rules;

const BYTES_BEFORE: usize = 768;
const BYTES_AFTER: usize = 2048;

/// Bounds memory. Past it the mildest clue goes, and among equals one from the middle.
const MOST_CLUES: usize = 64;

/// Bounds the memory spent on telling new errors from repeated ones.
const MOST_SHAPES: usize = 16 * 1024;

#[derive(Clone, Default)]
pub(in crate::output) struct Clues {
    found: Vec<(f32, Arc<Section>)>,
    shapes: Arc<HashSet<u64>>,
    /// The severity of a clue that the end of its block cut short.
    unfinished: Option<f32>,
}

impl Clues {
    /// How much of the start of `text` has no word that may report an error.
    pub fn harmless_length(text: &str) -> usize {
        rules::next_alarm(text.as_bytes(), 0).unwrap_or(text.len())
    }

    pub fn scan(&mut self, text: &str, first_line: u64) {
        self.scan_from(0, text, first_line);
    }

    /// The same, where the text is known to be harmless up to the byte `from`.
    pub fn scan_from(&mut self, mut from: usize, text: &str, first_line: u64) {
        let bytes = text.as_bytes();
        let line_start = |at: usize| memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |at| at + 1);
        let line_end =
            |at: usize| memchr::memchr(b'\n', &bytes[at..]).map_or(text.len(), |end| at + end + 1);
        let (mut number, mut counted, mut covered) = (first_line, 0, 0);
        let mut carried = self.unfinished.take();
        loop {
            let (line, severity) = if let Some(severity) = carried.take() {
                (0..0, severity)
            } else {
                let Some(alarm) = rules::next_alarm(bytes, from) else {
                    return;
                };
                let line = line_start(alarm)..line_end(alarm);
                from = line.end;
                let Some(severity) = self.severity_if_new(&text[line.clone()]) else {
                    continue;
                };
                (line, severity)
            };
            if line.start < covered
                && let Some(last) = self.found.last_mut()
            {
                last.0 = last.0.max(severity);
                continue;
            }
            let earliest = line.start.saturating_sub(BYTES_BEFORE).max(covered);
            let start = if earliest == covered {
                covered
            } else {
                line_end(earliest).min(line.start)
            };
            let latest = line.start + BYTES_AFTER;
            covered = if latest < text.len() {
                line_start(latest).max(line.end)
            } else {
                text.len()
            };
            self.unfinished = (latest > text.len() && !line.is_empty()).then_some(severity);
            number += count_lines(&bytes[counted..start]);
            counted = start;
            let text =
                crate::text::clip(&text[start..covered], BYTES_BEFORE + BYTES_AFTER).into_owned();
            self.keep(
                severity,
                Section {
                    first_line: number,
                    text,
                },
            );
        }
    }

    pub fn sections(&self) -> impl Iterator<Item = &Section> {
        self.found.iter().map(|(_, section)| &**section)
    }

    pub fn forget_shapes(&mut self) {
        self.shapes = Arc::default();
    }

    fn severity_if_new(&mut self, line: &str) -> Option<f32> {
        let shapes = Arc::make_mut(&mut self.shapes);
        if shapes.len() == MOST_SHAPES {
            shapes.clear();
        }
        shapes
            .insert(rules::shape(line))
            .then(|| rules::severity(line))
            .filter(|severity| *severity >= rules::ERROR)
    }

    fn keep(&mut self, severity: f32, section: Section) {
        if self.found.len() == MOST_CLUES {
            let rank = |index: usize| {
                (
                    self.found[index].0.to_bits(),
                    index.abs_diff(MOST_CLUES / 2),
                )
            };
            self.found.remove(
                (0..MOST_CLUES)
                    .min_by_key(|&index| rank(index))
                    .unwrap_or(0),
            );
        }
        self.found.push((severity, Arc::new(section)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipping_the_harmless_start_loses_no_clue() {
        let filler = "all is well\n".repeat(500);
        let blocks = [
            filler.clone(),
            format!("{filler}error: cut short by the block's end\n"),
            format!("its explanation\n{filler}"),
            format!("fatal: first\n{filler}x.c:1: error: second\n{filler}"),
        ];
        let found = |skip: fn(&str) -> usize| {
            let mut clues = Clues::default();
            for (first_line, block) in (1..).step_by(2000).zip(&blocks) {
                clues.scan_from(skip(block), block, first_line);
            }
            let sections = clues.sections();
            Vec::from_iter(sections.map(|clue| (clue.first_line, clue.text.clone())))
        };
        assert_eq!(found(Clues::harmless_length).len(), 4);
        assert_eq!(found(Clues::harmless_length), found(|_| 0));
    }
}

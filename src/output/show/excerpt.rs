//! Fits output of any size into a reply: the best-ranked lines, verbatim and in order.

use std::borrow::Cow;
use std::fmt::Write;

use super::ranking::{self, Line};
use crate::output::keep::Section;
use crate::output::{Masked, View, rules};

/// Output within these bounds is ranked whole. Past them, its start, its clues and its end are.
const RANKED_BLOCKS: usize = 8;
const RANKED_LINES: u64 = 30_000;
const START_LINES: u64 = 500;

/// A longer line is shortened, unless lines are so few that there is room.
const LONG_LINE: usize = 360;

impl View {
    /// The lines from `first` on, in at most `limit` bytes; and whether that is all of them.
    pub fn excerpt(&self, first: u64, limit: usize, failed: bool) -> (Masked, bool) {
        let page = self.page(first..=u64::MAX, 0, limit + 1);
        let sections = self.ranked_sections(first, limit);
        if let [only] = &sections[..]
            && only.text.len() <= limit
            && page.next_line.is_none()
        {
            return (page.text, true);
        }
        let lines = sections.iter().flat_map(Section::lines);
        let lines: Vec<Line> = lines.map(|(number, text)| Line { number, text }).collect();
        let layout = Layout::new(&lines, first, limit);
        let kept = layout.choose(&ranking::order(&lines, limit, failed));
        (Masked(layout.render(&kept)).clipped(limit), false)
    }

    fn ranked_sections(&self, first: u64, limit: usize) -> Vec<Section> {
        let blocks = self.blocks_from(first);
        let pairs = blocks.windows(2).rev();
        let unbroken = 1 + pairs
            .take_while(|pair| pair[0].end() == pair[1].offset)
            .count();
        let for_limit = 2 + limit / crate::output::keep::BLOCK_BYTES;
        let wanted = if blocks.len() <= RANKED_BLOCKS {
            RANKED_BLOCKS
        } else {
            for_limit
        };
        let (earlier, latest) = blocks.split_at(blocks.len().saturating_sub(unbroken.min(wanted)));
        let end = Self::join(latest).starting_at(first);
        if earlier.is_empty() && (end.newlines() <= RANKED_LINES || end.text.len() <= limit) {
            return vec![end];
        }
        let mut clues = self.clues.clone();
        if let Some(last) = latest
            .last()
            .filter(|last| last.next_line - last.first_line > RANKED_LINES)
        {
            let open = Self::join(std::slice::from_ref(last));
            clues.scan(&open.text, open.first_line);
        }
        let mut start = self
            .sections_from(first)
            .find(|section| !section.text.is_empty())
            .unwrap_or(end.clone());
        start
            .text
            .truncate(start.offset_of(start.first_line + START_LINES));
        let mut next = start.first_line + start.newlines();
        let end_line = (end.first_line + end.newlines()).saturating_sub(RANKED_LINES);
        let end = end.starting_at(end_line.max(next));
        let mut sections = vec![start];
        for clue in clues.sections() {
            let mut clue = clue.clone().starting_at(next);
            clue.text.truncate(clue.offset_of(end.first_line));
            next = clue.first_line + clue.lines().count() as u64;
            sections.push(clue);
        }
        sections.push(end);
        sections
    }
}

struct Layout<'a> {
    lines: &'a [Line<'a>],
    first: u64,
    limit: usize,
    long_line: usize,
    /// The most that one gap's marker takes.
    marker: usize,
}

impl<'a> Layout<'a> {
    fn new(lines: &'a [Line<'a>], first: u64, limit: usize) -> Self {
        let last = lines.last().map_or(first, |line| line.number);
        let marker = gap_marker(last, last + 1, false).len();
        let share = (limit / lines.len().max(1)).saturating_sub(marker);
        Self {
            lines,
            first,
            limit,
            long_line: LONG_LINE.min(limit / 3).max(share),
            marker,
        }
    }

    fn cost(&self, index: usize) -> usize {
        self.lines[index].text.len().min(self.long_line) + 1
    }

    /// Takes lines in the order given, while they and the markers of their gaps fit.
    fn choose(&self, order: &[usize]) -> Vec<bool> {
        let mut kept = vec![false; self.lines.len()];
        let mut used = self.marker;
        for &index in order {
            let number = self.lines[index].number;
            let closes_before = match index.checked_sub(1) {
                Some(before) => kept[before] && self.lines[before].number + 1 == number,
                None => number == self.first,
            };
            let closes_after = self
                .lines
                .get(index + 1)
                .is_none_or(|after| kept[index + 1] && after.number == number + 1);
            let markers_saved = usize::from(closes_before) + usize::from(closes_after);
            let with_line =
                (used + self.cost(index) + self.marker).saturating_sub(markers_saved * self.marker);
            if markers_saved == 0 && self.lines[index].text.trim().is_empty() {
                continue;
            }
            if with_line <= self.limit {
                kept[index] = true;
                used = with_line;
            } else if self.limit.saturating_sub(used) < self.marker + 80 {
                break;
            }
        }
        kept
    }

    fn render(&self, kept: &[bool]) -> String {
        let mut text = String::new();
        let (mut next, mut after_kept) = (self.first, 0);
        let kept = (0..self.lines.len()).filter(|&index| kept[index]);
        for index in kept.chain([self.lines.len()]) {
            let skipped = &self.lines[after_kept..index];
            let line = self.lines.get(index);
            let number = line.map_or_else(
                || skipped.last().map_or(next, |last| last.number + 1),
                |line| line.number,
            );
            let contiguous = skipped.len() as u64 + next == number;
            if contiguous
                && skipped
                    .iter()
                    .map(|line| line.text.len() + 1)
                    .sum::<usize>()
                    <= self.marker
            {
                skipped
                    .iter()
                    .for_each(|line| text.extend([line.text, "\n"]));
            } else {
                let above = after_kept
                    .checked_sub(1)
                    .map(|above| self.lines[above].text);
                let repeats = contiguous && skipped.iter().all(|line| Some(line.text) == above);
                text.push_str(&gap_marker(next, number - 1, repeats));
            }
            if let Some(line) = line {
                let _ = writeln!(text, "{}", shorten(line.text, self.long_line));
            }
            (next, after_kept) = (number + 1, index + 1);
        }
        text
    }
}

fn gap_marker(first: u64, last: u64, repeats: bool) -> String {
    let what = if repeats { "the same" } else { "left out" };
    match last.cmp(&first) {
        std::cmp::Ordering::Greater => format!("[… lines {first}-{last} {what}]\n"),
        std::cmp::Ordering::Equal => format!("[… line {first} {what}]\n"),
        std::cmp::Ordering::Less => format!("[… line {} goes on]\n", first - 1),
    }
}

/// Keeps a long line's start, and its first error or else its end.
fn shorten(line: &str, limit: usize) -> Cow<'_, str> {
    const CUT: &str = " […] ";
    if line.len() <= limit {
        return line.into();
    }
    let room = limit.saturating_sub(2 * CUT.len());
    let (start, rest) = line.split_at(line.floor_char_boundary(room * 2 / 3));
    let room = room - start.len();
    let alarm = rules::next_alarm(line.as_bytes(), 0).and_then(|at| at.checked_sub(start.len()));
    let from = alarm
        .map_or(usize::MAX, |at| at.saturating_sub(room / 5))
        .min(rest.len() - room);
    let rest = &rest[rest.ceil_char_boundary(from)..];
    let part = &rest[..rest.floor_char_boundary(room)];
    format!(
        "{start}{CUT}{part}{}",
        if part.len() < rest.len() {
            CUT.trim_end()
        } else {
            ""
        }
    )
    .into()
}

//! Writes chosen lines verbatim and in order, with a marker for each gap.

use std::borrow::Cow;
use std::fmt::Write;

use super::line::{Line, Selection};
use crate::output::rules;

/// A longer line is shortened, unless lines are so few that there is room.
const LONG_LINE: usize = 360;

/// A folded output has many gaps, so their markers are short. A gap of no more than this is shown.
const SHORT_MARKER: usize = 20;

/// The selected lines, or `None` if they take more than `limit` bytes. `lines` has no gaps of its own.
pub(super) fn render_folded(lines: &[Line], selection: &Selection, limit: usize) -> Option<String> {
    let mut text = String::new();
    let mut remarks = selection.remarks.iter().peekable();
    let mut after_shown = 0;
    let shown = (0..lines.len()).filter(|&index| selection.shown[index]);
    for index in shown.chain([lines.len()]) {
        let remark = remarks.next_if(|(above, _)| above + 1 == after_shown);
        let remark = remark.map(|(_, remark)| remark.as_str());
        write_gap(&mut text, &lines[after_shown..index], remark);
        if let Some(line) = lines.get(index) {
            text.extend([line.text, "\n"]);
        }
        if text.len() > limit {
            return None;
        }
        after_shown = index + 1;
    }
    for (_, remark) in remarks {
        write_gap(&mut text, &[], Some(remark));
    }
    (text.len() <= limit).then_some(text)
}

fn write_gap(text: &mut String, skipped: &[Line], remark: Option<&str>) {
    let range = match skipped {
        [] => String::new(),
        [only] => format!("… line {}", only.number),
        [first, .., last] => format!("… lines {}-{}", first.number, last.number),
    };
    let sizes = skipped.iter().take(SHORT_MARKER + 1);
    let is_slight = sizes.map(|line| line.text.len() + 1).sum::<usize>() <= SHORT_MARKER;
    let _ = match remark {
        Some(remark) if skipped.is_empty() => writeln!(text, "[{remark}]"),
        Some(remark) => writeln!(text, "[{range}; {remark}]"),
        None if is_slight => skipped
            .iter()
            .try_for_each(|line| writeln!(text, "{}", line.text)),
        None => writeln!(text, "[{range}]"),
    };
}

/// Fills a reply with the lines that rank highest.
pub(super) struct Layout<'a> {
    lines: &'a [Line<'a>],
    first: u64,
    limit: usize,
    long_line: usize,
    /// The most that one gap's marker takes.
    marker: usize,
}

impl<'a> Layout<'a> {
    pub fn new(lines: &'a [Line<'a>], first: u64, limit: usize) -> Self {
        let last = lines.last().map_or(first, |line| line.number);
        let marker = gap_marker(last, last + 1, Skipped::Other).len();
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
    pub fn choose(&self, order: &[usize]) -> Vec<bool> {
        let mut kept = vec![false; self.lines.len()];
        let mut used = self.marker;
        for &index in order {
            if kept[index] {
                continue;
            }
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

    pub fn render(&self, kept: &[bool]) -> String {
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
                let kind = if repeats {
                    Skipped::Repeats
                } else {
                    Skipped::Other
                };
                text.push_str(&gap_marker(next, number - 1, kind));
            }
            if let Some(line) = line {
                let _ = writeln!(text, "{}", shorten(line.text, self.long_line));
            }
            (next, after_kept) = (number + 1, index + 1);
        }
        text
    }
}

enum Skipped {
    Repeats,
    Other,
}

fn gap_marker(first: u64, last: u64, skipped: Skipped) -> String {
    let what = match skipped {
        Skipped::Repeats => "the same",
        Skipped::Other => "left out",
    };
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

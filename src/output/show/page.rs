//! Reading kept output: a range of lines, or the lines that match.

use std::fmt::Write;
use std::ops::{Range, RangeInclusive};

use regex::bytes::{Regex, RegexBuilder};

use crate::output::keep::count_lines;
use crate::output::{Masked, View};
use crate::text::clip;

/// The most that the line takes which says where a page goes on.
pub const ONWARD_BYTES: usize = 60;

const CONTEXT_LINES: u64 = 2;

/// How much of a long line is shown around a match.
const SNIPPET_BYTES: usize = 300;

/// A search can be given up after each stretch of this size.
const STRETCH_BYTES: usize = 16 * 1024;

pub struct Page {
    pub text: Masked,
    /// Where to go on from, if not everything fitted.
    pub next_line: Option<u64>,
    /// How much of that line has been shown already.
    shown_bytes: usize,
}

impl Page {
    fn of(text: String, next_line: Option<u64>) -> Self {
        Self {
            text: Masked(text),
            next_line,
            shown_bytes: 0,
        }
    }

    /// Says how to read on.
    pub fn onward(&self) -> Option<String> {
        let skip = if self.shown_bytes > 0 {
            format!(" skipBytes={}", self.shown_bytes)
        } else {
            String::new()
        };
        self.next_line
            .map(|line| format!("[… go on with fromLine={line}{skip}]"))
    }
}

pub fn search_pattern(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).multi_line(true).build()
}

impl View {
    /// All that was kept, a part at a time.
    pub fn parts(&self) -> impl Iterator<Item = Masked> {
        let mut next_line = 1;
        self.sections_from(1).map(move |section| {
            let gap = (section.first_line > next_line).then(|| {
                format!(
                    "\n[… lines {next_line} to {} were too much to keep]\n",
                    section.first_line - 1
                )
            });
            next_line = section.first_line + section.newlines();
            Masked(gap.unwrap_or_default() + &section.text)
        })
    }

    /// The lines verbatim, less `skip` bytes of the first, and as many as fit in `limit` bytes.
    pub fn page(&self, lines: RangeInclusive<u64>, skip: usize, limit: usize) -> Page {
        let mut text = String::new();
        let (mut current, mut line_start, mut skipped) = (*lines.start(), 0, 0);
        for section in self.sections_from(*lines.start()) {
            for (number, mut part) in (section.first_line..).zip(section.text.split_inclusive('\n'))
            {
                if number > *lines.end() {
                    return Page::of(text, None);
                }
                if number > current + 1 {
                    return Page::of(text, Some(number));
                }
                if number > current {
                    (current, line_start) = (number, text.len());
                }
                if number == *lines.start() && text.is_empty() {
                    let unwanted = part.floor_char_boundary(
                        (skip - skipped).min(part.trim_end_matches('\n').len()),
                    );
                    (part, skipped) = (&part[unwanted..], skipped + unwanted);
                }
                text.push_str(part);
                if text.len() > limit {
                    text.truncate(if line_start > 0 {
                        line_start
                    } else {
                        text.floor_char_boundary(limit)
                    });
                    let shown_bytes = if line_start > 0 {
                        0
                    } else {
                        skipped + text.len()
                    };
                    return Page {
                        shown_bytes,
                        ..Page::of(text, Some(current))
                    };
                }
            }
        }
        Page::of(text, None)
    }

    /// Matching lines as `N:text` with their neighbours as `N-text`, as grep prints them.
    /// Once `is_unwanted` says so, the page ends, and says where to go on.
    pub fn search(
        &self,
        pattern: &Regex,
        lines: RangeInclusive<u64>,
        limit: usize,
        is_unwanted: &dyn Fn() -> bool,
    ) -> Page {
        // No line takes fewer than three bytes, so this is more matches than can fit.
        let Matches {
            found: matches,
            unsearched,
        } = self.matches(pattern, &lines, limit / 3 + 1, is_unwanted);
        let mut text = String::new();
        let mut shown = 0;
        for (index, (number, snippet)) in matches.iter().enumerate() {
            let first = number.saturating_sub(CONTEXT_LINES).max(shown + 1);
            let next = matches.get(index + 1).map_or(u64::MAX, |next| next.0);
            let last = (number + CONTEXT_LINES).min(next - 1);
            let mut group = String::from(if shown > 0 && first > shown + 1 {
                "--\n"
            } else {
                ""
            });
            self.write_context(first..*number, &mut group);
            let _ = writeln!(group, "{number}:{snippet}");
            self.write_context(number + 1..last + 1, &mut group);
            if text.len() + group.len() > limit {
                if index == 0 {
                    let text = Masked(format!("{number}:{snippet}")).clipped(limit);
                    return Page::of(
                        text.into(),
                        matches.get(1).map(|next| next.0).or(unsearched),
                    );
                }
                return Page::of(text, Some(*number));
            }
            text.push_str(&group);
            shown = last;
        }
        Page::of(text, unsearched)
    }

    /// The number and the start of each line from `first` on that matches, up to `most`.
    pub(super) fn lines_that_match(
        &self,
        pattern: &Regex,
        first: u64,
        most: usize,
    ) -> Vec<(u64, String)> {
        self.matches(pattern, &(first..=u64::MAX), most, &|| false)
            .found
    }

    fn write_context(&self, mut wanted: Range<u64>, text: &mut String) {
        while !wanted.is_empty()
            && let Some(section) = self
                .sections_from(wanted.start)
                .find(|section| !section.text.is_empty())
            && section.first_line < wanted.end
        {
            for (number, line) in section
                .lines()
                .take_while(|(number, _)| *number < wanted.end)
            {
                let _ = writeln!(text, "{number}-{}", clip(line, SNIPPET_BYTES));
                wanted.start = number + 1;
            }
        }
    }

    fn matches(
        &self,
        pattern: &Regex,
        lines: &RangeInclusive<u64>,
        most: usize,
        is_unwanted: &dyn Fn() -> bool,
    ) -> Matches {
        let mut found: Vec<(u64, String)> = Vec::new();
        let mut buffer = Vec::new();
        let blocks = self.blocks_from(*lines.start()).iter();
        for block in blocks.take_while(|block| block.first_line <= *lines.end()) {
            let mut number = block.first_line;
            for text in stretches(block.bytes(&mut buffer)) {
                if is_unwanted() {
                    return Matches {
                        found,
                        unsearched: Some(number.max(*lines.start())),
                    };
                }
                let mut counted = 0;
                for (line, start) in matching_lines(pattern, text) {
                    number += count_lines(&text[counted..line.start]);
                    counted = line.start;
                    if lines.contains(&number) && found.last().is_none_or(|last| last.0 != number) {
                        found.push((number, snippet(&text[line], start)));
                    }
                    if found.len() == most {
                        return Matches {
                            found,
                            unsearched: None,
                        };
                    }
                }
                number += count_lines(&text[counted..]);
            }
        }
        Matches {
            found,
            unsearched: None,
        }
    }
}

struct Matches {
    /// Each line's number, and what to show of it.
    found: Vec<(u64, String)>,
    /// The line at which the search was given up.
    unsearched: Option<u64>,
}

/// Whole lines, in stretches that even a slow pattern gets through soon.
fn stretches(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let least = STRETCH_BYTES.min(text.len());
        let end = memchr::memchr(b'\n', &text[least..]).map_or(text.len(), |at| least + at + 1);
        text.split_off(..end).filter(|stretch| !stretch.is_empty())
    })
}

/// Each matching line, and where in it the match starts.
fn matching_lines(pattern: &Regex, text: &[u8]) -> impl Iterator<Item = (Range<usize>, usize)> {
    // Searching many lines at once is far quicker, until the pattern proves to match across them.
    let mut skip_ahead = true;
    let mut start = 0;
    std::iter::from_fn(move || {
        while start < text.len() {
            if skip_ahead {
                let found = pattern.find_at(text, start)?;
                skip_ahead = !found.as_bytes().contains(&b'\n');
                start = memchr::memrchr(b'\n', &text[..found.start()]).map_or(0, |at| at + 1);
            }
            let end = memchr::memchr(b'\n', &text[start..]).map_or(text.len(), |at| start + at);
            let line = std::mem::replace(&mut start, end + 1)..end;
            if let Some(found) = pattern
                .find(&text[line.clone()])
                .filter(|_| line.start < text.len())
            {
                return Some((line, found.start()));
            }
        }
        None
    })
}

fn snippet(line: &[u8], found: usize) -> String {
    let line = String::from_utf8_lossy(line);
    let start = if line.len() <= SNIPPET_BYTES {
        0
    } else {
        found.saturating_sub(SNIPPET_BYTES / 3)
    };
    let start = line.floor_char_boundary(start);
    format!(
        "{}{}",
        if start > 0 { "…" } else { "" },
        clip(&line[start..], SNIPPET_BYTES)
    )
}

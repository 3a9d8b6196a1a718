//! The parts of a kept output that an excerpt is chosen from.

use std::fmt::Write;

use super::data::Form;
use super::excerpt::Wanted;
use super::page::{ONWARD_BYTES, search_pattern};
use crate::output::keep::Section;
use crate::output::{Masked, View};

/// Output within these bounds is ranked whole. Past them, its start, its clues and its end are.
const RANKED_BYTES: usize = 128 * 1024;
const RANKED_LINES: u64 = 8000;
const START_BYTES: usize = 8 * 1024;
const END_BYTES: usize = 64 * 1024;

/// How many of a diff's files are counted.
const MOST_DIFF_FILES: usize = 10_000;

impl View {
    /// Everything from line `first` on, if that is at most `limit` bytes.
    pub(super) fn whole_from(&self, first: u64, limit: usize) -> Option<Masked> {
        let later_blocks = self
            .blocks_from(first)
            .iter()
            .filter(|block| block.first_line > first);
        if later_blocks.map(|block| block.length).sum::<usize>() > limit {
            return None;
        }
        let page = self.page(first..=u64::MAX, 0, limit);
        page.next_line.is_none().then_some(page.text)
    }

    /// The lines from `first` on that begin within `bytes`. A single long line is cut.
    pub(super) fn start_from(&self, first: u64, bytes: usize) -> Section {
        Section {
            first_line: first,
            text: self.page(first..=u64::MAX, 0, bytes).text.into(),
        }
    }

    /// About the last `bytes`, from the start of a line where one is near, and from line `first` at most.
    pub(super) fn end_from(&self, first: u64, bytes: usize) -> Section {
        let blocks = self.blocks_from(first);
        let mut from = blocks.len().saturating_sub(1);
        while from > 0
            && blocks[from - 1].end() == blocks[from].offset
            && self.bytes() - blocks[from].offset < bytes as u64
        {
            from -= 1;
        }
        let end = Self::join(&blocks[from..]).starting_at(first);
        let excess = end.text.len().saturating_sub(bytes);
        let first_kept = end.line_at(excess);
        let mut end = end.starting_at(first_kept);
        end.text.shrink_to_fit();
        end
    }

    /// Everything from line `first` on, if all of it was kept and it is within these bounds.
    pub(super) fn all_from(&self, first: u64, most_bytes: u64, most_lines: u64) -> Option<Section> {
        let blocks = self.blocks_from(first);
        let bytes = self.bytes() - blocks.first()?.offset;
        let lines = blocks.last()?.next_line.saturating_sub(first);
        let is_unbroken = blocks
            .windows(2)
            .all(|pair| pair[0].end() == pair[1].offset);
        (is_unbroken && bytes <= most_bytes && lines <= most_lines)
            .then(|| Self::join(blocks).starting_at(first))
    }

    pub(super) fn ranked_sections(&self, wanted: Wanted) -> Vec<Section> {
        let first = wanted.first_line;
        let most_bytes = RANKED_BYTES.max(2 * wanted.limit);
        let most_lines = RANKED_LINES.max(wanted.limit as u64 / 2);
        if let Some(all) = self.all_from(first, most_bytes as u64, most_lines) {
            return vec![all];
        }
        let start = self.start_from(first, START_BYTES);
        let mut next = first + start.lines().count() as u64;
        let end = self.end_from(first, END_BYTES.max(2 * wanted.limit));
        let last_line = end.first_line + end.newlines();
        let end = end.starting_at(last_line.saturating_sub(most_lines).max(next));
        let mut clues = self.clues.clone();
        // The newest text is searched for clues only once it fills a block.
        if let Some(open) = self.blocks.last()
            && open.first_line < end.first_line
            && let Some(text) = open.text_in_memory()
        {
            clues.scan(text, open.first_line);
        }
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

    /// As much of the data as fits, unbroken, and how to go on.
    pub(super) fn start_of_data(&self, form: Form, wanted: Wanted) -> String {
        let for_files = if form == Form::Diff {
            wanted.limit / 5
        } else {
            0
        };
        let room = wanted.limit.saturating_sub(ONWARD_BYTES + for_files);
        let page = self.page(wanted.first_line..=u64::MAX, 0, room);
        let onward = page.onward().unwrap_or_default();
        let files = match (form, page.next_line) {
            (Form::Diff, Some(next)) => self.later_files_of_diff(next, for_files),
            _ => String::new(),
        };
        let text = page.text.strip_suffix('\n').unwrap_or(&page.text);
        format!("{text}\n{onward}{files}")
    }

    fn later_files_of_diff(&self, first: u64, room: usize) -> String {
        const FOR_ENDING: usize = 24;
        let pattern = search_pattern(r"^(?:diff --git |\+\+\+ )").expect("the pattern is valid");
        let mut headers = self.lines_that_match(&pattern, first, 2 * MOST_DIFF_FILES);
        if headers.iter().any(|(_, text)| text.starts_with("diff")) {
            headers.retain(|(_, text)| text.starts_with("diff"));
        }
        let mut text = String::new();
        for (index, (number, header)) in headers.iter().enumerate() {
            let lead = if index == 0 {
                "\n[Its other files: "
            } else {
                ", "
            };
            let entry = format!("{lead}{} (line {number})", file_in(header));
            if text.len() + entry.len() + FOR_ENDING > room {
                if index > 0 {
                    let _ = write!(text, " and {} more", headers.len() - index);
                }
                break;
            }
            text.push_str(&entry);
        }
        if !text.is_empty() {
            text.push(']');
        }
        text
    }
}

fn file_in(header: &str) -> &str {
    let names = header
        .trim_start_matches("diff --git ")
        .trim_start_matches("+++ ");
    let new_name = names.rsplit_once(" b/").map_or(names, |(_, name)| name);
    new_name.split('\t').next().unwrap_or(new_name)
}

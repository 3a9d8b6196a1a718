//! What the ways of choosing lines have in common.

use crate::output::keep::Section;

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub number: u64,
    pub text: &'a str,
}

impl<'a> Line<'a> {
    pub fn all_in(sections: &'a [Section]) -> Vec<Self> {
        let count: u64 = sections.iter().map(|section| section.newlines() + 1).sum();
        let mut lines = Vec::with_capacity(count as usize);
        for section in sections {
            lines.extend(section.lines().map(|(number, text)| Self { number, text }));
        }
        lines
    }

    pub fn indent(&self) -> usize {
        self.text.len() - self.text.trim_ascii_start().len()
    }
}

/// How the command ended. One that still runs has not failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
}

pub(super) struct Selection {
    /// For each line.
    pub shown: Vec<bool>,
    /// What to say below the line with this index, in order. An index past the last line is the end.
    pub remarks: Vec<(usize, String)>,
}

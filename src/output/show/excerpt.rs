//! Fits output of any size into a reply. Data is shown from its start, a build or a test run is folded,
//! and anything else that is too long is ranked.

use super::data::Form;
use super::fold::{Analysis, Patterns};
use super::layout::{Layout, render_folded};
use super::line::{Line, Status};
use super::ranking;
use crate::output::keep::Section;
use crate::output::{Masked, View};

/// Output of this size is never folded.
pub const SHORT_OUTPUT: usize = 1500;

/// Folding must save more than the words that say how to read the rest.
const LEAST_SAVING: usize = 200;

/// How much of the start and of the end is searched for signs of a tool; and of the start, for data.
const SAMPLE_BYTES: usize = 32 * 1024;
const DATA_SAMPLE_BYTES: usize = 8 * 1024;

/// Longer output is not read whole. Its start, its clues and its end are ranked.
const MOST_FOLDED_BYTES: u64 = 8 * 1024 * 1024;
const MOST_FOLDED_LINES: u64 = 250_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Folding {
    Auto,
    Never,
}

#[derive(Clone, Copy)]
pub struct Wanted {
    pub first_line: u64,
    pub limit: usize,
    pub status: Status,
    pub folding: Folding,
}

pub enum Excerpt {
    Whole(Masked),
    /// Only what is routine or repeated is left out.
    Folded(Masked),
    Part(Masked),
}

impl Excerpt {
    pub fn into_text(self) -> Masked {
        match self {
            Self::Whole(text) | Self::Folded(text) | Self::Part(text) => text,
        }
    }
}

impl View {
    /// The lines from `first_line` on, in at most `limit` bytes.
    pub fn excerpt(&self, wanted: Wanted) -> Excerpt {
        self.excerpt_leaving_room(wanted, 0)
    }

    /// The same, but a part leaves `spare` bytes free, for saying how to read the rest.
    pub fn excerpt_leaving_room(&self, wanted: Wanted, spare: usize) -> Excerpt {
        let whole = self.whole_from(wanted.first_line, wanted.limit);
        let is_short = whole
            .as_ref()
            .is_some_and(|text| text.len() <= SHORT_OUTPUT);
        let wanted = Wanted {
            limit: wanted.limit.saturating_sub(spare),
            ..wanted
        };
        let shortened = match wanted.folding {
            Folding::Auto if !is_short => {
                self.shorten(wanted, whole.as_ref().map(|text| text.len()))
            }
            _ => None,
        };
        shortened
            .or(whole.map(Excerpt::Whole))
            .unwrap_or_else(|| self.ranked(wanted, &[]))
    }

    /// The last few lines from `first_line` on.
    pub fn latest(&self, first_line: u64, limit: usize) -> Masked {
        let end = [self.end_from(first_line, limit)];
        let lines = Line::all_in(&end);
        let newest_first: Vec<usize> = (0..lines.len()).rev().collect();
        let layout = Layout::new(&lines, first_line, limit);
        Masked(layout.render(&layout.choose(&newest_first))).clipped(limit)
    }

    /// What the kind of output calls for, if its kind is known. `whole_bytes` is set if all of it fits.
    fn shorten(&self, wanted: Wanted, whole_bytes: Option<usize>) -> Option<Excerpt> {
        let start = self.start_from(wanted.first_line, SAMPLE_BYTES).text;
        let end = self.end_from(wanted.first_line, SAMPLE_BYTES).text;
        let form = Form::at_start(&start[..start.floor_char_boundary(DATA_SAMPLE_BYTES)]);
        match (form, wanted.status) {
            // A failed command that prints places, one to a line, is a linter or a compiler.
            (None, _) | (Some(Form::Listing), Status::Failed) => {}
            (Some(_), _) if whole_bytes.is_some() => return None,
            (Some(form), Status::Failed) if !form.outlasts_failure(&end) => return None,
            (Some(form), _) => {
                let start = Masked(self.start_of_data(form, wanted));
                return Some(Excerpt::Part(start.clipped(wanted.limit)));
            }
        }

        let patterns = Patterns::recognise(&[&start, &end])?;
        let text = self.all_from(wanted.first_line, MOST_FOLDED_BYTES, MOST_FOLDED_LINES);
        let is_complete = text.is_some();
        let sections = text.map_or_else(|| self.ranked_sections(wanted), |text| vec![text]);
        let lines = Line::all_in(&sections);
        let analysis = Analysis::of(&lines, &patterns, wanted.status)?;
        if is_complete {
            let mut selections = analysis.selections(wanted.limit);
            let render = |selection| render_folded(&lines, &selection, wanted.limit);
            let folded = match whole_bytes {
                Some(bytes) => {
                    render(selections.next()?).filter(|folded| folded.len() + LEAST_SAVING < bytes)
                }
                None => selections.find_map(render),
            };
            if folded.is_some() || whole_bytes.is_some() {
                return folded.map(|folded| Excerpt::Folded(Masked(folded)));
            }
        }
        Some(self.ranked(wanted, &reserved_lines(&analysis, &lines, wanted.limit)))
    }

    /// The `reserved` lines, and then those that rank highest.
    fn ranked(&self, wanted: Wanted, reserved: &[Line]) -> Excerpt {
        let sections: Vec<Section> = self.ranked_sections(wanted);
        let mut lines = Line::all_in(&sections);
        if !reserved.is_empty() {
            lines.extend(reserved);
            lines.sort_by_key(|line| line.number);
            lines.dedup_by_key(|line| line.number);
        }
        let index_of = |line: &Line| lines.partition_point(|other| other.number < line.number);
        let mut order: Vec<usize> = reserved.iter().map(index_of).collect();
        order.extend(ranking::order(&lines, wanted.limit, wanted.status));
        let layout = Layout::new(&lines, wanted.first_line, wanted.limit);
        Excerpt::Part(Masked(layout.render(&layout.choose(&order))).clipped(wanted.limit))
    }
}

/// Whole examples of the first causes, which ranking could miss because they are repeated so often.
fn reserved_lines<'a>(analysis: &Analysis, lines: &[Line<'a>], limit: usize) -> Vec<Line<'a>> {
    let mut room = limit / 4;
    let mut reserved = Vec::new();
    for example in analysis.first_examples() {
        let bytes: usize = example
            .iter()
            .map(|&index| lines[index].text.len() + 1)
            .sum();
        let Some(left) = room.checked_sub(bytes) else {
            break;
        };
        room = left;
        reserved.extend(example.into_iter().map(|index| lines[index]));
    }
    reserved
}

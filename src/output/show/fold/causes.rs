//! Decides which reports add something to those before them.
//!
//! Two failures have one cause if they have the same message at the same place, or if they are cases
//! of one test whose messages differ only in their values. Different tests that merely fail alike
//! may have different causes, so each is shown while there is room.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};

use super::fingerprint::{Fingerprint, Place};
use super::report::{Kind, Report};

/// An error may have to be fixed at each of its places, so the first in each file is named, and this
/// many more.
const MOST_PLACES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Novelty {
    /// No earlier report has a message like it.
    New,
    /// Like the report `example`, but its cause may be another. `rank` counts such reports in one file.
    Alike { example: usize, rank: usize },
    /// The same error as `example`, at another place.
    Elsewhere { example: usize },
    /// It has the cause of `example`.
    Same { example: usize },
    /// The tool has said this before, or there is nothing in it.
    Nothing,
}

pub(super) fn judge(reports: &[Report], prints: &[Fingerprint]) -> Vec<Novelty> {
    let mut seen = Seen::default();
    let judge_one = |(index, (report, print)): (usize, (&Report, &Fingerprint))| {
        if seen.is_restated(report, print) {
            return Novelty::Nothing;
        }
        let repeat = match report.kind {
            Kind::Error | Kind::Warning => seen.repeated_message(index, print),
            Kind::Failure | Kind::Printed => seen
                .repeated_failure(index, report.kind, print)
                .or_else(|| seen.repeated_exception(index, report.kind, print)),
        };
        repeat.unwrap_or_else(|| seen.likeness(index, report.kind, print))
    };
    reports
        .iter()
        .zip(prints)
        .enumerate()
        .map(judge_one)
        .collect()
}

#[derive(Default)]
struct Seen {
    names: HashSet<u64>,
    /// With the stretch that each first stood in.
    wholes: HashMap<(u64, Option<u64>, Option<Place>), usize>,
    /// Each of these leads to the first report that had it.
    message_at_place: HashMap<(Kind, u64, Place), usize>,
    shape_in_family: HashMap<(Kind, u64, u64, Option<Place>), usize>,
    shapes: HashMap<(Kind, u64), usize>,
    /// With how many more places it has had.
    messages: HashMap<Option<u64>, (usize, usize)>,
    messages_in_files: HashSet<(usize, Option<u64>)>,
    alike_in_file: HashMap<(usize, Option<u64>), usize>,
}

impl Seen {
    /// Many tools list their failures a second time at the end, in full or by name alone.
    fn is_restated(&mut self, report: &Report, print: &Fingerprint) -> bool {
        let is_bare = print.message.is_none() && print.place.is_none();
        let is_new_name = self.names.insert(print.name);
        if is_bare {
            return report.kind == Kind::Printed || !is_new_name;
        }
        match self.wholes.entry((print.name, print.message, print.place)) {
            // Within one list, these are two tests that share a name.
            Entry::Occupied(first) => report.kind.is_diagnostic() || *first.get() != report.stretch,
            Entry::Vacant(unseen) => {
                unseen.insert(report.stretch);
                false
            }
        }
    }

    /// One exception at many places is named at only so many of them, as an error is.
    fn repeated_exception(
        &mut self,
        index: usize,
        kind: Kind,
        print: &Fingerprint,
    ) -> Option<Novelty> {
        if kind != Kind::Failure || print.is_comparison || print.message.is_none() {
            return None;
        }
        let repeat = self.repeated_message(index, print);
        repeat.filter(|novelty| matches!(novelty, Novelty::Same { .. }))
    }

    fn repeated_message(&mut self, index: usize, print: &Fingerprint) -> Option<Novelty> {
        let (example, places) = self.messages.entry(print.message).or_insert((index, 0));
        let example = *example;
        let file = print.place.map(|place| place.file);
        let is_first_in_file = self.messages_in_files.insert((example, file));
        if example == index {
            return None;
        }
        *places += usize::from(!is_first_in_file);
        Some(if is_first_in_file || *places <= MOST_PLACES {
            Novelty::Elsewhere { example }
        } else {
            Novelty::Same { example }
        })
    }

    fn repeated_failure(
        &mut self,
        index: usize,
        kind: Kind,
        print: &Fingerprint,
    ) -> Option<Novelty> {
        let at_place = print
            .message
            .zip(print.place)
            .map(|(message, place)| self.message_at_place.entry((kind, message, place)));
        if let Some(Entry::Occupied(first)) = &at_place {
            let example = *first.get();
            return Some(Novelty::Same { example });
        }
        // Each case may make its comparison on a line of its own, but an exception's place is its cause.
        let is_exception = kind == Kind::Failure && !print.is_comparison;
        let origin = if is_exception { print.place } else { None };
        let in_family = self
            .shape_in_family
            .entry((kind, print.shape, print.family, origin));
        let example = *in_family.or_insert(index);
        if let Some(unseen) = at_place {
            unseen.or_insert(example);
        }
        (example != index).then_some(Novelty::Same { example })
    }

    fn likeness(&mut self, index: usize, kind: Kind, print: &Fingerprint) -> Novelty {
        let example = *self.shapes.entry((kind, print.shape)).or_insert(index);
        if example == index {
            return Novelty::New;
        }
        let file = print.place.map(|place| place.file);
        let rank = self.alike_in_file.entry((example, file)).or_insert(0);
        *rank += 1;
        Novelty::Alike {
            example,
            rank: *rank,
        }
    }
}

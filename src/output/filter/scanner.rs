//! One pass over a text for many needles, each of which may be the start of a secret.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};

use super::private_key;
use super::shapes::match_shape;
use super::spelling::Secret;

/// Up to this many needles times bytes, looking for each needle in turn takes a few microseconds.
/// Building the automaton takes a hundred, which a server would spend on its list of tools.
const SLIGHT_SEARCH: usize = 8 * 1024;

pub enum Found {
    Secret(Range<usize>),
    /// A private key's first line, which ends here.
    KeyHeader(usize),
}

/// What a needle is a sign of.
#[derive(Clone, Copy)]
pub enum Trigger {
    Known(usize),
    Shape(usize),
    KeyHeader,
}

pub struct Scanner {
    needles: Vec<(String, Trigger)>,
    automaton: OnceLock<Automaton>,
}

struct Automaton {
    needles: AhoCorasick,
    /// For each needle, its own triggers and those of the needles that begin it, with their lengths.
    triggers: Vec<Vec<(usize, Trigger)>>,
}

impl Scanner {
    pub fn new(needles: impl Iterator<Item = (String, Trigger)>) -> Self {
        Self {
            needles: needles.collect(),
            automaton: OnceLock::new(),
        }
    }

    pub fn scan(&self, known: &[Secret], text: &str, report: &mut impl FnMut(Found)) {
        let is_slight = self.needles.len().saturating_mul(text.len()) <= SLIGHT_SEARCH;
        let is_in_text = |(needle, _): &(String, Trigger)| text.contains(needle.as_str());
        if self.automaton.get().is_none() && is_slight && !self.needles.iter().any(is_in_text) {
            return;
        }
        let automaton = self.automaton.get_or_init(|| Automaton::new(&self.needles));
        automaton.scan(known, text, report);
    }
}

impl Automaton {
    fn new(needles: &[(String, Trigger)]) -> Self {
        let mut by_needle: BTreeMap<&str, Vec<Trigger>> = BTreeMap::new();
        for (needle, trigger) in needles {
            by_needle.entry(needle).or_default().push(*trigger);
        }
        let with_prefixes = |needle: &&str| {
            let prefixes = (1..=needle.len())
                .filter_map(|length| Some((length, by_needle.get(needle.get(..length)?)?)));
            prefixes
                .flat_map(|(length, triggers)| {
                    triggers.iter().map(move |trigger| (length, *trigger))
                })
                .collect()
        };
        let triggers = by_needle.keys().map(with_prefixes).collect();
        // The vectorised filter does the work, so a DFA would only be slower to build.
        let needles = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .match_kind(MatchKind::LeftmostLongest)
            .build(by_needle.keys());
        Self {
            needles: needles.expect("the size of files and variables bounds the needles"),
            triggers,
        }
    }

    fn scan(&self, known: &[Secret], text: &str, report: &mut impl FnMut(Found)) {
        let mut from = 0;
        let mut token_end = 0;
        while let Some(hit) = self.needles.find(Input::new(text).range(from..)) {
            let start = hit.start();
            from = start + 1;
            for &(length, trigger) in &self.triggers[hit.pattern()] {
                let found = match trigger {
                    Trigger::Known(index) => known[index]
                        .around(text, start..start + length)
                        .map(Found::Secret),
                    Trigger::KeyHeader => {
                        private_key::header_end(text, start..start + length).map(Found::KeyHeader)
                    }
                    Trigger::Shape(_) if start < token_end => None,
                    Trigger::Shape(index) => match_shape(index, text, start)
                        .inspect(|token| token_end = token.end)
                        .map(Found::Secret),
                };
                if let Some(found) = found {
                    report(found);
                }
            }
        }
    }
}

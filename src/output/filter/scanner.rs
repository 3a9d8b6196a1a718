//! One pass over a text for many needles, each of which may be the start of a secret.

use std::collections::BTreeMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};

use super::private_key;
use super::shapes::match_shape;
use super::spelling::Secret;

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
    needles: AhoCorasick,
    /// For each needle, its own triggers and those of the needles that begin it, with their lengths.
    triggers: Vec<Vec<(usize, Trigger)>>,
}

impl Scanner {
    pub fn new(needles: impl Iterator<Item = (String, Trigger)>) -> Self {
        let mut by_needle: BTreeMap<String, Vec<Trigger>> = BTreeMap::new();
        for (needle, trigger) in needles {
            by_needle.entry(needle).or_default().push(trigger);
        }
        let with_prefixes = |needle: &String| {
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

    pub fn scan(&self, known: &[Secret], text: &str, report: &mut impl FnMut(Found)) {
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

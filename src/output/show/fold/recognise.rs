//! Finds which tools wrote an output, and gives each line the role that their patterns say.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, LazyLock, Mutex};

use aho_corasick::{AhoCorasick, MatchKind};
use regex_automata::{Anchored, Input, meta};

use super::fingerprint::hash_of;
use super::role::Role;
use super::tools::{COMMON_LINES, LIBRARY_MARKS, TOOLS};
use crate::output::patterns;
use crate::output::show::line::Line;
use crate::sync::lock;

/// A project has few sets of tools. Past this many, their compiled patterns are dropped.
const MOST_REMEMBERED: usize = 16;

const RECENT_LINES: usize = 4096;

/// The patterns of the tools that wrote one output.
pub(in crate::output::show) struct Patterns {
    lines: meta::Regex,
    roles: Vec<Role>,
    /// The automaton is built as it is used, and kept for the next output.
    caches: Mutex<Vec<meta::Cache>>,
}

#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub role: Role,
    pub pattern: PatternIndex,
    /// Set only where the role has a place in it.
    pub is_in_library: bool,
}

/// Which pattern a line matched.
pub(super) type PatternIndex = u16;

impl Patterns {
    /// `None` unless one of the samples has a sign of a known tool.
    pub fn recognise(samples: &[&str]) -> Option<Arc<Self>> {
        static SIGNS: LazyLock<patterns::Set> = LazyLock::new(|| {
            let signs = TOOLS
                .iter()
                .map(|tool| format!("(?m)^(?:{})", tool.signs.join("|")));
            patterns::Set::new(&signs.collect::<Vec<_>>())
        });
        static COMPILED: LazyLock<Mutex<HashMap<BTreeSet<usize>, Arc<Patterns>>>> =
            LazyLock::new(Mutex::default);

        let found = samples
            .iter()
            .flat_map(|sample| SIGNS.matching(sample.as_bytes()));
        let tools: BTreeSet<usize> = found.collect();
        if tools.is_empty() {
            return None;
        }
        let mut compiled = lock(&COMPILED);
        if compiled.len() == MOST_REMEMBERED {
            compiled.clear();
        }
        let patterns = compiled
            .entry(tools)
            .or_insert_with_key(|tools| Arc::new(Self::of_tools(tools)));
        Some(patterns.clone())
    }

    fn of_tools(tools: &BTreeSet<usize>) -> Self {
        let own = tools.iter().flat_map(|&tool| TOOLS[tool].lines);
        let mut entries: Vec<(Role, &str)> = own.chain(COMMON_LINES).copied().collect();
        entries.sort_by_key(|(role, _)| role.is_last_resort());
        let (roles, lines): (Vec<Role>, Vec<&str>) = entries.into_iter().unzip();
        Self {
            lines: patterns::compile(&lines),
            roles,
            caches: Mutex::default(),
        }
    }

    pub(super) fn read(&self, lines: &[Line]) -> Vec<Reading> {
        let cache = lock(&self.caches).pop();
        let mut cache = cache.unwrap_or_else(|| self.lines.create_cache());
        // Most lines of a long failure have been seen shortly before.
        let mut recent = vec![0; lines.len().min(RECENT_LINES)];
        let mut readings: Vec<Reading> = Vec::with_capacity(lines.len());
        for (index, line) in lines.iter().enumerate() {
            let slot = hash_of(line.text) as usize % recent.len();
            let earlier = std::mem::replace(&mut recent[slot], index);
            readings.push(match readings.get(earlier) {
                Some(reading) if lines[earlier].text == line.text => *reading,
                _ => self.read_line(line.text, &mut cache),
            });
        }
        lock(&self.caches).push(cache);
        readings
    }

    fn read_line(&self, line: &str, cache: &mut meta::Cache) -> Reading {
        static MARKS: LazyLock<AhoCorasick> = LazyLock::new(|| {
            let mut builder = AhoCorasick::builder();
            let marks = builder
                .match_kind(MatchKind::LeftmostFirst)
                .build(LIBRARY_MARKS);
            marks.expect("the marks are few")
        });
        let input = Input::new(line).anchored(Anchored::Yes);
        let found = self.lines.search_half_with(cache, &input);
        let pattern = found.map(|found| found.pattern().as_usize());
        let role = match pattern {
            _ if line.trim_ascii_start().is_empty() => Role::Blank,
            Some(pattern) => self.roles[pattern],
            None => Role::Unknown,
        };
        let has_place = role.is_frame() || matches!(role, Role::Note | Role::Title);
        Reading {
            role,
            pattern: pattern.map_or(PatternIndex::MAX, |index| index as PatternIndex),
            is_in_library: has_place && MARKS.is_match(line),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_tool_takes_an_ordinary_sentence_for_one_of_its_lines() {
        let every_tool: BTreeSet<usize> = (0..TOOLS.len()).collect();
        let patterns = Patterns::of_tools(&every_tool);
        for line in ["Segmentation fault", "the cart is empty", "Killed"] {
            let readings = patterns.read(&[Line {
                number: 1,
                text: line,
            }]);
            assert_eq!(readings[0].role, Role::Unknown, "{line}");
            assert!(Patterns::recognise(&[line]).is_none());
        }
    }
}

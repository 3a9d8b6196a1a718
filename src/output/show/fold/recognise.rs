//! Finds which tools wrote an output, and gives each line the role that their patterns say.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, LazyLock, Mutex};

use regex::bytes::{RegexSet, RegexSetBuilder};
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, meta};

use super::role::Role;
use super::tools::{COMMON_LINES, TOOLS};
use crate::sync::lock;

/// A project has few sets of tools. Past this many, their compiled patterns are dropped.
const MOST_REMEMBERED: usize = 16;

/// The patterns of the tools that wrote one output.
pub(in crate::output::show) struct Patterns {
    lines: meta::Regex,
    roles: Vec<Role>,
}

/// Which pattern a line matched.
pub(super) type PatternIndex = u16;

impl Patterns {
    /// `None` unless one of the samples has a sign of a known tool.
    pub fn recognise(samples: &[&str]) -> Option<Arc<Self>> {
        static SIGNS: LazyLock<RegexSet> = LazyLock::new(|| {
            let signs = TOOLS
                .iter()
                .map(|tool| format!("(?m)^(?:{})", tool.signs.join("|")));
            RegexSetBuilder::new(signs)
                .unicode(false)
                .build()
                .expect("the signs are valid")
        });
        static COMPILED: LazyLock<Mutex<HashMap<BTreeSet<usize>, Arc<Patterns>>>> =
            LazyLock::new(Mutex::default);

        let found = samples
            .iter()
            .flat_map(|sample| SIGNS.matches(sample.as_bytes()));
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
        let (roles, patterns): (Vec<Role>, Vec<&str>) = entries.into_iter().unzip();
        let lines = meta::Builder::new()
            .syntax(syntax::Config::new().unicode(false).utf8(false))
            .configure(
                meta::Config::new()
                    .which_captures(WhichCaptures::Implicit)
                    .auto_prefilter(false)
                    .utf8_empty(false),
            )
            .build_many(&patterns)
            .expect("the patterns are valid");
        Self { lines, roles }
    }

    pub(super) fn classify(&self, line: &str) -> (Role, PatternIndex) {
        if line.trim_ascii_start().is_empty() {
            return (Role::Blank, PatternIndex::MAX);
        }
        let input = Input::new(line).anchored(Anchored::Yes);
        match self.lines.search_half(&input) {
            Some(found) => {
                let index = found.pattern().as_usize();
                (self.roles[index], index as PatternIndex)
            }
            None => (Role::Unknown, PatternIndex::MAX),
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
            assert_eq!(patterns.classify(line).0, Role::Unknown, "{line}");
            assert!(Patterns::recognise(&[line]).is_none());
        }
    }
}

//! Compiles the built-in patterns for a log's lines, which match bytes.

use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::util::syntax;
use regex_automata::{Input, MatchKind, PatternSet, meta};

/// Where several of the patterns match, the earliest in the list wins.
pub fn compile<P: AsRef<str>>(patterns: &[P]) -> meta::Regex {
    build(patterns, MatchKind::LeftmostFirst)
}

/// Tells which of its patterns match anywhere in a text.
pub struct Set(meta::Regex);

impl Set {
    pub fn new<P: AsRef<str>>(patterns: &[P]) -> Self {
        Self(build(patterns, MatchKind::All))
    }

    /// Their positions in the list, in order.
    pub fn matching(&self, text: &[u8]) -> Vec<usize> {
        let mut found = PatternSet::new(self.0.pattern_len());
        self.0
            .which_overlapping_matches(&Input::new(text), &mut found);
        found.iter().map(|pattern| pattern.as_usize()).collect()
    }
}

/// `mcp-cli run` compiles these for a single output, and a prefilter takes longer to build than it saves.
fn build<P: AsRef<str>>(patterns: &[P], kind: MatchKind) -> meta::Regex {
    let config = meta::Config::new()
        .match_kind(kind)
        .which_captures(WhichCaptures::Implicit)
        .auto_prefilter(false)
        .onepass(false)
        .dfa(false)
        .utf8_empty(false);
    meta::Builder::new()
        .syntax(syntax::Config::new().unicode(false).utf8(false))
        .configure(config)
        .build_many(patterns)
        .expect("the built-in patterns are valid")
}

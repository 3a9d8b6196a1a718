//! What a line's words say about a failure. The rules are data; `ranking` weighs them.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input, MatchKind};
use regex_automata::meta::Regex;

use super::patterns;

/// The severity of the line that opens an error's report.
pub const HEADLINE: f32 = 1.0;

/// The least severity of a line that reports an error.
pub const ERROR: f32 = 0.6;

/// The severity of a line that names a place in a source file.
pub const PLACE: f32 = 0.3;

/// Only this much of a line is read; what a line is shows at its start.
const READ_BYTES: usize = 400;

/// A line takes the severity of the first rule that matches it.
#[rustfmt::skip]
const RULES: [(f32, &[&str]); 7] = [
    // Routine: passing tests and progress, which often have errors in their names.
    (-1.0, &[
        r"^\s*(?:ok\b|✓|✔|√|PASS\b|\[?(?:PASSED|OK)\b|--- PASS|=== RUN)",
        r"\.\.\. ?(?:ok|skipped|ignored)\b|\b(?:PASSED|SKIPPED)\b",
        r"^\s*(?:Compiling|Downloading|Downloaded|Installing|Checking|checking) ",
    ]),
    // A warning, whatever else it says.
    (0.2, &[r"(?i)^\W*(?:\w+ )?warn(?:ing)?\b|\[warn(?:ing)?\]"]),
    // The headline of a diagnostic, a crash or a failed test.
    (HEADLINE, &[
        r"(?i)(?:^|[\s:\]])error(?:\[\w+\]| [a-z]+\d+)?:|^\s*(?:fatal|panic|failures?|reason):",
        r"\w(?:Error|Exception)(?::|$| \[)|^Traceback |panicked at|Caused by:|Segmentation fault|undefined reference",
        r"\bFAIL(?:ED|URE)?\b|^\s*(?:not ok\b|✗|✘|✖|×|● )|^E {3}|^_{3,} .* _{3,}$",
        r"(?i)assert\w* failed|failed (?:on|at) line|\d+ failing|^\W*failed (?:test|\d)",
    ]),
    (ERROR, &[
        r"(?i)\b(?:errors?|fail(?:s|ed|ure|ures|ing)?|fatal|exception|panic|aborted|aborting|crash(?:ed)?)\b",
        r"\bERR!|: \*\*\* |(?i:exit(?:ed)?(?: with)?(?: code| status)?:? [1-9])",
    ]),
    (0.45, &[
        r"(?i)\b(?:cannot|can't|could ?not|couldn't|unable to|not found|no such|denied|refused|timed out|killed)\b",
        r"(?i)\b(?:undefined|unresolved|unexpected|invalid|illegal|unknown|missing|mismatch|not defined|expected)\b",
    ]),
    // A place in a source file, or a diff.
    (PLACE, &[r"^\S+\.\w+ ?[:(]\d+|\b(?:at|on) line \d|, line \d|^(?:diff |@@ |--- |\+\+\+ )"]),
    (0.15, &[r"(?i)\b(?:warn(?:ing)?|deprecated)\b"]),
];

/// Counts of nothing, and names that merely hold an alarming word.
const HARMLESS: &str = r"(?i)\b(?:0|no|without) (?:errors?|failures?|failed)\b|\b(?:errors?|failures?|failed)[:=] ?0\b|[/\\_=-](?:errors?|fail\w*|exceptions?|panic)\b[^:]|\b(?:errors?|fail\w*|exceptions?)(?:[/\\_-]|\.[a-z])";

/// Parts of the words in the error rules, for a scan that keeps up with a flood.
const ALARMS: [&str; 16] = [
    "rror",
    "RROR",
    "fail",
    "Fail",
    "FAIL",
    "anic",
    "atal",
    "ATAL",
    "xcept",
    "Traceback",
    "ERR!",
    "not ok",
    "Segmentation",
    "undefined ref",
    "Abort",
    "***",
];

pub fn severity(line: &str) -> f32 {
    static PATTERNS: LazyLock<(patterns::Set, Regex)> = LazyLock::new(|| {
        let rules = RULES.map(|(_, patterns)| format!("(?:{})", patterns.join(")|(?:")));
        (patterns::Set::new(&rules), patterns::compile(&[HARMLESS]))
    });
    let (rules, harmless) = &*PATTERNS;
    let line = line.trim_end().as_bytes();
    let line = &line[..line.len().min(READ_BYTES)];
    let rest: Vec<&[u8]> = harmless.split(line).map(|span| &line[span]).collect();
    let matching = rules.matching(&rest.join(&b' '));
    matching.first().map_or(0.0, |&rule| RULES[rule].0)
}

/// Where the next word that may report an error is.
pub fn next_alarm(text: &[u8], from: usize) -> Option<usize> {
    static SCANNER: LazyLock<AhoCorasick> = LazyLock::new(|| {
        AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostFirst)
            .build(ALARMS)
            .expect("the words are few")
    });
    SCANNER
        .find(Input::new(text).range(from..))
        .map(|found| found.start())
}

/// Equal for lines that differ only in their numbers and ids. Zero stays apart, as in `0 failed`.
pub fn shape(line: &str) -> u64 {
    let line = &line.as_bytes()[..line.len().min(READ_BYTES)];
    let (mut hash, mut before_word, mut word_start, mut numeric) = (1, 1, 0, false);
    for (at, &byte) in line.iter().chain(b" ").enumerate() {
        if byte.is_ascii_alphanumeric() {
            numeric |= byte.is_ascii_digit();
            hash = mix(hash, byte);
        } else {
            if numeric && &line[word_start..at] != b"0" {
                hash = mix(before_word, b'#');
            }
            hash = mix(hash, byte);
            (before_word, word_start, numeric) = (hash, at + 1, false);
        }
    }
    hash
}

/// Whether a line is laid out as part of the one above it: indented, or in a diff or a code listing.
pub fn continues(line: &str) -> bool {
    let gutter = line.trim_start_matches(|c: char| c.is_ascii_digit());
    line.is_empty()
        || line.starts_with([' ', '\t', '+', '-', '>', '|', '#'])
        || line.starts_with("E ")
        || gutter.len() < line.len()
            && [" |", "+ ", "- "]
                .iter()
                .any(|mark| gutter.starts_with(mark))
}

/// Coarser than `shape`: equal for lines that differ only in names, paths and numbers.
pub fn family(line: &str) -> u64 {
    let words = line.as_bytes()[..line.len().min(READ_BYTES)].split(u8::is_ascii_whitespace);
    let is_plain = |word: &&[u8]| {
        let edge = |byte: &u8| byte.is_ascii_alphanumeric();
        let core = word.iter().position(edge).zip(word.iter().rposition(edge));
        core.is_some_and(|(first, last)| word[first..=last].iter().all(u8::is_ascii_alphabetic))
    };
    words
        .filter(is_plain)
        .flatten()
        .fold(1, |hash, &byte| mix(hash, byte))
}

fn mix(hash: u64, byte: u8) -> u64 {
    (hash.rotate_left(5) ^ u64::from(byte)).wrapping_mul(0x517c_c1b7_2722_0a95)
}

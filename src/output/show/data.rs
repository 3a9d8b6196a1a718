//! Tells data from a log. Data is read from its start, and none of it is routine.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

use crate::output::patterns;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Diff,
    Json,
    /// One JSON value on each line. From a command that failed, this is a log.
    JsonLines,
    /// Paths, matches, commits or rows, one to a line.
    Listing,
}

/// Patterns for the whole text, of which one is enough.
const DIFF: &str = r"(?m)^diff --git |\A(?:diff .*\n|Index: .*\n=+\n)?--- .*\n\+\+\+ .*\n@@ ";
const JSON: &str = r#"\A\s*(?:\{\s*["}]|\[\s*(?:["{\[\]]|(?:-?[\d.]+|true|false|null)\s*,))"#;
const LONG_LISTING: &str =
    r"\A(?:commit [0-9a-f]{40}|==> .* <==\n|total \S+\n[-dl][-r]|On branch )";

#[rustfmt::skip]
const DIFF_HEADERS: [&str; 15] = [
    "diff ", "index ", "new ", "old ", "deleted ", "similarity ", "rename ", "copy ", "Binary ", "Only in ",
    "Index: ", "commit ", "Merge: ", "Author: ", "Date: ",
];

const SAMPLED_LINES: usize = 100;
const ENDING_LINES: usize = 40;

/// Patterns for one line, of which nearly every line must match one.
const LISTED_LINES: [&str; 7] = [
    // A path, or a folder's heading in `ls -R`.
    r"\S*[A-Za-z/]\S*$|\.?/\S.*$",
    // `ls -l`, and `tree`.
    r"[-dlcbps][-rwxsStT]{9}|(?:│|├|└|\||`| )+(?:──|--) ",
    // Matches, with or without a file's name or a line's number, and their context.
    r"[\w./\\-]+\.\w+[:-]|[\w.-]*/\S+?:|\d+[:-]|--$",
    // `cat -n`, `du` and `wc`.
    r" *\d[\d.]*[KMG]?(?:\t| \S+$)",
    // `git log --oneline`, `git blame`, `git status --short` and `git diff --stat`.
    r"[*|\\/ ^]*[0-9a-f]{7,40} |[ MADRCU?!]{2} \S+(?: -> \S+)?$| \S+ +\| +\d",
    // Rows of values.
    r"[^,]*(?:,[^, ][^,]*){2,}$",
    r"[^\t]+(?:\t[^\t]*){3,}$",
];

/// Lines of a log that would pass for listed ones: a diagnostic, a test's result and a time of day.
const LOGGED_LINE: &str =
    r"^\S+\.\w+:\d+(?::\d+)?: (?:error|warning|note)\b|^[^\s:]+\.py::|^\d+[-:]\d\d[-:]\d\d|^\.+$";

struct Patterns {
    diff: Regex,
    json: Regex,
    long_listing: Regex,
    listed_line: Regex,
    logged_line: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let compile = |pattern: &str| patterns::compile(&[pattern]);
    Patterns {
        diff: compile(DIFF),
        json: compile(JSON),
        long_listing: compile(LONG_LISTING),
        listed_line: compile(&format!("^(?:{})", LISTED_LINES.join("|"))),
        logged_line: compile(LOGGED_LINE),
    }
});

impl Form {
    /// The form of the data that `start` begins with.
    pub fn at_start(start: &str) -> Option<Self> {
        let bytes = start.as_bytes();
        if PATTERNS.json.is_match(bytes) {
            let opens_record = |line: &str| line.starts_with("{\"");
            let has_records = start
                .lines()
                .filter(|line| opens_record(line))
                .nth(1)
                .is_some();
            Some(if has_records {
                Self::JsonLines
            } else {
                Self::Json
            })
        } else if PATTERNS.diff.is_match(bytes) && is_mostly(start, is_diff_line) {
            Some(Self::Diff)
        } else if PATTERNS.long_listing.is_match(bytes) || is_mostly(start, is_listed) {
            Some(Self::Listing)
        } else {
            None
        }
    }

    /// Whether a command that failed, with `end` last, still printed data: a diff that was not to
    /// exist, say, and not the start of one and then an error.
    pub fn outlasts_failure(self, end: &str) -> bool {
        let mut ending = end.lines().rev();
        match self {
            Self::Diff => ending.take(ENDING_LINES).all(is_diff_line),
            Self::Json => ending.next().is_some_and(|last| {
                let is_closer = last.trim_ascii().bytes().all(|byte| b"}]".contains(&byte));
                is_closer || last.ends_with(['}', ']']) && last.contains("\":")
            }),
            // Such lines report on a run, as a linter's do, and the ones that matter may be anywhere.
            Self::JsonLines | Self::Listing => false,
        }
    }
}

fn is_listed(line: &str) -> bool {
    PATTERNS.listed_line.is_match(line.as_bytes())
        && !PATTERNS.logged_line.is_match(line.as_bytes())
}

fn is_diff_line(line: &str) -> bool {
    let has_mark = line.is_empty() || line.starts_with([' ', '+', '-', '\\', '@']);
    has_mark || DIFF_HEADERS.iter().any(|header| line.starts_with(header))
}

fn is_mostly(start: &str, is_such: fn(&str) -> bool) -> bool {
    let lines = start
        .lines()
        .filter(|line| !line.is_empty())
        .take(SAMPLED_LINES);
    let allowed_others = lines.clone().count() / 10;
    lines
        .filter(|line| !is_such(line))
        .nth(allowed_others)
        .is_none()
}

//! What counts as a secret, and where one lies in a text.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};
use regex::bytes::{Regex, RegexBuilder};

use super::secret_names::{is_ordinary_value, is_secret_name, is_stock_value};

/// A well-known kind of token: how it starts, and the pattern of the whole.
/// Where the pattern has a group, only the group is secret.
struct Shape {
    starts: &'static [&'static str],
    pattern: &'static str,
    /// The start also occurs inside ordinary words, as `sk-` does in `task-`.
    begins_word: bool,
}

const fn shape(starts: &'static [&'static str], pattern: &'static str, begins_word: bool) -> Shape {
    Shape {
        starts,
        pattern,
        begins_word,
    }
}

const SHAPES: [Shape; 15] = [
    shape(
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"],
        r"gh._\w{30,}",
        false,
    ),
    shape(&["github_pat_"], r"github_pat_\w{30,}", false),
    shape(&["glpat-"], r"glpat-[\w-]{20,}", false),
    shape(&["AKIA", "ASIA"], r"A[KS]IA[A-Z0-9]{16}\b", true),
    shape(&["AIza"], r"AIza[\w-]{30,}", false),
    shape(&["AQ.", "ya29."], r"\w+\.(?:c\.)?[\w-]{30,}", true),
    shape(&["xox"], r"xox[abeprs]-[\w-]{10,}", false),
    shape(
        &["sk-"],
        r"sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})",
        true,
    ),
    shape(
        &["sk_live_", "rk_live_", "sk_test_"],
        r"\w{8}[A-Za-z0-9]{16,}",
        false,
    ),
    shape(&["npm_", "hf_"], r"[a-z]+_[A-Za-z0-9]{30,}", true),
    shape(&["pypi-Ag"], r"pypi-[\w-]{40,}", false),
    shape(&["eyJ"], r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*", true),
    shape(
        &["slack.com/services/"],
        r"slack\.com/services/([\w/]{30,})",
        false,
    ),
    shape(
        &[";Password=", "; Password=", ";password=", ";Pwd="],
        r#"; ?\w+=([^\s;"']+)"#,
        false,
    ),
    shape(&["://"], r#"://[^\s/:@]*:([^\s/"]+)@"#, false),
];

const KEY_HEADER: &str = "PRIVATE KEY";

/// Shorter values match too much ordinary text to be hidden.
const SHORTEST_SECRET: usize = 6;

pub(super) enum Found {
    Secret(Range<usize>),
    /// A private key's first line, which ends here.
    KeyHeader(usize),
}

#[derive(Clone, Copy)]
enum Trigger {
    Value,
    Shape(usize),
    KeyHeader,
}

/// The values to hide, besides the well-known shapes.
#[derive(Default)]
pub struct Secrets {
    values: Vec<String>,
    scanner: OnceLock<Scanner>,
}

impl Secrets {
    /// These secrets, and the values of those variables that look secret.
    /// Text is masked by the line, so each line of a value counts alone.
    pub fn with<'a>(&self, variables: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let secret = |(name, value): (&str, &'a str)| {
            if is_secret_name(name) && !is_ordinary_value(value) {
                Some(value)
            } else {
                password_with_slash(value)
            }
        };
        let lines = variables
            .into_iter()
            .filter_map(secret)
            .flat_map(str::lines)
            .map(str::trim);
        let lines =
            lines.filter(|line| line.len() >= SHORTEST_SECRET && !line.starts_with("-----"));
        let mut values: Vec<_> = lines
            .map(String::from)
            .chain(self.values.iter().cloned())
            .collect();
        values.sort_unstable();
        values.dedup();
        Self {
            values,
            scanner: OnceLock::new(),
        }
    }

    pub(super) fn longest(&self) -> usize {
        self.values.iter().map(String::len).max().unwrap_or(0)
    }

    /// Everything secret in `text`. Finds may overlap, and only key headers come in order.
    pub(super) fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Found> + 'a {
        // A scanner filters on as many bytes as its shortest needle has, four at most. With all the
        // needles in one, it stops so often that it takes twice as long as these two together.
        static SHORT: LazyLock<Scanner> =
            LazyLock::new(|| Scanner::new(shape_starts().filter(|(start, _)| start.len() < 4)));
        let long = self.scanner.get_or_init(|| {
            let values = self
                .values
                .iter()
                .map(|value| (value.as_str(), Trigger::Value));
            let starts = shape_starts().filter(|(start, _)| start.len() >= 4);
            Scanner::new(
                starts
                    .chain([(KEY_HEADER, Trigger::KeyHeader)])
                    .chain(values),
            )
        });
        SHORT.find(text).chain(long.find(text))
    }

    /// How much of an unfinished line can be shown: its end may be the start of a secret.
    pub(super) fn settled_length(&self, line: &str) -> usize {
        let value_start = self.values.iter().filter_map(|value| {
            let earliest = line.len().saturating_sub(value.len() - 1);
            (earliest..line.len()).find(|&at| value.as_bytes().starts_with(&line.as_bytes()[at..]))
        });
        let word = line.trim_end_matches(|c: char| !c.is_whitespace()).len();
        let token_start = SHAPES
            .iter()
            .flat_map(|shape| shape.starts)
            .filter_map(|start| {
                let at = word + line[word..].rfind(start)?;
                match *start {
                    "://" => {
                        line[at + 3..]
                            .find(':')
                            .map(|colon| at + 3 + colon)
                            .filter(|&colon| {
                                !line[colon + 1..]
                                    .trim_start_matches(|c: char| c.is_ascii_digit())
                                    .is_empty()
                                    && !line[at + 3..].contains(['/', '@'])
                            })
                    }
                    _ => line[word..].find(start).map(|first| word + first),
                }
            });
        value_start.chain(token_start).min().unwrap_or(line.len())
    }
}

/// Amid other text such a password looks like a path, so its shape doesn't find it. Base64 makes them.
fn password_with_slash(url: &str) -> Option<&str> {
    let (user, password) = url
        .split_once("://")?
        .1
        .rsplit_once('@')?
        .0
        .split_once(':')?;
    let is_port = password.split_once('/')?.0.parse::<u16>().is_ok();
    (!is_port && !user.contains(['/', '@']) && !password.contains(char::is_whitespace))
        .then_some(password)
}

fn shape_starts<'a>() -> impl Iterator<Item = (&'a str, Trigger)> {
    let shapes = SHAPES.iter().enumerate();
    shapes.flat_map(|(index, shape)| {
        shape
            .starts
            .iter()
            .map(move |start| (*start, Trigger::Shape(index)))
    })
}

struct Scanner {
    needles: AhoCorasick,
    triggers: Vec<Trigger>,
}

impl Scanner {
    fn new<'a>(needles: impl Iterator<Item = (&'a str, Trigger)>) -> Self {
        let (needles, triggers): (Vec<_>, _) = needles.unzip();
        // The vectorised filter does the work, so a DFA would only be slower to build.
        let kind = Some(AhoCorasickKind::ContiguousNFA);
        let needles = AhoCorasick::builder()
            .kind(kind)
            .match_kind(MatchKind::LeftmostLongest)
            .build(needles);
        Self {
            needles: needles.expect("the environment's size bounds the needles"),
            triggers,
        }
    }

    fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Found> + 'a {
        let (mut from, mut token_end) = (0, 0);
        std::iter::from_fn(move || {
            loop {
                let hit = self.needles.find(Input::new(text).range(from..))?;
                from = hit.start() + 1;
                match self.triggers[hit.pattern()] {
                    Trigger::Value => return Some(Found::Secret(hit.range())),
                    Trigger::KeyHeader => {
                        if let Some(end) = key_header_end(text, hit.range()) {
                            return Some(Found::KeyHeader(end));
                        }
                    }
                    Trigger::Shape(_) if hit.start() < token_end => {}
                    Trigger::Shape(index) => {
                        if let Some(token) = match_shape(index, text, hit.start()) {
                            token_end = token.end;
                            return Some(Found::Secret(token));
                        }
                    }
                }
            }
        })
    }
}

fn key_header_end(text: &str, words: Range<usize>) -> Option<usize> {
    let before = &text[text.floor_char_boundary(words.start.saturating_sub(32))..words.start];
    let kind = before.rsplit_once("-----BEGIN ")?.1;
    let after = text[words.end..]
        .strip_prefix(" BLOCK")
        .unwrap_or(&text[words.end..]);
    let rest = after
        .strip_prefix("-----")
        .filter(|_| !kind.contains('-'))?;
    Some(text.len() - rest.len())
}

fn match_shape(index: usize, text: &str, start: usize) -> Option<Range<usize>> {
    static PATTERNS: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];
    let shape = &SHAPES[index];
    let (before, rest) = text.as_bytes().split_at(start);
    if shape.begins_word && ends_in_word(before) {
        return None;
    }
    let pattern = PATTERNS[index].get_or_init(|| {
        let anchored = format!("^{}", shape.pattern);
        RegexBuilder::new(&anchored)
            .unicode(false)
            .build()
            .expect("the shapes are valid patterns")
    });
    if !pattern.is_match(rest) {
        return None;
    }
    let secret = pattern.captures(rest)?.iter().flatten().last()?.range();
    let secret = start + secret.start..start + secret.end;
    (!is_lookalike(&text[secret.clone()], &text[secret.end..])).then_some(secret)
}

/// An escape such as `\t` or `%3D` is no word, and nor is the lone dash of a diff or of `${KEY:-`.
fn ends_in_word(text: &[u8]) -> bool {
    match text {
        [.., b'\\', b'n' | b'r' | b't'] => false,
        [.., b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => false,
        _ => text
            .iter()
            .rfind(|byte| **byte != b'-')
            .is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_'),
    }
}

fn is_placeholder(text: &str) -> bool {
    match text.as_bytes() {
        [b'$', b'{' | b'(', ..] | [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] => true,
        [b'$', name @ ..] => {
            name.iter()
                .all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
                || name
                    .iter()
                    .all(|byte| byte.is_ascii_alphabetic() || *byte == b'_')
        }
        bytes => bytes.iter().all(|byte| *byte == b'*'),
    }
}

/// A placeholder, or the part of `host:3000?to=a@b` or `image:3.19@sha256:` that stands where a password would.
fn is_lookalike(found: &str, after: &str) -> bool {
    let is_port = found
        .split_once('?')
        .is_some_and(|(port, query)| port.parse::<u16>().is_ok() && query.contains('='));
    is_placeholder(found) || is_stock_value(found) || is_port || after.starts_with("@sha256:")
}

//! Secrets that show by their form, whoever's they are.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use super::secret_values::{SHORTEST_SECRET, is_placeholder, is_stock_value};
use super::spelling::ends_in_word;

/// A well-known kind of secret: how it starts, and the pattern of the whole.
/// Where the pattern has a group, only the group is secret.
pub struct Shape {
    pub starts: &'static [&'static str],
    pattern: &'static str,
    place: Place,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Anywhere,
    /// The start also occurs inside ordinary words, as `sk-` does in `task-`.
    StartOfWord,
    Url,
    ConnectionString,
}

const fn shape(starts: &'static [&'static str], pattern: &'static str, place: Place) -> Shape {
    Shape {
        starts,
        pattern,
        place,
    }
}

#[rustfmt::skip]
pub const SHAPES: [Shape; 16] = [
    shape(&["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], r"gh._\w{30,}", Place::Anywhere),
    shape(&["github_pat_"], r"github_pat_\w{30,}", Place::Anywhere),
    shape(&["glpat-"], r"glpat-[\w-]{20,}", Place::Anywhere),
    shape(&["AKIA", "ASIA"], r"A[KS]IA[A-Z0-9]{16}\b", Place::StartOfWord),
    shape(&["AIza"], r"AIza[\w-]{30,}", Place::StartOfWord),
    shape(&["AQ.", "ya29."], r"\w+\.(?:c\.)?[\w-]{30,}", Place::StartOfWord),
    shape(&["xox"], r"xox[abeprs]-[\w-]{10,}", Place::Anywhere),
    shape(&["sk-"], r"sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})", Place::StartOfWord),
    shape(&["sk_live_", "rk_live_", "sk_test_"], r"\w{8}[A-Za-z0-9]{16,}", Place::Anywhere),
    shape(&["npm_", "hf_"], r"[a-z]+_[A-Za-z0-9]{30,}", Place::StartOfWord),
    shape(&["pypi-Ag"], r"pypi-[\w-]{40,}", Place::Anywhere),
    shape(&["eyJ"], r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*", Place::StartOfWord),
    shape(&["slack.com/services/"], r"slack\.com/services/([\w/]{30,})", Place::Anywhere),
    shape(&["AccountKey=", "AccessKey="], r"\w+=([A-Za-z0-9+/]{12,}=*)", Place::Anywhere),
    shape(&["assword=", "ASSWORD=", "Pwd=", "PWD="], r#"\w+=(?:'([^'\n]+)'|([^\s;&"'`]+))"#, Place::ConnectionString),
    shape(&["://"], r#"://[^\s/:@"'`(]*:([^\s/"`]+)@"#, Place::Url),
];

/// How far to look for the other settings of a connection string.
const CONNECTION_STRING_BYTES: usize = 300;

/// Words that make a password with no digit an example, as in `mypassword`.
const EXAMPLE_WORDS: [&str; 7] = ["pass", "pwd", "secret", "token", "test", "example", "key"];

/// The secret in a token of shape `index` that begins at `start`, if there is one.
pub fn match_shape(index: usize, text: &str, start: usize) -> Option<Range<usize>> {
    static PATTERNS: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];
    let shape = &SHAPES[index];
    let (before, rest) = text.as_bytes().split_at(start);
    let is_misplaced = match shape.place {
        // The lone dash of a diff, or of `${KEY:-`, is no word.
        Place::StartOfWord => ends_in_word(
            &before[..before
                .iter()
                .rposition(|byte| *byte != b'-')
                .map_or(0, |last| last + 1)],
        ),
        Place::ConnectionString => !is_in_connection_string(text, start),
        Place::Anywhere | Place::Url => false,
    };
    if is_misplaced {
        return None;
    }
    let pattern = PATTERNS[index].get_or_init(|| {
        let anchored = format!("^{}", shape.pattern);
        RegexBuilder::new(&anchored)
            .unicode(false)
            .build()
            .expect("the shapes are valid patterns")
    });
    let whole = pattern.find(rest)?;
    let has_group = pattern.captures_len() > 1;
    let secret = if has_group {
        pattern.captures(rest)?.iter().flatten().last()?.range()
    } else {
        whole.range()
    };
    let secret = start + secret.start..start + secret.end;
    let found = &text[secret.clone()];
    let is_real = match shape.place {
        Place::Url => is_password(found) && !is_port_or_tag(found, &text[secret.end..]),
        Place::ConnectionString => is_password(found) && !is_code(found),
        Place::Anywhere | Place::StartOfWord => !is_wording(found),
    };
    is_real.then_some(secret)
}

/// Where a token may be unfinished at the end of `line`, the offset from which it is unsafe to show.
pub fn start_of_unfinished(line: &str) -> Option<usize> {
    let word = line.trim_end_matches(|c: char| !c.is_whitespace()).len();
    let starts = SHAPES
        .iter()
        .flat_map(|shape| shape.starts.iter().map(move |start| (shape.place, start)));
    let unfinished = starts.filter_map(|(place, start)| match place {
        Place::Url => {
            let authority = word + line[word..].rfind(start)? + start.len();
            let colon = authority + line[authority..].find(':')?;
            let is_port = line[colon + 1..].bytes().all(|byte| byte.is_ascii_digit());
            (!is_port && !line[authority..].contains(['/', '@'])).then_some(colon)
        }
        Place::ConnectionString => line[word..].find(start).map(|at| word + at + start.len()),
        Place::Anywhere | Place::StartOfWord => line[word..].find(start).map(|at| word + at),
    });
    unfinished.min()
}

/// A real token has digits or both cases, unlike `xoxb-your-token-here` or a long name in code.
fn is_wording(token: &str) -> bool {
    let body = token.split_once(['-', '_']).map_or(token, |(_, body)| body);
    let body = body.trim_start_matches(|c: char| c.is_ascii_lowercase() || "-_".contains(c));
    is_placeholder(body)
        || body
            .bytes()
            .all(|byte| byte == b'X' || !byte.is_ascii_alphanumeric())
}

fn is_password(text: &str) -> bool {
    let has_placeholder = ["%s", "%v", "{}", "${", "#{", "{{", "%("]
        .iter()
        .any(|mark| text.starts_with(mark));
    let lower_case = text.to_ascii_lowercase();
    let is_example = text
        .chars()
        .all(|c| c.is_ascii_alphabetic() || "_-".contains(c))
        && EXAMPLE_WORDS.iter().any(|word| lower_case.contains(word));
    text.len() >= SHORTEST_SECRET
        && !(has_placeholder || is_example || is_placeholder(text) || is_stock_value(text))
}

/// The part of `host:3000?to=a@b`, `host:1,user:a@b` or `image:3.19@sha256:` that stands where a password would.
fn is_port_or_tag(found: &str, after: &str) -> bool {
    let is_port = found
        .split_once(['?', ','])
        .is_some_and(|(port, rest)| port.parse::<u16>().is_ok() && rest.contains(['=', ':']));
    is_port || after.starts_with("@sha256:")
}

/// An expression, such as `self.secret,` or `read()`, and not a literal password.
fn is_code(text: &str) -> bool {
    let is_attribute = text.contains(['.', '_'])
        && text
            .chars()
            .all(|c| c.is_ascii_alphabetic() || "._".contains(c));
    is_attribute || text.ends_with([',', ')', '(']) || text.contains("()")
}

/// Whether the key whose end begins at `start` is `password`, among other settings.
fn is_in_connection_string(text: &str, start: usize) -> bool {
    let key_start = if text[start..].starts_with(['a', 'A']) {
        start.wrapping_sub(1)
    } else {
        start
    };
    if !matches!(text.as_bytes().get(key_start), Some(b'p' | b'P')) {
        return false;
    }
    let before = &text
        [text.ceil_char_boundary(key_start.saturating_sub(CONNECTION_STRING_BYTES))..key_start];
    let before = before.rsplit('\n').next().unwrap_or_default();
    let after = &text[key_start..text.floor_char_boundary(key_start + CONNECTION_STRING_BYTES)];
    let after = after.split('\n').next().unwrap_or_default();
    if after.starts_with("PWD=/") {
        return false;
    }
    let names_server = |word: &str| {
        let word = word.rsplit(['"', '\'', '`']).next().unwrap_or_default();
        !word.ends_with(',')
            && ["host=", "dbname=", "user="]
                .iter()
                .any(|key| word.starts_with(key))
    };
    match before.as_bytes() {
        [.., b'&' | b'?' | b';'] => true,
        [.., b';', b' '] => before.contains('='),
        [] | [.., b' ' | b'"' | b'\''] => {
            !before.ends_with(", ") && before.split(' ').chain(after.split(' ')).any(names_server)
        }
        _ => false,
    }
}

//! The syntax of dotenv files: what Docker Compose and python-dotenv agree on, and node's backticks.
//!
//! dotenvy isn't used: it strips the quotes from JSON, stops at a bad line, and can't say what a value
//! refers to, which approvals need.

use thiserror::Error;

/// Never quotes the file, which holds secrets. Each message completes "line N ...".
#[derive(Error, Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    #[error("is not NAME=value")]
    NotASetting,
    #[error("is not UTF-8 text")]
    NotText,
    #[error("has a quote that doesn't close at the end of its value")]
    BadQuotes,
    #[error("has a `${{` that is not a reference such as ${{NAME}} or ${{NAME:-default}}")]
    BadReference,
    #[error("requires a variable that is not set")]
    Unset,
    #[error("expands past the limit of 4 MiB")]
    TooLarge,
}

pub struct Line<'a> {
    pub number: usize,
    pub name: &'a str,
    /// The value without its quotes. On a line with a fault, the best guess at it.
    pub written: &'a str,
    pub quote: Result<Option<char>, Fault>,
}

/// Every setting and every line that can't be read. `text` has no CRs.
pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut rest = text;
    let mut number = 1;
    std::iter::from_fn(move || {
        while !rest.is_empty() {
            let (line, after) = read_line(rest, number);
            let next = after.split_once('\n').map_or("", |(_, next)| next);
            number += rest[..rest.len() - next.len()].matches('\n').count();
            rest = next;
            if line.is_some() {
                return line;
            }
        }
        None
    })
}

/// Also returns the rest of the text, from the line that the setting ends on.
fn read_line(text: &str, number: usize) -> (Option<Line<'_>>, &str) {
    let text = text.trim_start_matches(is_space);
    let start = text
        .strip_prefix("export")
        .filter(|rest| rest.starts_with(is_space))
        .unwrap_or(text)
        .trim_start_matches(is_space);
    let after_name = start.trim_start_matches(|c: char| c.is_alphanumeric() || "_.-[]".contains(c));
    let name = &start[..start.len() - after_name.len()];
    let after_name = after_name.trim_start_matches(is_space);
    // A name alone sets nothing.
    if after_name.is_empty() || after_name.starts_with(['\n', '#']) {
        return (None, text);
    }
    let right = after_name
        .strip_prefix('=')
        .or_else(|| after_name.strip_prefix(": "));
    let Some(right) = right.filter(|_| !name.is_empty()) else {
        return (
            Some(Line {
                number,
                name: "",
                written: "",
                quote: Err(Fault::NotASetting),
            }),
            text,
        );
    };
    let (quote, written, after) = match split_value(right) {
        Some((_, written, after)) if written.contains(['\0', char::REPLACEMENT_CHARACTER]) => {
            (Err(Fault::NotText), written, after)
        }
        Some((quote, written, after)) => (Ok(quote), written, after),
        None => (
            Err(Fault::BadQuotes),
            first_line(right).trim().trim_matches(['"', '\'', '`']),
            right,
        ),
    };
    (
        Some(Line {
            number,
            name,
            written,
            quote,
        }),
        after,
    )
}

fn is_space(c: char) -> bool {
    c.is_whitespace() && c != '\n'
}

fn first_line(text: &str) -> &str {
    text.split('\n').next().unwrap_or_default()
}

/// The quote around the value that `text` starts with, the value as written, and what follows it.
fn split_value(text: &str) -> Option<(Option<char>, &str, &str)> {
    let start = text.trim_start_matches(is_space);
    let Some(quote) = start
        .chars()
        .next()
        .filter(|first| matches!(first, '"' | '\'' | '`'))
    else {
        let line = first_line(text);
        // `COLOUR= #fff` has a value, and `KEY= # fill in` has none.
        let begins_comment = |at: usize| {
            let (before, after) = (&line[..at], &line[at + 1..]);
            let is_value =
                before.trim().is_empty() && after.starts_with(|c: char| !c.is_whitespace());
            before.ends_with([' ', '\t']) && !is_value
        };
        let comment = line.match_indices('#').find(|(at, _)| begins_comment(*at));
        return Some((
            None,
            line[..comment.map_or(line.len(), |(at, _)| at)].trim(),
            &text[line.len()..],
        ));
    };
    let mut is_escaped = false;
    let closes = |c: char| {
        let closes = c == quote && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        closes
    };
    let ends_line = |(_, after): &(&str, &str)| {
        let trailing = first_line(after).trim();
        trailing.is_empty() || trailing.starts_with('#')
    };
    // The second way is for a Windows folder, as in 'C:\tools\'.
    let escaping = start[1..].split_once(closes).filter(ends_line);
    let (written, after) = escaping.or_else(|| {
        first_line(&start[1..])
            .find(quote)
            .map(|end| (&start[1..=end], &start[end + 2..]))
            .filter(ends_line)
    })?;
    Some((Some(quote), written, after))
}

pub enum Piece<'a> {
    Literal(char),
    Reference(Reference<'a>),
}

/// `${NAME}`, or `${NAME:-word}` with any of Compose's operators.
pub struct Reference<'a> {
    /// All that stands between the braces.
    pub written: &'a str,
    pub name: &'a str,
    pub empty_is_unset: bool,
    pub operator: Option<(char, &'a str)>,
}

/// A `$` that is not followed by `{` is literal, as it is in most passwords.
pub fn pieces(
    mut rest: &str,
    quote: Option<char>,
) -> impl Iterator<Item = Result<Piece<'_>, Fault>> {
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let (literal, length) = match (quote, rest.as_bytes()) {
            (Some('\''), [b'\\', b'\'', ..]) => ('\'', 2),
            (Some('\'' | '`'), _) => (first, first.len_utf8()),
            (_, [b'$', b'{', ..]) => {
                let Some((reference, after)) = read_reference(&rest[2..]) else {
                    rest = "";
                    return Some(Err(Fault::BadReference));
                };
                rest = after;
                return Some(Ok(Piece::Reference(reference)));
            }
            (Some(_), [b'\\', b'$', ..]) => ('$', 2),
            (Some(_), [b'\\', escaped, ..]) => unescape(*escaped).map_or(('\\', 1), |c| (c, 2)),
            _ => (first, first.len_utf8()),
        };
        rest = &rest[length..];
        Some(Ok(Piece::Literal(literal)))
    })
}

fn unescape(letter: u8) -> Option<char> {
    Some(match letter {
        b'a' => '\x07',
        b'b' => '\x08',
        b'f' => '\x0c',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'v' => '\x0b',
        b'"' | b'\\' => letter.into(),
        _ => return None,
    })
}

/// `text` begins after `${`. Also returns what follows the closing brace.
fn read_reference(text: &str) -> Option<(Reference<'_>, &str)> {
    let mut depth = 0;
    let end = text.char_indices().find_map(|(at, c)| {
        depth += i32::from(c == '{' && text[..at].ends_with('$')) - i32::from(c == '}');
        (depth < 0).then_some(at)
    })?;
    let written = &text[..end];
    let rest = written.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let name = &written[..written.len() - rest.len()];
    let operation = rest.strip_prefix(':').unwrap_or(rest);
    let operator = match operation.chars().next() {
        Some(operator @ ('-' | '+' | '?')) => Some((operator, &operation[1..])),
        _ if rest.is_empty() => None,
        _ => return None,
    };
    let reference = Reference {
        written,
        name,
        empty_is_unset: rest.starts_with(':'),
        operator,
    };
    (!name.is_empty()).then_some((reference, &text[end + 1..]))
}

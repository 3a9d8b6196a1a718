//! What tells one report from another, as hashes.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use foldhash::fast::FixedState;

use super::report::Report;
use super::role::Role;
use crate::output::rules::mix;
use crate::output::show::line::Line;

static COMPARING: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let words = ["ssert", "xpect", "want", "got", "should", "match", "ailed"];
    AhoCorasick::new(words).expect("the words are few")
});

#[derive(Clone, Copy)]
pub(super) struct Fingerprint {
    /// The header, apart from its spacing.
    pub name: u64,
    /// The same without its numbers, so it is equal for the cases of one test.
    pub family: u64,
    /// Every line that the tool's patterns don't explain. `None` if there is no such line.
    pub message: Option<u64>,
    /// The same without its numbers and quoted values.
    pub shape: u64,
    /// Many a fault gives the same `expected true`, where an exception's words tell more.
    pub is_comparison: bool,
    /// The innermost place in the project's own code.
    pub place: Option<Place>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub file: u64,
    pub line: u64,
}

impl Fingerprint {
    pub fn of(report: &Report, lines: &[Line], roles: &[Role]) -> Self {
        let header = lines[report.header].text;
        let mut print = Self {
            name: exact(0, header),
            family: without_numbers(0, header),
            message: None,
            shape: 0,
            is_comparison: false,
            place: None,
        };
        if report.kind.is_diagnostic() {
            let found = find_place(header);
            print.place = found.as_ref().map(|(place, _)| *place);
            print.add_to_message(found.map_or(header, |(_, span)| &header[span.end..]));
        }
        let mut place_in_message = None;
        for index in report.lines.clone() {
            let text = lines[index].text;
            match roles[index] {
                Role::Captured => break,
                Role::Name => {
                    print.name = exact(print.name, text);
                    print.family = without_numbers(print.family, text);
                }
                Role::Unknown => {
                    if print.message.is_none() {
                        place_in_message = Some(text);
                    }
                    print.is_comparison = print.is_comparison || COMPARING.is_match(text);
                    print.add_to_message(text);
                }
                _ => {}
            }
        }
        let frame = innermost_frame(report, roles).map(|index| lines[index].text);
        let sources = [frame, place_in_message].into_iter().flatten();
        let mut places = sources.filter_map(find_place).map(|(place, _)| place);
        print.place = print.place.or_else(|| places.next());
        print
    }

    fn add_to_message(&mut self, text: &str) {
        self.message = Some(exact(self.message.unwrap_or(0), text));
        self.shape = without_values(self.shape, text);
    }
}

pub(super) fn innermost_frame(report: &Report, roles: &[Role]) -> Option<usize> {
    let mut frames = report
        .lines
        .clone()
        .take_while(|&index| roles[index] != Role::Captured)
        .filter(|&index| roles[index].is_frame());
    let first = frames.next()?;
    match roles[first] {
        Role::PythonFrame => frames.last().or(Some(first)),
        _ => Some(first),
    }
}

pub(super) fn hash_of(text: &str) -> u64 {
    FixedState::default().hash_one(text)
}

/// The first `file.ext:12` in the text, however the tool writes that, and where it is with its column.
fn find_place(text: &str) -> Option<(Place, Range<usize>)> {
    const BEFORE_LINE: [&str; 7] = [":[", ":line ", ":", "(", "\", line ", ", line ", " line "];
    memchr::memchr_iter(b'.', text.as_bytes()).find_map(|dot| {
        let after_file = text[dot + 1..].trim_start_matches(|c: char| c.is_ascii_alphabetic());
        let file_end = text.len() - after_file.len();
        let digits = BEFORE_LINE
            .iter()
            .find_map(|mark| after_file.strip_prefix(mark))
            .filter(|_| file_end > dot + 1)?;
        let after_line = digits.trim_start_matches(|c: char| c.is_ascii_digit());
        let line = digits[..digits.len() - after_line.len()].parse().ok()?;
        let start = text[..dot].rfind([' ', '(', '"']).map_or(0, |at| at + 1);
        let after_column =
            after_line.trim_start_matches(|c: char| c.is_ascii_digit() || ":,".contains(c));
        let file = hash_of(&text[start..file_end]);
        Some((Place { file, line }, start..text.len() - after_column.len()))
    })
}

/// Spacing and underlining follow the layout of the source, not the message.
fn is_layout(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'^' | b'~')
}

/// Addresses differ from one object to the next, so they are left out. A short number in hex is a value.
fn exact(mut hash: u64, text: &str) -> u64 {
    const SHORTEST_ADDRESS: usize = 8;
    let mut rest = text.as_bytes();
    while let [byte, after @ ..] = rest {
        let digits = rest.strip_prefix(b"0x").unwrap_or_default();
        let length = digits
            .iter()
            .take_while(|byte| byte.is_ascii_hexdigit())
            .count();
        if length >= SHORTEST_ADDRESS {
            rest = &digits[length..];
            continue;
        }
        if !is_layout(*byte) {
            hash = mix(hash, *byte);
        }
        rest = after;
    }
    hash
}

pub(super) fn without_numbers(mut hash: u64, text: &str) -> u64 {
    let mut is_in_address = false;
    let mut previous = 0;
    for byte in text.bytes() {
        is_in_address =
            is_in_address && byte.is_ascii_hexdigit() || (previous, byte) == (b'0', b'x');
        // A header is often padded to a fixed width with these.
        let is_padding = matches!(byte, b'_' | b'.');
        if !is_in_address && !is_layout(byte) && !is_padding && !byte.is_ascii_digit() {
            hash = mix(hash, byte);
        }
        previous = byte;
    }
    hash
}

fn without_values(mut hash: u64, mut text: &str) -> u64 {
    while let Some(opening) = memchr::memchr2(b'"', b'\'', text.as_bytes()) {
        let quote = text.as_bytes()[opening];
        let Some(length) = memchr::memchr(quote, &text.as_bytes()[opening + 1..]) else {
            break;
        };
        hash = without_numbers(hash, &text[..=opening]);
        text = &text[opening + length + 2..];
    }
    without_numbers(hash, text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_found_however_it_is_written() {
        let expected = Place {
            file: hash_of("src/a.py"),
            line: 12,
        };
        for text in [
            "src/a.py:12:5: error: no",
            "  File \"src/a.py\", line 12, in main",
            "at Object.run (src/a.py:12:3)",
            "src/a.py(12,7): error",
            "[ERROR] src/a.py:[12,7] no",
        ] {
            assert!(find_place(text).unwrap().0 == expected, "{text}");
        }
        assert!(find_place("took 0.5: 12 ms. (3)").is_none());
    }
}

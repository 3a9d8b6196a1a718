//! What tells one report from another, as hashes.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use foldhash::fast::FixedState;

use super::report::Report;
use super::role::Role;
use crate::output::show::line::Line;

static COMPARING: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let words = ["ssert", "xpect", "want", "got", "should", "match", "ailed"];
    AhoCorasick::new(words).expect("the words are few")
});

#[derive(Clone, Copy)]
pub(super) struct Fingerprint {
    /// A test's header, apart from its spacing. Zero for a diagnostic, which has no name.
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
            name: 0,
            family: 0,
            message: None,
            shape: 0,
            is_comparison: false,
            place: None,
        };
        if report.kind.is_diagnostic() {
            let found = find_place(header);
            print.place = found.as_ref().map(|(place, _)| *place);
            print.add_to_message(found.map_or(header, |(_, span)| &header[span.end..]));
        } else {
            print.add_to_name(header);
        }
        let mut place_in_message = None;
        for index in report.lines.clone() {
            let text = lines[index].text;
            match roles[index] {
                Role::Captured => break,
                Role::Name => print.add_to_name(text),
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

    fn add_to_name(&mut self, text: &str) {
        self.name = exact(self.name, text);
        self.family = without_numbers(self.family, text);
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

/// For each byte, whether it is in the set.
type ByteSet = [bool; 256];

const fn byte_set(members: &[u8]) -> ByteSet {
    let mut set = [false; 256];
    let mut index = 0;
    while index < members.len() {
        set[members[index] as usize] = true;
        index += 1;
    }
    set
}

/// Spacing and underlining follow the layout of the source, not the message.
static LAYOUT: ByteSet = byte_set(b" \t^~");

/// A header is often padded to a fixed width with `_` or `.`.
static LAYOUT_AND_NUMBERS: ByteSet = byte_set(b" \t^~_.0123456789");

/// Addresses differ from one object to the next, so they are left out. A short number in hex is a value.
fn exact(hash: u64, text: &str) -> u64 {
    const SHORTEST_ADDRESS: usize = 8;
    hash_without(&LAYOUT, hash, &without_hex(text, SHORTEST_ADDRESS))
}

pub(super) fn without_numbers(hash: u64, text: &str) -> u64 {
    hash_without(&LAYOUT_AND_NUMBERS, hash, &without_hex(text, 0))
}

fn without_hex(text: &str, fewest_digits: usize) -> Cow<'_, str> {
    if !text.contains("0x") {
        return text.into();
    }
    let mut parts = text.split("0x");
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let after = part.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        if part.len() - after.len() >= fewest_digits {
            kept.push_str(after);
        } else {
            kept.extend(["0x", part]);
        }
    }
    kept.into()
}

fn hash_without(dropped: &ByteSet, mut hash: u64, text: &str) -> u64 {
    let extended = |hash: u64, bytes: &[u8]| FixedState::default().hash_one((hash, bytes));
    let mut kept = [0; 128];
    let mut length = 0;
    // No branch depends on the byte, since the processor could not predict one.
    for byte in text.bytes() {
        kept[length] = byte;
        length += usize::from(!dropped[usize::from(byte)]);
        if length == kept.len() {
            hash = extended(hash, &kept);
            length = 0;
        }
    }
    if length == 0 {
        return hash;
    }
    extended(hash, &kept[..length])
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

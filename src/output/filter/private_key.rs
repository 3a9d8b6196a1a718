//! Private keys in PEM form. Only base64 is taken, since their lines may carry a prefix, and source
//! code may name the header with no key after it.

use std::ops::Range;

pub const HEADER_WORDS: &str = "PRIVATE KEY";

/// Inside a key, base64 runs shorter than this are taken for words, except on its last line.
const SHORTEST_RUN: usize = 16;

/// Keys are wrapped at 64 characters or more.
const FULL_LINE: usize = 60;

/// How many lines of headers and blanks may come before the key itself.
const MOST_HEADER_LINES: u8 = 5;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Key {
    #[default]
    Outside,
    /// With this many more lines in which the key itself may begin.
    Expected(u8),
    Inside,
}

/// Where the header ends, if `words` is part of one.
pub fn header_end(text: &str, words: Range<usize>) -> Option<usize> {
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

impl Key {
    pub const AFTER_HEADER: Self = Self::Expected(MOST_HEADER_LINES);

    /// Marks key material from `at` on, and returns where the key ends.
    pub fn follow(&mut self, text: &str, mut at: usize, ranges: &mut Vec<Range<usize>>) -> usize {
        while *self != Self::Outside && at < text.len() {
            let rest = &text[at..];
            let stop = rest.match_indices(['\n', '-']).find(|(index, found)| {
                *found == "\n"
                    || rest[*index..].starts_with("-----END")
                    || rest[*index..].starts_with("-----BEGIN")
            });
            let line = &rest[..stop.map_or(rest.len(), |(index, _)| index)];
            let has_material = self.mark_line(line, at, ranges);
            *self = match (stop, *self) {
                (Some((_, "-")), _) => Self::Outside,
                _ if has_material => Self::Inside,
                (_, Self::Expected(lines @ 1..)) => Self::Expected(lines - 1),
                _ => Self::Outside,
            };
            at += line.len() + usize::from(matches!(stop, Some((_, "\n"))));
        }
        at
    }

    /// Returns whether the line, which begins at `offset`, holds a full line of the key.
    fn mark_line(self, line: &str, offset: usize, ranges: &mut Vec<Range<usize>>) -> bool {
        let is_base64 = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=' | '\\');
        let mut start = 0;
        let mut has_material = false;
        for piece in line.split_inclusive(|c| !is_base64(c)) {
            let run = piece.trim_end_matches(|c| !is_base64(c));
            has_material |=
                run.len() >= FULL_LINE && run.contains(|c: char| c.is_ascii_uppercase());
            // A diff's `+` is base64 too.
            let is_whole = run.len() % 4 == 0 || run.len() % 4 == 1 && run.starts_with('+');
            let ends_key =
                !run.is_empty() && is_whole && start + run.len() == line.trim_end().len();
            let is_in_key = has_material || self == Self::Inside;
            // Keys begin so, and this one may have been cut short.
            let begins_key = run.trim_start_matches(['\\', 'n', '+']).starts_with("MI")
                && run.len() >= SHORTEST_RUN;
            if begins_key || is_in_key && (run.len() >= SHORTEST_RUN || ends_key) {
                ranges.push(offset + start..offset + start + run.len());
            }
            start += piece.len();
        }
        has_material
    }
}

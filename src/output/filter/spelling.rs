//! Finding one known secret in a text, as it is or escaped for JSON, a URL or a shell.
//!
//! Escaping leaves letters and digits alone, so a scan looks for the secret's longest run of those.
//! Each other character is then matched, outward from there, in any of its spellings.

use std::ops::Range;

use super::secret_values::SHORT;

/// With a shorter run than this to look for, a scan would stop all the time.
const SHORTEST_ANCHOR: usize = 3;
const LONGEST_ANCHOR: usize = 32;

/// The most that escaping multiplies a secret's length by, as `&` becomes `\u0026`.
pub const LONGEST_ESCAPE: usize = 6;

pub struct Secret {
    pub text: String,
    /// The part of `text` that the scan looks for.
    anchor: Range<usize>,
}

#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Backward,
}

impl Secret {
    pub fn new(text: String) -> Self {
        let runs = text.split(|c: char| !c.is_ascii_alphanumeric());
        let longest = runs
            .max_by_key(|run| run.len().min(LONGEST_ANCHOR))
            .unwrap_or_default();
        let rarest = text
            .char_indices()
            .find(|(_, c)| !c.is_ascii_alphanumeric() && *c != ' ');
        let anchor = match rarest {
            Some((start, c)) if longest.len() < SHORTEST_ANCHOR => start..start + c.len_utf8(),
            _ => {
                let start = text.find(longest).unwrap_or(0);
                start..start + longest.len().min(LONGEST_ANCHOR)
            }
        };
        Self { text, anchor }
    }

    pub fn needles(&self) -> Vec<String> {
        let anchor = &self.text[self.anchor.clone()];
        match anchor.chars().next() {
            Some(c) if !c.is_ascii_alphanumeric() => spellings(c),
            _ => vec![anchor.into()],
        }
    }

    /// Where the secret lies, if it is around a needle that was found at `hit`.
    pub fn around(&self, text: &str, hit: Range<usize>) -> Option<Range<usize>> {
        let after = &self.text[self.anchor.end..];
        let before = &self.text[..self.anchor.start];
        let end = hit.end + matched_length(after, &text[hit.end..], Direction::Forward)?;
        let start = hit.start - matched_length(before, &text[..hit.start], Direction::Backward)?;
        let joins_word_before =
            self.text.starts_with(is_word_part) && ends_in_word(&text.as_bytes()[..start]);
        let joins_word_after =
            self.text.ends_with(is_word_part) && text[end..].starts_with(is_word_part);
        let is_part_of_token =
            self.text.chars().nth(SHORT - 1).is_none() && (joins_word_before || joins_word_after);
        (!is_part_of_token).then_some(start..end)
    }
}

fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// An escape such as `\t` or `%3D` is no word.
pub fn ends_in_word(text: &[u8]) -> bool {
    match text {
        [.., b'\\', b'n' | b'r' | b't'] => false,
        [.., b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => false,
        _ => text
            .last()
            .is_some_and(|byte| is_word_part(char::from(*byte))),
    }
}

/// How much of the start of `text`, or of its end, spells `wanted`.
fn matched_length(wanted: &str, text: &str, direction: Direction) -> Option<usize> {
    let has = |from: usize, part: &str| match direction {
        Direction::Forward => text[from..].starts_with(part),
        Direction::Backward => text[..text.len() - from].ends_with(part),
    };
    if has(0, wanted) && !wanted.contains(['\\', '%', '\'']) {
        return Some(wanted.len());
    }
    let mut characters = wanted.chars();
    let mut next = || match direction {
        Direction::Forward => characters.next(),
        Direction::Backward => characters.next_back(),
    };
    // One spelling can begin another, as `\` does `\\`, so every way is followed at once.
    let mut lengths = vec![0];
    while let Some(c) = next() {
        let spellings = spellings(c);
        let further = |length: usize| {
            spellings
                .iter()
                .filter(move |part| has(length, part))
                .map(move |part| length + part.len())
        };
        lengths = lengths.into_iter().flat_map(further).collect();
        lengths.sort_unstable();
        lengths.dedup();
        lengths.first()?;
    }
    lengths.pop()
}

fn spellings(c: char) -> Vec<String> {
    let mut spellings = vec![c.to_string()];
    if c.is_ascii_alphanumeric() {
        return spellings;
    }
    let bytes = c.to_string().into_bytes();
    let units = c.encode_utf16(&mut [0; 2]).to_vec();
    spellings.extend([
        bytes.iter().map(|byte| format!("%{byte:02X}")).collect(),
        bytes.iter().map(|byte| format!("%{byte:02x}")).collect(),
        units.iter().map(|unit| format!("\\u{unit:04x}")).collect(),
        units.iter().map(|unit| format!("\\u{unit:04X}")).collect(),
        format!("\\{c}"),
    ]);
    let particular: &[&str] = match c {
        '\'' => &[r"'\''", r#"'"'"'"#, "''"],
        ' ' => &["+"],
        '\t' => &[r"\t"],
        // JSON inside JSON, as in a logged request's body.
        '"' => &[r#"\\\""#],
        '\\' => &[r"\\\\"],
        _ => &[],
    };
    spellings.extend(particular.iter().copied().map(String::from));
    spellings.sort_unstable();
    spellings.dedup();
    spellings
}

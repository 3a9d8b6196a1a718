//! What a terminal would have left on screen: no colour codes, no overwritten frames.

use std::borrow::Cow;

/// Besides `\r`, the ways that progress bars return to the first column.
const FIRST_COLUMN: [&str; 3] = ["\x1b[G", "\x1b[0G", "\x1b[1G"];

/// Each line is cleaned alone, so an unfinished escape code can't swallow the lines after it.
pub fn clean(bytes: &[u8]) -> Cow<'_, str> {
    let text = encoding_rs::UTF_8.decode_without_bom_handling(bytes).0;
    if !has_controls(bytes) {
        return text;
    }
    if let Some(plain) = without_colour(&text).filter(|plain| !has_controls(plain.as_bytes())) {
        return plain.into();
    }
    let mut cleaned = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let content = line.trim_end_matches(['\n', '\r']);
        if has_controls(content.as_bytes()) {
            push_last_frame(content, &mut cleaned);
        } else {
            cleaned.push_str(content);
        }
        if line.ends_with('\n') {
            cleaned.push('\n');
        }
    }
    cleaned.into()
}

/// The inner loop has no branch, so that it vectorises.
fn has_controls(bytes: &[u8]) -> bool {
    let is_control = |byte: u8| (byte < b' ') & (byte != b'\n') & (byte != b'\t') | (byte == 0x7f);
    bytes.chunks(1024).any(|chunk| {
        chunk
            .iter()
            .fold(0, |seen, &byte| seen | u8::from(is_control(byte)))
            != 0
    })
}

/// Colour and CRLF are most of what needs cleaning, and need no terminal's state machine.
/// `None` at any other escape code or `\r`.
fn without_colour(text: &str) -> Option<String> {
    let (mut plain, mut done) = (String::with_capacity(text.len()), 0);
    for at in memchr::memchr2_iter(0x1b, b'\r', text.as_bytes()) {
        plain.push_str(&text[done..at]);
        done = match &text.as_bytes()[at..] {
            [b'\r', b'\n', ..] => at + 1,
            [0x1b, b'[', rest @ ..] => {
                let end = rest.iter().position(|byte| !matches!(byte, b'0'..=b';'))?;
                matches!(rest[end], b'm' | b'K').then_some(at + end + 3)?
            }
            _ => return None,
        };
    }
    Some(plain + &text[done..])
}

fn push_last_frame(line: &str, cleaned: &mut String) {
    let before = cleaned.len();
    let mut end = line.len();
    let returns = memchr::memchr2_iter(b'\r', 0x1b, line.as_bytes())
        .rev()
        .filter(|&at| {
            line[at..].starts_with('\r')
                || FIRST_COLUMN.iter().any(|code| line[at..].starts_with(code))
        });
    for start in returns.chain([0]) {
        // NUL separates names in the output of `find -print0`; dropping it would join them.
        for (index, part) in line[start..end]
            .trim_start_matches('\r')
            .split('\0')
            .enumerate()
        {
            if index > 0 {
                cleaned.push(' ');
            }
            cleaned.extend(anstream::adapter::strip_str(part).flat_map(|text| text.split('\x0c')));
        }
        if cleaned.len() > before {
            return;
        }
        end = start;
    }
}

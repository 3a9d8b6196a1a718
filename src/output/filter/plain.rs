//! Quick tests for text that moves no cursor, and so needs no screen.

use std::borrow::Cow;

use multiversion::multiversion;

/// The text without its colour or the CR of each CRLF, if it has no other controls. It is borrowed if
/// there was nothing to remove.
pub fn plain_text(text: &str) -> Option<Cow<'_, str>> {
    if !has_controls(text.as_bytes()) {
        return Some(text.into());
    }
    let plain = without_colour(text)?;
    (!has_controls(plain.as_bytes())).then_some(plain.into())
}

/// Whether there is a control character other than a tab or a line feed.
#[multiversion(targets("x86_64+avx2"))]
fn has_controls(bytes: &[u8]) -> bool {
    const DELETE: u8 = 0x7f;
    const AFTER_LINE_FEED: u8 = b'\n' + 1;
    // Taking minimums needs no branch, so the loop vectorises.
    bytes.chunks(1024).any(|chunk| {
        let (mut lowest, mut past_line_feed, mut from_delete) = (u8::MAX, u8::MAX, u8::MAX);
        for &byte in chunk {
            lowest = lowest.min(byte);
            past_line_feed = past_line_feed.min(byte.wrapping_sub(AFTER_LINE_FEED));
            from_delete = from_delete.min(byte ^ DELETE);
        }
        lowest < b'\t' || past_line_feed < b' ' - AFTER_LINE_FEED || from_delete == 0
    })
}

/// Removes colour, and the CR of each CRLF. `None` at any other escape code or CR.
fn without_colour(text: &str) -> Option<String> {
    let mut plain = String::with_capacity(text.len());
    let mut done = 0;
    for at in memchr::memchr2_iter(0x1b, b'\r', text.as_bytes()) {
        plain.push_str(&text[done..at]);
        done = match &text.as_bytes()[at..] {
            [b'\r', b'\n', ..] => at + 1,
            [0x1b, b'[', b'K', ..] => at + 3,
            [0x1b, b'[', rest @ ..] => {
                let end = rest.iter().position(|byte| !matches!(byte, b'0'..=b';'))?;
                (rest[end] == b'm').then_some(at + end + 3)?
            }
            _ => return None,
        };
    }
    Some(plain + &text[done..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_byte_is_a_control_or_not_wherever_it_stands() {
        for byte in 0..=u8::MAX {
            let is_control = byte.is_ascii_control() && !matches!(byte, b'\t' | b'\n');
            for at in [0, 1023, 1024, 1099] {
                let mut bytes = [b'a'; 1100];
                bytes[at] = byte;
                assert_eq!(has_controls(&bytes), is_control, "{byte} at {at}");
            }
        }
    }
}

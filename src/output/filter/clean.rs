//! Bytes to plain text. Most output has nothing to clean but colour, and never reaches the screen.

use std::borrow::Cow;

use super::screen::{Screen, TakeBack};

/// Cleans a whole text.
pub fn clean(bytes: &[u8]) -> Cow<'_, str> {
    clean_to_end(&mut Screen::default(), bytes, &mut || None)
}

/// Cleans whole lines, and returns those that are settled.
pub fn clean_lines<'a>(screen: &mut Screen, bytes: &'a [u8], take_back: TakeBack) -> Cow<'a, str> {
    let text = encoding_rs::UTF_8.decode_without_bom_handling(bytes).0;
    if !screen.is_at_rest() {
        return screen.draw(&text, take_back).into();
    }
    if !has_controls(bytes) {
        screen.hunk.skip(&text);
        return text;
    }
    let loses_no_return = |plain: &String| {
        memchr::memchr(b'\r', bytes).is_none() || !screen.hunk.may_reach_into(plain)
    };
    match without_colour(&text)
        .filter(|plain| !has_controls(plain.as_bytes()))
        .filter(loses_no_return)
    {
        Some(plain) => {
            screen.hunk.skip(&plain);
            plain.into()
        }
        None => screen.draw(&text, take_back).into(),
    }
}

/// Cleans the last of the output, and settles all that the screen holds.
pub fn clean_to_end<'a>(screen: &mut Screen, bytes: &'a [u8], take_back: TakeBack) -> Cow<'a, str> {
    let mut text = clean_lines(screen, bytes, take_back);
    if !screen.is_at_rest() {
        screen.finish(text.to_mut());
    }
    text
}

/// Whether there is a control character other than a tab or a line feed.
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

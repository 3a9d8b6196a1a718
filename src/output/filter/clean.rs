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

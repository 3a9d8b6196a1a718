//! Bytes to plain text. Most output has nothing to clean but colour, and never reaches the screen.

use std::borrow::Cow;

use super::plain::plain_text;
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
    let loses_no_return =
        |plain: &str| memchr::memchr(b'\r', bytes).is_none() || !screen.hunk.may_reach_into(plain);
    let plain = match plain_text(&text) {
        Some(Cow::Borrowed(_)) => text,
        Some(Cow::Owned(plain)) if loses_no_return(&plain) => plain.into(),
        _ => return screen.draw(&text, take_back).into(),
    };
    screen.hunk.skip(&plain);
    plain
}

/// Cleans the last of the output, and settles all that the screen holds.
pub fn clean_to_end<'a>(screen: &mut Screen, bytes: &'a [u8], take_back: TakeBack) -> Cow<'a, str> {
    let mut text = clean_lines(screen, bytes, take_back);
    if !screen.is_at_rest() {
        screen.finish(text.to_mut());
    }
    text
}

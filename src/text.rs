//! Small helpers for wording messages.

use std::borrow::Cow;
use std::fmt::Write;
use std::time::Duration;

/// At most `limit` bytes of `text`, ending in `…` where something was cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    match limit.checked_sub('…'.len_utf8()) {
        Some(room) => format!("{}…", &text[..text.floor_char_boundary(room)]).into(),
        None => "".into(),
    }
}

/// Spells out whatever could move a cursor, break a line, or hide or reorder text.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        let invisible = matches!(c,
            '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}');
        if c.is_control() || invisible {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Like `escape`, but a line break stays one, since `\n` could pass for two harmless characters.
/// Later lines start with `margin` and a bar.
pub fn escape_lines(text: &str, margin: &str) -> String {
    text.split('\n')
        .map(escape)
        .collect::<Vec<_>>()
        .join(&format!("\n{margin}| "))
}

/// Someone else's text, made short and safe to quote in a message.
pub fn quote(text: &str) -> String {
    format!("`{}`", escape(&clip(text, 120)))
}

/// Whether a Markdown renderer would show one line of text just as it is written.
pub fn is_literal_in_markdown(text: &str) -> bool {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
    // HTML shows a run of white space as one space.
    if text.contains(['\n', '\r', '\t']) || text.contains("  ") {
        return false;
    }
    if !text.contains(['*', '_', '`', '~', '<', '[', '\\', '&']) {
        return true;
    }
    let mut shown = String::new();
    for event in Parser::new_ext(text, Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Text(part) => shown.push_str(&part),
            Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
            _ => return false,
        }
    }
    shown == text.trim_end()
}

/// Ends each line with `\n`, whether it ended with that, `\r\n` or `\r`.
pub fn with_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<T> = items.into_iter().collect();
    items.iter().map(T::as_ref).collect::<Vec<_>>().join(", ")
}

/// A measured time, with no more digits than a reader wants.
pub fn elapsed(time: Duration) -> String {
    match time.as_secs() {
        0 => format!("{}ms", time.as_millis()),
        1..60 => format!("{:.1}s", time.as_secs_f64()),
        seconds => humantime::format_duration(Duration::from_secs(seconds)).to_string(),
    }
}

/// The candidate that `typed` is most likely a slip for.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = clip(typed, 120).to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| {
            (
                strsim::jaro_winkler(&typed, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// ` Did you mean ...?`, or nothing, to end a sentence with.
pub fn suggestion<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    closest(typed, candidates).map_or_else(String::new, |name| format!(" Did you mean `{name}`?"))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

/// An unguessable name of `BYTES` random bytes.
pub fn random_id<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    hex(&bytes)
}

//! Cleans and masks a stream, however its chunks fall.

use std::sync::Arc;

use super::clean::{clean_lines, clean_to_end};
use super::mask::Masker;
use super::screen::Screen;
use super::secrets::Secrets;

/// An unfinished line is passed on in parts from this size, so that memory stays flat.
const LONGEST_HELD_LINE: usize = 128 * 1024;

/// The end of such a part is held back, as it may be the start of a token.
const LONGEST_TOKEN: usize = 8 * 1024;

const LONGEST_ESCAPE_CODE: usize = 256;

/// Where filtered text goes.
pub trait Target {
    fn accept(&mut self, text: &str);

    /// Removes the latest whole line, which is being redrawn, if that can be done.
    fn take_back_line(&mut self) -> Option<String>;
}

pub struct Filter {
    secrets: Arc<Secrets>,
    screen: Screen,
    masker: Masker,
    unfinished: Vec<u8>,
}

impl Filter {
    pub fn new(secrets: Arc<Secrets>) -> Self {
        Self {
            secrets,
            screen: Screen::default(),
            masker: Masker::default(),
            unfinished: Vec::new(),
        }
    }

    pub fn push(&mut self, mut bytes: &[u8], target: &mut impl Target) {
        // Whatever a command has printed of a new secret, the file that holds it was saved before.
        self.secrets.refresh();
        if !self.unfinished.is_empty()
            && let Some(end) = memchr::memchr(b'\n', bytes)
        {
            let mut line = std::mem::take(&mut self.unfinished);
            line.extend_from_slice(&bytes[..=end]);
            self.pass_on_lines(&line, target);
            bytes = &bytes[end + 1..];
        }
        if let Some(end) = memchr::memrchr(b'\n', bytes) {
            self.pass_on_lines(&bytes[..=end], target);
            bytes = &bytes[end + 1..];
        }
        self.unfinished.extend_from_slice(bytes);
        if self.unfinished.len() > LONGEST_HELD_LINE {
            self.pass_on_part(target);
        }
    }

    pub fn flush(&mut self, target: &mut impl Target) {
        if self.holds_nothing() {
            return;
        }
        let rest = std::mem::take(&mut self.unfinished);
        let text = clean_to_end(&mut self.screen, &rest, &mut || target.take_back_line());
        target.accept(&self.masker.mask(&self.secrets, &text));
    }

    /// What isn't settled yet, as far as it is safe to show: a prompt, say.
    pub fn preview(&self) -> String {
        if self.holds_nothing() {
            return String::new();
        }
        let text = clean_to_end(&mut self.screen.clone(), &self.unfinished, &mut || None);
        let text = text.trim_end_matches(char::REPLACEMENT_CHARACTER);
        let mut masker = self.masker;
        let mut masked = masker.mask(&self.secrets, text).into_owned();
        masked.truncate(self.secrets.settled_length(&masked));
        masked
    }

    fn holds_nothing(&self) -> bool {
        self.unfinished.is_empty() && self.screen.is_at_rest()
    }

    fn pass_on_lines(&mut self, lines: &[u8], target: &mut impl Target) {
        let text = clean_lines(&mut self.screen, lines, &mut || target.take_back_line());
        target.accept(&self.masker.mask(&self.secrets, &text));
    }

    fn pass_on_part(&mut self, target: &mut impl Target) {
        let (settled, unsettled) = self.unfinished.split_at(raw_boundary(&self.unfinished));
        let text = clean_to_end(&mut self.screen, settled, &mut || target.take_back_line());
        let held = LONGEST_TOKEN.max(self.secrets.longest());
        let lines_end = text.rfind('\n').map_or(0, |at| at + 1);
        let mut cut = text
            .floor_char_boundary(text.len().saturating_sub(held))
            .max(lines_end);
        let mut trial = self.masker;
        let ranges = trial.ranges(&self.secrets, &text);
        if let Some(secret) = ranges.iter().find(|range| range.contains(&cut)) {
            cut = if secret.len() > held {
                secret.end
            } else {
                secret.start
            };
        }
        if ranges.is_empty() {
            target.accept(&text[..cut]);
        } else {
            target.accept(&self.masker.mask(&self.secrets, &text[..cut]));
        }
        self.unfinished = [&text.as_bytes()[cut..], unsettled].concat();
    }
}

/// A place near the end that splits no character or escape code, and parts no `\r` from its frame.
fn raw_boundary(bytes: &[u8]) -> usize {
    let window = bytes.len() - LONGEST_ESCAPE_CODE;
    let is_plain = |byte: &u8| *byte != 0x1b && *byte != b'\r';
    let end = bytes[window..].iter().position(|byte| !is_plain(byte));
    let starts_character = || bytes[window..].iter().rposition(|byte| byte & 0xc0 != 0x80);
    let at = window + end.or_else(starts_character).unwrap_or(0);
    at - bytes[..at]
        .iter()
        .rev()
        .take(LONGEST_ESCAPE_CODE)
        .take_while(|byte| **byte == b'\r')
        .count()
}

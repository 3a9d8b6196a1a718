//! Cleans and masks a stream, however its chunks fall.

use std::sync::Arc;

use super::clean;
use super::mask::Masker;
use super::secrets::Secrets;

/// An unfinished line is passed on in parts from this size, so that memory stays flat.
const LONGEST_HELD_LINE: usize = 128 * 1024;

/// The end of such a part is held back, as it may be the start of a token.
const LONGEST_TOKEN: usize = 8 * 1024;

const LONGEST_ESCAPE_CODE: usize = 256;

pub struct Filter {
    secrets: Arc<Secrets>,
    masker: Masker,
    unfinished: Vec<u8>,
}

impl Filter {
    pub fn new(secrets: Arc<Secrets>) -> Self {
        Self {
            secrets,
            masker: Masker::default(),
            unfinished: Vec::new(),
        }
    }

    pub fn push(&mut self, mut bytes: &[u8], mut emit: impl FnMut(&str)) {
        if !self.unfinished.is_empty()
            && let Some(end) = memchr::memchr(b'\n', bytes)
        {
            self.unfinished.extend_from_slice(&bytes[..=end]);
            self.flush(&mut emit);
            bytes = &bytes[end + 1..];
        }
        if let Some(end) = memchr::memrchr(b'\n', bytes) {
            emit(&self.masker.mask(&self.secrets, &clean(&bytes[..=end])));
            bytes = &bytes[end + 1..];
        }
        self.unfinished.extend_from_slice(bytes);
        if self.unfinished.len() > LONGEST_HELD_LINE {
            self.pass_on_part(emit);
        }
    }

    pub fn flush(&mut self, mut emit: impl FnMut(&str)) {
        if !self.unfinished.is_empty() {
            emit(
                &self
                    .masker
                    .mask(&self.secrets, &clean(&std::mem::take(&mut self.unfinished))),
            );
        }
    }

    /// The unfinished line, as far as it is safe to show: a prompt, say.
    pub fn preview(&self) -> String {
        if self.unfinished.is_empty() {
            return String::new();
        }
        let text = clean(&self.unfinished);
        let text = text.trim_end_matches(char::REPLACEMENT_CHARACTER);
        let mut masked = { self.masker }.mask(&self.secrets, text).into_owned();
        masked.truncate(self.secrets.settled_length(&masked));
        masked
    }

    fn pass_on_part(&mut self, mut emit: impl FnMut(&str)) {
        let (settled, unsettled) = self.unfinished.split_at(raw_boundary(&self.unfinished));
        let text = clean(settled);
        let held = LONGEST_TOKEN.max(self.secrets.longest());
        let mut cut = text.floor_char_boundary(text.len().saturating_sub(held));
        let ranges = { self.masker }.ranges(&self.secrets, &text);
        if let Some(secret) = ranges.iter().find(|range| range.contains(&cut)) {
            cut = if secret.len() > held {
                secret.end
            } else {
                secret.start
            };
        }
        if ranges.is_empty() {
            emit(&text[..cut]);
        } else {
            emit(&self.masker.mask(&self.secrets, &text[..cut]));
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

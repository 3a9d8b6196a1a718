//! Replaces secrets in text, keeping every line in its place.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, Range};

use super::clean::clean;
use super::private_key::Key;
use super::scanner::Found;
use super::secrets::Secrets;
use crate::text::clip;

const MASK: &str = "[masked]";

/// Text that has been through the masker: the only kind that may leave the server.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Masked(pub(in crate::output) String);

impl Masked {
    /// Joins the parts that aren't empty, each starting on a line of its own.
    pub fn stack(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut parts = parts.into_iter().filter(|part| !part.is_empty());
        let mut whole = parts.next().unwrap_or_default().0;
        for part in parts {
            if !whole.ends_with('\n') {
                whole.push('\n');
            }
            whole.push_str(&part);
        }
        Self(whole)
    }

    pub fn clipped(self, limit: usize) -> Self {
        if self.len() <= limit {
            self
        } else {
            Self(clip(&self, limit).into_owned())
        }
    }
}

impl Deref for Masked {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Masked {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl From<Masked> for String {
    fn from(text: Masked) -> Self {
        text.0
    }
}

/// JSON in which every string has been through the masker.
#[derive(serde::Serialize)]
pub struct MaskedJson(serde_json::Value);

/// Someone else's text for a message. It was masked before it was cut short and escaped, either of
/// which would disguise a secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Quoted(String);

impl fmt::Display for Quoted {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Secrets {
    /// A call's first `most` arguments, each masked and then cut to `limit` bytes.
    pub fn mask_arguments(
        &self,
        arguments: &serde_json::Map<String, serde_json::Value>,
        most: usize,
        limit: usize,
    ) -> MaskedJson {
        use serde_json::Value;
        let shorten = |value: Value| match value {
            Value::String(text) => clip(&text, limit).into(),
            other => match other.to_string() {
                text if text.len() > limit => clip(&text, limit).into(),
                _ => other,
            },
        };
        let masked = arguments.iter().take(most).map(|(name, value)| {
            let value = if super::is_secret_argument(name) {
                MASK.into()
            } else {
                shorten(self.mask_json(value))
            };
            (String::from(self.mask_verbatim(name).clipped(limit)), value)
        });
        MaskedJson(masked.collect())
    }

    pub fn quote(&self, text: &str) -> Quoted {
        Quoted(crate::text::quote(&self.mask_verbatim(text)))
    }
    /// Cleans and masks a whole text.
    pub fn mask(&self, text: &str) -> Masked {
        self.mask_verbatim(&clean(text.as_bytes()))
    }

    /// Stars out secrets in JSON text that may not parse, keeping every byte in its place.
    pub fn blank_out_in_json(text: &str) -> String {
        let pairs = regex::Regex::new(r#""([A-Za-z0-9_]+)"\s*:\s*"((?:[^"\\\n]|\\.)*)"#)
            .expect("a valid pattern");
        let secrets = Self::default();
        secrets.learn(pairs.captures_iter(text).map(|pair| {
            let (_, [name, value]) = pair.extract();
            (name, value)
        }));
        let mut blanked = text.as_bytes().to_vec();
        for range in Masker::default().ranges(&secrets, text) {
            blanked[range].fill(b'*');
        }
        String::from_utf8_lossy(&blanked).into_owned()
    }

    /// Masks a text and changes nothing else in it.
    pub fn mask_verbatim(&self, text: &str) -> Masked {
        Masked(Masker::default().mask(self, text).into_owned())
    }

    /// Masks every string in a JSON value, keys too, and changes nothing else.
    pub fn mask_json(&self, value: &serde_json::Value) -> serde_json::Value {
        use serde_json::Value;
        let mask = |text: &str| self.mask_verbatim(text).0;
        match value {
            Value::String(text) => mask(text).into(),
            Value::Array(items) => items.iter().map(|item| self.mask_json(item)).collect(),
            Value::Object(fields) => fields
                .iter()
                .map(|(key, item)| (mask(key), self.mask_json(item)))
                .collect(),
            scalar => scalar.clone(),
        }
    }

    /// Masks before encoding, which would disguise a secret that holds a quote.
    pub fn encode_json(&self, value: &serde_json::Value) -> Masked {
        Masked(self.mask_json(value).to_string())
    }
}

/// What masking must remember from one stretch of lines to the next.
#[derive(Clone, Copy, Default)]
pub(super) struct Masker {
    key: Key,
}

impl Masker {
    pub fn mask<'a>(&mut self, secrets: &Secrets, text: &'a str) -> Cow<'a, str> {
        let ranges = self.ranges(secrets, text);
        if ranges.is_empty() {
            return text.into();
        }
        let mut masked = String::with_capacity(text.len());
        let mut done = 0;
        for range in ranges {
            masked.push_str(&text[done..range.start]);
            masked.push_str(MASK);
            done = range.end;
        }
        masked.push_str(&text[done..]);
        masked.into()
    }

    /// The secret parts of `text`: in order, and apart from each other.
    pub fn ranges(&mut self, secrets: &Secrets, text: &str) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        let mut key_end = self.key.follow(text, 0, &mut ranges);
        secrets.find(text, &mut |found| match found {
            Found::Secret(range) => ranges.push(range),
            Found::KeyHeader(end) if end >= key_end => {
                self.key = Key::AFTER_HEADER;
                key_end = self.key.follow(text, end, &mut ranges);
            }
            Found::KeyHeader(_) => {}
        });
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let overlaps = next.start <= kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        ranges
    }
}

//! The `@path` and `@path#L10-L20` references in a prompt.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, PartialEq)]
pub struct Reference {
    pub path: String,
    pub lines: Option<RangeInclusive<usize>>,
}

/// An `@` inside a word, as in an address, names nothing. A path with spaces goes in double quotes.
pub fn references(prompt: &str) -> Vec<Reference> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"(?:^|[\s(\[{"'`,])@(?:"([^"\n]+)"|([^\s#"'`,;]+))(?:#L([0-9]+)(?:-L?([0-9]+))?)?"#,
        )
        .expect("a valid pattern")
    });
    let reference = |found: regex::Captures| {
        let line = |group| {
            found
                .get(group)
                .map(|digits| digits.as_str().parse().unwrap_or(usize::MAX))
        };
        let path = found
            .get(1)
            .map(|quoted| quoted.as_str())
            .or(found.get(2).map(|bare| without_punctuation(bare.as_str())))?;
        (!path.is_empty()).then(|| Reference {
            path: path.into(),
            lines: line(3).map(|first| first..=line(4).unwrap_or(first)),
        })
    };
    PATTERN
        .captures_iter(prompt)
        .filter_map(reference)
        .collect()
}

/// Drops what ends the sentence, and keeps the brackets of `app/[id]` and the dots of `..`.
fn without_punctuation(mut path: &str) -> &str {
    let opened = ['(', '[', '{'].map(|open| path.contains(open));
    while let Some(last) = path.chars().next_back() {
        let rest = &path[..path.len() - last.len_utf8()];
        match last {
            '.' if matches!(rest.as_bytes(), [] | [b'.'] | [.., b'/'] | [.., b'/', b'.']) => break,
            '.' | ':' | '!' | '?' => path = rest,
            _ if ")]}".find(last).is_some_and(|kind| !opened[kind]) => path = rest,
            _ => break,
        }
    }
    path
}

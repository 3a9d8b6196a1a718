//! Dotenv files. `${NAME}` is expanded; any other `$` is literal, as it is in most passwords.
//! dotenvy isn't used: it strips the quotes from JSON, lets an inherited variable beat the file's own
//! in `${NAME}`, and can't say what a value refers to, which approvals need.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::seen::Seen;
use super::{TOKEN_NAME, digest};
use crate::output::is_secret_name;

/// Keeps values that each repeat the one before from filling memory.
const MOST_EXPANDED: usize = 4 * 1024 * 1024;

const NOT_A_SETTING: &str = "is not NAME=value";
const BAD_QUOTES: &str = "has a quote that doesn't close at the end of its value";
const BAD_REFERENCE: &str = "has a `${` that is neither ${NAME} nor ${NAME:-default}";
const TOO_LARGE: &str = "expands past the limit of 4 MiB";

#[derive(Default)]
pub struct EnvFile {
    pub path: PathBuf,
    pub exists: bool,
    pub variables: BTreeMap<String, Variable>,
    /// The first thing wrong. It never quotes the file, which holds secrets.
    pub(super) fault: Option<String>,
    /// What `cat` shows besides the values: their escaped spellings, and those that a later line replaces.
    spellings: Vec<(String, String)>,
    expanded: usize,
}

pub struct Variable {
    pub value: String,
    /// A digest of what decides the value, without the text of secrets or of anything inherited.
    /// So rotating a secret needs no approval, and no trace of one is stored.
    pub(super) origin: String,
}

impl EnvFile {
    /// Reads on past a fault, so that the other lines' secrets are known.
    pub(super) fn read(path: &Path, top: Option<&Self>, files: &mut Vec<Seen>) -> Self {
        let mut file = Self {
            path: path.into(),
            exists: true,
            ..Self::default()
        };
        match Seen::read(path, files) {
            Ok(text) => file.parse(&crate::text::with_newlines(&text), top),
            Err(error) if error.kind() == ErrorKind::NotFound => file.exists = false,
            Err(error) => file.fault = Some(error.to_string()),
        }
        file
    }

    pub fn values(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables
            .iter()
            .map(|(name, variable)| (name.as_str(), variable.value.as_str()))
    }

    /// Every text of the file that could be a secret, with its variable's name.
    pub(super) fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values().chain(
            self.spellings
                .iter()
                .map(|(name, text)| (name.as_str(), text.as_str())),
        )
    }

    fn parse(&mut self, text: &str, top: Option<&Self>) {
        let mut rest = text.trim_start();
        while !rest.is_empty() {
            let line = first_line(rest);
            let after = if line.starts_with('#') {
                Ok(&rest[line.len()..])
            } else {
                self.add(rest, top)
            };
            let start = text.len() - rest.len();
            if let Err(fault) = after {
                self.fault.get_or_insert_with(|| {
                    format!("line {} {fault}", text[..start].split('\n').count())
                });
            }
            rest = after.unwrap_or(&rest[line.len()..]).trim_start();
        }
    }

    /// Adds the setting that `text` starts with, and returns what follows it.
    fn add<'a>(&mut self, text: &'a str, top: Option<&Self>) -> Result<&'a str, &'static str> {
        let (left, _) = first_line(text).split_once('=').ok_or(NOT_A_SETTING)?;
        let (["export", name] | [name]) = left.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err(NOT_A_SETTING);
        };
        let right = &text[left.len() + 1..];
        let is_name = name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
        let read = is_name.then(|| split_value(right)).ok_or(NOT_A_SETTING)?;
        if let Ok((_, written, _)) = read
            && !written.replace(r"\$", "").contains("${")
        {
            self.spellings.push((name.into(), written.into()));
        }
        let read = read.and_then(|(quote, written, after)| {
            Ok((self.evaluate(name, quote, written, top)?, after))
        });
        let (variable, after) = match read {
            Ok((variable, after)) => (variable, Ok(after)),
            Err(fault) => {
                let value = first_line(right).trim().trim_matches(['"', '\'']).into();
                (
                    Variable {
                        value,
                        origin: String::new(),
                    },
                    Err(fault),
                )
            }
        };
        self.variables.insert(name.into(), variable);
        after
    }

    fn evaluate(
        &mut self,
        name: &str,
        quote: Option<char>,
        mut rest: &str,
        top: Option<&Self>,
    ) -> Result<Variable, &'static str> {
        let (mut value, mut origin, is_shown) =
            (String::new(), String::new(), !is_secret_name(name));
        while let Some(first) = rest.chars().next() {
            let (literal, length) = match (quote, rest.as_bytes()) {
                (Some('\''), _) => (first, first.len_utf8()),
                (_, [b'$', b'{', ..]) => {
                    let (reference, after) = rest[2..].split_once('}').ok_or(BAD_REFERENCE)?;
                    let (text, source) = self.look_up(reference, top)?;
                    value += &text;
                    origin.extend(["\0", reference, "\0", &source, "\0"]);
                    rest = after;
                    continue;
                }
                (_, [b'\\', b'$', ..]) => ('$', 2),
                (Some(_), [b'\\', b'n', ..]) => ('\n', 2),
                (Some(_), [b'\\', escaped @ (b'"' | b'\\'), ..]) => (char::from(*escaped), 2),
                _ => (first, first.len_utf8()),
            };
            value.push(literal);
            origin.extend(is_shown.then_some(literal));
            rest = &rest[length..];
        }
        Ok(Variable {
            value,
            origin: digest(origin),
        })
    }

    /// The text of `NAME` or `NAME:-default`, and its origin if this file sets it.
    fn look_up(
        &mut self,
        reference: &str,
        top: Option<&Self>,
    ) -> Result<(String, String), &'static str> {
        let (name, default) = reference.split_once(":-").unwrap_or((reference, ""));
        if name.is_empty()
            || name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            || default.contains("${")
        {
            return Err(BAD_REFERENCE);
        }
        let own = self.variables.get(name);
        let written = own
            .or_else(|| top?.variables.get(name))
            .map(|variable| variable.value.as_str());
        let inherited = std::env::var(name).ok().filter(|_| name != TOKEN_NAME);
        let text = written
            .or(inherited.as_deref())
            .filter(|text| !text.is_empty())
            .unwrap_or(default);
        self.expanded += text.len();
        if self.expanded > MOST_EXPANDED {
            return Err(TOO_LARGE);
        }
        Ok((
            text.into(),
            own.map(|variable| variable.origin.clone())
                .unwrap_or_default(),
        ))
    }
}

fn first_line(text: &str) -> &str {
    text.split('\n').next().unwrap_or_default()
}

/// The quote around the value that `text` starts with, the value as written, and what follows it.
fn split_value(text: &str) -> Result<(Option<char>, &str, &str), &'static str> {
    let start = text.trim_start_matches([' ', '\t']);
    let Some(quote) = start
        .chars()
        .next()
        .filter(|first| matches!(first, '"' | '\''))
    else {
        let line = first_line(text);
        let comment = line
            .match_indices('#')
            .find(|(at, _)| line[..*at].ends_with([' ', '\t']));
        return Ok((
            None,
            line[..comment.map_or(line.len(), |(at, _)| at)].trim(),
            &text[line.len()..],
        ));
    };
    let mut is_escaped = false;
    let closes = |c: char| {
        let closes = c == quote && !is_escaped;
        is_escaped = c == '\\' && quote == '"' && !is_escaped;
        closes
    };
    let (written, after) = start[1..].split_once(closes).ok_or(BAD_QUOTES)?;
    let trailing = first_line(after).trim();
    if trailing.is_empty() || trailing.starts_with('#') {
        Ok((Some(quote), written, after))
    } else {
        Err(BAD_QUOTES)
    }
}

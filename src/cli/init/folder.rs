//! The project's folder, which is read and never run.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use regex::Regex;
use serde_json::Value;

use super::evidence::Evidence;
use crate::cli::documents::parse_toml;
use crate::cli::init::error::BuildFileError;
use crate::config::{self, read_text};
use crate::text::with_newlines;

const OTHERS_CODE: [&str; 6] = [
    "node_modules",
    "vendor",
    "venv",
    "third_party",
    "testdata",
    "fixtures",
];

pub struct Folder {
    pub path: PathBuf,
    pub evidence: Rc<Evidence>,
}

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// The entries of an object. Anything else has none.
pub fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Every string in a value, however deep.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

impl Folder {
    pub fn below(&self, name: &str) -> Self {
        Self {
            path: self.path.join(name),
            evidence: self.evidence.clone(),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.path.join(name).exists()
    }

    pub fn first<'a>(&self, names: &[&'a str]) -> Option<&'a str> {
        names.iter().copied().find(|name| self.has(name))
    }

    /// The files down to `depth` that git doesn't ignore, with `/` between folders.
    pub fn files(&self, depth: usize) -> impl Iterator<Item = String> {
        let mut walk = ignore::WalkBuilder::new(&self.path);
        walk.max_depth(Some(depth)).sort_by_file_name(Ord::cmp);
        walk.filter_entry(|entry| !OTHERS_CODE.iter().any(|name| entry.file_name() == *name));
        walk.build()
            .flatten()
            .filter(|entry| entry.path().is_file())
            .filter_map(|entry| {
                let path = entry.path().strip_prefix(&self.path).ok()?;
                Some(path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
            })
    }

    /// A missing file is empty.
    pub fn text(&self, name: &str) -> Result<String, BuildFileError> {
        if !self.has(name) {
            return Ok(String::new());
        }
        let text =
            read_text(&self.path.join(name)).map_err(|source| BuildFileError::Unreadable {
                name: name.into(),
                source,
            })?;
        Ok(with_newlines(&text))
    }

    /// For files that are code, and are only searched for a name. They may be in any encoding.
    pub fn code(&self, name: &str) -> String {
        let bytes = std::fs::read(self.path.join(name)).unwrap_or_default();
        with_newlines(&encoding_rs::UTF_8.decode(&bytes).0)
    }

    /// A JSON, TOML or YAML file, by its ending. A missing or empty one is `null`.
    pub fn data(&self, name: &str) -> Result<Value, BuildFileError> {
        let text = self.text(name)?;
        if text.trim().is_empty() {
            return Ok(Value::Null);
        }
        match Path::new(name)
            .extension()
            .and_then(|ending| ending.to_str())
        {
            Some("toml") => {
                let document = parse_toml(&text).map_err(|source| BuildFileError::Toml {
                    name: name.into(),
                    source,
                })?;
                toml_edit::de::from_document(document).map_err(|source| BuildFileError::TomlValue {
                    name: name.into(),
                    source: source.into(),
                })
            }
            Some("yml" | "yaml") => serde_saphyr::from_str(&text).map_err(|error| {
                let line = error.location().map_or(1, |place| place.line());
                BuildFileError::Yaml {
                    name: name.into(),
                    line,
                }
            }),
            _ => {
                let source = config::Source::new(self.path.join(name), text);
                let mut problems = Vec::new();
                source
                    .parse(&mut problems)
                    .ok_or_else(|| BuildFileError::Json {
                        summary: source.summarize(&problems),
                    })
            }
        }
    }
}

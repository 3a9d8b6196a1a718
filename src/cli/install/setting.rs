//! One thing that `install` puts in a client's file, and `uninstall` takes out.

use serde_json::Value;

use crate::cli::documents::{Document, DocumentError};

pub struct Setting {
    pub file: &'static str,
    pub kind: Kind,
}

pub enum Kind {
    /// The server's own entry. It gets the keys that it lacks, as the rest may be the user's.
    Entry(Vec<String>, Value),
    Value(Vec<String>, Value),
    /// One item of a list that others may share.
    Item(Vec<String>, Value),
    /// A file that is all ours.
    File(String),
}

pub fn lookup<'a>(data: &'a Value, path: &[String]) -> Option<&'a Value> {
    path.iter().try_fold(data, |value, key| value.get(key))
}

fn place_in_list(data: &Value, path: &[String], item: &Value) -> Option<usize> {
    lookup(data, path)?
        .as_array()?
        .iter()
        .position(|known| known == item)
}

impl Kind {
    pub fn is_in(&self, data: &Value) -> bool {
        match self {
            Self::Entry(path, _) => lookup(data, path).is_some(),
            Self::Value(path, value) => lookup(data, path) == Some(value),
            Self::Item(path, item) => place_in_list(data, path, item).is_some(),
            Self::File(_) => !data.is_null(),
        }
    }

    pub fn add_to(&self, document: &mut dyn Document) -> Result<(), DocumentError> {
        match self {
            Self::Entry(path, entry) => add_missing(document, path, entry),
            _ if self.is_in(&document.data()) => Ok(()),
            Self::Value(path, value) => document.set(path, value),
            Self::Item(path, item) => {
                add_missing(document, path, &Value::Array(vec![item.clone()]))
            }
            Self::File(_) => Ok(()),
        }
    }

    /// Also takes out what that leaves empty.
    pub fn remove_from(&self, document: &mut dyn Document) {
        let data = document.data();
        let path = match self {
            Self::Entry(path, _) | Self::Value(path, _) if self.is_in(&data) => {
                document.remove(path);
                path
            }
            Self::Item(path, item) => {
                let Some(index) = place_in_list(&data, path, item) else {
                    return;
                };
                document.remove_item(path, index);
                path
            }
            _ => return,
        };
        for outer in (1..=path.len()).rev().map(|length| &path[..length]) {
            let is_empty = |value: &Value| {
                value.as_object().is_some_and(|fields| fields.is_empty())
                    || value.as_array().is_some_and(Vec::is_empty)
            };
            if lookup(&document.data(), outer).is_some_and(is_empty) {
                document.remove(outer);
            }
        }
    }
}

fn add_missing(
    document: &mut dyn Document,
    path: &[String],
    wanted: &Value,
) -> Result<(), DocumentError> {
    // A command line is whole or the user's own.
    let is_command_line = path.last().is_some_and(|key| key == "args");
    match (lookup(&document.data(), path), wanted) {
        (None, _) => document.set(path, wanted),
        (Some(known @ Value::Object(_)), Value::Object(fields)) => {
            let has_own_launch = known.get("command").or(known.get("url")).is_some();
            let mut missing = fields.iter().filter(|(key, _)| {
                !has_own_launch || !matches!(key.as_str(), "command" | "args" | "type")
            });
            missing.try_for_each(|(key, value)| {
                add_missing(document, &[path, std::slice::from_ref(key)].concat(), value)
            })
        }
        (Some(Value::Array(known)), Value::Array(items)) if !is_command_line => {
            items
                .iter()
                .filter(|item| !known.contains(item))
                .for_each(|item| document.push(path, item));
            Ok(())
        }
        (Some(_), Value::Object(_) | Value::Array(_)) if !is_command_line => {
            let expected = if wanted.is_array() {
                "a list"
            } else {
                "an object"
            };
            Err(DocumentError::wrong_type(&path.join("."), expected))
        }
        (Some(_), _) => Ok(()),
    }
}

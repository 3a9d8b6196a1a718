//! Editing a user's JSON or TOML file, keeping its comments, order and line endings.

use std::io::{ErrorKind, Write};
use std::path::Path;

use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde::Serialize;
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use crate::config::JSONC;

/// Why a file can't be edited.
#[derive(Debug, thiserror::Error)]
pub enum DocumentError {
    #[error(transparent)]
    Json(#[from] jsonc_parser::errors::ParseError),
    #[error("line {line}: {message}")]
    Toml { line: usize, message: String },
    #[error("it doesn't hold a JSON object")]
    NotAnObject,
    #[error("it has `{}` twice", crate::text::escape(.0))]
    DuplicateKey(String),
    #[error("its `{key}` is not {expected}")]
    WrongType { key: String, expected: &'static str },
}

impl DocumentError {
    pub fn wrong_type(key: &str, expected: &'static str) -> Self {
        Self::WrongType {
            key: key.into(),
            expected,
        }
    }
}

/// A JSON or TOML file, edited in place. Paths are keys from the top.
pub trait Document {
    fn data(&self) -> Value;
    /// Makes the objects on the way.
    fn set(&mut self, path: &[String], value: &Value) -> Result<(), DocumentError>;
    fn remove(&mut self, path: &[String]);
    /// The list exists.
    fn push(&mut self, path: &[String], item: &Value);
    fn remove_item(&mut self, path: &[String], index: usize);
    fn text(&self) -> String;
}

pub fn open(name: &str, text: &str) -> Result<Box<dyn Document>, DocumentError> {
    if name.ends_with(".toml") {
        return Ok(Box::new(Toml {
            document: parse_toml(text)?,
            has_crlf: text.contains("\r\n"),
        }));
    }
    let document = CstRootNode::parse(text, &JSONC)?;
    let root = document
        .object_value_or_create()
        .ok_or(DocumentError::NotAnObject)?;
    let mut names = std::collections::HashSet::new();
    let mut keys = root
        .properties()
        .into_iter()
        .filter_map(|property| property.name()?.decoded_value().ok());
    match keys.find(|name| !names.insert(name.clone())) {
        Some(key) => Err(DocumentError::DuplicateKey(key)),
        None => Ok(Box::new(Json { document, root })),
    }
}

/// The parser's own error text quotes the line, which may hold a token.
pub fn parse_toml(text: &str) -> Result<DocumentMut, DocumentError> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = &text[..text.floor_char_boundary(error.span().map_or(0, |span| span.start))];
        DocumentError::Toml {
            line: before.split('\n').count(),
            message: error.message().into(),
        }
    })
}

pub fn json_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(json_input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(key, value)| (key.clone(), json_input(value)))
                .collect(),
        ),
    }
}

/// In one step, through any symlink, and keeping the file's permissions.
pub fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let path = crate::paths::resolve(path).ok_or(ErrorKind::InvalidInput)?;
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
    std::fs::create_dir_all(folder)?;
    let mut spare =
        tempfile::Builder::new().make_in(folder, |spare| std::fs::File::create_new(spare))?;
    if let Ok(metadata) = path.metadata() {
        spare.as_file().set_permissions(metadata.permissions())?;
    }
    spare.write_all(text.as_bytes())?;
    spare.as_file().sync_data()?;
    spare.persist(path).map(drop).map_err(|error| error.error)
}

struct Json {
    document: CstRootNode,
    root: CstObject,
}

impl Json {
    fn property(&self, path: &[String]) -> Option<CstObjectProp> {
        let (last, outer) = path.split_last()?;
        outer
            .iter()
            .try_fold(self.root.clone(), |object, key| object.object_value(key))?
            .get(last)
    }

    fn list(&self, path: &[String]) -> Option<CstArray> {
        self.property(path)?.array_value()
    }
}

impl Document for Json {
    fn data(&self) -> Value {
        crate::config::Source::new(Default::default(), self.text())
            .parse(&mut Vec::new())
            .unwrap_or_default()
    }

    fn set(&mut self, path: &[String], value: &Value) -> Result<(), DocumentError> {
        let (last, outer) = path.split_last().expect("a setting has a key");
        let object = outer.iter().try_fold(self.root.clone(), |object, key| {
            object
                .object_value_or_create(key)
                .ok_or_else(|| DocumentError::wrong_type(key, "an object"))
        })?;
        match object.get(last) {
            Some(property) => property.set_value(json_input(value)),
            None => drop(object.append(last, json_input(value))),
        }
        Ok(())
    }

    fn remove(&mut self, path: &[String]) {
        self.property(path)
            .into_iter()
            .for_each(CstObjectProp::remove);
    }

    fn push(&mut self, path: &[String], item: &Value) {
        if let Some(list) = self.list(path) {
            list.append(json_input(item));
        }
    }

    fn remove_item(&mut self, path: &[String], index: usize) {
        if let Some(item) = self
            .list(path)
            .and_then(|list| list.elements().into_iter().nth(index))
        {
            item.remove();
        }
    }

    fn text(&self) -> String {
        self.document.to_string()
    }
}

struct Toml {
    document: DocumentMut,
    has_crlf: bool,
}

fn toml_value(value: &Value) -> toml_edit::Value {
    value
        .serialize(toml_edit::ser::ValueSerializer::new())
        .expect("settings hold no null")
}

impl Toml {
    fn table(&mut self, path: &[String]) -> Option<&mut dyn TableLike> {
        let top: &mut dyn TableLike = self.document.as_table_mut();
        path.iter()
            .try_fold(top, |table, key| table.get_mut(key)?.as_table_like_mut())
    }

    fn list(&mut self, path: &[String]) -> Option<&mut toml_edit::Array> {
        let (last, outer) = path.split_last()?;
        self.table(outer)?.get_mut(last)?.as_array_mut()
    }
}

impl Document for Toml {
    fn data(&self) -> Value {
        toml_edit::de::from_document(self.document.clone()).unwrap_or_default()
    }

    fn set(&mut self, path: &[String], value: &Value) -> Result<(), DocumentError> {
        if let Value::Object(fields) = value {
            return fields.iter().try_for_each(|(key, value)| {
                self.set(&[path, std::slice::from_ref(key)].concat(), value)
            });
        }
        let (last, outer) = path.split_last().expect("a setting has a key");
        let mut table: &mut dyn TableLike = self.document.as_table_mut();
        for key in outer {
            let mut unwritten = Table::new();
            unwritten.set_implicit(true);
            table = table
                .entry(key)
                .or_insert(unwritten.into())
                .as_table_like_mut()
                .ok_or_else(|| DocumentError::wrong_type(key, "a table"))?;
        }
        *table.entry(last).or_insert(Item::None) = toml_value(value).into();
        Ok(())
    }

    fn remove(&mut self, path: &[String]) {
        if let Some((last, outer)) = path.split_last()
            && let Some(table) = self.table(outer)
        {
            table.remove(last);
        }
    }

    fn push(&mut self, path: &[String], item: &Value) {
        if let Some(list) = self.list(path) {
            list.push(toml_value(item));
        }
    }

    fn remove_item(&mut self, path: &[String], index: usize) {
        if let Some(list) = self.list(path) {
            list.remove(index);
        }
    }

    fn text(&self) -> String {
        let text = self.document.to_string();
        if self.has_crlf {
            text.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            text
        }
    }
}

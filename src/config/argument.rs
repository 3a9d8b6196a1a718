//! A declared argument: the values it accepts, and how it is described to a client.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::raw::{self, Kind};
use crate::output::{Quoted, Secrets, is_secret_argument};
use crate::text::list;

/// Half of what Linux allows for one variable.
pub const LONGEST_VALUE: usize = 64 * 1024;

/// What is wrong with a value. Each message completes "`NAME` ...".
#[derive(thiserror::Error, Debug)]
pub enum BadValue {
    #[error("is over the limit of 64 KiB. Put long text in a file, and pass its path")]
    TooLong,
    #[error("must be {wanted}, not {given}")]
    WrongType { wanted: &'static str, given: Quoted },
    #[error("holds a NUL character, which no command can receive. Remove it")]
    Nul,
    #[error("can't be {given}. {limits}")]
    NotAllowed { given: Quoted, limits: String },
}

#[derive(Clone)]
pub struct Argument {
    pub name: String,
    pub kind: Kind,
    pub default: Option<Value>,
    pub optional: bool,
    pub flag: Option<String>,
    pub list: bool,
    pub allow_leading_dash: bool,
    pub(super) written: raw::Argument,
    choices: Option<Vec<String>>,
    /// Checks `pattern`, `minimum` and `maximum`.
    validator: Option<Arc<jsonschema::Validator>>,
}

impl Argument {
    /// An error is the key at fault and what is wrong with it.
    pub(super) fn new(written: raw::Argument) -> Result<Self, (&'static str, String)> {
        let mut argument = Self {
            name: written.name.clone(),
            kind: written.kind.unwrap_or_default(),
            default: written.default.clone(),
            optional: written.optional.unwrap_or(false),
            flag: written.flag.clone(),
            list: written.list.unwrap_or(false),
            allow_leading_dash: written.allow_leading_dash.unwrap_or(false),
            written,
            choices: None,
            validator: None,
        };
        let constraints = argument.constraints();
        if !constraints.is_empty() {
            // Alone first: `a)|(b` is valid only once it is wrapped, and then escapes the anchors.
            let alone = argument
                .written
                .pattern
                .as_ref()
                .map(|pattern| json!({ "pattern": pattern }));
            let validator = alone.map_or(Ok(()), |alone| jsonschema::draft7::new(&alone).map(drop));
            let validator = validator.and_then(|()| jsonschema::draft7::new(&constraints.into()));
            argument.validator = Some(
                validator
                    .map_err(|_| ("pattern", "is not a regular expression".into()))?
                    .into(),
            );
        }
        let choices = argument.written.choices.as_ref().map(|choices| {
            choices
                .iter()
                .map(|choice| argument.accept(&choice.0, &Secrets::default()))
                .collect()
        });
        argument.choices = choices
            .transpose()
            .map_err(|reason| ("enum", format!("has a value that {reason}")))?;
        if let Some(default) = &argument.default {
            argument
                .accept_all(default, &Secrets::default())
                .map_err(|fault| ("default", fault.to_string()))?;
        }
        Ok(argument)
    }

    pub fn is_required(&self) -> bool {
        self.default.is_none() && !self.optional
    }

    /// Whether the config's author, not the agent, decides what the text can be.
    pub fn is_closed(&self) -> bool {
        self.choices.is_some() || !matches!(self.kind, Kind::String | Kind::Path)
    }

    /// A value, or a part of one, for a message.
    pub fn quote(&self, text: &str, secrets: &Secrets) -> Quoted {
        secrets.quote(if is_secret_argument(&self.name) {
            "[masked]"
        } else {
            text
        })
    }

    /// Whether the config says nothing of what the value may be.
    pub fn is_unspecified(&self) -> bool {
        self.written.kind.is_none() && self.choices.is_none() && !self.has_pattern()
    }

    pub fn has_pattern(&self) -> bool {
        self.written.pattern.is_some()
    }

    /// The text of the value, or of each item of a list.
    pub fn accept_all(&self, value: &Value, secrets: &Secrets) -> Result<Vec<String>, BadValue> {
        let items = self.items(value)?;
        items
            .iter()
            .map(|item| self.accept(item, secrets))
            .collect()
    }

    /// Like `accept_all`, with no check but that of the size.
    pub fn texts_of(&self, value: &Value) -> Option<Vec<String>> {
        let items = self.items(value).ok()?;
        Some(items.iter().filter_map(|item| self.convert(item)).collect())
    }

    pub fn default_texts(&self) -> Vec<String> {
        let texts = self.default.as_ref().and_then(|value| self.texts_of(value));
        texts.unwrap_or_default()
    }

    fn items<'a>(&self, value: &'a Value) -> Result<Cow<'a, [Value]>, BadValue> {
        let size = |item: &Value| item.as_str().map_or(1, |text| text.len().max(1));
        let items = match value {
            Value::Array(items) if self.list => items,
            one => std::slice::from_ref(one),
        };
        if items.iter().map(size).sum::<usize>() > LONGEST_VALUE {
            return Err(BadValue::TooLong);
        }
        // Some models send a list as its JSON text.
        if self.list
            && let Value::String(text) = value
            && let Ok(items) = serde_json::from_str::<Vec<Value>>(text)
        {
            return Ok(items.into());
        }
        Ok(items.into())
    }

    fn accept(&self, value: &Value, secrets: &Secrets) -> Result<String, BadValue> {
        let wanted = match self.kind {
            Kind::String | Kind::Path => "a string",
            Kind::Integer => "an integer",
            Kind::Number => "a number",
            Kind::Boolean => "true or false",
        };
        let Some(text) = self.convert(value) else {
            // Masked first, as JSON's escapes would disguise a secret.
            let given = self.quote(&secrets.encode_json(value), secrets);
            return Err(BadValue::WrongType { wanted, given });
        };
        if text.contains('\0') {
            return Err(BadValue::Nul);
        }
        let allowed = self
            .choices
            .as_ref()
            .is_none_or(|choices| choices.contains(&text))
            && self
                .validator
                .as_ref()
                .is_none_or(|validator| validator.is_valid(&self.typed(&text)));
        if !allowed {
            let given = self.quote(&text, secrets);
            return Err(BadValue::NotAllowed {
                given,
                limits: self.limits().join(" "),
            });
        }
        Ok(text)
    }

    fn convert(&self, value: &Value) -> Option<String> {
        let text = match value {
            Value::String(text) => text.clone(),
            Value::Bool(boolean) => boolean.to_string(),
            Value::Number(number) if number.is_f64() => number.as_f64()?.to_string(),
            Value::Number(number) => number.to_string(),
            _ => return None,
        };
        match self.kind {
            Kind::String | Kind::Path => Some(text),
            Kind::Boolean => matches!(text.as_str(), "true" | "false").then_some(text),
            Kind::Integer | Kind::Number => text
                .parse::<i128>()
                .ok()
                .map(|whole| whole.to_string())
                .or_else(|| {
                    // Adding zero turns -0 into 0.
                    let number = text
                        .parse::<f64>()
                        .ok()
                        .filter(|number| number.is_finite())?
                        + 0.0;
                    let is_exactly_whole = number.fract() == 0.0 && number.abs() < 9e15;
                    (self.kind == Kind::Number || is_exactly_whole).then(|| number.to_string())
                }),
        }
    }

    /// Accepted text as the JSON of its type.
    fn typed(&self, text: &str) -> Value {
        match self.kind {
            Kind::String | Kind::Path => text.into(),
            _ => serde_json::from_str(text).unwrap_or_default(),
        }
    }

    fn constraints(&self) -> Map<String, Value> {
        let bound = |bound: Option<f64>| {
            bound.and_then(|bound| serde_json::from_str::<Value>(&bound.to_string()).ok())
        };
        let pattern = self
            .written
            .pattern
            .as_ref()
            .map(|pattern| format!("^(?:{pattern})$").into());
        let constraints = [
            ("pattern", pattern),
            ("minimum", bound(self.written.minimum)),
            ("maximum", bound(self.written.maximum)),
        ];
        constraints
            .into_iter()
            .filter_map(|(key, value)| Some((key.into(), value?)))
            .collect()
    }

    fn limits(&self) -> Vec<String> {
        let limits = [
            self.choices
                .as_ref()
                .map(|choices| format!("One of: {}.", list(choices))),
            self.written
                .pattern
                .as_ref()
                .map(|pattern| format!("Must match `{pattern}`.")),
            self.written
                .minimum
                .map(|minimum| format!("At least {minimum}.")),
            self.written
                .maximum
                .map(|maximum| format!("At most {maximum}.")),
        ];
        limits.into_iter().flatten().collect()
    }

    /// Uses only what every client accepts, and repeats in words what some strip out.
    /// `start` names the folder that a path starts from.
    pub fn input_schema(&self, start: impl FnOnce() -> String) -> Value {
        let type_name = match self.kind {
            Kind::String | Kind::Path => "string",
            Kind::Integer => "integer",
            Kind::Number => "number",
            Kind::Boolean => "boolean",
        };
        let mut schema = Map::from_iter([("type".into(), type_name.into())]);
        schema.extend(self.constraints());
        // Gemini refuses an enum of anything but strings.
        if let Some(choices) = self.choices.as_ref().filter(|_| type_name == "string") {
            schema.insert("enum".into(), json!(choices));
        }
        let mut schema = if self.list {
            json!({ "type": "array", "items": schema })
        } else {
            schema.into()
        };
        let mut notes = self.limits();
        if self.kind == Kind::Path {
            notes.insert(0, format!("A path inside the project, from {}.", start()));
        }
        let default = self
            .default
            .as_ref()
            .filter(|_| !is_secret_argument(&self.name));
        if let Some(texts) = default.and_then(|default| self.texts_of(default)) {
            let mut values = texts.iter().map(|text| self.typed(text));
            schema["default"] = if self.list {
                values.collect()
            } else {
                values.next().into()
            };
            notes.push(format!("Default: {}.", schema["default"]));
        }
        let description = match (&self.written.description, notes.join(" ")) {
            (Some(own), notes) if notes.is_empty() => own.clone(),
            (Some(own), notes) => format!("{}. {notes}", own.trim_end_matches('.')),
            (None, notes) => notes,
        };
        if !description.is_empty() {
            schema["description"] = description.into();
        }
        schema
    }
}

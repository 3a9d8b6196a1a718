//! A declared argument: the values it accepts, and how it is described to a client.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::raw::{self, Kind};
use crate::output::is_secret_argument;
use crate::text::{list, quote};

/// Half of what Linux allows for one variable.
pub const LONGEST_VALUE: usize = 64 * 1024;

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
                .map(|choice| argument.accept(&choice.0))
                .collect()
        });
        argument.choices = choices
            .transpose()
            .map_err(|reason| ("enum", format!("has a value that {reason}")))?;
        if let Some(default) = &argument.default {
            argument
                .accept_all(default)
                .map_err(|reason| ("default", reason))?;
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

    /// Quoting cuts and escapes a value, after which masking would no longer know a secret.
    pub fn quote(&self, text: &str) -> String {
        quote(if is_secret_argument(&self.name) {
            "[masked]"
        } else {
            text
        })
    }

    pub fn has_pattern(&self) -> bool {
        self.written.pattern.is_some()
    }

    /// The text of the value, or of each item of a list. An error completes "`NAME` ...".
    pub fn accept_all(&self, value: &Value) -> Result<Vec<String>, String> {
        let items = match value {
            Value::Array(items) if self.list => items,
            one => std::slice::from_ref(one),
        };
        let size = |item: &Value| item.as_str().map_or(1, |text| text.len().max(1));
        if items.iter().map(size).sum::<usize>() > LONGEST_VALUE {
            return Err(
                "is over the limit of 64 KiB. Put long text in a file, and pass its path".into(),
            );
        }
        items.iter().map(|item| self.accept(item)).collect()
    }

    fn accept(&self, value: &Value) -> Result<String, String> {
        let wanted = match self.kind {
            Kind::String | Kind::Path => "a string",
            Kind::Integer => "an integer",
            Kind::Number => "a number",
            Kind::Boolean => "true or false",
        };
        let text = self
            .convert(value)
            .ok_or_else(|| format!("must be {wanted}, not {}", self.quote(&value.to_string())))?;
        if text.contains('\0') {
            return Err("holds a NUL character, which no command can receive. Remove it".into());
        }
        let allowed = self
            .choices
            .as_ref()
            .is_none_or(|choices| choices.contains(&text))
            && self
                .validator
                .as_ref()
                .is_none_or(|validator| validator.is_valid(&self.typed(&text)));
        if allowed {
            Ok(text)
        } else {
            Err(format!(
                "can't be {}. {}",
                self.quote(&text),
                self.limits().join(" ")
            ))
        }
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
    pub fn input_schema(&self) -> Value {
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
            notes.insert(0, "A path inside the project.".into());
        }
        let default = self
            .default
            .as_ref()
            .filter(|_| !is_secret_argument(&self.name));
        if let Some(texts) = default.and_then(|default| self.accept_all(default).ok()) {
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

//! The arguments of a built-in tool, checked against its input schema.

use serde_json::{Map, Value};

use super::Tool;
use crate::policy::{Refusal, Request};

pub struct Input(pub Map<String, Value>);

impl Input {
    /// Scalars convert and `null` means absent, as for commands.
    pub fn check(tool: &Tool, request: &Request) -> Result<Self, Refusal> {
        let properties = &tool.input_schema["properties"];
        let convert = |(name, value): (&String, &Value)| {
            let converted = match (properties[name]["type"].as_str(), value) {
                (Some("string"), Value::Number(_) | Value::Bool(_)) => {
                    Some(value.to_string().into())
                }
                (Some("string"), _) => None,
                (_, Value::String(text)) => serde_json::from_str(text).ok(),
                _ => None,
            };
            (name.clone(), converted.unwrap_or_else(|| value.clone()))
        };
        let given: Value = request
            .arguments
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(convert)
            .collect();
        let validator = jsonschema::draft7::new(&tool.input_schema.clone().into())
            .expect("the built-in schemas are valid");
        if let Err(error) = validator.validate(&given) {
            let argument = error.instance_path().as_str().trim_start_matches('/');
            let subject = if argument.is_empty() {
                String::new()
            } else {
                format!("argument `{argument}`: ")
            };
            let reason = request.secrets.mask_verbatim(&error.masked().to_string());
            return Err(Refusal::BuiltInArguments {
                tool: tool.name.clone(),
                subject,
                reason: reason.clipped(300).into(),
                names: properties
                    .as_object()
                    .into_iter()
                    .flat_map(Map::keys)
                    .cloned()
                    .collect(),
            });
        }
        Ok(Self(if let Value::Object(given) = given {
            given
        } else {
            Map::new()
        }))
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    /// For an argument that the schema requires.
    pub fn required(&self, name: &str) -> &str {
        self.text(name).unwrap_or_default()
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.0.get(name)?.as_f64()
    }
}

//! What a person approves: the parts of a command or top-level setting that decide what runs.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::Subject;
use super::digest;
use super::env_file::EnvFiles;

/// The top-level keys that a command can inherit. Each is approved on its own, so that changing one
/// doesn't hold up the commands that override it.
pub const INHERITED: [&str; 8] = [
    "workingDirectory",
    "envVars",
    "envFile",
    "extraPath",
    "shell",
    "maxOutputBytes",
    "sandbox",
    "explain",
];

/// The top-level keys that are approved: those, and Gemini's.
pub const SETTINGS: [&str; INHERITED.len() + 1] = {
    let mut keys = ["gemini"; INHERITED.len() + 1];
    keys.split_at_mut(INHERITED.len())
        .0
        .copy_from_slice(&INHERITED);
    keys
};

/// These add to the top-level value, where the others replace it.
const CUMULATIVE: [&str; 3] = ["workingDirectory", "envVars", "envFile"];

const NEEDS_NO_APPROVAL: [&str; 4] = ["name", "description", "timeout", "output"];

#[derive(Clone, PartialEq, Eq)]
pub struct Fact {
    pub digest: String,
    pub text: String,
    /// For a variable in an `envFile`: what format 1 of the approvals stored in place of `digest`.
    pub format_1_digest: Option<String>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Definition {
    pub subject: Subject,
    pub facts: BTreeMap<String, Fact>,
}

impl Definition {
    pub(super) fn of_command(name: &str, written: &Value, env_file: Option<&EnvFiles>) -> Self {
        let mut definition = Self {
            subject: Subject::Command(name.into()),
            facts: BTreeMap::new(),
        };
        match written {
            Value::Object(fields) => fields
                .iter()
                .for_each(|(key, value)| definition.add(key, value, env_file)),
            text => definition.add("command", text, None),
        }
        definition
    }

    pub(super) fn of_setting(key: &str, written: &Value, env_file: Option<&EnvFiles>) -> Self {
        let mut definition = Self {
            subject: Subject::Setting(key.into()),
            facts: BTreeMap::new(),
        };
        definition.add(key, &written[key], env_file);
        definition
    }

    /// Adds which file a command is included from, and that file's settings.
    pub(super) fn included_from(
        mut self,
        name: &str,
        settings: &Value,
        env_files: Option<&EnvFiles>,
    ) -> Self {
        self.shown("from".into(), name.into());
        for key in INHERITED {
            let facts = Self::of_setting(key, settings, env_files).facts;
            self.facts.extend(
                facts
                    .into_iter()
                    .map(|(label, fact)| (format!("that file's {label}"), fact)),
            );
        }
        self
    }

    /// Whether a command with this definition is affected by a top-level key.
    pub(super) fn inherits(&self, key: &str) -> bool {
        CUMULATIVE.contains(&key) || !self.facts.contains_key(key)
    }

    fn add(&mut self, key: &str, value: &Value, env_file: Option<&EnvFiles>) {
        match (key, value) {
            (_, Value::Null) => {}
            _ if NEEDS_NO_APPROVAL.contains(&key) => {}
            // Writing out a default changes nothing.
            ("background" | "repl" | "smoke", Value::Bool(false)) => {}
            ("risk", risk) if risk == "normal" => {}
            ("okExitCodes", Value::Array(codes)) if *codes == [0] => {}
            ("envVars", Value::Object(variables)) => {
                variables.iter().for_each(|(name, value)| {
                    self.shown(format!("envVars {name}"), value.to_string())
                });
            }
            ("gemini", Value::Object(settings)) => {
                self.shown(key.into(), approvable(settings).to_string())
            }
            ("arguments", Value::Array(arguments)) => {
                for argument in arguments {
                    let name = argument
                        .as_str()
                        .or(argument["name"].as_str())
                        .unwrap_or_default();
                    self.shown(
                        format!("argument {name}"),
                        approvable(argument.as_object().unwrap_or(&Map::new())).to_string(),
                    );
                }
            }
            (_, Value::String(text)) => self.shown(key.into(), text.clone()),
            _ => self.shown(key.into(), value.to_string()),
        }
        for (name, variable) in env_file
            .filter(|_| key == "envFile")
            .into_iter()
            .flat_map(|file| &file.variables)
        {
            self.facts.insert(
                format!("envFile {name}"),
                Fact {
                    digest: digest(&variable.essence),
                    text: variable.shown.clone(),
                    format_1_digest: Some(variable.format_1_origin.clone()),
                },
            );
        }
    }

    fn shown(&mut self, label: String, text: String) {
        self.facts.insert(
            label,
            Fact {
                digest: digest(&text),
                text,
                format_1_digest: None,
            },
        );
    }
}

fn approvable(fields: &Map<String, Value>) -> Value {
    let mut fields = fields.clone();
    fields.retain(|key, _| !NEEDS_NO_APPROVAL.contains(&key.as_str()));
    fields.sort_keys();
    fields.into()
}

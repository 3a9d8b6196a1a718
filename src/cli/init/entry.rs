//! A command that `init` proposes.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use super::{judge, role};
use crate::text::clip;

pub fn sandbox() -> Value {
    json!({ "write": ["."], "caches": true })
}

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    pub subfolder: String,
    pub fields: Map<String, Value>,
    /// A toolchain's usual command, which gives way to a script of the project's own.
    pub is_fallback: bool,
    /// It ends by itself, needs no argument and changes no source.
    pub suits_smoke: bool,
    /// CI, or a guide for contributors, runs it.
    pub is_vouched_for: bool,
    /// It deploys, publishes or the like, and so is left to `ask_to_run`.
    pub has_consequences: bool,
}

impl Entry {
    pub fn new(name: &str, description: &str, command: &str) -> Self {
        let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
        let fields = Map::from_iter([
            ("description".into(), clip(&description, 100).into()),
            ("command".into(), command.into()),
        ]);
        Self {
            name: name.into(),
            subfolder: String::new(),
            fields,
            is_fallback: false,
            suits_smoke: true,
            is_vouched_for: false,
            has_consequences: false,
        }
    }

    /// One of the standard tools.
    pub fn standard(name: &str, command: &str) -> Self {
        Self::new(
            name,
            role::of(name).map_or("", |role| role.description),
            command,
        )
    }

    /// One of the project's own scripts, judged by its name and by its text, `body`.
    pub fn script(name: &str, description: Option<&str>, command: &str, body: &str) -> Self {
        let body = crate::output::Secrets::default().mask(body.trim());
        let shown = if body.lines().count() == 1 {
            clip(&body, 60)
        } else {
            command.into()
        };
        let made_up = match role::of(name) {
            Some(role) => format!("{} (`{shown}`)", role.description),
            None => format!("Run `{shown}`"),
        };
        let description = description.filter(|text| !text.trim().is_empty());
        let entry = Self {
            suits_smoke: !judge::rewrites_files(&body),
            has_consequences: judge::has_consequences(name, &body),
            ..Self::new(name, description.unwrap_or(&made_up), command)
        };
        match judge::readiness(name, &body) {
            Some(ready) => entry.staying_up(ready),
            None => entry,
        }
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.fields.insert(key.into(), value.into());
        self
    }

    pub fn on_windows(self, command: &str) -> Self {
        self.with("windows", json!({ "command": command }))
    }

    pub fn risk(self, risk: &str) -> Self {
        self.with("risk", risk).no_smoke()
    }

    pub fn no_smoke(self) -> Self {
        Self {
            suits_smoke: false,
            ..self
        }
    }

    pub fn fallback(self) -> Self {
        Self {
            is_fallback: true,
            ..self
        }
    }

    /// `ready` is empty where it isn't known.
    pub fn staying_up(self, ready: &str) -> Self {
        let entry = self.with("background", true).online().no_smoke();
        if ready.is_empty() {
            entry
        } else {
            entry.with("ready", ready)
        }
    }

    pub fn online(mut self) -> Self {
        let rules = self.fields.entry("sandbox").or_insert_with(sandbox);
        rules["network"] = true.into();
        self
    }

    /// With the network, and a package manager's own credentials.
    pub fn fetching(self, credentials: &[&str]) -> Self {
        let mut entry = self.online();
        entry.fields["sandbox"]["read"] = json!(credentials);
        entry
    }

    /// Adds an argument, which is optional unless `more` says otherwise.
    pub fn argument(mut self, name: &str, description: &str, more: Value) -> Self {
        let mut argument = json!({ "name": name, "description": description });
        for (key, value) in more.as_object().into_iter().flatten() {
            argument[key] = value.clone();
        }
        if argument["optional"] == false {
            argument
                .as_object_mut()
                .and_then(|fields| fields.shift_remove("optional"));
            self.suits_smoke = false;
        } else if argument.get("default").is_none() {
            argument["optional"] = true.into();
        }
        if let Value::Array(arguments) = self.fields.entry("arguments").or_insert(json!([])) {
            arguments.push(argument);
        }
        self
    }

    pub fn files(self, description: &str) -> Self {
        self.argument(
            "FILES",
            description,
            json!({ "type": "path", "list": true }),
        )
    }

    pub fn filter(self, description: &str) -> Self {
        self.argument("FILTER", description, json!({ "type": "string" }))
    }

    pub fn package(self) -> Self {
        self.argument(
            "PACKAGE",
            "Only this package",
            json!({ "pattern": "[A-Za-z0-9_@][A-Za-z0-9_@./:-]*" }),
        )
    }

    pub fn command(&self) -> &str {
        self.fields["command"].as_str().unwrap_or_default()
    }

    pub fn take_free_name(&mut self, prefix: &str, taken: &mut HashSet<String>) {
        let whole = format!("{} {}", self.subfolder, self.name);
        let words = whole
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
            .filter(|word| !word.is_empty());
        let plain: String = words
            .collect::<Vec<_>>()
            .join("_")
            .to_lowercase()
            .chars()
            .take(34)
            .collect();
        let prefixed = format!("{prefix}_{plain}").trim_end_matches('_').to_owned();
        let numbered = (2..).map(|number| format!("{prefixed}_{number}"));
        let mut candidates = [plain, prefixed.clone()].into_iter().chain(numbered);
        self.name = candidates
            .find(|name| !name.is_empty() && taken.insert(name.clone()))
            .unwrap_or_default();
    }

    /// As the config has it, with the long values last.
    pub fn to_json(&self) -> Map<String, Value> {
        let mut fields: Vec<_> = self.fields.clone().into_iter().collect();
        fields.sort_by_key(|(_, value)| value.is_array() || value.is_object());
        [("name".into(), self.name.clone().into())]
            .into_iter()
            .chain(fields)
            .collect()
    }
}

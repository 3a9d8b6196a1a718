//! A command that `init` proposes.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use super::judge;
use crate::text::clip;

/// The commands found in one of the project's files.
pub struct Group {
    pub source: String,
    /// Goes before a name that an earlier group has taken.
    pub prefix: &'static str,
    pub entries: Vec<Entry>,
    pub extra_path: Vec<String>,
    /// What the file has that can't become a command.
    pub skipped: Vec<String>,
}

impl Group {
    pub fn new(source: &'static str, prefix: &'static str, entries: Vec<Entry>) -> Self {
        Self {
            source: source.into(),
            prefix,
            entries,
            extra_path: Vec::new(),
            skipped: Vec::new(),
        }
    }

    /// The same, for a file that was found in `subfolder`.
    pub fn inside(self, subfolder: &str) -> Self {
        let entries = self.entries.into_iter().map(|mut entry| {
            entry.fields["description"] = format!(
                "In {subfolder}: {}",
                entry.fields["description"].as_str().unwrap_or_default()
            )
            .into();
            Entry {
                subfolder: subfolder.into(),
                ..entry.with("workingDirectory", subfolder)
            }
        });
        let from_root = |path: String| {
            if path.starts_with('~') {
                path
            } else {
                format!("{subfolder}/{path}")
            }
        };
        let extra_path = self.extra_path.into_iter().map(from_root).collect();
        Self {
            source: format!("{subfolder}/{}", self.source),
            entries: entries.collect(),
            extra_path,
            ..self
        }
    }
}

pub struct Entry {
    pub name: String,
    subfolder: String,
    fields: Map<String, Value>,
}

const USUAL: [&str; 8] = [
    "build",
    "test",
    "lint",
    "check",
    "typecheck",
    "format",
    "fmt",
    "dev",
];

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
        }
    }

    /// One of the project's own scripts, judged by its name and by its text, `body`.
    pub fn script(name: &str, description: Option<&str>, command: &str, body: &str) -> Self {
        let lower = name.to_lowercase();
        let usual = match lower.as_str() {
            "build" | "all" => "Build the project",
            "test" => "Run the tests",
            "lint" => "Run the linter",
            "typecheck" | "type-check" => "Check the types",
            "format" | "fmt" => "Format the code",
            "dev" | "serve" => "Start the dev server",
            _ => "",
        };
        let body = crate::output::Secrets::default().mask(body.trim());
        let made_up = match (usual, body.lines().count() == 1) {
            ("", true) => format!("Run `{}`", clip(&body, 80)),
            ("", false) => format!("Run `{command}`"),
            (usual, true) => format!("{usual} ({})", clip(&body, 60)),
            (usual, false) => usual.into(),
        };
        let entry = Self::new(
            name,
            description
                .filter(|text| !text.trim().is_empty())
                .unwrap_or(&made_up),
            command,
        );
        let entry = match judge::readiness(name, &body) {
            Some("") => entry.with("background", true),
            Some(ready) => entry.with("background", true).with("ready", ready),
            None if matches!(lower.as_str(), "build" | "test") || command == "make all" => {
                entry.smoke()
            }
            None => entry,
        };
        entry.confirmed_if(judge::has_consequences(name, &body))
    }

    /// Nothing that needs a person's yes is a smoke case.
    pub fn confirmed_if(self, has_consequences: bool) -> Self {
        if has_consequences {
            self.risk("confirm").without("smoke")
        } else {
            self
        }
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.fields.insert(key.into(), value.into());
        self
    }

    pub fn without(mut self, key: &str) -> Self {
        self.fields.shift_remove(key);
        self
    }

    pub fn risk(self, risk: &str) -> Self {
        self.with("risk", risk)
    }

    pub fn smoke(self) -> Self {
        self.with("smoke", true)
    }

    /// Adds an optional argument.
    pub fn argument(mut self, name: &str, description: &str, more: Value) -> Self {
        let mut argument = json!({ "name": name, "description": description });
        for (key, value) in more.as_object().into_iter().flatten() {
            argument[key] = value.clone();
        }
        if argument
            .get("default")
            .or(argument.get("optional"))
            .is_none()
        {
            argument["optional"] = true.into();
        }
        if let Value::Array(arguments) = self.fields.entry("arguments").or_insert(json!([])) {
            arguments.push(argument);
        }
        self
    }

    pub fn add_smoke(&mut self) {
        self.fields.insert("smoke".into(), true.into());
    }

    pub fn has_smoke(&self) -> bool {
        self.fields.contains_key("smoke")
    }

    pub fn is_read_only(&self) -> bool {
        self.fields
            .get("risk")
            .is_some_and(|risk| risk == "readOnly")
    }

    pub fn identity(&self) -> String {
        format!(
            "{} {:?}",
            self.fields["command"],
            self.fields.get("workingDirectory")
        )
    }

    /// The usual ones come first, so that they are the ones kept.
    pub fn rank(&self) -> usize {
        let place = |name| USUAL.iter().position(|usual| Some(*usual) == name);
        let variant = place(self.name.split([':', '-', '_', ' ']).next()).unwrap_or(USUAL.len());
        place(Some(&self.name)).unwrap_or(USUAL.len() + variant)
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

    pub fn render(&self) -> String {
        let field =
            |(key, value): (&String, &Value)| match value.as_array().filter(|_| key == "arguments")
            {
                Some(arguments) => {
                    let lines: Vec<_> = arguments
                        .iter()
                        .map(|argument| format!("        {}", inline(argument)))
                        .collect();
                    format!(",\n      \"arguments\": [\n{}\n      ]", lines.join(",\n"))
                }
                None => format!(",\n      \"{key}\": {}", inline(value)),
            };
        format!(
            "    {{\n      \"name\": \"{}\"{}\n    }}",
            self.name,
            self.fields.iter().map(field).collect::<String>()
        )
    }
}

/// JSON on one line, spaced as people write it.
pub fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(inline).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(fields) => {
            format!(
                "{{ {} }}",
                fields
                    .iter()
                    .map(|(key, value)| format!("{}: {}", json!(key), inline(value)))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        scalar => scalar.to_string(),
    }
}

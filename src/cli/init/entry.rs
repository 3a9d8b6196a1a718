//! A command that `init` proposes.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use crate::text::clip;

/// The commands found in one of the project's files.
pub struct Group {
    pub source: &'static str,
    /// Goes before a name that an earlier group has taken.
    pub prefix: &'static str,
    pub entries: Vec<Entry>,
    pub extra_path: Vec<&'static str>,
    /// What the file has that can't become a command.
    pub skipped: Vec<String>,
}

impl Group {
    pub fn new(source: &'static str, prefix: &'static str, entries: Vec<Entry>) -> Self {
        Self { source, prefix, entries, extra_path: Vec::new(), skipped: Vec::new() }
    }
}

pub struct Entry {
    pub name: String,
    fields: Map<String, Value>,
}

const USUAL: [&str; 8] = ["build", "test", "lint", "check", "typecheck", "format", "fmt", "dev"];
const STAYS_UP: [&str; 8] = ["dev", "start", "serve", "server", "watch", "preview", "storybook", "runserver"];
const HAS_CONSEQUENCES: [&str; 14] = [
    "deploy",
    "publish",
    "release",
    "push",
    "upload",
    "promote",
    "rollback",
    "migrate",
    "destroy",
    "drop",
    "reset",
    "prune",
    "install",
    "uninstall",
];
const DOES_SO_IN_TEXT: [&str; 12] = [
    " publish",
    " deploy",
    "git push",
    "docker push",
    "kubectl apply",
    "kubectl delete",
    "terraform apply",
    "helm upgrade",
    "twine upload",
    "gh-pages",
    "semantic-release",
    "sudo ",
];

impl Entry {
    pub fn new(name: &str, description: &str, command: &str) -> Self {
        let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
        let fields = Map::from_iter([
            ("description".into(), clip(&description, 100).into()),
            ("command".into(), command.into()),
        ]);
        Self { name: name.into(), fields }
    }

    /// One of the project's own scripts, judged by its name and by its text, `body`.
    pub fn script(name: &str, description: Option<&str>, command: &str, body: &str) -> Self {
        let lower = name.to_lowercase();
        let words: Vec<_> = lower.split(|c: char| !c.is_ascii_alphanumeric()).collect();
        let has = |among: &[&str]| words.iter().any(|word| among.contains(word));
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
        let mut entry =
            Self::new(name, description.filter(|text| !text.trim().is_empty()).unwrap_or(&made_up), command);
        let only_builds = has(&["build"]) && !has(&["deploy", "publish", "push"]);
        if has(&HAS_CONSEQUENCES) && !only_builds || DOES_SO_IN_TEXT.iter().any(|text| body.contains(text)) {
            entry = entry.risk("confirm");
        } else if has(&STAYS_UP) && !has(&["build", "test", "lint"])
            || has(&["watch"])
            || body.split(' ').any(|word| matches!(word, "--watch" | "--watchAll" | "nodemon"))
        {
            entry = entry.with("background", true);
        } else if matches!(lower.as_str(), "build" | "test") {
            entry.add_smoke();
        }
        entry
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
        if argument.get("default").or(argument.get("optional")).is_none() {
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
        self.fields.get("risk").is_some_and(|risk| risk == "readOnly")
    }

    pub fn is_risky(&self) -> bool {
        self.fields.get("risk").is_some_and(|risk| risk == "confirm")
    }

    pub fn identity(&self) -> String {
        format!("{} {:?}", self.fields["command"], self.fields.get("workingDirectory"))
    }

    /// The usual ones come first, so that they are the ones kept.
    pub fn rank(&self) -> usize {
        USUAL.iter().position(|usual| *usual == self.name).unwrap_or(USUAL.len())
    }

    pub fn take_free_name(&mut self, prefix: &str, taken: &mut HashSet<String>) {
        let words = self.name.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').filter(|word| !word.is_empty());
        let plain: String = words.collect::<Vec<_>>().join("_").to_lowercase().chars().take(34).collect();
        let numbered = (2..).map(|number| format!("{prefix}_{plain}_{number}"));
        let mut candidates = [plain.clone(), format!("{prefix}_{plain}")].into_iter().chain(numbered);
        self.name = candidates.find(|name| !name.is_empty() && taken.insert(name.clone())).unwrap_or_default();
    }

    pub fn render(&self) -> String {
        let field = |(key, value): (&String, &Value)| match value.as_array().filter(|_| key == "arguments") {
            Some(arguments) => {
                let lines: Vec<_> = arguments.iter().map(|argument| format!("        {}", inline(argument))).collect();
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
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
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

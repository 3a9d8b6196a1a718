//! A proposal as the text of a config.

use serde_json::{Map, Value, json};

use super::proposal::Proposal;
use crate::text::{escape, list};

const WIDTH: usize = 120;

pub fn config(proposal: &Proposal, schema: Option<&str>) -> String {
    let mut text = "// Each command is a tool that a coding agent can run. Hover over a key to see what it does.\n{\n".to_owned();
    let schema = schema.map(|file| ("$schema".to_owned(), json!(format!("./{file}"))));
    for (key, value) in schema.into_iter().chain(proposal.settings.clone()) {
        text += &format!("  {},\n", field(&key, &value));
    }
    let (mut items, mut comments) = (Vec::new(), String::new());
    for group in &proposal.groups {
        if !group.source.is_empty() {
            let skipped = if group.skipped.is_empty() {
                String::new()
            } else {
                format!(". Not listed: {}", list(&group.skipped))
            };
            comments += &format!(
                "    // From {}\n",
                escape(&format!("{}{skipped}", group.source))
            );
        }
        for entry in &group.entries {
            items.push(std::mem::take(&mut comments) + &command(&entry.to_json()));
        }
    }
    format!("{text}  \"commands\": [\n{}\n  ]\n}}\n", items.join(",\n"))
}

/// As many keys to a line as fit, and an argument to a line.
fn command(fields: &Map<String, Value>) -> String {
    let mut lines = vec!["    {".to_owned()];
    for (key, value) in fields {
        let text = match value
            .as_array()
            .filter(|items| key == "arguments" && items.len() > 1)
        {
            Some(arguments) => {
                let arguments: Vec<_> = arguments.iter().map(inline).collect();
                format!(
                    "\"arguments\": [\n        {}]",
                    arguments.join(",\n        ")
                )
            }
            None => field(key, value),
        };
        match lines.last_mut() {
            Some(last) if last.len() + text.len() + 3 < WIDTH && !text.contains('\n') => {
                *last += &format!(" {text},")
            }
            _ => lines.push(format!("      {text},")),
        }
    }
    format!("{} }}", lines.join("\n").trim_end_matches(','))
}

fn field(key: &str, value: &Value) -> String {
    format!("{}: {}", json!(key), inline(value))
}

/// JSON on one line, spaced as people write it.
fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(inline).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(fields) => {
            let fields: Vec<_> = fields
                .iter()
                .map(|(key, value)| field(key, value))
                .collect();
            format!("{{ {} }}", fields.join(", "))
        }
        scalar => scalar.to_string(),
    }
}

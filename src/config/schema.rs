//! The JSON Schema: generating it from the types, and wording what it rejects.

use jsonschema::ValidationError;
use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::Value;

use super::problem::{Place, Problem, pointer};
use super::raw;
use crate::text::{closest, list, quote};

/// Compiled with the program, since building a validator would double the time to start.
#[jsonschema::validator(path = "schema/mcp-cli.schema.json")]
struct Committed;

fn generate() -> Value {
    let tidy = RecursiveTransform(|schema: &mut schemars::Schema| {
        if schema
            .remove("format")
            .is_some_and(|format| format == "int32")
        {
            schema.insert("minimum".into(), i32::MIN.into());
            schema.insert("maximum".into(), i32::MAX.into());
        }
        let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
        properties
            .into_iter()
            .flat_map(|keys| keys.values_mut())
            .for_each(disallow_null);
        if let Some(Value::String(description)) = schema.get_mut("description") {
            *description = description.replace('\n', " ");
            // VS Code's hovers show `description` as plain text.
            let markdown = description.clone();
            schema.insert("markdownDescription".into(), markdown.into());
        }
    });
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings
        .with_transform(tidy)
        .into_generator()
        .into_root_schema_for::<raw::File>();
    // VS Code's extensions, which stop it flagging comments in a `.json` file.
    schema.insert("allowComments".into(), true.into());
    schema.insert("allowTrailingCommas".into(), true.into());
    let mut schema = schema.to_value();
    for object in ["/properties/commands/items/anyOf/1", ""] {
        super::platform::add_blocks(&mut schema, object);
    }
    schema
}

/// Editors would offer it as a value for every optional key.
fn disallow_null(key: &mut Value) {
    for choices in ["type", "enum", "anyOf"] {
        if let Some(Value::Array(choices)) = key.get_mut(choices) {
            choices
                .retain(|choice| !choice.is_null() && choice != "null" && choice["type"] != "null");
        }
    }
    if let Some(fields) = key.as_object_mut() {
        fields.retain(|name, value| name != "default" || !value.is_null());
    }
}

const NEVER_NULL: [&str; 6] = ["commands", "write", "caches", "read", "network", "tools"];

/// A key that is `null` counts as absent. Among variables and a smoke case's arguments, `null` is a value.
fn drop_null_keys(config: &mut Value) {
    match config {
        Value::Array(items) => items.iter_mut().for_each(drop_null_keys),
        Value::Object(fields) => {
            fields.retain(|key, value| !value.is_null() || NEVER_NULL.contains(&key.as_str()));
            let holds_values = |key: &str, value: &Value| {
                key == "envVars" || key == "arguments" && value.is_object()
            };
            fields
                .iter_mut()
                .filter(|(key, value)| !holds_values(key, value))
                .for_each(|(_, value)| drop_null_keys(value));
        }
        _ => {}
    }
}

pub fn schema_text() -> String {
    format!("{:#}\n", generate())
}

/// `config` has had its blocks for each system applied. `file` begins its pointers.
pub fn validate(config: &Value, file: &str, problems: &mut Vec<Problem>) {
    if !Committed::is_valid(config) {
        // Only a copy changes, as approvals hold digests of what was written.
        let config = &mut config.clone();
        drop_null_keys(config);
        let schema = generate();
        let mut found = Vec::new();
        Committed::iter_errors(config).for_each(|error| describe(&error, &schema, &mut found));
        problems.extend(found.into_iter().map(|problem| problem.in_file(file)));
    }
}

fn describe(error: &ValidationError, schema: &Value, problems: &mut Vec<Problem>) {
    let at = error.instance_path().as_str();
    let subject = match at.rsplit('/').next() {
        None | Some("") => "the config".into(),
        Some(last) if last.parse::<usize>().is_ok() => "this item".into(),
        Some(key) => quote(key),
    };
    let rule = error
        .schema_path()
        .as_str()
        .rsplit_once('/')
        .and_then(|(parent, _)| schema.pointer(parent));
    let wrong_type = |types: Vec<String>| {
        let wanted = types
            .iter()
            .filter(|name| *name != "null")
            .map(|name| match name.as_str() {
                "array" => "a list in [ ]",
                "object" => "an object in { }",
                "boolean" => "true or false",
                "integer" => "a whole number",
                "number" => "a number",
                _ => "a string in double quotes",
            });
        let fix = match at {
            "" => r#"put the list under "commands": { "commands": [...] }"#.into(),
            _ if at.ends_with("/envVars") => {
                r#"`envVars` takes braces: { "NAME": "value" }"#.into()
            }
            _ => format!("write {}", wanted.collect::<Vec<_>>().join(", or ")),
        };
        Problem::at(at, format!("{subject} has the wrong type"), fix)
    };
    let problem = match error.kind() {
        Kind::AnyOf { context } => {
            let mut types = Vec::new();
            return match context
                .iter()
                .find(|branch| !rejects_type(branch, at, &mut types))
            {
                Some(meant) => meant
                    .iter()
                    .for_each(|error| describe(error, schema, problems)),
                None => problems.push(wrong_type(types)),
            };
        }
        Kind::AdditionalProperties { unexpected } => {
            let known = || {
                rule.and_then(|rule| rule["properties"].as_object())
                    .into_iter()
                    .flat_map(|keys| keys.keys())
            };
            return problems.extend(unexpected.iter().map(|key| {
                let fix = choose(key, known().map(String::as_str).collect());
                Problem::new(
                    Place::Key(pointer(at, key)),
                    format!("unknown key {}", quote(key)),
                    fix,
                )
            }));
        }
        // The list of choices that is reported beside it says more.
        Kind::Type { .. } if rule.is_some_and(|rule| rule.get("enum").is_some()) => return,
        Kind::Type { kind } => wrong_type(type_names(kind)),
        Kind::Enum { options } => {
            let choices = options
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
                .collect();
            let fix = choose(error.instance().as_str().unwrap_or_default(), choices);
            Problem::at(at, format!("{subject} has an unknown value"), fix)
        }
        Kind::Required { property } => Problem::at(
            at,
            format!("{subject} has no {property}"),
            format!("add the key {property}"),
        ),
        Kind::Minimum { limit } => Problem::at(
            at,
            format!("{subject} is too small"),
            format!("use at least {limit}"),
        ),
        Kind::Maximum { limit } => Problem::at(
            at,
            format!("{subject} is too large"),
            format!("use at most {limit}"),
        ),
        Kind::MaxLength { limit } => Problem::at(
            at,
            format!("{subject} is too long"),
            format!("use at most {limit} characters"),
        ),
        Kind::MinItems { .. } | Kind::MinLength { .. } => Problem::at(
            at,
            format!("{subject} is empty"),
            "fill it in, or remove it",
        ),
        _ => Problem::at(
            at,
            format!("{subject} is not valid"),
            error.masked().to_string(),
        ),
    };
    problems.push(problem);
}

/// Whether a branch of `anyOf` is for another type altogether. If so, adds the types it takes.
fn rejects_type(branch: &[ValidationError], at: &str, types: &mut Vec<String>) -> bool {
    branch
        .iter()
        .filter(|error| error.instance_path().as_str() == at)
        .any(|error| match error.kind() {
            Kind::Type { kind } => {
                types.extend(type_names(kind));
                true
            }
            Kind::AnyOf { context } => context.iter().all(|branch| rejects_type(branch, at, types)),
            _ => false,
        })
}

fn type_names(kind: &TypeKind) -> Vec<String> {
    match kind {
        TypeKind::Single(one) => vec![one.to_string()],
        TypeKind::Multiple(many) => many.iter().map(|one| one.to_string()).collect(),
    }
}

fn choose(typed: &str, choices: Vec<&str>) -> String {
    // What the same settings are called in editors' task and server files.
    const ELSEWHERE: [(&str, &str); 5] = [
        ("cwd", "workingDirectory"),
        ("env", "envVars"),
        ("args", "arguments"),
        ("cmd", "command"),
        ("required", "optional"),
    ];
    let known = ELSEWHERE
        .iter()
        .find(|(theirs, ours)| *theirs == typed && choices.contains(ours));
    match known
        .map(|(_, ours)| *ours)
        .or_else(|| closest(typed, choices.iter().copied()))
    {
        Some(likely) => format!("did you mean `{likely}`?"),
        None => format!("use one of: {}", list(choices)),
    }
}

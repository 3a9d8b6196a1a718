//! `mcp-cli list`

use std::path::PathBuf;

use serde_json::json;

use super::Outcome;
use super::project::Project;
use super::terminal::{self, CAUTION, PLAIN, STRONG};
use crate::config::{Command, Mode, Risk};
use crate::text::escape;
use crate::tools::{self, Tool};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Print what `tools/list` gives a client
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options, config: Option<PathBuf>) -> Outcome {
    let snapshot = Project::find(config)?.load()?;
    let tools = tools::list(&snapshot);
    if options.json {
        return terminal::print_json(format_args!("{:#}", json!({ "tools": tools }))).map(|()| 0);
    }
    let row = |tool: &Tool| {
        let command = snapshot.command(&tool.name);
        let is_risky = command.is_some_and(|command| command.risk >= Risk::Confirm);
        let kind = (
            if is_risky { CAUTION } else { PLAIN },
            command.map_or("built in".into(), |command| kind(command)),
        );
        let description = match command {
            Some(command) if !command.has_own_description && command.steps.is_empty() => {
                format!("$ {}", snapshot.secrets().mask_verbatim(&command.text))
            }
            _ => tool.description.clone(),
        };
        let name = match command.filter(|_| snapshot.source.has_includes()) {
            Some(command) => format!(
                "{} ({})",
                tool.name,
                snapshot.source.file_of(&command.place).shown_path()
            ),
            None => tool.name.clone(),
        };
        [
            (STRONG, name),
            (PLAIN, arguments(tool)),
            kind,
            (PLAIN, escape(&description)),
        ]
    };
    terminal::print(terminal::table(
        ["NAME", "ARGUMENTS", "KIND", "DESCRIPTION"],
        tools.iter().map(row).collect(),
    ))
    .map(|()| 0)
}

fn kind(command: &Command) -> String {
    let kinds = [
        (command.risk != Risk::Normal, command.risk.name()),
        (command.mode == Mode::Background, "background"),
        (command.mode == Mode::Repl, "repl"),
        (!command.steps.is_empty(), "steps"),
        (
            command.steps.is_empty() && command.sandbox().is_some(),
            "sandbox",
        ),
    ];
    kinds
        .iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, name)| *name)
        .collect::<Vec<_>>()
        .join(",")
}

/// `NEEDED [OPTIONAL] LIST...`, as usage lines have it.
fn arguments(tool: &Tool) -> String {
    let required = tool
        .input_schema
        .get("required")
        .and_then(|names| names.as_array());
    let usage = tool.input_schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, schema)| {
            let dots = if schema["type"] == "array" { "..." } else { "" };
            if required.is_some_and(|names| names.iter().any(|needed| needed == name)) {
                format!("{name}{dots}")
            } else {
                format!("[{name}{dots}]")
            }
        });
    let usage: Vec<_> = usage.collect();
    if usage.len() > 3 {
        format!("{} +{}", usage[..2].join(" "), usage.len() - 2)
    } else {
        usage.join(" ")
    }
}

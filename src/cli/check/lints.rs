//! What is valid, and yet unlikely to do what its author meant.

use std::collections::HashSet;
use std::sync::Arc;

use super::shell_lints;
use crate::config::{Command, Layer, Problem, Snapshot, Subject, pointer};
use crate::policy::{Draft, Request};

use crate::state::Approvals;
use crate::text::{clip, count, quote};

/// VS Code cuts a name at 64 characters, of which its prefix takes up to 18.
const LONGEST_WHOLE_NAME: usize = 46;

/// What fits in one VS Code chat request.
const MOST_TOOLS: usize = 128;

pub fn warnings(snapshot: &Arc<Snapshot>, approvals: &Approvals) -> Vec<Problem> {
    let mut warnings = Vec::new();
    settings(&snapshot.top, "", &mut warnings);
    let mut files = HashSet::new();
    for command in &snapshot.commands {
        let file = command.place.split('/').next().unwrap_or_default();
        if let Some(included) = command.included.as_ref().filter(|_| files.insert(file)) {
            settings(included, file, &mut warnings);
        }
        settings(&command.own, &command.place, &mut warnings);
        if command.name.len() > LONGEST_WHOLE_NAME {
            let fix = format!("keep it to {LONGEST_WHOLE_NAME} characters");
            warnings.push(Problem::at(
                format!("{}/name", command.place),
                "VS Code will cut this name short",
                fix,
            ));
        }
        if command.steps.is_empty() {
            shell_lints::check(snapshot, command, &mut warnings);
        }
        smoke_arguments(snapshot, command, &mut warnings);
    }
    let mut places = HashSet::new();
    for command in snapshot
        .commands
        .iter()
        .filter(|command| places.insert(sandbox_place(command)))
    {
        missing_writable_files(snapshot, command, &mut warnings);
    }
    let tools = crate::tools::list(snapshot).len();
    if tools > MOST_TOOLS {
        let message =
            format!("{tools} tools are more than the {MOST_TOOLS} that VS Code offers in a chat");
        warnings.push(Problem::at(
            "/commands",
            message,
            "merge similar commands with an `enum` argument",
        ));
    }

    let pending = if approvals.exist() {
        approvals.pending(snapshot)
    } else {
        Vec::new()
    };
    if let Some(first) = pending.first() {
        let subjects = crate::state::Change::list(&pending);
        let message = format!(
            "approval is pending for {}: {}",
            count(pending.len(), "change"),
            clip(&subjects, 200)
        );
        let place = match first.subject() {
            Subject::Command(name) => snapshot
                .command(name)
                .map(|command| command.place.clone())
                .unwrap_or_default(),
            Subject::Setting(key) => pointer("", key),
        };
        warnings.push(Problem::at(
            place,
            message,
            approvals
                .trouble()
                .unwrap_or("review them with `mcp-cli trust`".into()),
        ));
    }
    warnings
}

fn settings(layer: &Layer, place: &str, warnings: &mut Vec<Problem>) {
    if layer.settings.working_directory.is_some() && !layer.folder.is_dir() {
        let message = format!(
            "the folder {} does not exist",
            quote(&layer.folder.to_string_lossy())
        );
        warnings.push(Problem::at(
            format!("{place}/workingDirectory"),
            message,
            "create it, or correct the path",
        ));
    }
    for skipped in layer.env_files.iter().flat_map(|files| &files.skipped) {
        let file = quote(
            &skipped
                .file
                .file_name()
                .unwrap_or_default()
                .to_string_lossy(),
        );
        let message = format!(
            "{file}: line {} {}, and is skipped",
            skipped.line, skipped.fault
        );
        let fix =
            "write NAME=value on each line. Put a value that is meant literally in single quotes";
        warnings.push(Problem::at(format!("{place}/envFile"), message, fix));
    }
    for (name, value) in layer.variables() {
        let value = value.unwrap_or_default();
        let names_variable = value
            .split('$')
            .skip(1)
            .any(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase() || c == '{'));
        let names_home = value
            .split(':')
            .any(|part| part == "~" || part.starts_with("~/"));
        if (names_variable || names_home) && !crate::output::is_secret_name(name) {
            let fix = if name == "PATH" {
                "use `extraPath`"
            } else {
                "write the value out, or set the variable in the command's text"
            };
            let message = format!(
                "`{}` is not expanded in `envVars`",
                if names_variable { "$NAME" } else { "~" }
            );
            warnings.push(Problem::at(
                pointer(&format!("{place}/envVars"), name),
                message,
                fix,
            ));
        }
    }
}

/// Where the sandbox that applies to `command` is written.
fn sandbox_place(command: &Command) -> String {
    pointer(
        if command.own.settings.sandbox.is_some() {
            &command.place
        } else {
            ""
        },
        "sandbox",
    )
}

fn missing_writable_files(snapshot: &Snapshot, command: &Command, warnings: &mut Vec<Problem>) {
    for written in command
        .sandbox()
        .iter()
        .flat_map(|rules| &rules.write)
        .filter(|path| !path.ends_with('/'))
    {
        let path = snapshot.expand(written);
        if path.extension().is_some() && !path.exists() {
            let message = format!(
                "{} does not exist, and will be made as a folder",
                quote(written)
            );
            let fix = "create the file or name its folder. If it is a folder, end it with `/`";
            warnings.push(Problem::at(sandbox_place(command), message, fix));
        }
    }
}

fn smoke_arguments(snapshot: &Arc<Snapshot>, command: &Arc<Command>, warnings: &mut Vec<Problem>) {
    for case in &command.smoke {
        if let Err(reason) = Draft::new(
            &Request::new(snapshot.clone(), &command.name, case.arguments.clone()),
            command,
        ) {
            warnings.push(Problem::at(
                format!("{}/smoke", command.place),
                "a smoke case would be refused",
                snapshot.secrets().mask(&reason.to_string()),
            ));
        }
    }
}

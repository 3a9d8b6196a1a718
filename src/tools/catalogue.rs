//! Which tools there are.

use super::{Tool, gemini, read_output, run_control};
use crate::call::built_in_name;
use crate::config::{Mode, Snapshot};

#[derive(Clone, Copy)]
pub(super) enum BuiltIn {
    StopRun,
    ReadOutput,
    SendInput,
    Gemini(gemini::Action),
}

pub(super) fn built_ins(snapshot: &Snapshot) -> Vec<(BuiltIn, Tool)> {
    let mut tools = vec![
        (BuiltIn::StopRun, run_control::stop_run_tool()),
        (BuiltIn::ReadOutput, read_output::tool()),
    ];
    if snapshot
        .commands
        .iter()
        .any(|command| command.mode == Mode::Repl)
    {
        tools.push((BuiltIn::SendInput, run_control::send_input_tool()));
    }
    tools.extend(
        gemini::tools(&snapshot.gemini.tools)
            .into_iter()
            .map(|(action, tool)| (BuiltIn::Gemini(action), tool)),
    );
    for (_, tool) in &mut tools {
        tool.name = built_in_name(snapshot, &tool.name);
    }
    tools
}

/// For the model's prompt. Every byte is in every request that it makes.
pub fn instructions(snapshot: &Snapshot) -> String {
    let missing = match snapshot.command("ask_to_run") {
        Some(_) => "use ask_to_run once, or add it to",
        None => "add it to",
    };
    let (root, config) = (snapshot.root(), &snapshot.source.path);
    format!(
        "These tools run the commands of the project in {}. Prefer them to a shell. If a command is missing, {missing} {}; the user approves it.",
        root.display(),
        config.strip_prefix(root).unwrap_or(config).display()
    )
}

pub fn list(snapshot: &Snapshot) -> Vec<Tool> {
    let commands = snapshot
        .commands
        .iter()
        .map(|command| Tool::of_command(snapshot, command));
    commands
        .chain(built_ins(snapshot).into_iter().map(|(_, tool)| tool))
        .collect()
}

//! `mcp-cli hook`, which Copilot, VS Code and Cursor ask before a tool call.

use std::io::Read;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::project::Project;
use super::{Outcome, terminal};
use crate::config::{Command, Snapshot};

/// In lower case: the clients' own tools that run a shell line.
const TERMINALS: [&str; 8] = [
    "bash",
    "powershell",
    "write_bash",
    "write_powershell",
    "run_in_terminal",
    "send_to_terminal",
    "run_task",
    "create_and_run_task",
];

const LARGEST_INPUT: u64 = 64 << 20;

pub fn run(config: Option<PathBuf>) -> Outcome {
    let mut input = Vec::new();
    let read = std::io::stdin().take(LARGEST_INPUT).read_to_end(&mut input);
    // PowerShell may put a byte order mark before it.
    let call: Value = read.ok().and_then(|_| serde_json::from_str(&encoding_rs::UTF_8.decode(&input).0).ok())
        .ok_or("a client sends this a tool call, as JSON on stdin. `mcp-cli install CLIENT --exclusive` sets that up")?;
    let load = || Project::find(config).ok()?.load().ok();
    let tool = call["tool_name"].as_str().unwrap_or_default();
    let verdict = |decision, reason: String| json!({ "hookSpecificOutput": { "hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason } });
    let answer = if call["hook_event_name"] == "beforeShellExecution" {
        json!({ "permission": "deny", "agent_message": denial(load().as_deref(), &call["command"]) })
    } else if TERMINALS.contains(&tool.to_lowercase().as_str()) {
        verdict(
            "deny",
            denial(load().as_deref(), &call["tool_input"]["command"]),
        )
    } else if own_name(tool)
        .is_some_and(|name| load().is_some_and(|snapshot| serves(&snapshot, name)))
    {
        verdict("allow", "It is listed in mcp-cli's config".into())
    } else {
        return Ok(0);
    };
    terminal::print_json(answer).map(|()| 0)
}

/// The tool's name without the client's prefix. VS Code numbers the servers of a multi-root workspace.
fn own_name(tool: &str) -> Option<&str> {
    let in_vscode = || {
        tool.strip_prefix("mcp_mcp-cli")?
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .strip_prefix('_')
    };
    tool.strip_prefix("mcp-cli-").or_else(in_vscode)
}

/// The prefix alone could be another server's, such as `mcp-cli-extra`.
fn serves(snapshot: &Snapshot, name: &str) -> bool {
    crate::tools::list(snapshot)
        .iter()
        .any(|tool| tool.name == name)
}

/// A broken config still denies, as otherwise breaking it would bring the shell back.
fn denial(snapshot: Option<&Snapshot>, line: &Value) -> String {
    let same = snapshot.and_then(|snapshot| tool_for(snapshot, line.as_str()?));
    let advice = match (same, snapshot.and_then(|snapshot| snapshot.command("ask_to_run"))) {
        (Some(command), _) => format!("Use mcp-cli's `{}` tool.", command.name),
        (None, Some(_)) => "Use mcp-cli's tools. If none does this, pass the line to its `ask_to_run`.".into(),
        (None, None) => "Use mcp-cli's tools. If none does this, add a command to mcp-cli.json for the user to approve.".into(),
    };
    format!("The terminal is off in this project. {advice}")
}

/// The command that runs the same program and verb, or else the one that the line names, as `npm test` does.
fn tool_for<'a>(snapshot: &'a Snapshot, line: &str) -> Option<&'a Command> {
    let first = line
        .split(['&', ';', '|'])
        .map(str::trim)
        .find(|part| !part.is_empty() && !part.starts_with("cd "))?;
    let is_name = |word: &&str| {
        !word.starts_with('-')
            && !word.contains(['=', '>'])
            && !matches!(*word, "run" | "exec" | "npx")
    };
    let words: Vec<_> = first.split_whitespace().filter(is_name).take(2).collect();
    let plain: Vec<_> = words
        .iter()
        .filter(|word| !word.contains(['/', '.']))
        .collect();
    let commands = || snapshot.commands.iter().map(|command| &**command);
    let runs_same = |command: &&Command| {
        let mut stages = command.script().pipelines.iter().flatten();
        !plain.is_empty()
            && stages.any(|stage| {
                plain
                    .iter()
                    .all(|word| stage.iter().any(|known| known == **word))
            })
    };
    let is_runner = words.first().is_some_and(|program| {
        ["npm", "pnpm", "yarn", "bun", "make", "just", "task"].contains(program)
    });
    let named =
        || commands().find(|command| is_runner && words.get(1) == Some(&command.name.as_str()));
    named().or_else(|| commands().find(runs_same))
}

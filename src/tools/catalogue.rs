//! Which tools there are, and how each is described to a client.

use serde::Serialize;
use serde_json::{Map, Value};

use super::{gemini, read_output, run_control};
use crate::call::built_in_name;
use crate::config::{Command, Mode, Risk, Snapshot, WORKTREE_ARGUMENT};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub input_schema: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub annotations: Option<Hints>,
}

/// A hint that is left out has the protocol's cautious default.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hints {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_only_hint: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destructive_hint: Option<bool>,
}

impl Tool {
    pub(super) fn new(
        name: &str,
        description: &str,
        input_schema: Map<String, Value>,
        risk: Risk,
    ) -> Self {
        let annotations = match risk {
            Risk::ReadOnly => Some(Hints {
                read_only_hint: Some(true),
                destructive_hint: None,
            }),
            Risk::Normal => None,
            Risk::Confirm | Risk::Dangerous => Some(Hints {
                read_only_hint: Some(false),
                destructive_hint: Some(true),
            }),
        };
        Self {
            name: name.into(),
            description: description.into(),
            input_schema,
            annotations,
        }
    }

    pub(super) fn of_command(snapshot: &Snapshot, command: &Command) -> Self {
        let secrets = snapshot.secrets();
        // The default description is the command's text, which may hold a token.
        let description = secrets.mask_verbatim(&command.description);
        let mut schema = command.input_schema();
        if !command.arguments.is_empty() {
            schema["properties"] = secrets.mask_json(&schema["properties"]);
        }
        if snapshot.has_other_worktrees && command.takes_worktree() {
            let description = "The folder of another git worktree to run in.";
            schema["properties"][WORKTREE_ARGUMENT] =
                serde_json::json!({ "type": "string", "description": description });
        }
        Self::new(&command.name, &description, schema, command.risk)
    }
}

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

pub fn list(snapshot: &Snapshot) -> Vec<Tool> {
    let commands = snapshot
        .commands
        .iter()
        .map(|command| Tool::of_command(snapshot, command));
    commands
        .chain(built_ins(snapshot).into_iter().map(|(_, tool)| tool))
        .collect()
}

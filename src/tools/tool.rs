//! How one tool is described to a client.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::config::{Command, Risk, Snapshot, WORKTREE_ARGUMENT};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub input_schema: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub annotations: Option<Hints>,
    #[serde(rename = "_meta")]
    pub meta: Value,
}

/// A hint that is left out has the protocol's cautious default.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hints {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_only_hint: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destructive_hint: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_world_hint: Option<bool>,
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
                ..Hints::default()
            }),
            Risk::Normal => None,
            Risk::Confirm | Risk::Dangerous => Some(Hints {
                read_only_hint: Some(false),
                destructive_hint: Some(true),
                ..Hints::default()
            }),
        };
        Self {
            name: name.into(),
            description: description.into(),
            input_schema,
            annotations,
            // Claude Code would hide the tool behind a search, while it shows its own shell.
            meta: serde_json::json!({ "anthropic/alwaysLoad": true }),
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
        let mut tool = Self::new(&command.name, &description, schema, command.risk);
        // Each of a list of steps has a sandbox of its own.
        if command.steps.is_empty() && command.sandbox().is_some_and(|rules| !rules.network) {
            tool.annotations.get_or_insert_default().open_world_hint = Some(false);
        }
        tool
    }
}

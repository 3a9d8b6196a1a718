//! `init --update`: adding the commands that a config lacks, and changing nothing else.

use jsonc_parser::cst::CstRootNode;
use serde_json::{Map, Value, json};

use super::entry::Entry;
use super::proposal::Proposal;
use crate::cli::documents::{DocumentError, json_input};
use crate::config::{JSONC, Snapshot};

/// The config's new text, and the names that were added.
pub fn add_missing(
    snapshot: &Snapshot,
    proposal: &Proposal,
) -> Result<(String, Vec<String>), DocumentError> {
    let is_missing = |entry: &&Entry| {
        let is_same = |command: &str| command == entry.command() && entry.subfolder.is_empty();
        !snapshot
            .commands
            .iter()
            .any(|known| known.name == entry.name || is_same(&known.text))
    };
    let text = &snapshot.source.text;
    let document = CstRootNode::parse(text, &JSONC)?;
    let top: Value = snapshot.source.parse(&mut Vec::new()).unwrap_or_default();
    let commands = document
        .object_value()
        .and_then(|root| root.array_value_or_create("commands"));
    let commands = commands.ok_or_else(|| DocumentError::wrong_type("commands", "a list"))?;
    let mut added = Vec::new();
    for entry in proposal
        .groups
        .iter()
        .flat_map(|group| &group.entries)
        .filter(is_missing)
    {
        commands.append(json_input(&with_settings(
            entry.to_json(),
            &proposal.settings,
            &top,
        )));
        added.push(entry.name.clone());
    }
    Ok((document.to_string(), added))
}

/// A setting that the top level lacks goes in the command, as at the top it would change the others.
fn with_settings(
    mut command: Map<String, Value>,
    settings: &Map<String, Value>,
    top: &Value,
) -> Value {
    let is_git = command["name"]
        .as_str()
        .is_some_and(|name| name.starts_with("git_"));
    for (key, value) in settings
        .iter()
        .filter(|(key, _)| top.get(*key).is_none() && (!is_git || *key == "sandbox"))
    {
        let own = command.entry(key).or_insert_with(|| value.clone());
        if let (Some(own), Some(block), "windows") =
            (own.as_object_mut(), value.as_object(), key.as_str())
        {
            own.extend(block.clone());
        }
    }
    json!(command)
}

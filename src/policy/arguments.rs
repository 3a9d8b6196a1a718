//! Turns the agent's values into text of the declared types.

use std::collections::BTreeMap;

use serde_json::Value;

use super::refusal::ArgumentFault;
use super::windows::with_drive_letter;
use super::{Refusal, Request};
use crate::config::{Command, Kind, WORKTREE_ARGUMENT};
use crate::text::suggestion;

/// A refusal that listed more would hide the arguments that are missing.
const MOST_UNKNOWN_NAMED: usize = 5;

/// The text of each argument that is present: one item, unless it is a list.
pub type Values = BTreeMap<String, Vec<String>>;

/// Checks names, types and constraints. A refusal lists everything that is wrong.
pub fn accept(request: &Request, command: &Command) -> Result<Values, Refusal> {
    let names = || {
        command
            .arguments
            .iter()
            .map(|argument| argument.name.as_str())
    };
    let is_worktree = |name: &str| name == WORKTREE_ARGUMENT && command.takes_worktree();
    let undeclared = request
        .arguments
        .keys()
        .filter(|name| !is_worktree(name) && !names().any(|declared| declared == *name));
    let unknown = |name: &String| ArgumentFault::Unknown {
        given: request.secrets.quote(name),
        tool: command.name.clone(),
        declared: names().map(String::from).collect(),
        suggestion: suggestion(name, names()),
    };
    let mut faults: Vec<_> = undeclared.take(MOST_UNKNOWN_NAMED).map(unknown).collect();
    let mut values = Values::new();
    for argument in &command.arguments {
        let name = argument.name.clone();
        let is_absent = |value: &&Value| value.is_null() || *value == "" && !argument.is_required();
        let given = request
            .arguments
            .get(&name)
            .filter(|value| !is_absent(value));
        match given.or(argument.default.as_ref()) {
            Some(value) => match argument.accept_all(value, &request.secrets) {
                Ok(mut texts) => {
                    if cfg!(windows) && argument.kind == Kind::Path {
                        texts = texts.iter().map(|path| with_drive_letter(path)).collect();
                    }
                    values.insert(name, texts);
                }
                Err(fault) => faults.push(ArgumentFault::Invalid { name, fault }),
            },
            None if argument.optional => {}
            None => faults.push(ArgumentFault::Missing(name)),
        }
    }
    if faults.is_empty() {
        Ok(values)
    } else {
        Err(Refusal::Arguments(faults))
    }
}

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use serde_json::{Map, Value};

use crate::config::Snapshot;
use crate::output::{Secrets, is_secret_argument};
use crate::sync::Effort;
use crate::text::random_id;

/// Checking this many values, each of which may be a path, takes about a millisecond.
const MOST_VALUES_CHECKED_AT_ONCE: usize = 64;

/// One call of one tool, under the config that it began with.
#[derive(Clone)]
pub struct Request {
    /// Ties the call's lines in the audit log together.
    pub id: String,
    pub snapshot: Arc<Snapshot>,
    pub tool: String,
    pub arguments: Arc<Map<String, Value>>,
    /// The config's secrets, and those that the call itself brought.
    pub secrets: Arc<Secrets>,
    /// A person has said yes to this very request. Only the gate sets it.
    pub(super) agreed: bool,
}

impl Request {
    pub fn new(
        snapshot: Arc<Snapshot>,
        tool: impl Into<String>,
        arguments: Map<String, Value>,
    ) -> Self {
        let tool = tool.into();
        let secrets = secrets_of_call(&snapshot, &tool, &arguments);
        Self {
            id: next_id(),
            snapshot,
            tool,
            arguments: Arc::new(arguments),
            secrets,
            agreed: false,
        }
    }

    /// How much work it is to check the arguments.
    pub(super) fn effort(&self) -> Effort {
        let values = |value: &Value| match value {
            Value::Array(items) => items.len(),
            // It may be a list, sent as its JSON text.
            Value::String(text) => 1 + text.len() / 64,
            _ => 1,
        };
        if self.arguments.values().map(values).sum::<usize>() > MOST_VALUES_CHECKED_AT_ONCE {
            Effort::Heavy
        } else {
            Effort::Slight
        }
    }
}

/// Only a value that a command can receive is looked for in its output. A refusal never quotes a
/// secret argument, so one that is undeclared or too long needs no scanner built for it.
fn secrets_of_call(snapshot: &Snapshot, tool: &str, given: &Map<String, Value>) -> Arc<Secrets> {
    let declared = snapshot
        .command(tool)
        .into_iter()
        .flat_map(|command| &command.arguments);
    let mut values = Vec::new();
    for argument in declared.filter(|argument| is_secret_argument(&argument.name)) {
        let texts = given
            .get(&argument.name)
            .and_then(|value| argument.texts_of(value));
        values.extend(
            texts
                .into_iter()
                .flatten()
                .map(|text| (argument.name.as_str(), text)),
        );
    }
    snapshot.secrets().refresh();
    if values.is_empty() {
        return snapshot.secrets().clone();
    }
    let secrets = Secrets::beside(snapshot.secrets().clone());
    secrets.learn(values.iter().map(|(name, text)| (*name, text.as_str())));
    Arc::new(secrets)
}

fn next_id() -> String {
    static PROCESS: LazyLock<String> = LazyLock::new(random_id::<6>);
    static CALLS: AtomicU64 = AtomicU64::new(1);
    format!("{}-{}", *PROCESS, CALLS.fetch_add(1, Ordering::Relaxed))
}

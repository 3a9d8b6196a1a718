use std::sync::Arc;

use serde_json::{Map, Value};

use crate::config::Snapshot;
use crate::output::{Secrets, secret_arguments};

/// One call of one tool, under the config that it began with.
#[derive(Clone)]
pub struct Request {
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
        let (known, given) = (snapshot.secrets(), secret_arguments(arguments.iter()));
        let secrets = if given.is_empty() {
            known.clone()
        } else {
            Arc::new(known.with(given.iter().map(|(name, text)| (*name, &**text))))
        };
        Self {
            snapshot,
            tool: tool.into(),
            arguments: Arc::new(arguments),
            secrets,
            agreed: false,
        }
    }
}

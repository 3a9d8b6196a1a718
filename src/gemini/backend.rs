//! What the API and the CLI both do.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::{Failure, Settings};
use crate::output::Masked;

/// Keeps a broken server from filling memory.
pub(super) const LARGEST_RESPONSE: usize = 4 * 1024 * 1024;

pub(super) trait Backend: Send + Sync {
    /// How a request would be made, for a person to read.
    fn describe(&self, settings: &Settings) -> String;

    /// It ends within the settings' timeout.
    fn answer<'a>(
        &'a self,
        prompt: &'a Prompt,
        settings: &'a Settings,
    ) -> BoxFuture<'a, Result<Completion, Failure>>;
}

/// A question, to be answered in the shape of `schema`.
pub struct Prompt {
    pub instructions: &'static str,
    /// JSON, so that nothing inside it can pass for the end of the data.
    pub data: Masked,
    pub schema: Value,
}

pub struct Completion {
    pub text: String,
    /// The one that answered, as the service names it.
    pub model: String,
}

/// Counts the tokens that one call spends, also on answers that it can't use.
#[derive(Clone, Default)]
pub(super) struct Meter(Arc<AtomicU64>);

impl Meter {
    pub fn add(&self, tokens: &Value) {
        self.0
            .fetch_add(tokens.as_u64().unwrap_or(0), Ordering::Relaxed);
    }

    pub fn total(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

pub(super) fn check_size(bytes: usize) -> Result<(), Failure> {
    if bytes > LARGEST_RESPONSE {
        return Err(Failure::TooLarge);
    }
    Ok(())
}

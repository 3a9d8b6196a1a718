//! The models, the budgets and the time for one question.

use std::time::Duration;

use super::Failure;
use crate::config::Snapshot;

/// Cheapest first. Chosen on price and life span, not on measured quality.
const DEFAULT_MODELS: [&str; 3] = [
    "gemini-3.5-flash-lite",
    "gemini-3.1-flash-lite",
    "gemini-3.8-flash",
];
const DEFAULT_INPUT_TOKENS: usize = 30_000;
const DEFAULT_OUTPUT_TOKENS: usize = 2048;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);

/// Prose takes about four; logs and code take fewer.
const BYTES_PER_TOKEN: usize = 3;

#[derive(Clone)]
pub struct Settings {
    pub models: Vec<String>,
    pub max_input_tokens: usize,
    pub max_output_tokens: usize,
    pub timeout: Duration,
}

impl Settings {
    pub fn of(snapshot: &Snapshot) -> Self {
        let written = &snapshot.gemini;
        let timeout = written
            .timeout
            .as_ref()
            .and_then(|timeout| timeout.duration());
        Self {
            models: written
                .models
                .clone()
                .unwrap_or_else(|| DEFAULT_MODELS.map(String::from).into()),
            max_input_tokens: written.max_input_tokens.unwrap_or(DEFAULT_INPUT_TOKENS),
            max_output_tokens: written.max_output_tokens.unwrap_or(DEFAULT_OUTPUT_TOKENS),
            timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
        }
    }

    pub fn with_models(&self, models: Vec<String>) -> Self {
        Self {
            models,
            ..self.clone()
        }
    }

    pub fn input_bytes(&self) -> usize {
        self.max_input_tokens * BYTES_PER_TOKEN
    }

    pub fn check_budget(&self, bytes: usize) -> Result<(), Failure> {
        if bytes <= self.input_bytes() {
            return Ok(());
        }
        Err(Failure::OverBudget {
            tokens: bytes.div_ceil(BYTES_PER_TOKEN),
            budget: self.max_input_tokens,
        })
    }

    pub(super) async fn in_time<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let result = tokio::time::timeout(self.timeout, work).await;
        result.unwrap_or_else(|_| Err(self.lateness()))
    }

    pub(super) fn lateness(&self) -> Failure {
        Failure::Late(Duration::from_millis(self.timeout.as_millis() as u64))
    }
}

//! One call's use of Gemini: its settings, its budget and the tokens that it has spent.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::cache::Cache;
use super::endpoint::{Endpoint, find_key};
use super::http::{self, Response};
use super::refusal::Refusal;
use super::{Call, Failure, GEMINI_MARKER, cli};
use crate::config::{Backend, Snapshot, digest};
use crate::output::Masked;
use crate::policy::GeminiPermit;

/// Cheapest first. Chosen on price and life span, not on measured quality.
const DEFAULT_MODELS: [&str; 3] = [
    "gemini-3.5-flash-lite",
    "gemini-3.1-flash-lite",
    "gemini-3.8-flash",
];

/// Prose takes about four; logs and code take fewer.
const BYTES_PER_TOKEN: usize = 3;

/// Keeps a broken server from filling memory.
pub(super) const LARGEST_RESPONSE: usize = 4 * 1024 * 1024;

/// What all calls share.
#[derive(Default)]
pub struct Gemini {
    cache: Cache,
    /// By key and model: until when it rests, and why.
    pub(super) resting: Mutex<HashMap<String, (Instant, Failure)>>,
}

pub struct Client {
    pub(super) shared: Arc<Gemini>,
    pub snapshot: Arc<Snapshot>,
    pub models: Vec<String>,
    pub max_input_tokens: usize,
    pub max_output_tokens: usize,
    pub timeout: Duration,
    tokens: AtomicU64,
}

/// A question that either back end can take, to be answered in the shape of `schema`.
pub struct Prompt {
    pub instructions: &'static str,
    /// JSON, so that nothing inside it can pass for the end of the data.
    pub data: Masked,
    pub schema: Value,
}

pub fn turn(role: &str, text: &str) -> Value {
    json!({ "parts": [{ "text": text }], "role": role })
}

fn models(snapshot: &Snapshot) -> Vec<String> {
    snapshot
        .gemini
        .models
        .clone()
        .unwrap_or_else(|| DEFAULT_MODELS.map(String::from).into())
}

/// How a request would be made, or why none can be. Makes none.
pub fn readiness(snapshot: &Snapshot) -> Result<String, Failure> {
    if std::env::var_os(GEMINI_MARKER).is_some() {
        return Err(Failure::InsideCli);
    }
    let models = models(snapshot);
    if snapshot.gemini.backend == Some(Backend::Cli) {
        return Ok(format!("{} with {}", cli::program()?.display(), models[0]));
    }
    http::UNAVAILABLE.map_or(Ok(()), Err)?;
    Endpoint::find(snapshot)?;
    let name = find_key(snapshot).map_or("", |(name, _)| name);
    Ok(format!(
        "the API with the key in {name}, trying {}",
        models.join(", ")
    ))
}

impl Client {
    pub fn new(shared: &Arc<Gemini>, permit: GeminiPermit) -> Self {
        let snapshot = permit.into_snapshot();
        let settings = &snapshot.gemini;
        Self {
            shared: shared.clone(),
            snapshot: snapshot.clone(),
            models: models(&snapshot),
            max_input_tokens: settings.max_input_tokens.unwrap_or(30_000),
            max_output_tokens: settings.max_output_tokens.unwrap_or(2048),
            timeout: settings
                .timeout
                .as_ref()
                .and_then(|timeout| timeout.duration())
                .unwrap_or(Duration::from_secs(20)),
            tokens: AtomicU64::new(0),
        }
    }

    pub fn uses_cli(&self) -> bool {
        self.snapshot.gemini.backend == Some(Backend::Cli)
    }

    pub fn readiness(&self) -> Result<String, Failure> {
        readiness(&self.snapshot)
    }

    pub fn tokens_spent(&self) -> u64 {
        self.tokens.load(Ordering::Relaxed)
    }

    pub(super) fn spend(&self, tokens: &Value) {
        self.tokens
            .fetch_add(tokens.as_u64().unwrap_or(0), Ordering::Relaxed);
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
        let late = |_| Failure::Late(Duration::from_millis(self.timeout.as_millis() as u64));
        tokio::time::timeout(self.timeout, work)
            .await
            .map_err(late)?
    }

    /// The text of the answer, and the model that gave it.
    pub async fn ask(&self, prompt: &Prompt) -> Result<(String, String), Failure> {
        self.readiness()?;
        self.check_budget(prompt.instructions.len() + prompt.data.len())?;
        if self.uses_cli() {
            return self.in_time(cli::ask(self, prompt)).await;
        }
        let body = json!({
            "contents": [turn("user", &prompt.data)],
            "systemInstruction": turn("user", prompt.instructions),
            "generationConfig": {
                "maxOutputTokens": self.max_output_tokens,
                "responseMimeType": "application/json",
                "responseJsonSchema": prompt.schema,
            },
        });
        let answer = self.generate(&body, true).await?;
        answer
            .finish
            .clone()
            .map(|()| (answer.text(), answer.model_version))
    }

    /// `question` is whatever decides the answer, besides these settings.
    pub async fn remembering(
        &self,
        question: &str,
        ask: impl Future<Output = Result<String, Failure>>,
    ) -> Result<String, Failure> {
        let key = digest(format!("{} {:?} {question}", self.uses_cli(), self.models));
        self.in_time(self.shared.cache.get_or_ask(key, ask)).await
    }

    /// One request that names no model.
    pub async fn request(&self, call: Call) -> Result<Value, Failure> {
        self.check_budget(call.body.len())?;
        self.in_time(async { read_json(self.exchange(call).await?).await })
            .await
    }

    pub(super) async fn exchange(&self, call: Call) -> Result<Response, Failure> {
        self.try_exchange(call)
            .await?
            .map_err(|refusal| refusal.reason)
    }

    /// The outer error is a failure to get any response.
    pub(super) async fn try_exchange(
        &self,
        call: Call,
    ) -> Result<Result<Response, Refusal>, Failure> {
        let endpoint = Endpoint::find(&self.snapshot)?;
        let response = http::send(&endpoint, call).await?;
        Ok(match response.status() {
            200..300 => Ok(response),
            status => Err(Refusal::read(
                status,
                &read_json(response).await.unwrap_or_default(),
                &endpoint.key,
            )),
        })
    }
}

pub(super) async fn read_json(mut response: Response) -> Result<Value, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        check_size(body.len())?;
    }
    if body.is_empty() {
        Ok(json!({}))
    } else {
        serde_json::from_slice(&body).map_err(|_| Failure::NotJson)
    }
}

pub(super) fn check_size(bytes: usize) -> Result<(), Failure> {
    if bytes > LARGEST_RESPONSE {
        Err(Failure::TooLarge)
    } else {
        Ok(())
    }
}

//! One request to the API, and its response or refusal.

use serde_json::{Value, json};

use super::Call;
use super::endpoint::Endpoint;
use super::http::{self, Response};
use super::refusal::{Refusal, Remedy};
use crate::gemini::Failure;
use crate::gemini::backend::check_size;

pub(super) struct Connection {
    pub endpoint: Endpoint,
}

/// Thinking counts against the tokens that an answer may take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Thinking {
    /// A model that thinks hard by default is told not to.
    Little,
    /// As the request has it.
    AsGiven,
}

impl Connection {
    pub async fn send(&self, call: Call) -> Result<Response, Failure> {
        self.exchange(call).await.map_err(|refusal| refusal.reason)
    }

    async fn exchange(&self, call: Call) -> Result<Response, Refusal> {
        let response = http::send(&self.endpoint, call).await?;
        match response.status() {
            200..300 => Ok(response),
            status => {
                let body = read_json(response).await.unwrap_or_default();
                Err(Refusal::read(status, &body, &self.endpoint.key))
            }
        }
    }

    pub async fn ask_model(
        &self,
        model: &str,
        method: &str,
        body: &Value,
        thinking: Thinking,
    ) -> Result<Response, Refusal> {
        let version = self.endpoint.version_for(model)?;
        let path = format!("/{version}/{}:{method}", Call::resource("models", model)?);
        if thinking == Thinking::Little && takes_thinking_level(model) {
            let mut body = body.clone();
            body["generationConfig"]["thinkingConfig"] = json!({ "thinkingLevel": "LOW" });
            match self.exchange(Call::new("POST", &path, Some(&body))).await {
                Err(refusal) if refusal.remedy == Remedy::WithoutThinking => {}
                result => return result,
            }
        }
        self.exchange(Call::new("POST", &path, Some(body))).await
    }
}

/// Flash-lite thinks less than `LOW` already, and the 2.x models have no levels.
fn takes_thinking_level(model: &str) -> bool {
    !model.contains("flash-lite") && !model.starts_with("gemini-2")
}

pub(super) async fn read_json(mut response: Response) -> Result<Value, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        check_size(body.len())?;
    }
    if body.is_empty() {
        return Ok(json!({}));
    }
    serde_json::from_slice(&body).map_err(|_| Failure::NotJson)
}

//! Trying each model in turn, and resting those that have said no.

use std::time::Instant;

use serde_json::{Value, json};

use super::client::read_json;
use super::endpoint::Endpoint;
use super::http::Response;
use super::refusal::Remedy;
use super::{Answer, Call, Client, Failure};
use crate::config::digest;
use crate::sync::lock;

impl Client {
    /// With `think_little`, models that think hard by default are told not to: it eats the answer's tokens.
    pub async fn generate(&self, body: &Value, think_little: bool) -> Result<Answer, Failure> {
        self.in_time(async {
            let (model, response) = self
                .first_to_accept("generateContent", body, think_little)
                .await?;
            let response = read_json(response).await?;
            self.spend(&response["usageMetadata"]["totalTokenCount"]);
            Answer::read(model, response)
        })
        .await
    }

    pub(super) async fn first_to_accept(
        &self,
        method: &str,
        body: &Value,
        think_little: bool,
    ) -> Result<(String, Response), Failure> {
        let key = digest(Endpoint::find(&self.snapshot)?.key);
        let mut failures = Vec::new();
        for model in &self.models {
            let (path, name) = (
                format!("{}:{method}", Call::resource("models", model)?),
                format!("{key} {model}"),
            );
            let resting = lock(&self.shared.resting)
                .get(&name)
                .filter(|(until, _)| *until > Instant::now())
                .cloned();
            let mut think_little = think_little && takes_thinking_level(model);
            let reason = loop {
                if let Some((_, reason)) = &resting {
                    break reason.clone();
                }
                let mut body = body.clone();
                if think_little {
                    body["generationConfig"]["thinkingConfig"] = json!({ "thinkingLevel": "LOW" });
                }
                let refusal = match self
                    .try_exchange(Call::new("POST", &path, Some(&body)))
                    .await?
                {
                    Ok(response) => return Ok((model.clone(), response)),
                    Err(refusal) => refusal,
                };
                match refusal.remedy {
                    Remedy::WithoutThinking if think_little => think_little = false,
                    Remedy::WithoutThinking | Remedy::GiveUp => return Err(refusal.reason),
                    Remedy::NextModel { rest } => {
                        let mut resting = lock(&self.shared.resting);
                        resting.retain(|_, (until, _)| *until > Instant::now());
                        resting.insert(name, (Instant::now() + rest, refusal.reason.clone()));
                        break refusal.reason;
                    }
                }
            };
            failures.push((model.clone(), reason));
        }
        Err(Failure::EveryModel(failures))
    }
}

/// Flash-lite thinks less than `LOW` already, and the 2.x models have no levels.
fn takes_thinking_level(model: &str) -> bool {
    !model.contains("flash-lite") && !model.starts_with("gemini-2")
}

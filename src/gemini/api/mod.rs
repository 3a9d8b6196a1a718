//! The back end that calls Gemini's HTTP API.

mod answer;
#[cfg_attr(not(feature = "gemini"), expect(dead_code, reason = "nothing is sent"))]
mod call;
mod chain;
mod connection;
#[cfg_attr(not(feature = "gemini"), expect(dead_code, reason = "nothing is sent"))]
mod endpoint;
mod refusal;
mod stream;
mod upload;

#[cfg_attr(feature = "gemini", path = "http.rs")]
#[cfg_attr(not(feature = "gemini"), path = "no_http.rs")]
mod http;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::{Value, json};

use answer::{Answer, continuation_token, join};
pub use call::Call;
use chain::Chain;
pub(super) use chain::Rests;
pub use connection::Thinking;
use connection::{Connection, read_json};
use endpoint::Endpoint;
use refusal::Refusal;
use stream::{Events, Progress};
pub use upload::Upload;

use super::backend::{Backend, Completion, Meter, check_size};
use super::{Failure, Prompt, Settings, Variables};

/// How many requests one answer may take, where the service hands it over in parts.
const MOST_PARTS: usize = 16;

const FILE_POLL: Duration = Duration::from_millis(500);

pub struct Api {
    connection: Connection,
    rests: Arc<Rests>,
    meter: Meter,
}

pub fn turn(role: &str, text: &str) -> Value {
    json!({ "parts": [{ "text": text }], "role": role })
}

impl Api {
    pub(super) fn new(
        variables: &Variables,
        rests: Arc<Rests>,
        meter: Meter,
    ) -> Result<Self, Failure> {
        http::UNAVAILABLE.map_or(Ok(()), Err)?;
        let endpoint = Endpoint::find(variables)?;
        Ok(Self {
            connection: Connection { endpoint },
            rests,
            meter,
        })
    }

    fn chain<'a>(&'a self, settings: &'a Settings) -> Chain<'a> {
        Chain {
            settings,
            rests: &self.rests,
            key: &self.connection.endpoint.key,
        }
    }

    /// One request that names no model. It is not repeated, as it may create or delete something.
    pub async fn request(&self, call: Call, settings: &Settings) -> Result<Value, Failure> {
        settings.check_budget(call.body.len())?;
        settings
            .in_time(async { read_json(self.connection.send(call).await?).await })
            .await
    }

    /// `body_for` is given the model's name. An attempt only asks, so repeating it does nothing twice.
    pub async fn generate(
        &self,
        body_for: impl Fn(&str) -> Value,
        thinking: Thinking,
        settings: &Settings,
    ) -> Result<Answer, Failure> {
        let attempt = |model| self.generate_with(model, body_for(model), thinking);
        self.chain(settings).first_to_answer(attempt).await
    }

    async fn generate_with(
        &self,
        model: &str,
        mut body: Value,
        thinking: Thinking,
    ) -> Result<Answer, Refusal> {
        let mut whole = Value::Null;
        for _ in 0..MOST_PARTS {
            let response = self
                .connection
                .ask_model(model, "generateContent", &body, thinking)
                .await?;
            let part = read_json(response).await?;
            self.meter.add(&part["usageMetadata"]["totalTokenCount"]);
            let token = continuation_token(&part)
                .filter(|token| **token != body["continuationToken"])
                .cloned();
            whole = join(whole, part);
            let Some(token) = token else { break };
            check_size(whole.to_string().len())?;
            body["continuationToken"] = token;
        }
        Ok(Answer::read(model.into(), whole)?)
    }

    /// Passes on each piece of the answer as it comes. The timeout applies to each wait.
    pub async fn stream(
        &self,
        mut body: Value,
        thinking: Thinking,
        settings: &Settings,
        mut on_text: impl FnMut(&str),
    ) -> Result<(), Failure> {
        let mut settings = settings.clone();
        let mut progress = Progress::default();
        for _ in 0..MOST_PARTS {
            let open = |model| self.open_stream(model, &body, thinking);
            let (model, events) = self.chain(&settings).first_to_answer(open).await?;
            let ending = progress.follow(events, &settings, &mut on_text).await;
            self.meter.add(&progress.take_usage());
            match progress
                .take_token()
                .filter(|token| *token != body["continuationToken"])
            {
                Some(token) => body["continuationToken"] = token,
                None => return ending.and(progress.finish()),
            }
            settings = settings.with_models(vec![model]);
        }
        progress.finish()
    }

    async fn open_stream(
        &self,
        model: &str,
        body: &Value,
        thinking: Thinking,
    ) -> Result<(String, Events), Refusal> {
        let method = "streamGenerateContent?alt=sse";
        let response = self
            .connection
            .ask_model(model, method, body, thinking)
            .await?;
        let events = Events::open(response, &self.connection.endpoint.key).await?;
        Ok((model.into(), events))
    }

    pub async fn upload(&self, upload: Upload<'_>, settings: &Settings) -> Result<Value, Failure> {
        upload::send(&self.connection, settings, upload).await
    }

    /// An uploaded file's details, once the service has processed it. A video takes a while.
    pub async fn usable_file(&self, name: &str, settings: &Settings) -> Result<Value, Failure> {
        let path = Call::resource("files", name)?;
        let deadline = tokio::time::Instant::now() + settings.timeout;
        loop {
            let file = self
                .request(Call::new("GET", &path, None), settings)
                .await?;
            match file["state"].as_str() {
                Some("FAILED") => return Err(Failure::FileFailed(path)),
                Some("PROCESSING") if tokio::time::Instant::now() + FILE_POLL > deadline => {
                    return Err(Failure::FileProcessing(path));
                }
                Some("PROCESSING") => tokio::time::sleep(FILE_POLL).await,
                _ => return Ok(file),
            }
        }
    }

    /// A cache can be used only with the model that it was made for.
    pub async fn model_of_cache(&self, name: &str, settings: &Settings) -> Result<String, Failure> {
        let call = Call::new("GET", Call::resource("cachedContents", name)?, None);
        let cache = self.request(call, settings).await?;
        Call::model_name(cache["model"].as_str().ok_or(Failure::CacheWithoutModel)?)
    }
}

impl Backend for Api {
    fn describe(&self, settings: &Settings) -> String {
        let name = self.connection.endpoint.key_name;
        format!(
            "the API with the key in {name}, trying {}",
            settings.models.join(", ")
        )
    }

    fn answer<'a>(
        &'a self,
        prompt: &'a Prompt,
        settings: &'a Settings,
    ) -> BoxFuture<'a, Result<Completion, Failure>> {
        Box::pin(async move {
            let body = json!({
                "contents": [turn("user", &prompt.data)],
                "systemInstruction": turn("user", prompt.instructions),
                "generationConfig": {
                    "maxOutputTokens": settings.max_output_tokens,
                    "responseMimeType": "application/json",
                    "responseJsonSchema": prompt.schema,
                },
            });
            let answer = self
                .generate(|_| body.clone(), Thinking::Little, settings)
                .await?;
            answer.finish.clone()?;
            Ok(Completion {
                text: answer.text(),
                model: answer.model_version,
            })
        })
    }
}

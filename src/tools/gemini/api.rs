//! Carrying out the `api` set's operations.

use serde_json::{Value, json};

use super::Work;
use super::api_table::Operation;
use super::chats::Chat;
use super::upload::upload;
use crate::gemini::{Api, Call, Failure, Settings, Thinking, turn};
use crate::tools::input::Input;

/// One call of one of these tools.
struct ApiCall<'a> {
    work: &'a Work,
    api: Api,
    /// The call's arguments, masked.
    input: Input,
    settings: Settings,
}

pub async fn perform(operation: Operation, work: &Work) -> Result<(), Failure> {
    let call = ApiCall::prepare(operation, work).await?;
    let result = match operation {
        Operation::Generate => return call.generate().await,
        Operation::Stream => return call.stream().await,
        Operation::Chat => return call.go_on_with_chat().await,
        Operation::StartChat => call.start_chat()?,
        Operation::Upload => upload(work, &call.api, &call.input).await?,
        Operation::CreateCache => call.create_cache().await?,
        Operation::List(collection) => call.list(collection).await?,
        Operation::On(method, collection, argument) => {
            let name = Call::resource(collection, call.input.required(argument))?;
            call.act_on(method, &name).await?
        }
    };
    work.say(&format!("{result:#}"));
    Ok(())
}

impl<'a> ApiCall<'a> {
    async fn prepare(operation: Operation, work: &'a Work) -> Result<Self, Failure> {
        let api = work.client.api()?;
        let mask = |(name, value): (&String, &Value)| match name.as_str() {
            // It is the server's own, and must go back as it came.
            "pageToken" => (name.clone(), value.clone()),
            _ => (name.clone(), work.run.secrets.mask_json(value)),
        };
        let input = Input(work.input.0.iter().map(mask).collect());
        let mut settings = work.client.settings();
        if let Some(model) = input.text("modelName") {
            settings = settings.with_models(vec![Call::model_name(model)?]);
        } else if let Some(cache) = input.text("cacheName")
            && !matches!(operation, Operation::On(..))
        {
            settings = settings.with_models(vec![api.model_of_cache(cache, &settings).await?]);
        }
        Ok(Self {
            work,
            api,
            input,
            settings,
        })
    }

    async fn create_cache(&self) -> Result<Value, Failure> {
        let model = Call::resource("models", &self.settings.models[0])?;
        let body = with_arguments(&self.input, json!({ "model": model }))?;
        self.api
            .request(
                Call::new("POST", "cachedContents", Some(&body)),
                &self.settings,
            )
            .await
    }

    async fn list(&self, collection: &str) -> Result<Value, Failure> {
        let text = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), String::from)
        };
        let query = ["pageSize", "pageToken"]
            .into_iter()
            .filter_map(|name| Some((name, text(self.input.0.get(name)?))));
        let call = Call {
            query: query.collect(),
            ..Call::new("GET", collection, None)
        };
        self.api.request(call, &self.settings).await
    }

    async fn act_on(&self, method: &'static str, name: &str) -> Result<Value, Failure> {
        let body = self.input.text("ttl").map(|ttl| json!({ "ttl": ttl }));
        let result = self
            .api
            .request(Call::new(method, name, body.as_ref()), &self.settings)
            .await?;
        Ok(if method == "DELETE" {
            json!({ "deleted": name })
        } else {
            result
        })
    }

    async fn generate(&self) -> Result<(), Failure> {
        let (body, thinking) = self.request_after(json!({ "contents": [] })).await?;
        let answer = self
            .api
            .generate(|_| body.clone(), thinking, &self.settings)
            .await?;
        self.work.say(&answer.shown);
        answer.finish
    }

    async fn stream(&self) -> Result<(), Failure> {
        let (body, thinking) = self.request_after(json!({ "contents": [] })).await?;
        let show = |text: &str| self.work.run.write(text.as_bytes());
        self.api.stream(body, thinking, &self.settings, show).await
    }

    fn start_chat(&self) -> Result<Value, Failure> {
        let mut body = with_arguments(&self.input, json!({}))?;
        body["contents"] = self.input.0.get("history").cloned().unwrap_or(json!([]));
        self.settings.check_budget(body.to_string().len())?;
        let models = self.settings.models.clone();
        Ok(json!({ "sessionId": self.work.memory.chats.open(Chat { models, body }) }))
    }

    async fn go_on_with_chat(&self) -> Result<(), Failure> {
        let chat = self
            .work
            .memory
            .chats
            .find(self.input.required("sessionId"))?;
        let mut chat = chat.lock().await;
        self.settings
            .check_budget(json!(self.new_parts()).to_string().len())?;
        let (mut body, thinking) = match self.request_after(chat.body.clone()).await {
            Err(Failure::OverBudget { .. }) => return Err(Failure::ChatTooLong),
            request => request?,
        };
        let settings = self.settings.with_models(chat.models.clone());
        let answer = self
            .api
            .generate(|_| body.clone(), thinking, &settings)
            .await?;
        self.work.say(&answer.shown);
        add_turn(&mut body, answer.content);
        chat.body["contents"] = body["contents"].take();
        // A thought signature is good only with the model that made it.
        chat.models = vec![answer.model];
        answer.finish
    }

    fn new_parts(&self) -> Vec<Value> {
        let said = self.input.text("prompt").or(self.input.text("message"));
        let results = self
            .input
            .0
            .get("functionResponses")
            .and_then(Value::as_array);
        let results = results
            .into_iter()
            .flatten()
            .map(|result| json!({ "functionResponse": result }));
        said.map(|text| json!({ "text": text }))
            .into_iter()
            .chain(results)
            .collect()
    }

    /// The request so far, with this call's arguments and its turn.
    async fn request_after(&self, so_far: Value) -> Result<(Value, Thinking), Failure> {
        let mut body = with_arguments(&self.input, so_far)?;
        let generation = &mut body["generationConfig"];
        let mut thinking = Thinking::AsGiven;
        if generation.get("maxOutputTokens").is_none() {
            generation["maxOutputTokens"] = self.settings.max_output_tokens.into();
            // The caller didn't choose this cap, and hard thinking would use it up.
            if generation
                .get("thinkingConfig")
                .or(generation.get("thinking_config"))
                .is_none()
            {
                thinking = Thinking::Little;
            }
        }
        let mut parts = self.new_parts();
        if parts.is_empty() {
            return Err(Failure::NoFunctionResponses);
        }
        self.settings
            .check_budget(body.to_string().len() + json!(parts).to_string().len())?;
        if let Some(name) = self.input.text("fileName") {
            let file = self.api.usable_file(name, &self.settings).await?;
            parts.insert(
                0,
                json!({ "fileData": { "fileUri": file["uri"], "mimeType": file["mimeType"] } }),
            );
        }
        add_turn(&mut body, json!({ "parts": parts, "role": "user" }));
        Ok((body, thinking))
    }
}

fn add_turn(body: &mut Value, turn: Value) {
    if let Some(contents) = body["contents"].as_array_mut() {
        contents.push(turn);
    }
}

/// Adds to `body` the arguments that are the API's own, or close to it.
fn with_arguments(input: &Input, mut body: Value) -> Result<Value, Failure> {
    for (name, value) in &input.0 {
        let text = value.as_str().unwrap_or_default();
        match name.as_str() {
            "systemInstruction" => body[name] = turn("user", text),
            "cacheName" => body["cachedContent"] = Call::resource("cachedContents", text)?.into(),
            "functionDeclarations" => body["tools"] = json!([{ "functionDeclarations": value }]),
            // Key by key, so that a message keeps the rest of its chat's.
            "generationConfig" => value
                .as_object()
                .into_iter()
                .flatten()
                .for_each(|(key, value)| body[name][key] = value.clone()),
            "safetySettings" | "toolConfig" | "contents" | "ttl" | "displayName" => {
                body[name] = value.clone()
            }
            _ => {}
        }
    }
    Ok(body)
}

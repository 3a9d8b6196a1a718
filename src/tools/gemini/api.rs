//! Carrying out the `api` set's operations.

use std::io::Read;
use std::path::Path;

use serde_json::{Value, json};

use super::Work;
use super::api_table::Operation;
use super::chats::Chat;
use super::files::Project;
use crate::gemini::{Call, Failure, FileFault, turn};
use crate::output::Secrets;
use crate::text::quote;

/// A file is held in memory to be masked.
const LARGEST_UPLOAD: u64 = 50 * 1024 * 1024;

pub async fn perform(operation: Operation, work: &mut Work) -> Result<(), Failure> {
    work.client.readiness()?;
    // A page token is the server's own, and must go back as it came.
    for (_, value) in work
        .input
        .0
        .iter_mut()
        .filter(|(name, _)| *name != "pageToken")
    {
        *value = work.run.secrets.mask_json(value);
    }
    if let Some(model) = work.input.text("modelName") {
        work.client.models = vec![Call::resource("models", model)?.replacen("models/", "", 1)];
    }
    let result = match operation {
        Operation::Generate | Operation::Stream | Operation::Chat => {
            return generate(operation, work).await;
        }
        Operation::StartChat => {
            let mut body = settings(work, json!({}))?;
            body["contents"] = work.input.0.get("history").cloned().unwrap_or(json!([]));
            work.client.check_budget(body.to_string().len())?;
            json!({ "sessionId": work.memory.chats.open(Chat { models: work.client.models.clone(), body }) })
        }
        Operation::Upload => upload(work).await?,
        Operation::CreateCache => {
            let body = settings(
                work,
                json!({ "model": Call::resource("models", &work.client.models[0])? }),
            )?;
            work.client
                .request(Call::new("POST", "cachedContents", Some(&body)))
                .await?
        }
        Operation::List(collection) => {
            let text = |value: &Value| {
                value
                    .as_str()
                    .map_or_else(|| value.to_string(), String::from)
            };
            let query = ["pageSize", "pageToken"]
                .into_iter()
                .filter_map(|name| Some((name, text(work.input.0.get(name)?))));
            work.client
                .request(Call {
                    query: query.collect(),
                    ..Call::new("GET", collection, None)
                })
                .await?
        }
        Operation::On(method, collection, argument) => {
            let name = Call::resource(collection, work.input.required(argument))?;
            let body = work.input.text("ttl").map(|ttl| json!({ "ttl": ttl }));
            let result = work
                .client
                .request(Call::new(method, &name, body.as_ref()))
                .await?;
            if method == "DELETE" {
                json!({ "deleted": name })
            } else {
                result
            }
        }
    };
    work.say(&format!("{result:#}"));
    Ok(())
}

/// Adds to `body` the arguments that are the API's own, or close to it.
fn settings(work: &Work, mut body: Value) -> Result<Value, Failure> {
    for (name, value) in &work.input.0 {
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

async fn generate(operation: Operation, work: &mut Work) -> Result<(), Failure> {
    let chat = work
        .input
        .text("sessionId")
        .map(|id| work.memory.chats.find(id))
        .transpose()?;
    let mut chat = match &chat {
        Some(chat) => Some(chat.lock().await),
        None => None,
    };
    let mut body = settings(
        work,
        chat.as_ref()
            .map_or(json!({ "contents": [] }), |chat| chat.body.clone()),
    )?;
    if let Some(chat) = &chat {
        work.client.models = chat.models.clone();
    }
    if body["generationConfig"].get("maxOutputTokens").is_none() {
        body["generationConfig"]["maxOutputTokens"] = work.client.max_output_tokens.into();
    }
    let said = work
        .input
        .text("prompt")
        .or(work.input.text("message"))
        .map(|text| json!({ "text": text }));
    let results = work
        .input
        .0
        .get("functionResponses")
        .and_then(Value::as_array)
        .into_iter()
        .flatten();
    let mut parts: Vec<_> = said
        .into_iter()
        .chain(results.map(|result| json!({ "functionResponse": result })))
        .collect();
    let append = |body: &mut Value, turn| {
        body["contents"]
            .as_array_mut()
            .map(|contents| contents.push(turn))
    };
    if parts.is_empty() {
        return Err(Failure::NoFunctionResponses);
    }
    let new_bytes = json!(parts).to_string().len();
    work.client.check_budget(new_bytes)?;
    work.client
        .check_budget(body.to_string().len() + new_bytes)
        .map_err(|reason| match chat {
            Some(_) => Failure::ChatTooLong,
            None => reason,
        })?;
    if let Some(name) = work.input.text("fileName") {
        let file = work
            .client
            .request(Call::new("GET", Call::resource("files", name)?, None))
            .await?;
        parts.insert(
            0,
            json!({ "fileData": { "fileUri": file["uri"], "mimeType": file["mimeType"] } }),
        );
    }
    append(&mut body, json!({ "parts": parts, "role": "user" }));
    if matches!(operation, Operation::Stream) {
        return work
            .client
            .stream(&body, |text| work.run.write(text.as_bytes()))
            .await;
    }
    let answer = work.client.generate(&body, false).await?;
    work.say(&answer.shown);
    if let Some(chat) = &mut chat {
        append(&mut body, answer.content);
        chat.body["contents"] = body["contents"].take();
        // A thought signature is good only with the model that made it.
        chat.models = vec![answer.model];
    }
    answer.finish
}

async fn upload(work: &Work) -> Result<Value, Failure> {
    let (project, secrets) = (
        Project::of(&work.client.snapshot).await,
        work.run.secrets.clone(),
    );
    let written = work.input.required("filePath").to_owned();
    let read = crate::sync::off_thread(move || {
        let path = project.admit(&written)?;
        let (bytes, mime_type) =
            read_masked(&path, &secrets).map_err(|fault| project.refuse(&written, fault))?;
        Ok::<_, Failure>((bytes, mime_type, project.name_of(&path)))
    });
    let (bytes, mime_type, name) = read.await?;
    let mime_type = work.input.text("mimeType").unwrap_or(mime_type);
    if !mime_type.contains('/') || !mime_type.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Failure::MalformedMimeType(quote(mime_type)));
    }
    work.client
        .upload(
            &bytes,
            mime_type,
            work.input.text("displayName").unwrap_or(&name),
        )
        .await
}

fn read_masked(path: &Path, secrets: &Secrets) -> Result<(Vec<u8>, &'static str), FileFault> {
    match path.metadata() {
        Ok(metadata) if !metadata.is_file() => return Err(FileFault::NotAFile),
        Ok(metadata) if metadata.len() > LARGEST_UPLOAD => {
            return Err(FileFault::TooLarge);
        }
        _ => {}
    }
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(LARGEST_UPLOAD).read_to_end(&mut bytes));
    read.map_err(|error| FileFault::Unreadable(error.to_string()))?;
    let known = match path
        .extension()
        .unwrap_or_default()
        .to_ascii_lowercase()
        .to_str()
    {
        Some("pdf") => Some("application/pdf"),
        Some("png") => Some("image/png"),
        Some("jpg" | "jpeg") => Some("image/jpeg"),
        Some("webp") => Some("image/webp"),
        Some("mp3") => Some("audio/mpeg"),
        Some("wav") => Some("audio/wav"),
        Some("mp4") => Some("video/mp4"),
        _ => None,
    };
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    let masked = secrets.mask_verbatim(&text);
    if known.is_none() && !malformed && !text.contains('\0') {
        return Ok((String::from(masked).into_bytes(), "text/plain"));
    }
    // Masking would corrupt it. Binary files often hold their text as UTF-16.
    let narrowed = text.replace('\0', "");
    if *masked != *text || *secrets.mask_verbatim(&narrowed) != *narrowed {
        return Err(FileFault::BinaryWithSecret);
    }
    Ok((bytes, known.unwrap_or("application/octet-stream")))
}

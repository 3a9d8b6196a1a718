//! Reading a `generateContent` response, where every field is optional.

use serde_json::{Value, json};

use crate::gemini::Failure;
use crate::text::quote;

pub struct Answer {
    /// As it was asked for, and as the server named it.
    pub model: String,
    pub model_version: String,
    /// The model's turn, to be sent back unchanged: it may carry thought signatures.
    pub content: Value,
    /// All that it holds, for a person to read.
    pub shown: String,
    /// An error if the model stopped early. What it had said by then is still worth showing.
    pub finish: Result<(), Failure>,
}

impl Answer {
    pub(super) fn read(model: String, mut response: Value) -> Result<Self, Failure> {
        let finish = check_finish(&response);
        let shown = show(&response);
        if let Err(garbled @ Failure::Garbled(_)) = finish {
            return Err(garbled);
        }
        if shown.is_empty() {
            return finish.and(Err(Failure::Empty));
        }
        let model_version = response["modelVersion"].as_str().unwrap_or(&model).into();
        let content = response
            .pointer_mut("/candidates/0/content")
            .map(Value::take)
            .unwrap_or_default();
        Ok(Self {
            model,
            model_version,
            content,
            shown,
            finish,
        })
    }

    pub fn text(&self) -> String {
        text_of(&self.content)
    }

    pub fn function_calls(&self) -> impl Iterator<Item = &Value> {
        parts(&self.content).filter_map(|part| part.get("functionCall"))
    }
}

/// What to send with the same request, to get the rest of an answer that isn't finished.
pub(super) fn continuation_token(response: &Value) -> Option<&Value> {
    let candidate = &response["candidates"][0];
    let may_go_on = matches!(
        candidate["finishReason"].as_str(),
        None | Some("CONTINUATION")
    );
    candidate
        .get("continuationToken")
        .filter(|token| may_go_on && token.is_string())
}

/// The later response, with the earlier one's parts before its own.
pub(super) fn join(earlier: Value, mut later: Value) -> Value {
    let content = &earlier["candidates"][0]["content"];
    if let Some(Value::Object(candidate)) = later.pointer_mut("/candidates/0")
        && content.is_object()
    {
        let own = candidate.get("content").into_iter().flat_map(parts);
        let all: Vec<_> = parts(content).chain(own).cloned().collect();
        candidate.insert("content".into(), json!({ "parts": all, "role": "model" }));
    }
    later
}

fn parts(content: &Value) -> impl Iterator<Item = &Value> {
    content["parts"].as_array().into_iter().flatten()
}

fn text_of(content: &Value) -> String {
    parts(content)
        .filter(|part| part["thought"] != true)
        .filter_map(|part| part["text"].as_str())
        .collect()
}

/// The text, then a line for each function call, and for whatever a reply of text can't hold.
pub(super) fn show(response: &Value) -> String {
    let content = &response["candidates"][0]["content"];
    let mut shown = text_of(content);
    let others = parts(content).filter_map(|part| {
        match (part.get("functionCall"), part.get("inlineData")) {
            (Some(call), _) => Some(json!({ "functionCall": call }).to_string()),
            (_, Some(data)) => Some(format!(
                "[left out: {} data]",
                data["mimeType"].as_str().unwrap_or("binary")
            )),
            _ => None,
        }
    });
    let more = response["candidates"]
        .get(1)
        .map(|_| "[left out: the other candidates]".to_owned());
    for line in others.chain(more) {
        shown.extend([
            if shown.is_empty() || shown.ends_with('\n') {
                ""
            } else {
                "\n"
            },
            &line,
            "\n",
        ]);
    }
    shown
}

pub(super) fn check_finish(response: &Value) -> Result<(), Failure> {
    if let Some(reason) = response["promptFeedback"]["blockReason"].as_str() {
        return Err(Failure::Blocked(quote(reason)));
    }
    match response["candidates"][0]["finishReason"].as_str() {
        Some("STOP") => Ok(()),
        Some("MAX_TOKENS") => Err(Failure::CutOff),
        Some(reason @ ("MALFORMED_FUNCTION_CALL" | "MALFORMED_RESPONSE")) => {
            Err(Failure::Garbled(quote(reason)))
        }
        Some(reason) => Err(Failure::Halted(quote(reason))),
        None => Err(Failure::Unfinished),
    }
}

//! The `api` set's fifteen tools, and the request shape behind each.

use serde_json::{Map, Value, json};

use crate::config::{Risk, object_schema};
use crate::tools::Tool;

#[derive(Clone, Copy)]
pub enum Operation {
    Generate,
    Stream,
    StartChat,
    Chat,
    Upload,
    CreateCache,
    List(&'static str),
    /// A method, a collection, and the argument that names one of its members.
    On(&'static str, &'static str, &'static str),
}

const GENERATION: &str = "modelName systemInstruction generationConfig safetySettings cacheName";

/// The operation, name, description, required and optional arguments, and risk.
type Row<'a> = (Operation, &'a str, &'a str, &'a str, &'a [&'a str], Risk);

#[rustfmt::skip]
const TOOLS: [Row; 15] = {
    use Operation::{Chat, CreateCache, Generate, List, On, StartChat, Stream, Upload};
    use Risk::{Confirm as Deletes, Normal, ReadOnly};
    [
        (Generate, "generateContent", "Generate text with Gemini.", "prompt", &[GENERATION, "fileName"], Normal),
        (Stream, "generateContentStream", "Generate text with Gemini, streamed as progress.", "prompt", &[GENERATION, "fileName"], Normal),
        (Generate, "functionCall", "Have Gemini choose among functions. Returns its calls; runs none.", "prompt functionDeclarations", &[GENERATION, "toolConfig"], Normal),
        (StartChat, "startChat", "Start a chat with Gemini. Returns its sessionId.", "", &[GENERATION, "history functionDeclarations toolConfig"], Normal),
        (Chat, "sendMessage", "Send a message in a chat.", "sessionId message", &["generationConfig safetySettings fileName"], Normal),
        (Chat, "sendFunctionResult", "Answer the function calls that Gemini made in a chat.", "sessionId functionResponses", &["generationConfig safetySettings"], Normal),
        (Upload, "uploadFile", "Upload a project file to the Gemini Files API.", "filePath", &["displayName mimeType"], Normal),
        (List("files"), "listFiles", "List uploaded files, a page at a time.", "", &["pageSize pageToken"], ReadOnly),
        (On("GET", "files", "fileName"), "getFile", "Get an uploaded file's details.", "fileName", &[], ReadOnly),
        (On("DELETE", "files", "fileName"), "deleteFile", "Delete an uploaded file.", "fileName", &[], Deletes),
        (CreateCache, "createCache", "Cache content for later prompts.", "contents", &["modelName systemInstruction displayName ttl functionDeclarations toolConfig"], Normal),
        (List("cachedContents"), "listCaches", "List cached contents, a page at a time.", "", &["pageSize pageToken"], ReadOnly),
        (On("GET", "cachedContents", "cacheName"), "getCache", "Get a cache's details.", "cacheName", &[], ReadOnly),
        (On("PATCH", "cachedContents", "cacheName"), "updateCache", "Change how long a cache lives.", "cacheName ttl", &[], Normal),
        (On("DELETE", "cachedContents", "cacheName"), "deleteCache", "Delete a cache.", "cacheName", &[], Deletes),
    ]
};

fn property(name: &str) -> Value {
    let (kind, description) = match name {
        "prompt" | "message" => ("string", "The text to send."),
        "modelName" => (
            "string",
            "A model, such as gemini-3.8-flash. Default: the configured chain.",
        ),
        "systemInstruction" => ("string", "Instructions for the model."),
        "sessionId" => ("string", "From gemini_startChat."),
        "filePath" => ("string", "A file in the project that git doesn't ignore."),
        "fileName" => ("string", "An uploaded file, as files/ID."),
        "cacheName" => ("string", "A cache, as cachedContents/ID."),
        "displayName" => ("string", "A name for people."),
        "mimeType" => ("string", "Default: judged from the file."),
        "ttl" => ("string", "Seconds to live, such as 3600s."),
        "pageToken" => ("string", "The nextPageToken of the previous page."),
        "pageSize" => ("integer", "How many to list."),
        "generationConfig" => ("object", "The API's GenerationConfig."),
        "toolConfig" => ("object", "The API's ToolConfig."),
        "safetySettings" => ("array", "Objects with category and threshold."),
        "functionDeclarations" => ("array", "Objects with name, description and parameters."),
        "functionResponses" => (
            "array",
            "Objects with name, response, and the call's id if it had one.",
        ),
        _ => ("array", "Turns: objects with role and parts."),
    };
    let mut property = json!({ "type": kind, "description": description });
    if kind == "array" {
        property["items"] = json!({ "type": "object" });
    }
    property
}

pub fn tools() -> impl Iterator<Item = (Operation, Tool)> {
    TOOLS
        .into_iter()
        .map(|(operation, name, description, required, optional, risk)| {
            let required: Vec<_> = required.split_whitespace().collect();
            let names = required
                .iter()
                .copied()
                .chain(optional.iter().flat_map(|names| names.split(' ')));
            let properties: Map<_, _> = names.map(|name| (name.into(), property(name))).collect();
            (
                operation,
                Tool::new(
                    &format!("gemini_{name}"),
                    description,
                    object_schema(properties.into(), &required),
                    risk,
                ),
            )
        })
}

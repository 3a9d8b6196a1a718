//! Every reason for which there is no answer from Gemini, and the words for each. None holds the key.

use std::time::Duration;

use thiserror::Error;

use crate::output::Quoted;
use crate::text::count;

#[derive(Error, Clone, Debug, PartialEq)]
pub enum Failure {
    // The set-up.
    #[error("there is no key. Set GEMINI_API_KEY for the server, or in the top-level `envFile`")]
    NoKey,
    #[error("the key holds spaces or other characters that no key has. Copy it again")]
    MalformedKey,
    #[error("GOOGLE_GEMINI_BASE_URL is not a URL")]
    MalformedAddress,
    #[error(
        "GOOGLE_GEMINI_BASE_URL must begin with https://, or the key would travel in the clear"
    )]
    InsecureAddress,
    #[error("GOOGLE_GENAI_API_VERSION is not a version, such as v1 or v1beta")]
    MalformedVersion,
    #[error(
        "{name} comes from {file}, which an agent can edit, so nothing is sent. Remove it there, set it in \
         your own environment if you need it, and start the client again"
    )]
    RoutedByProject { name: &'static str, file: String },
    #[error(
        r#"{0} asks for Vertex AI, which the `api` back end can't use. Set "backend": "cli", or unset the variable"#
    )]
    Vertex(&'static str),
    #[error(
        "a `-latest` model exists only on v1beta. Unset GOOGLE_GENAI_API_VERSION, or name a numbered model"
    )]
    AliasOnV1,
    #[cfg(not(feature = "gemini"))]
    #[error("this mcp-cli was built without the `gemini` feature")]
    NotBuilt,
    #[error(
        "Gemini is off here, to prevent a loop: this server was started by a Gemini CLI that mcp-cli itself ran"
    )]
    InsideCli,
    #[error("`gemini` is not on the PATH. Install it with `npm install -g @google/gemini-cli`")]
    NoCli,
    #[error("Gemini is not ready: {0}")]
    NotReady(Box<Self>),

    // The request.
    #[error(
        "the prompt is about {tokens} tokens, over the budget of {budget}. Shorten it, or raise `maxInputTokens`"
    )]
    OverBudget { tokens: usize, budget: usize },
    #[error("{given} is not a name of the form `{collection}/abc-123`")]
    MalformedName { given: String, collection: String },

    // The way there and back.
    #[error("can't start the Gemini CLI: {0}")]
    CliNotStarted(String),
    #[error("the Gemini CLI ended with {ending}: {said}")]
    CliFailed { ending: String, said: String },
    #[cfg(feature = "gemini")]
    #[error("can't set up HTTPS: {cause}")]
    NoHttpClient { cause: String },
    #[cfg(feature = "gemini")]
    #[error("can't reach {host}: {cause}")]
    Unreachable { host: String, cause: String },
    #[cfg(feature = "gemini")]
    #[error(
        "can't get through the proxy {proxy}: {cause}. Check HTTPS_PROXY, ALL_PROXY and NO_PROXY"
    )]
    ProxyUnreachable { proxy: String, cause: String },
    #[cfg_attr(not(feature = "gemini"), expect(dead_code, reason = "nothing is sent"))]
    #[error("the answer broke off: {0}")]
    BrokeOff(String),
    #[error("no answer within {}", humantime::format_duration(*.0))]
    Late(Duration),
    #[error("the response was over the limit of 4 MiB")]
    TooLarge,
    #[error("the response was not JSON")]
    NotJson,
    #[error("the stream held something other than JSON")]
    StreamNotJson,
    #[error("the server named no place to upload to")]
    NoUploadPlace,
    #[error("the server ended the upload after {sent} of {total} bytes")]
    UploadCut { sent: usize, total: usize },
    #[error("stopped")]
    Stopped,

    // What the service said. Each text is its status and message.
    #[error("{0}")]
    Refused(String),
    #[error("the key was rejected ({0})")]
    KeyRejected(String),
    #[error("the prepaid credit is spent ({0})")]
    CreditSpent(String),
    #[error("the key is not allowed to do this ({0})")]
    Forbidden(String),
    #[error("not found ({0})")]
    NotFound(String),
    #[error("server error ({0})")]
    ServerError(String),
    #[error("this key has no quota for it")]
    NoQuota,
    #[error("the daily quota is used up")]
    DailyQuota,
    #[error("over the rate limit or quota")]
    RateLimit,
    #[error("{}", by_model(.0))]
    EveryModel(Vec<(String, Self)>),

    // The answer.
    #[error("the answer was empty")]
    Empty,
    #[error("the prompt was blocked ({0})")]
    Blocked(String),
    #[error(
        "the answer was cut off. Raise `maxOutputTokens`; the model's thinking counts towards it too"
    )]
    CutOff,
    #[error("the answer was stopped ({0})")]
    Halted(String),
    #[error("the model's answer was garbled ({0})")]
    Garbled(String),
    #[error("the response held no finished answer")]
    Unfinished,
    #[error("the answer was not in the form that was asked for")]
    Unstructured,

    // Gemini's tools.
    #[error(r#"this needs the `api` back end. Set "backend": "api""#)]
    NeedsApi,
    #[error("{0} is still being processed. Try again when gemini_getFile shows it as ACTIVE")]
    FileProcessing(String),
    #[error("{0} could not be processed. gemini_getFile shows why")]
    FileFailed(String),
    #[error("the cache's details name no model. Pass `modelName`")]
    CacheWithoutModel,
    #[error(
        "`ask` has no command to run. Mark some `readOnly`, or list them in `gemini.askCommands`"
    )]
    AskHasNoCommand,
    #[error("stopped at the limit of {0} calls, with no answer. Ask for less at a time")]
    TooManyCalls(usize),
    #[error("stopped after {0} corrections had failed too")]
    TooManyCorrections(usize),
    #[error(
        "there is no chat {given}. Only the latest {kept} chats are kept, each until it is unused for an hour. Start another with gemini_startChat"
    )]
    NoSuchChat { given: String, kept: usize },
    #[error("this chat has outgrown `maxInputTokens`. Start another, or raise that")]
    ChatTooLong,
    #[error("`functionResponses` is empty. Give one for each call")]
    NoFunctionResponses,
    #[error("{0} is not a MIME type, such as text/plain")]
    MalformedMimeType(String),
    #[error("the prompt names more than the limit of {0} paths. Name their folders instead")]
    TooManyPaths(usize),
    #[error("{path} {fault}")]
    File { path: Quoted, fault: FileFault },
    #[error("{0}. Correct it, or drop its `@`")]
    BadReference(Box<Self>),
}

/// Why a file is not sent. Each message completes "`PATH` ...".
#[derive(Error, Clone, Debug, PartialEq)]
pub enum FileFault {
    #[error("is outside the project")]
    Outside,
    #[error("is a dotenv file, which is never sent")]
    Dotenv,
    #[error("is mcp-cli's config or its `envFile`, which are never sent")]
    Own,
    #[error("does not exist")]
    Missing,
    #[error("is ignored by git, so it is never sent")]
    Ignored,
    #[error("is not a file")]
    NotAFile,
    #[error("is not a folder. Use quick_query for a file")]
    NotAFolder,
    #[error("is over the limit of 50 MiB")]
    TooLarge,
    #[error("can't be read: {0}")]
    Unreadable(String),
    #[error("is binary and holds a secret, so it is not sent")]
    BinaryWithSecret,
    #[error("has {}; name a range within them", count(*.0, "line"))]
    OutOfRange(usize),
}

/// Models that failed alike are named together.
fn by_model(failures: &[(String, Failure)]) -> String {
    let describe = |alike: &[(String, Failure)]| {
        let models = crate::text::list(alike.iter().map(|(model, _)| model));
        format!("{models}: {}", alike[0].1)
    };
    let groups: Vec<_> = failures
        .chunk_by(|one, other| one.1 == other.1)
        .map(describe)
        .collect();
    groups.join("; ")
}

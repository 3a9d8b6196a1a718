//! The config as written. The doc comments here are what editors show on hover.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

/// The commands that a coding agent may run, each served as one MCP tool.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(title = "mcp-cli config", deny_unknown_fields)]
pub struct File {
    /// Where editors find this schema. mcp-cli never fetches it.
    #[serde(rename = "$schema")]
    pub _schema: Option<String>,
    /// The allowlist: shell commands, or objects that describe one. Each becomes a tool, in order.
    #[expect(
        dead_code,
        reason = "entries are read one by one, so that each can fail alone"
    )]
    pub commands: Vec<ShortOr<String, Command>>,
    /// Configs to read after this one, relative to it or from `~`. A missing one is skipped. Their
    /// commands are added, or replace one of the same name.
    #[expect(dead_code, reason = "read earlier, to find the other files")]
    pub include: Option<Vec<String>>,
    #[serde(flatten)]
    pub settings: Settings,
    /// Which Gemini models explain output, and which of Gemini's own tools are served.
    pub gemini: Option<Gemini>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    /// The folder to run in. At the top level it is relative to this file's folder; in a command, to
    /// the top-level one. With neither, commands run where the server was started.
    pub working_directory: Option<String>,
    /// Environment variables. Values are literal: `$NAME` and `~` are not expanded. `null` unsets one.
    pub env_vars: Option<BTreeMap<String, Option<Scalar>>>,
    /// A dotenv file, or a list in which later ones win, relative to this file's folder. A missing
    /// one is skipped.
    pub env_file: Option<OneOrMore>,
    /// Folders to put before PATH, such as `node_modules/.bin` or `~/.cargo/bin`. Relative ones start
    /// at the project root.
    pub extra_path: Option<Vec<String>>,
    /// The shell and its flags, such as `["bash", "-o", "pipefail", "-c"]`. Default `["/bin/sh", "-c"]`.
    #[schemars(length(min = 1))]
    pub shell: Option<Vec<String>>,
    /// When to stop the command: `"90s"`, `"30m"`, or a number of seconds. Default 10 minutes, and none
    /// for `background` and `repl`.
    pub timeout: Option<Timeout>,
    /// The most that a whole reply may take. Default 8000, which every client shows inline.
    #[schemars(range(min = 256, max = 4_194_304))]
    pub max_output_bytes: Option<usize>,
    /// `auto`, the default, folds the routine and repeated lines of a build or a test run. `full` shows
    /// as much as fits.
    pub output: Option<Output>,
    /// `true` lets the command read files, except credential stores, and nothing more: no writing and no
    /// network. An object widens that.
    pub sandbox: Option<ShortOr<bool, SandboxRules>>,
    /// When to send masked output to Gemini and add its explanation to the reply. Default `never`.
    pub explain: Option<Explain>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct Command {
    /// The tool's name: letters, digits, `_` and `-`. Default `execute_command_N`, N being its place in
    /// the list.
    #[schemars(length(min = 1, max = 64))]
    #[expect(
        dead_code,
        reason = "read earlier, so that an entry with errors still has its name"
    )]
    pub name: Option<String>,
    /// Tells the agent what the tool does and when to use it.
    pub description: Option<String>,
    /// The shell command. Arguments arrive as variables; quote them, as in `git log "$REF"`.
    pub command: Option<String>,
    /// In place of `command`: the names of other commands, run in order up to the first failure.
    #[schemars(length(min = 1))]
    pub steps: Option<Vec<String>>,
    /// What the agent passes: names, or objects with a type and constraints.
    pub arguments: Option<Vec<ShortOr<String, Argument>>>,
    /// The exit codes that count as success. Default `[0]`; `[0, 1]` suits `git grep`.
    #[schemars(length(min = 1))]
    pub ok_exit_codes: Option<Vec<i32>>,
    /// `readOnly` lets some clients skip their prompt. `confirm` asks a person at every call. `dangerous`
    /// also needs `--allow-dangerous`, and the tool's name typed out. Default `normal`.
    pub risk: Option<Risk>,
    /// For a dev server or watcher: reply once it is up, and leave it running.
    pub background: Option<bool>,
    /// Like `background`, on a terminal that the agent types on with `send_input`.
    pub repl: Option<bool>,
    /// A regular expression that shows a `background` or `repl` command to be up. Without one, a second
    /// of silence does.
    pub ready: Option<String>,
    /// Commands with the same lock name take turns.
    pub lock: Option<String>,
    /// What `mcp-cli smoke` checks: `true` for plain success, one case, or a list of cases.
    pub smoke: Option<Smoke>,
    #[serde(flatten)]
    pub settings: Settings,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct Argument {
    /// The environment variable that holds the value.
    pub name: String,
    /// Tells the agent what to pass.
    pub description: Option<String>,
    /// A `path` must stay inside the project. Default `string`.
    #[serde(rename = "type")]
    pub kind: Option<Kind>,
    /// The only values allowed.
    #[serde(rename = "enum")]
    #[schemars(length(min = 1))]
    pub choices: Option<Vec<Scalar>>,
    /// A regular expression that the whole value must match.
    pub pattern: Option<String>,
    /// The least number allowed.
    pub minimum: Option<f64>,
    /// The greatest number allowed.
    pub maximum: Option<f64>,
    /// The value to use when the agent passes none.
    pub default: Option<Value>,
    /// Lets the agent leave the argument out. The variable is then unset.
    pub optional: Option<bool>,
    /// On a boolean: the variable holds this text when true, and is unset when false.
    pub flag: Option<String>,
    /// Takes a list, whose items become `"$@"`. One argument of a command may have this.
    pub list: Option<bool>,
    /// Lets the value begin with `-`, and so become an option of the program.
    pub allow_leading_dash: Option<bool>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    #[default]
    String,
    Integer,
    Number,
    Boolean,
    Path,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Risk {
    ReadOnly,
    #[default]
    Normal,
    Confirm,
    Dangerous,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Output {
    Auto,
    Full,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Explain {
    #[default]
    Never,
    OnFailure,
    Always,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct SandboxRules {
    /// Folders or files that the command may change. Relative ones start at the project root and stay
    /// inside it. A missing folder is made. `.git`, this config and the clients' settings stay read-only.
    pub write: Vec<String>,
    /// Lets the command write the package and build caches of the usual toolchains.
    pub caches: bool,
    /// Credential stores, such as `~/.npmrc`, that the command may read after all.
    pub read: Vec<String>,
    /// Shares the machine's network and Unix sockets. Without it, the command has a loopback of its own.
    pub network: bool,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct SmokeCase {
    /// The arguments to call the command with.
    #[serde(default)]
    pub arguments: Map<String, Value>,
    /// The exit code to expect. Default: any in `okExitCodes`.
    pub exit_code: Option<i32>,
    /// Text that the output must hold.
    pub output_contains: Option<String>,
    /// A regular expression that the output must match. `^` and `$` match at each line.
    pub output_matches: Option<String>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct Gemini {
    /// `api` calls the Gemini API with a key. `cli` runs the installed Gemini CLI, with no tools.
    /// Default `api`.
    pub backend: Option<Backend>,
    /// The models to try, in order.
    #[schemars(length(min = 1), inner(pattern(r"^[A-Za-z0-9][A-Za-z0-9._-]*$")))]
    pub models: Option<Vec<String>>,
    /// The most that one request may send. Default 30000.
    #[schemars(range(min = 500, max = 1_000_000))]
    pub max_input_tokens: Option<usize>,
    /// The most that one answer may take, thinking included. Default 2048.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub max_output_tokens: Option<usize>,
    /// How long to wait for one answer, over all the models tried. Default 20 seconds.
    pub timeout: Option<Timeout>,
    /// Extra tools to serve. None by default.
    #[serde(default)]
    pub tools: Vec<ToolSet>,
    /// The commands that `ask` may run. Default: the `readOnly` ones.
    pub ask_commands: Option<Vec<String>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Backend {
    #[default]
    Api,
    Cli,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ToolSet {
    Ask,
    Research,
    Api,
}

/// An object, or a scalar that is short for one.
#[derive(JsonSchema)]
#[schemars(untagged, description = "")]
pub enum ShortOr<Short, Object> {
    Short(Short),
    Object(Object),
}

impl<'de, Short: DeserializeOwned, Object: DeserializeOwned> Deserialize<'de>
    for ShortOr<Short, Object>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            object @ Value::Object(_) => serde_json::from_value(object).map(Self::Object),
            short => serde_json::from_value(short).map(Self::Short),
        }
        .map_err(D::Error::custom)
    }
}

/// A list of texts, or one that is short for such a list.
#[derive(JsonSchema)]
#[schemars(untagged, description = "")]
pub enum OneOrMore {
    One(String),
    More(Vec<String>),
}

impl OneOrMore {
    pub fn items(&self) -> &[String] {
        match self {
            Self::One(item) => std::slice::from_ref(item),
            Self::More(items) => items,
        }
    }
}

impl<'de> Deserialize<'de> for OneOrMore {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(item) => Ok(Self::One(item)),
            items => serde_json::from_value(items).map(Self::More),
        }
        .map_err(D::Error::custom)
    }
}

#[derive(JsonSchema)]
#[schemars(untagged)]
pub enum Smoke {
    Plain(bool),
    One(SmokeCase),
    Many(Vec<SmokeCase>),
}

impl<'de> Deserialize<'de> for Smoke {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Bool(wanted) => Ok(Self::Plain(wanted)),
            cases @ Value::Array(_) => serde_json::from_value(cases).map(Self::Many),
            case => serde_json::from_value(case).map(Self::One),
        }
        .map_err(D::Error::custom)
    }
}

#[derive(Clone, PartialEq, Deserialize)]
pub struct Scalar(pub Value);

impl Scalar {
    pub fn text(&self) -> Cow<'_, str> {
        self.0
            .as_str()
            .map_or_else(|| self.0.to_string().into(), Cow::from)
    }
}

impl JsonSchema for Scalar {
    fn schema_name() -> Cow<'static, str> {
        "Scalar".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number", "boolean"] })
    }
}

#[derive(Clone, Deserialize)]
pub struct Timeout(Value);

impl Timeout {
    /// `None` unless it is a positive time of at most a year.
    pub fn duration(&self) -> Option<Duration> {
        let seconds = self.0.as_f64().or_else(|| self.0.as_str()?.parse().ok());
        let duration = match seconds {
            Some(seconds) => Duration::try_from_secs_f64(seconds).ok()?,
            None => humantime::parse_duration(self.0.as_str()?).ok()?,
        };
        (!duration.is_zero() && duration.as_secs() <= 366 * 24 * 3600).then_some(duration)
    }
}

impl JsonSchema for Timeout {
    fn schema_name() -> Cow<'static, str> {
        "Timeout".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number"], "examples": ["90s", "30m"] })
    }
}

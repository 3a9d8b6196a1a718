//! Turns the config's text into diagnostics or a `Snapshot`, and keeps that current.

mod argument;
mod command;
mod definition;
mod dotenv;
mod dotenv_watch;
mod env_file;
mod environment;
mod live;
mod load;
mod load_error;
mod problem;
mod raw;
mod rules;
mod schema;
mod script;
mod search;
mod seen;
mod snapshot;
mod source;
mod steps;
mod watch;

pub use argument::{Argument, BadValue};
pub use command::{Command, Layer, Mode, object_schema, output_pattern};
pub use definition::{Definition, digest};
pub use live::LiveConfig;
pub use load::{load, served_name};
pub use load_error::LoadError;
pub use problem::{Problem, Severity, pointer};
pub use raw::{Backend, Explain, Kind, Risk, SandboxRules, SmokeCase, ToolSet};
pub use schema::schema_text;
pub use script::{Route, SHELLS, Script, Site};
pub use search::{SEARCHED_NAMES, search};
pub use seen::read_text;
pub use snapshot::{GEMINI_KEY_NAMES, Snapshot, TOKEN_NAME, TOOL_MARKER};
pub use source::{JSONC, Source};

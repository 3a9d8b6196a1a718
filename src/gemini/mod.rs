//! Turns a masked prompt into Gemini's answer, through the API or the CLI. Knows no tools.

mod api;
mod backend;
mod cache;
mod cli;
mod client;
mod explanation;
mod failure;
mod reading;
mod settings;
mod variables;

pub use api::{Api, Call, Thinking, Upload, turn};
pub use backend::Prompt;
pub use cli::GEMINI_MARKER;
pub use client::{Client, Gemini, readiness};
pub use explanation::Subject;
pub use failure::{Failure, FileFault};
pub use reading::structured_or_prose;
pub use settings::Settings;
pub use variables::Variables;

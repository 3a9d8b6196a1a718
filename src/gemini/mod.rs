//! Turns a masked prompt into Gemini's answer, through the API or the CLI. Knows no tools.

mod answer;
mod cache;
mod chain;
mod cli;
mod client;
#[cfg_attr(not(feature = "gemini"), expect(dead_code, reason = "nothing is sent"))]
mod endpoint;
mod explanation;
mod failure;
mod refusal;
mod stream;
mod upload;

#[cfg_attr(feature = "gemini", path = "http.rs")]
#[cfg_attr(not(feature = "gemini"), path = "no_http.rs")]
mod http;

pub use answer::{Answer, structured};
pub use cli::GEMINI_MARKER;
pub use client::{Client, Gemini, Prompt, readiness, turn};
pub use endpoint::Call;
pub use explanation::Subject;

pub use failure::{Failure, FileFault};

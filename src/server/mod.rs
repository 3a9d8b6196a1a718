//! MCP over stdio and HTTP. The only module that knows rmcp.

mod asking;
mod batches;
mod connections;
mod disconnect;
mod handler;
mod http;
mod lines;
mod open_questions;
#[cfg(all(test, unix))]
mod question_tests;
mod sessions;
mod slips;
mod stdio;

pub use handler::Server;
pub use http::{HttpOptions, serve_http};
pub use stdio::serve_stdio;

/// Keeps one message from filling memory.
const LARGEST_MESSAGE: usize = 16 * 1024 * 1024;

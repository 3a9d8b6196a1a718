//! Serves an allowlist of shell commands to coding agents, one MCP tool for each.
//!
//! The product is the binary. `docs/architecture.md` shows how the modules fit together; each imports
//! only those above it here.

mod outlet;
mod paths;
mod stamp;
mod stderr;
mod sync;
mod text;

pub mod output;

mod process;

mod repository;

pub mod config;

mod state;

mod policy;

mod runs;

mod gemini;

mod call;

mod tools;

mod server;

pub mod cli;

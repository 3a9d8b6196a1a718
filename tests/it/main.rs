//! Drives the real binary as a client or a user would. A file for each feature.

mod support;

mod approvals;
mod approvals_in_git;
mod approvals_of_env_files;
mod approvals_property;
mod arguments;
mod audit;
mod check;
mod cleaning;
mod cli;
mod config;
mod dotenv;
mod environment;
mod examples;
mod excerpts;
mod folding;
mod gemini;
mod http;
mod init;
mod install;
mod layers;
mod long_runs;
mod masking;
mod promises;
mod protocol;
mod questions;
mod read_output;
mod reloading;
mod replies;
mod shell_properties;
mod shells;
mod smoke;
mod state;
mod steps;
mod text_properties;
mod worktrees;

#[cfg(unix)]
mod processes;
#[cfg(target_os = "linux")]
mod sandbox;
#[cfg(target_os = "linux")]
mod sandbox_gaps;

#[cfg(unix)]
mod stalls;
#[cfg(windows)]
mod windows;

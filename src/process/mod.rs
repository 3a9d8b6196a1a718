//! Starts, confines and stops processes. Knows no config, MCP or JSON.

mod environment;
mod exit;
mod helper;
mod launch;
mod pump;
mod sandbox;

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

pub use environment::Environment;
pub use exit::Exit;
pub use helper::run_helper;
pub use launch::{Launch, SpawnError, StdinKind, is_shell_word};
pub use platform::{
    Child, Input, default_shell, find_program, most_open_files, run_reaper_if_asked,
    standard_streams, termination,
};
pub use pump::{Pump, Sink};
pub use sandbox::{Access, Gap, Sandbox};

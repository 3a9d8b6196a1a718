//! Starts, confines and stops processes. Knows no config, MCP or JSON.

mod dialect;
mod environment;
mod exit;
mod helper;
mod launch;
mod pump;
mod read_buffer;
mod sandbox;

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod platform;

pub use dialect::{Dialect, is_batch_file, remedy_for_missing_shell, with_list_for_cmd};
pub use environment::{Environment, variable_key};
pub use exit::Exit;
pub use helper::run_helper;
pub use launch::{Launch, SpawnError, StdinKind, is_shell_word};
#[cfg(unix)]
pub use platform::reap_after;
pub use platform::{
    Child, Input, default_shell, find_program, find_shell, most_open_files, standard_streams,
    termination,
};
pub use pump::{Pump, Sink};
pub use sandbox::{Access, Gap, Sandbox};

//! Holds the release binary under load and at its limits, and fails if it gives way.
//! `cargo bench --bench load -- NAME` runs one section. Linux only.

#[path = "../../tests/it/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "shared with the tests")]
mod support;

#[path = "../sections.rs"]
mod sections;

mod hardship;
mod limits;
mod mixed;
mod stalls;

use std::process::Command;

use support::{Client, Era, Project};

const SECTIONS: [(&str, fn()); 11] = [
    ("stalls", stalls::run),
    ("mixed_calls", mixed::run),
    ("full_disk", hardship::full_disk),
    ("unwritable_home", hardship::unwritable_home),
    ("deaf_client", hardship::deaf_client),
    ("few_descriptors", hardship::few_descriptors),
    ("config_size", limits::config_size),
    ("command_count", limits::command_count),
    ("nesting", limits::nesting),
    ("message_size", limits::message_size),
    ("waiting_calls", limits::waiting_calls),
];

fn main() {
    sections::run_wanted(&SECTIONS);
}

/// mcp-cli, started after a line of sh such as `ulimit -n 256`.
fn after(project: &Project, setup: &str) -> Command {
    let mut command = project.program("sh");
    command.args([
        "-ec",
        &format!("{setup}; exec \"$0\" --config mcp-cli.json \"$@\""),
        env!("CARGO_BIN_EXE_mcp-cli"),
    ]);
    command
}

fn serve_after(project: &Project, setup: &str) -> Client {
    Client::start(after(project, setup), Era::Legacy, false)
}

//! Holds the release binary under load and at its limits, and fails if it gives way.
//! `cargo bench --bench load -- NAME` runs one section. Linux only.

#[path = "../../tests/it/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "shared with the tests")]
mod support;

mod hardship;
mod limits;
mod mixed;

use std::process::Command;
use std::time::Instant;

use support::{Client, Era, Project};

const SECTIONS: [(&str, fn()); 10] = [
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
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    for (name, run) in SECTIONS
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|own| own == name))
    {
        let began = Instant::now();
        run();
        println!("{name}: passed in {:.1} s", began.elapsed().as_secs_f64());
    }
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

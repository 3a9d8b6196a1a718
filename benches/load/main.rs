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

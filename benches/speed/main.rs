//! Times the release binary against what it should match. `cargo bench -- NAME` runs one section.
//! Linux only: memory is read from /proc.

#[path = "../../tests/it/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "shared with the tests")]
mod support;

#[path = "../sections.rs"]
mod sections;

mod calls;
mod cli;
mod configs;
mod features;
mod large_repository;
mod output;
mod peers;
mod research;
mod timing;

const SECTIONS: [(&str, fn()); 8] = [
    ("calls", calls::run),
    ("cli", cli::run),
    ("configs", configs::run),
    ("features", features::run),
    ("large_repository", large_repository::run),
    ("peers", peers::run),
    ("output", output::run),
    ("research", research::run),
];

fn main() {
    sections::run_wanted(&SECTIONS);
}

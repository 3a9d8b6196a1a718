//! Times the release binary against what it should match. `cargo bench -- NAME` runs one section.
//! Linux only: memory is read from /proc.

#[path = "../../tests/it/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "shared with the tests")]
mod support;

mod calls;
mod cli;
mod configs;
mod output;
mod research;
mod timing;

const SECTIONS: [(&str, fn()); 5] = [
    ("calls", calls::run),
    ("cli", cli::run),
    ("configs", configs::run),
    ("output", output::run),
    ("research", research::run),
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
        println!("\n# {name}");
        run();
    }
}

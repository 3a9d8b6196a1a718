//! Scores replies to recorded runs: how many hold all that they should, and how long they are.
//! `cargo bench --bench replies -- FILE...` scores other runs than those in `tests/runs`.

#[path = "../../tests/it/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "shared with the tests")]
mod support;

use std::path::PathBuf;

use serde_json::json;
use support::recorded::{Recorded, Replayer};

const REPLY_BYTES: usize = 8000;

fn main() {
    let named = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'));
    let mut files: Vec<PathBuf> = named.map(PathBuf::from).collect();
    if files.is_empty() {
        files = vec![
            "tests/runs/tuning.jsonl".into(),
            "tests/runs/unseen.jsonl".into(),
        ];
    }
    let mut full = Replayer::new(json!({ "output": "full" }));
    let mut auto = Replayer::new(json!({}));
    for file in files {
        let (passing, failing): (Vec<_>, Vec<_>) = Recorded::all_in(&file)
            .into_iter()
            .partition(|run| run.exit == 0);
        for (kind, runs) in [("failing", failing), ("passing", passing)] {
            if runs.is_empty() {
                continue;
            }
            println!("\n{}: {} {kind} runs", file.display(), runs.len());
            score("the last 8,000 bytes", &runs, |run| {
                let start = run.log.len().saturating_sub(REPLY_BYTES);
                run.log[run.log.ceil_char_boundary(start)..].into()
            });
            score("output: full", &runs, |run| {
                full.reply_to(&run.log, run.exit)
            });
            let incomplete = score("output: auto", &runs, |run| {
                auto.reply_to(&run.log, run.exit)
            });
            if !incomplete.is_empty() {
                println!("  incomplete: {}", incomplete.join(", "));
            }
        }
    }
}

/// Prints the method's figures, and returns the runs whose reply was incomplete.
fn score(
    method: &str,
    runs: &[Recorded],
    mut reply_to: impl FnMut(&Recorded) -> String,
) -> Vec<String> {
    let mut sizes = Vec::new();
    let mut incomplete = Vec::new();
    for run in runs {
        let reply = reply_to(run);
        sizes.push(reply.len());
        if !run.missing_from(&reply).is_empty() {
            incomplete.push(run.id.clone());
        }
    }
    sizes.sort_unstable();
    let complete = 100.0 * (runs.len() - incomplete.len()) as f64 / runs.len() as f64;
    let median = sizes[sizes.len() / 2];
    println!("  {method:<22}{complete:>6.1}% complete, median {median:>5} bytes");
    incomplete
}

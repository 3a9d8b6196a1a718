//! What most servers do, from what all of them do to what fewer do.

use std::collections::HashSet;
use std::path::Path;

use serde_json::json;

use crate::support::recorded::Recorded;
use crate::support::{Client, Era, Project};

pub struct Stage {
    pub name: &'static str,
    work: fn(&mut Client),
}

pub const STAGES: [Stage; 3] = [
    Stage {
        name: "start",
        work: |client| drop(client.tools()),
    },
    Stage {
        name: "call",
        work: |client| {
            client.run("plain").ok();
            client.run("script").ok();
        },
    },
    Stage {
        name: "long_output",
        work: |client| {
            client.run("passes").ok();
            client.run("fails").error();
        },
    },
];

impl Stage {
    pub fn symbols_run_by(&self, binary: &Path) -> HashSet<String> {
        let project = project();
        let mut symbols = HashSet::new();
        // A config's first use is recorded, and later ones read the record.
        for _ in 0..2 {
            let mut traced = project.program("valgrind");
            traced
                .args(["--tool=callgrind", "--demangle=no", "--compress-strings=no"])
                .arg("--callgrind-out-file=../trace.%p")
                .arg(binary)
                .arg("mcp-cli.json");
            let mut client = Client::start(traced, Era::Legacy, false);
            (self.work)(&mut client);
            client.finish();
            let trace = project.read(&format!("../trace.{}", client.pid));
            symbols.extend(trace.lines().filter_map(symbol_in));
        }
        symbols
    }
}

/// In a trace, a function that calls itself has its depth after a quote.
fn symbol_in(line: &str) -> Option<String> {
    let name = line.strip_prefix("fn=")?;
    name.split('\'').next().map(String::from)
}

fn project() -> Project {
    let project = Project::new(json!([
        { "name": "plain", "description": "Names the system", "command": "uname -s" },
        { "name": "script", "command": "sleep 0.1 && uname -s" },
        { "name": "passes", "command": "seq -f 'Processed record %g of the batch' 200000" },
        { "name": "fails", "command": "cat log; exit 1" },
    ]));
    let runs = Recorded::all_in(Path::new("tests/runs/tuning.jsonl"));
    let failures = runs.into_iter().filter(|run| run.exit != 0);
    project.write("log", failures.map(|run| run.log).collect::<String>());
    project
}

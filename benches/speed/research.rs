//! Gathering the input of `analyze_directory`. The stand-in for Gemini answers at once.

use serde_json::json;

use crate::support::{Canned, StandIn, memory};
use crate::timing::{compare, installed, succeed};

pub fn run() {
    let Some(rg) = installed("rg") else { return };
    let gemini = StandIn::new([Canned::text(
        json!({ "summary": "Modules.", "findings": [] }),
    )]);
    let project = gemini.project(json!({ "gemini": { "tools": ["research"] }, "commands": [] }));
    project
        .write(".git/HEAD", "")
        .write(".gitignore", "*.o\n/build\n");
    for index in 0..50_000 {
        let name = format!("src/area{}/unit{}/file{index}.rs", index % 40, index % 1000);
        project.write(&name, format!("pub fn item_{index}() {{}}\n").repeat(20));
    }
    let (mut client, mut edition) = (project.serve(), 0);
    compare(
        "50,000 files",
        11,
        &mut [
            ("rg --files", &mut || {
                succeed(project.program(&rg).args(["--files", "."]))
            }),
            ("analyze_directory", &mut || {
                // A changed file keeps the answer from coming out of the cache.
                edition += 1;
                project.write("README.md", format!("Edition {edition}\n"));
                client
                    .call("analyze_directory", json!({ "path": "." }))
                    .ok();
                assert_eq!(gemini.requests().len(), 1);
            }),
        ],
    );
    println!("  peak memory {:.1} MB", memory(client.pid, "VmHWM"));
}

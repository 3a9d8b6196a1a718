//! Excerpts, search and masking, as output grows.

use std::fmt::Write;

use serde_json::json;

use crate::support::{Era, HttpServer, Project, Reply, Text, memory, run_id};
use crate::timing::{compare, drain, installed, succeed};

const SECRET: &str = "kx81-Zq04-mm37";
const CAUSE: &str = "error: the disk is on fire";

type Decorate = fn(&str) -> String;

/// A megabyte that looks like a build: progress, warnings, addresses, and tests with alarming names.
fn megabyte(decorate: Decorate) -> String {
    let mut text = String::new();
    for index in (0_u64..).map(|index| index * 7919 % 100_003) {
        let line = match index % 23 {
            0 => format!(
                "src/part{index}.c:{}:9: warning: unused variable 'slot{index}'",
                index % 400
            ),
            1 => format!(
                "Downloaded https://packages.example.com/lib{index}/{}.tar.gz (41 kB)",
                index % 9
            ),
            2 => format!("test parser::reports_error_{index} ... ok"),
            3..9 => format!("test store::case_{index} ... ok"),
            _ => format!(
                "[{:>3}%] Building C object lib/CMakeFiles/core.dir/part{index}.c.o",
                index % 100
            ),
        };
        let _ = writeln!(text, "{}", decorate(&line));
        if text.len() >= 1_000_000 {
            break;
        }
    }
    text
}

/// A project whose command prints about `megabytes`, with the cause a third of the way in, and fails.
fn failing(megabytes: usize, decorate: Decorate) -> (Project, String) {
    let copies = megabytes.div_ceil(100);
    let script = format!("cat log{}; exit 1", " log".repeat(copies - 1));
    let mut log = megabyte(decorate).repeat(megabytes / copies);
    log.insert_str(
        log[..log.len() / 3].rfind('\n').unwrap() + 1,
        &format!("{CAUSE}\n"),
    );
    let project = Project::one(&script, json!({})).with("DEPLOY_TOKEN", SECRET);
    project.write("log", log);
    (project, script)
}

fn shows_cause(reply: Reply) {
    reply.error().has(CAUSE).lacks(SECRET);
}

pub fn run() {
    let kinds: [(&str, Decorate); 5] = [
        ("plain", str::to_owned),
        ("colour in every line", |line| {
            format!("\x1b[1;32m{line}\x1b[0m")
        }),
        ("a secret in every line", |line| format!("{line} {SECRET}")),
        ("CRLF, and a diff after each warning", |line| {
            if line.contains("warning") {
                format!("{line}\r\n@@ -1 +1 @@\r\n-old\r\n+new\r")
            } else {
                format!("{line}\r")
            }
        }),
        ("a progress bar under every line", |line| {
            format!("    Building [=====>     ] 41/90\r\x1b[K{line}")
        }),
    ];
    for (kind, decorate) in kinds {
        for (megabytes, rounds) in [(1, 31), (100, 5), (1000, 3)] {
            let (project, script) = failing(megabytes, decorate);
            let mut client = project.serve();
            compare(
                &format!("a failing command, {megabytes} MB, {kind}"),
                rounds,
                &mut [
                    ("bare", &mut || {
                        assert_eq!(drain(project.program("/bin/sh").args(["-c", &script])), 1)
                    }),
                    ("stdio", &mut || shows_cause(client.run("it"))),
                ],
            );
            println!("  peak memory {:.1} MB", memory(client.pid, "VmHWM"));
        }
    }
    other_interfaces();
    one_long_line();
    [1, 60].into_iter().for_each(search);
}

fn other_interfaces() {
    let (project, script) = failing(100, str::to_owned);
    let server = HttpServer::start(&project, &[]);
    compare(
        "a failing command, 100 MB, plain",
        5,
        &mut [
            ("bare", &mut || {
                assert_eq!(drain(project.program("/bin/sh").args(["-c", &script])), 1)
            }),
            ("HTTP", &mut || {
                shows_cause(server.session(Era::Modern).call("it", json!({})))
            }),
            ("mcp-cli run", &mut || {
                assert_eq!(drain(&mut project.command(&["run", "it"])), 1)
            }),
        ],
    );
}

fn one_long_line() {
    let script = format!("cat{}; exit 1", " part".repeat(60));
    let project = Project::one(&script, json!({}));
    project.write("part", "0123456789".repeat(1_000_000));
    let mut client = project.serve();
    compare(
        "one line of 600 MB",
        3,
        &mut [
            ("bare", &mut || {
                assert_eq!(drain(project.program("/bin/sh").args(["-c", &script])), 1)
            }),
            ("stdio", &mut || {
                assert!(client.run("it").error().contains("600000000 bytes"))
            }),
        ],
    );
    println!("  peak memory {:.1} MB", memory(client.pid, "VmHWM"));
}

/// A run keeps 64 MiB, so there is never more than that to search.
fn search(megabytes: usize) {
    let Some(grep) = installed("grep") else {
        return;
    };
    let (project, _) = failing(megabytes, str::to_owned);
    let mut client = project.serve();
    let run = run_id(&client.run("it").error());
    for pattern in ["on fire", "(disk|memory) is [a-z]+ fire|^panic"] {
        compare(
            &format!("a search of {megabytes} MB for `{pattern}`"),
            11,
            &mut [
                ("grep -E", &mut || {
                    succeed(
                        project
                            .program(&grep)
                            .args(["-E", "-n", "-C2", pattern, "log"]),
                    )
                }),
                ("read_output", &mut || {
                    client
                        .call("read_output", json!({ "run": run, "search": pattern }))
                        .ok()
                        .has(CAUSE);
                }),
            ],
        );
    }
    println!("  peak memory {:.1} MB", memory(client.pid, "VmHWM"));
}

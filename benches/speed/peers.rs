//! mcp-cli beside other servers that run commands, and beside the bare commands. Each peer is used if
//! it is on the `PATH`:
//!
//! `cargo install --locked mcp-secure-exec@0.1.0 shell-mcp@0.1.1 just-mcp@0.1.1`

use std::fmt::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Client, Era, Project, Reply, memory};
use crate::timing::{installed, median, milliseconds, succeed};

struct Job {
    name: &'static str,
    script: &'static str,
    at_once: usize,
    rounds: usize,
    /// A part of the reply, so that a refusal can't pass for a quick answer.
    expected: &'static str,
}

#[rustfmt::skip]
const JOBS: [Job; 4] = [
    Job { name: "echo", script: "echo hello", at_once: 1, rounds: 400, expected: "hello" },
    Job { name: "pipe", script: "echo hello | cat", at_once: 1, rounds: 200, expected: "hello" },
    Job { name: "burst", script: "sleep 0.05", at_once: 32, rounds: 3, expected: "" },
    Job { name: "flood", script: "cat flood.log", at_once: 1, rounds: 3, expected: "GET /orders" },
];

const STARTS: usize = 30;
const FLOOD_BYTES: usize = 100_000_000;

struct Server {
    name: &'static str,
    argv: Vec<String>,
    /// The tool's name and arguments, or `None` for a job that it can't run.
    call: fn(&Job) -> Option<(&'static str, Value)>,
}

impl Job {
    fn needs_shell(&self) -> bool {
        self.script.contains('|')
    }
}

impl Server {
    fn start(&self, project: &Project) -> Client {
        let mut command = project.program(&self.argv[0]);
        command.args(&self.argv[1..]);
        Client::start(command, Era::Legacy, false)
    }

    fn time(&self, client: &mut Client, job: &Job) -> Option<f64> {
        let (tool, arguments) = (self.call)(job)?;
        Some(milliseconds(|| {
            let calls: Vec<_> = (0..job.at_once)
                .map(|_| client.begin_call(tool, arguments.clone()))
                .collect();
            for id in calls {
                assert!(
                    Reply::of(&client.wait(id)).ok().contains(job.expected),
                    "{}",
                    self.name
                );
            }
        }))
    }
}

fn project() -> Project {
    let commands = JOBS.map(|job| json!({ "name": job.name, "command": job.script }));
    let project = Project::new(json!(commands));
    let mut flood = String::new();
    while flood.len() < FLOOD_BYTES {
        let id = flood.len() * 7919 % 1_000_003;
        let _ = writeln!(
            flood,
            "10.0.{}.{} GET /orders/{id} 200 {} bytes",
            id % 7,
            id % 251,
            id % 9000
        );
    }
    let recipes = JOBS.map(|job| format!("{}:\n    {}\n", job.name, job.script));
    project
        .write("flood.log", flood)
        .write("justfile", recipes.concat())
        .write(
            ".shell-mcp.toml",
            format!("allow = {}", json!(JOBS.map(|job| job.script))),
        );
    // One peer limits its rate of calls and logs each, which isn't what is being timed.
    let limits = ["MAX_CONCURRENT", "RATE_LIMIT_RPS", "RATE_LIMIT_BURST"];
    let lifted = limits.iter().fold(project, |project, limit| {
        project.with(&format!("MCP_EXEC_{limit}"), 1_000_000)
    });
    lifted.with("MCP_EXEC_LOG_LEVEL", "error")
}

fn servers(project: &Project) -> Vec<Server> {
    let ours = Server {
        name: "mcp-cli",
        argv: vec![env!("CARGO_BIN_EXE_mcp-cli").into(), "mcp-cli.json".into()],
        call: |job| Some((job.name, json!({}))),
    };
    let plain_jobs = JOBS.iter().filter(|job| !job.needs_shell());
    let listed =
        plain_jobs.flat_map(|job| ["--cmd".into(), format!("{}|\"{}\"", job.name, job.script)]);
    let peers = [
        Server {
            name: "mcp-secure-exec",
            argv: ["--transport".into(), "stdio".into()]
                .into_iter()
                .chain(listed)
                .collect(),
            call: |job| (!job.needs_shell()).then(|| (job.name, json!({}))),
        },
        Server {
            name: "shell-mcp",
            argv: vec!["--root".into(), project.path("").display().to_string()],
            call: |job| {
                (!job.needs_shell()).then(|| ("shell_exec", json!({ "command": job.script })))
            },
        },
        Server {
            name: "just-mcp",
            argv: vec!["--stdio".into()],
            call: |job| Some(("run_recipe", json!({ "recipe_name": job.name }))),
        },
    ];
    let found = peers.into_iter().filter_map(|mut peer| {
        peer.argv.insert(0, installed(peer.name)?);
        Some(peer)
    });
    [ours].into_iter().chain(found).collect()
}

fn time_bare(project: &Project, job: &Job) -> f64 {
    let mut words: Vec<String> = job.script.split(' ').map(String::from).collect();
    if job.needs_shell() {
        words = ["sh", "-c", job.script].map(String::from).into();
    }
    let mut command = project.program(&installed(&words[0]).unwrap());
    command.args(&words[1..]);
    milliseconds(|| {
        if job.at_once == 1 {
            return succeed(&mut command);
        }
        let children: Vec<_> = (0..job.at_once)
            .map(|_| command.stdout(Stdio::null()).spawn().unwrap())
            .collect();
        for mut child in children {
            child.wait().unwrap();
        }
    })
}

pub fn run() {
    let project = project();
    let servers = servers(&project);
    // A row for each server and then the bare command; a column for the start and then each job.
    let mut times = vec![vec![Vec::new(); 1 + JOBS.len()]; servers.len() + 1];
    for _ in 0..STARTS {
        for (server, row) in servers.iter().zip(&mut times) {
            let mut started = None;
            row[0].push(milliseconds(|| {
                drop(started.insert(server.start(&project)).tools())
            }));
        }
    }
    let mut clients: Vec<_> = servers
        .iter()
        .map(|server| server.start(&project))
        .collect();
    for (column, job) in (1..).zip(&JOBS) {
        for _ in 0..job.rounds {
            times[servers.len()][column].push(time_bare(&project, job));
            for ((server, client), row) in servers.iter().zip(&mut clients).zip(&mut times) {
                row[column].extend(server.time(client, job));
            }
        }
    }
    let headings = ["start"]
        .into_iter()
        .chain(JOBS.map(|job| job.name))
        .chain(["memory"]);
    println!(
        "{:<18}{}",
        "ms; MB",
        headings
            .map(|heading| format!("{heading:>9}"))
            .collect::<String>()
    );
    let names = servers.iter().map(|server| server.name).chain(["bare"]);
    for (index, (name, row)) in names.zip(times).enumerate() {
        let medians = row
            .into_iter()
            .map(|times| (!times.is_empty()).then(|| median(times)));
        let peak = clients.get(index).map(|client| memory(client.pid, "VmHWM"));
        let cell = |figure: Option<f64>| {
            figure.map_or(format!("{:>9}", "-"), |figure| format!("{figure:>9.2}"))
        };
        println!(
            "{name:<18}{}",
            medians.chain([peak]).map(cell).collect::<String>()
        );
    }
}

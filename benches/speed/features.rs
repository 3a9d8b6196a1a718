//! What each feature adds to a call, through each interface, at its usual size and at ten times that.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::recorded::Recorded;
use crate::support::{Era, HttpServer, Project};
use crate::timing::{compare, drain};

const ROUNDS: usize = 41;

/// A project whose command `it` uses the feature, at a size.
type SetUp = fn(usize) -> Case;

struct Case {
    project: Project,
    script: &'static str,
    worktree: Option<String>,
}

impl Case {
    fn new(script: &'static str, mut config: Value) -> Self {
        config["commands"] = json!([{ "name": "it", "command": script }]);
        Self {
            project: Project::new(config),
            script,
            worktree: None,
        }
    }
}

const FEATURES: [(&str, usize, SetUp); 5] = [
    ("a sandbox with this many writable folders", 5, sandbox),
    ("a call into one of this many worktrees", 5, worktrees),
    ("this many included configs", 3, includes),
    (
        "100 kB of output beside this many dotenv secrets",
        20,
        dotenv,
    ),
    ("folding this many kB of failed tests", 100, folding),
];

pub fn run() {
    for (title, usual, set_up) in FEATURES {
        for size in [usual, 10 * usual] {
            time(&format!("{title}: {size}"), &set_up(size));
        }
    }
}

fn time(title: &str, case: &Case) {
    let Case {
        project, script, ..
    } = case;
    let mut arguments = json!({});
    let mut words = vec!["run".to_owned(), "it".into(), "--as-agent".into()];
    if let Some(worktree) = &case.worktree {
        arguments["worktree"] = worktree.as_str().into();
        words.push(format!("worktree={worktree}"));
    }
    let mut stdio = project.serve();
    let server = HttpServer::start(project, &[]);
    let mut http = server.session(Era::Modern);
    let bare = || drain(project.program("/bin/sh").args(["-c", script]));
    let code = bare();
    let check =
        |reply: crate::support::Reply| assert_eq!(reply.is_error, code != 0, "{}", reply.text);
    compare(
        title,
        ROUNDS,
        &mut [
            ("bare", &mut || assert_eq!(bare(), code)),
            ("stdio", &mut || check(stdio.call("it", arguments.clone()))),
            ("HTTP", &mut || check(http.call("it", arguments.clone()))),
            ("mcp-cli run", &mut || {
                assert_eq!(drain(project.command(&[]).args(&words)), code)
            }),
        ],
    );
}

fn sandbox(folders: usize) -> Case {
    let writable: Vec<_> = (0..folders).map(|index| format!("out{index}")).collect();
    Case::new(
        "uname -s",
        json!({ "sandbox": { "write": writable, "caches": true } }),
    )
}

fn worktrees(count: usize) -> Case {
    let case = Case::new("uname -s", json!({}));
    case.project
        .git(&["init"])
        .git(&["add", "."])
        .git(&["commit", "-m", "first"]);
    for index in 0..count {
        case.project
            .git(&["worktree", "add", &format!("../tree{index}")]);
    }
    let worktree = case.project.path("../tree1").display().to_string();
    Case {
        worktree: Some(worktree),
        ..case
    }
}

fn includes(count: usize) -> Case {
    let names: Vec<_> = (0..count)
        .map(|index| format!("part{index}.json"))
        .collect();
    let case = Case::new("uname -s", json!({ "include": names }));
    for (part, name) in names.iter().enumerate() {
        let command = |index| json!({ "name": format!("task_{part}_{index}"), "command": "true" });
        let commands: Value = (0..10).map(command).collect();
        case.project
            .write(name, json!({ "commands": commands }).to_string());
    }
    case
}

fn dotenv(secrets: usize) -> Case {
    let case = Case::new("cat log", json!({}));
    let secret = |index: usize| {
        format!(
            "SERVICE{index}_TOKEN=k{:x}Zq\n",
            (index + 1) * 0x9e37_79b9_7f4a
        )
    };
    let line = |index| format!("processing order {index} for the north warehouse\n");
    case.project
        .write(".env", (0..secrets).map(secret).collect::<String>())
        .write("log", (0..2200).map(line).collect::<String>());
    case
}

fn folding(kilobytes: usize) -> Case {
    let case = Case::new("cat log; exit 1", json!({}));
    let runs = Recorded::all_in(Path::new("tests/runs/unseen.jsonl"));
    let failures = runs
        .iter()
        .filter(|run| run.id.starts_with("pytest") && run.exit != 0);
    let logs: String = failures.map(|run| run.log.as_str()).collect();
    let log = logs.repeat((kilobytes * 1000).div_ceil(logs.len()));
    case.project.write(
        "log",
        &log[log.ceil_char_boundary(log.len() - kilobytes * 1000)..],
    );
    case
}

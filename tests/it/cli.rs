use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::support::{Project, Text};

#[test]
fn run_gives_the_commands_output_and_exit_code() {
    let project = Project::new(json!([
        { "name": "greet", "command": r#"echo "$WHO" "$@"; exit 7"#, "arguments": ["WHO", { "name": "MORE", "list": true }] },
        { "name": "grep", "command": "exit 1", "okExitCodes": [0, 1] },
        { "name": "hang", "command": "sleep 300", "timeout": 0.1 },
        { "name": "long", "command": "seq 100000" },
    ]));
    let finished = project
        .cli(&["run", "greet", "WHO=a=b", "MORE=x", "MORE=y z"])
        .exits(7);
    assert_eq!(
        (&*finished.stdout, &*finished.stderr),
        ("a=b x y z\n", "error: greet: exit code 7\n")
    );
    project.cli(&["run", "grep"]).exits(0);
    project
        .cli(&["run", "hang"])
        .exits(124)
        .stderr
        .has("timed out");
    assert_eq!(
        project.cli(&["run", "long"]).stdout.lines().count(),
        100_000
    );
    assert!(
        project
            .cli(&["run", "long", "--as-agent"])
            .exits(0)
            .stdout
            .has("left out")
            .len()
            <= 8001
    );
    assert_eq!(project.audit()[0]["client"], "mcp-cli run");
}

#[test]
fn a_command_answers_to_its_name_as_written_too() {
    let project = Project::new(json!([{ "name": "test:unit", "command": "echo hi" }]));
    assert_eq!(project.cli(&["run", "test:unit"]).exits(0).stdout, "hi\n");
    project
        .cli(&["smoke", "test:unit"])
        .exits(0)
        .stdout
        .has("1 passed");
}

#[test]
fn slips_are_usage_errors_with_advice() {
    let project =
        Project::new(json!([{ "name": "build", "command": "echo $A", "arguments": ["A"] }]));
    for (arguments, advice) in [
        (&["run", "biuld"][..], "Did you mean `build`?"),
        (&["run", "build", "x"], "Write A=VALUE"),
        (&["run", "build"], "missing argument `A`"),
        (&["run", "build", "A=1", "A=2"], "given twice"),
        (&["chek"], "Did you mean `check`?"),
        (&["instal", "claude"], "Did you mean `install`?"),
        (&["serve"], "To serve, leave it out"),
        (
            &[
                "-C",
                "../home",
                "install",
                "vscode",
                "--config",
                "../project/mcp-cli.json",
            ],
            "outside this folder",
        ),
        (&["mcp-cli.json", "check"], "--config"),
        (&["-C", "nowhere", "list"], "can't enter nowhere"),
        (&["-C", "../home", "list"], "mcp-cli init"),
    ] {
        project.cli(arguments).exits(2).stderr.has(advice);
    }
}

#[test]
fn the_config_is_searched_for_up_to_the_repositorys_root() {
    let project = Project::empty();
    project
        .write(
            ".vscode/mcp-cli.json",
            r#"{ "commands": [{ "name": "it", "command": "cat marker" }] }"#,
        )
        .write("marker", "at the top")
        .write("a/b/x", "");
    for folder in ["a/b", ".vscode"] {
        assert_eq!(
            project.cli(&["run", "it", "-C", folder]).exits(0).stdout,
            "at the top"
        );
    }
    project
        .write("a/.git", "")
        .cli(&["-C", "a/b", "list"])
        .exits(2);
    project
        .cli(&[
            "-C",
            "a/b",
            "list",
            "--config",
            "../../.vscode/mcp-cli.json",
        ])
        .exits(0);
}

#[test]
fn a_persons_run_needs_no_approval_but_a_tools_does() {
    let project = Project::new(json!([]));
    project.serve().finish();
    project.configure(
        json!([{ "name": "new", "command": "true" }, { "name": "drop", "command": "true", "risk": "dangerous" }]),
    );
    project.cli(&["run", "new"]).exits(0);
    project.cli(&["run", "drop"]).exits(2).stderr.has("--yes");
    project.cli(&["run", "drop", "--yes"]).exits(0);
    project.write("other.json", project.read("mcp-cli.json"));
    let inside = project.with("MCP_CLI_TOOL", "shell");
    for config in ["mcp-cli.json", "other.json"] {
        inside
            .cli(&["run", "new", "--yes", "--config", config])
            .exits(2)
            .stderr
            .has("no person has approved");
    }
    inside
        .cli(&["smoke", "drop", "--yes"])
        .exits(1)
        .stdout
        .has("dangerous");
    inside
        .cli(&["trust", "--yes"])
        .exits(2)
        .stderr
        .has("for a person");
}

#[test]
fn list_is_a_plain_table_or_what_a_client_gets() {
    let project = Project::new(
        json!(["echo \u{1b}[2J", { "name": "test", "description": "Tests", "command": "true", "risk": "readOnly", "arguments": ["A", { "name": "B", "optional": true }] }]),
    );
    let table = project.cli(&["list"]).exits(0).stdout;
    let rows: Vec<_> = table.lacks("\u{1b}").lines().collect();
    assert_eq!(rows[0].find("DESCRIPTION"), rows[2].find("Tests"));
    rows[2].has("A [B]").has("readOnly");
    assert_eq!(
        project.cli(&["list", "--json"]).json()["tools"],
        json!(project.serve().tools())
    );
}

#[test]
fn completions_and_help_are_printed() {
    let project = Project::empty();
    project.write(
        "script",
        project.cli(&["completions", "bash"]).exits(0).stdout,
    );
    let complete = ". ./script; COMP_WORDS=(mcp-cli run --as) COMP_CWORD=2; _mcp__cli mcp-cli --as run; echo $COMPREPLY";
    assert_eq!(
        project
            .program("bash")
            .args(["-c", complete])
            .output()
            .unwrap()
            .stdout,
        b"--as-agent\n"
    );
    project
        .cli(&["run", "--help"])
        .exits(0)
        .stdout
        .has("Examples:");
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    let project = Project::new(
        [json!({ "name": "it", "command": "yes" })]
            .into_iter()
            .chain(vec![json!("true"); 5000])
            .collect(),
    );
    for (arguments, code) in [(&["list"][..], 0), (&["run", "it"], 141)] {
        let mut child = project
            .command(arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        BufReader::new(child.stdout.take().unwrap()).lines().next();
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), &*output.stderr),
            (Some(code), &b""[..])
        );
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_the_children() {
    use rustix::process::{Pid, Signal, kill_process};
    for subcommand in ["run", "smoke"] {
        let project = Project::one("exec 3>tether; sleep 300 & wait", json!({}));
        let (tether, mut child) = (
            crate::support::Tether::new(&project, "tether"),
            project
                .command(&[subcommand, "it"])
                .stdout(Stdio::null())
                .spawn()
                .unwrap(),
        );
        tether.wait_until_held();
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        tether.wait_until_released();
        assert_eq!(child.wait().unwrap().code(), Some(130));
    }
}

/// A repl gives the inner mcp-cli a terminal, and `send_input` types on it.
#[cfg(unix)]
#[test]
fn on_a_terminal_a_person_is_asked() {
    let project = Project::new(json!([
        { "name": "terminal", "repl": true, "ready": "y/N", "command": "unset MCP_CLI_TOOL; \"$SELF\" run deploy" },
        { "name": "deploy", "command": "echo deployed | tr a-z A-Z", "risk": "confirm" },
    ]));
    let project = project.with("SELF", env!("CARGO_BIN_EXE_mcp-cli"));
    let mut client = project.serve();
    for (typed, result) in [("n", "not confirmed"), ("y", "DEPLOYED")] {
        let id = crate::support::run_id(client.run("terminal").ok().has("$ echo deployed"));
        client
            .call("send_input", json!({ "run": id, "text": typed }))
            .ok()
            .has(result);
    }
}

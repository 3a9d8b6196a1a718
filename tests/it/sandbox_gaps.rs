//! The sandbox on a machine that allows no user namespaces, as in Docker.

use std::process::Command;

use serde_json::json;

use crate::support::{Client, Era, Project, Tether, Text, has_namespaces, landlock_version};

/// mcp-cli, where it can't make a user namespace.
fn restricted(project: &Project, arguments: &[&str]) -> Command {
    if !has_namespaces() {
        return project.command(arguments);
    }
    restricted_after("true", project, arguments)
}

/// The same, once `setup` has run with mounts of its own.
fn restricted_after(setup: &str, project: &Project, arguments: &[&str]) -> Command {
    let mut command = project.program("unshare");
    let script = format!(r#"{setup} && echo 0 >/proc/sys/user/max_user_namespaces && exec "$@""#);
    command
        .args([
            "-Urm",
            "sh",
            "-c",
            &script,
            "-",
            env!("CARGO_BIN_EXE_mcp-cli"),
        ])
        .args(arguments);
    command
}

fn building() -> Project {
    let script =
        "touch made $TMPDIR/a && echo built; cat ~/.ssh/id; touch /var/tmp/mcp-cli-escaped-$$";
    let project = Project::one(
        script,
        json!({ "sandbox": { "write": ["."] }, "okExitCodes": [0, 1] }),
    );
    project.write("../home/.ssh/id", "private");
    project
}

#[test]
fn what_is_left_open_is_asked_about_once() {
    let project = building();
    let serve = |can_ask| {
        Client::start(
            restricted(&project, &["--trust-edits"]),
            Era::Legacy,
            can_ask,
        )
    };
    serve(false)
        .run("it")
        .error()
        .has("can't enforce the whole sandbox")
        .has("mcp-cli trust");
    assert!(!project.has("made"));
    let mut client = serve(true);
    let reply = client.run("it").ok();
    client.questions[0].has("Run `it`, with a weaker sandbox from now on?");
    if landlock_version() >= 2 {
        client.questions[0]
            .has("- change .git, the config")
            .has("- reach the network");
        reply.has("built").has("Permission denied").lacks("private");
        assert_eq!(reply.matches("Permission denied").count(), 2, "{reply}");
    }
    serve(false).run("it").ok();
}

#[test]
fn trust_accepts_it_and_run_and_check_only_tell() {
    let project = building();
    let said = |arguments: &[&str]| {
        let output = restricted(&project, arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap())
    };
    said(&["run", "it"])[1].has("can't enforce the whole sandbox");
    said(&["check", "--strict"])[0]
        .has("note: ")
        .has("Allow user namespaces");
    said(&["trust", "--yes"])[0].has("a weaker sandbox");
    Client::start(restricted(&project, &[]), Era::Legacy, false)
        .run("it")
        .ok()
        .has("built");
}

fn accept_gaps(project: &Project) {
    let output = restricted(project, &["trust", "--yes"]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn assert_gaps_are_unaccepted(server: Command) {
    Client::start(server, Era::Legacy, false)
        .run("it")
        .error()
        .has("can't enforce the whole sandbox");
}

#[test]
fn accepted_gaps_hold_for_no_other_repository() {
    let project = building();
    accept_gaps(&project);
    let other = building().with("HOME", project.path("../home").display());
    assert_gaps_are_unaccepted(restricted(&other, &["--trust-edits"]));
}

#[test]
fn accepted_gaps_hold_for_no_other_machine_that_shares_the_home() {
    if !has_namespaces() || !std::fs::exists("/etc/machine-id").unwrap() {
        return eprintln!("skipped: this machine's id can't be replaced");
    }
    let project = building();
    accept_gaps(&project);
    project.write("../machine-id", "0123456789abcdef0123456789abcdef\n");
    let become_another = "mount --bind ../machine-id /etc/machine-id";
    assert_gaps_are_unaccepted(restricted_after(become_another, &project, &[]));
}

#[test]
fn accepted_gaps_cover_no_further_one() {
    if landlock_version() < 2 {
        return eprintln!("skipped: with no Landlock, every gap is there from the start");
    }
    let sandboxed = |network: bool| json!([{ "name": "it", "command": "true", "sandbox": { "write": ["."], "network": network } }]);
    let project = Project::new(sandboxed(true));
    accept_gaps(&project);
    let serve = || restricted(&project, &["--trust-edits"]);
    Client::start(serve(), Era::Legacy, false).run("it").ok();
    project.configure(sandboxed(false));
    assert_gaps_are_unaccepted(serve());
}

#[test]
fn a_sandbox_that_is_whole_by_denying_more_just_runs() {
    if landlock_version() < 6 {
        return eprintln!("skipped: this kernel's Landlock can't keep signals in");
    }
    let script = format!(
        "exec 3>out/tether; cat source ~/.ssh/id; touch new || echo denied; sleep 300 >/dev/null 2>&1 & \
         kill -0 {} || echo unsignalled; echo >/dev/udp/127.0.0.1/9 || echo offline",
        std::process::id()
    );
    let project = Project::one(
        &script,
        json!({ "sandbox": { "write": ["out"] }, "shell": ["bash", "-c"] }),
    );
    project
        .write("source", "readable")
        .write("../home/.ssh/id", "private")
        .write("out/a", "");
    let tether = Tether::new(&project, "out/tether");
    let mut client = Client::start(restricted(&project, &["mcp-cli.json"]), Era::Legacy, false);
    client
        .run("it")
        .ok()
        .has("readable")
        .has("denied\n")
        .has("unsignalled")
        .has("offline")
        .lacks("private");
    tether.wait_until_held().wait_until_released();
}

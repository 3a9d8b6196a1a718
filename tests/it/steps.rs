use serde_json::json;

use crate::support::{Era, Project, Text};

#[test]
fn steps_run_in_order_up_to_the_first_failure() {
    let project = Project::new(json!([
        { "name": "greet", "command": "echo \"hello $WHO\"; cat here", "arguments": ["WHO"], "workingDirectory": "sub" },
        { "name": "fail", "command": "echo \"no, $WHO\"; exit 3", "arguments": ["WHO"] },
        { "name": "never", "command": "touch ran" },
        { "name": "inner", "steps": ["greet", "fail"] },
        { "name": "all", "steps": ["inner", "never"] },
    ]));
    let mut client = project.write("sub/here", "in sub").serve();
    assert_eq!(client.tools()[4]["inputSchema"]["required"], json!(["WHO"]));
    let reply = client.call("all", json!({ "WHO": "you" })).error();
    assert!(reply.starts_with("exit code 3 in step fail\ngreet: exit code 0 ("));
    reply
        .has("never: not run")
        .has("--- greet ---\nhello you\nin sub\n--- fail ---\nno, you\n");
    assert!(!project.has("ran"));
}

#[test]
fn the_excerpt_is_of_the_step_that_failed_and_timeouts_are_each_steps_own() {
    let project = Project::new(json!([
        { "name": "noisy", "command": "echo 'error: expected by a test'; seq 9000" },
        { "name": "hang", "command": "echo stuck here; sleep 300", "timeout": 1 },
        { "name": "all", "steps": ["noisy", "hang"] },
    ]));
    project
        .serve()
        .run("all")
        .error()
        .has("timed out after 1s in step hang")
        .has("stuck here")
        .has("run=")
        .lacks("expected by a test");
}

#[cfg(unix)]
#[test]
fn a_background_step_stays_up_until_the_last_one_ends() {
    let project = Project::new(json!([
        { "name": "server", "command": "exec 3>tether; echo $$ >pid; echo up; sleep 300", "background": true, "ready": "up" },
        { "name": "probe", "command": "kill -0 $(cat pid) && echo reached" },
        { "name": "e2e", "steps": ["server", "probe"] },
    ]));
    let (tether, mut client) = (
        crate::support::Tether::new(&project, "tether"),
        project.serve(),
    );
    client.run("e2e").ok().has("server: ready").has("reached");
    tether.wait_until_held().wait_until_released();
}

#[cfg(unix)]
#[test]
fn a_background_step_that_dies_says_so() {
    let project = Project::new(json!([
        { "name": "quitter", "command": "echo port in use", "background": true, "ready": "up" },
        { "name": "server", "command": "echo $$ >pid; echo up; cat request; echo boom; exit 3", "background": true, "ready": "up" },
        { "name": "probe", "command": "echo GET >request; while kill -0 $(cat pid) 2>&-; do :; done; exit 7" },
        { "name": "early", "steps": ["quitter", "probe"] },
        { "name": "late", "steps": ["server", "probe"] },
    ]));
    project.make_pipes(&["request"]);
    let mut client = project.serve();
    client
        .run("early")
        .error()
        .has("exit code 0 before `ready` matched in step quitter")
        .has("probe: not run");
    client
        .run("late")
        .error()
        .has(", then exit code 3")
        .has("--- server, meanwhile ---\nGET\nboom\n");
}

#[cfg(unix)]
#[test]
fn a_background_step_is_shared_with_other_calls() {
    let project = Project::new(json!([
        { "name": "server", "command": "echo start >>starts; echo up; sleep 300", "background": true, "ready": "up" },
        { "name": "probe", "command": "cat gate" },
        { "name": "e2e", "steps": ["server", "probe"] },
    ]));
    project.make_pipes(&["gate"]);
    let mut client = project.serve();
    let sequence = client.begin_call("e2e", json!({}));
    let gate = std::fs::File::options()
        .write(true)
        .open(project.path("gate"))
        .unwrap();
    client.run("server").ok().has("already running");
    drop(gate);
    crate::support::Reply::of(&client.wait(sequence)).ok();
    client.run("server").ok().has("already running");
    assert_eq!(project.read("starts"), "start\n");
}

#[test]
fn every_step_passes_its_gates_in_one_question_before_any_starts() {
    let config = |second: &str| {
        json!([
            { "name": "first", "command": "touch ran" },
            { "name": "second", "command": second },
            { "name": "third", "command": "echo deploying", "risk": "confirm" },
            { "name": "all", "steps": ["first", "second", "third"], "risk": "readOnly" },
        ])
    };
    let project = Project::new(config("true"));
    let mut client = project.serve_attended(Era::Legacy, &[]);
    assert_eq!(client.tools()[3]["annotations"]["readOnlyHint"], false);
    project.configure(config("echo edited"));
    let yes = std::mem::replace(&mut client.answer, json!({ "action": "decline" }));
    client.run("all").error();
    assert!(!project.has("ran"));
    client.answer = yes;
    client.run("all").ok();
    assert_eq!(client.questions.len(), 2);
    client.questions[1]
        .has("+ command: echo edited")
        .has("$ echo deploying");
}

#[test]
fn faulty_steps_are_config_errors() {
    let project = Project::new(json!([
        { "name": "a", "steps": ["b"] },
        { "name": "b", "steps": ["a", "tset"] },
        { "name": "test", "command": "true", "arguments": ["N"] },
        { "name": "count", "command": "true", "arguments": [{ "name": "N", "type": "integer" }] },
        { "name": "both", "steps": ["test", "count"], "sandbox": true },
    ]));
    let errors = project.cli(&["check"]).exits(1).stderr;
    errors
        .has("among its own steps")
        .has("did you mean `test`?")
        .has("declares `N` differently")
        .has("`sandbox` has no effect");
    let doubling =
        (1..40).map(|n| json!({ "name": format!("s{n}"), "steps": [format!("s{}", n - 1), format!("s{}", n - 1)] }));
    project.configure(
        doubling
            .chain([json!({ "name": "s0", "command": "true" })])
            .collect(),
    );
    project
        .cli(&["check"])
        .exits(1)
        .stderr
        .has("limit of 1000 steps");
}

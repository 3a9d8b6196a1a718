//! Whatever else is stuck, requests are answered and timeouts fire.

use std::fs::File;
use std::process::Stdio;

use serde_json::json;

use crate::support::{Era, Project, Reply, Tether, Text, run_id};

fn hold_lock(project: &Project, name: &str) -> File {
    let file = File::open(project.path(&format!("../home/.local/state/mcp-cli/{name}"))).unwrap();
    file.lock().unwrap();
    file
}

#[test]
fn a_locked_audit_log_holds_up_nothing_and_loses_nothing() {
    let project = Project::new(json!([
        { "name": "quick", "command": "true" },
        { "name": "slow", "command": "sleep 300", "timeout": 0.1 },
    ]));
    let mut client = project.serve();
    client.run("quick").ok();
    let _lock = hold_lock(&project, "audit.jsonl");
    let slow = client.begin_call("slow", json!({}));
    client.request("ping", json!({}));
    Reply::of(&client.wait(slow)).error().has("timed out");
    assert_eq!(project.audit().len(), 2);
}

#[test]
fn locked_approvals_hold_up_only_the_call_that_changes_them() {
    let old = json!({ "name": "old", "command": "true" });
    let project = Project::new(json!([old]));
    let mut client = project.serve_attended(Era::Modern, &[]);
    project.configure(json!([old, { "name": "new", "command": "true" }]));
    let state =
        client.request("tools/call", json!({ "name": "new" }))["result"]["requestState"].clone();
    let lock = hold_lock(&project, "approvals.lock");
    let answers = json!({ "approval": crate::support::yes() });
    let approving = client.begin(
        "tools/call",
        json!({ "name": "new", "requestState": state, "inputResponses": answers }),
    );
    client.run("old").ok();
    drop(lock);
    Reply::of(&client.wait(approving)).ok();
}

#[test]
fn an_unread_stderr_holds_up_nothing() {
    let project = Project::new(json!([]));
    let mut client = project.serve_with(&["-v"]);
    for _ in 0..300 {
        client.request("tools/call", json!({ "name": "x".repeat(1000) }));
    }
}

#[test]
fn a_timeout_fires_while_nobody_reads_stdout() {
    let project = Project::new(json!([
        { "name": "loud", "command": "seq 100000; exit 1", "maxOutputBytes": 500_000 },
        { "name": "flood", "command": "exec 3>tether; yes", "timeout": 1 },
    ]));
    for (words, code) in [
        (&["run", "flood"][..], 124),
        (&["smoke", "loud", "flood", "-j", "2"], 1),
    ] {
        let _ = std::fs::remove_file(project.path("tether"));
        let tether = Tether::new(&project, "tether");
        let child = project
            .command(words)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        tether.wait_until_held().wait_until_released();
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(code));
        assert!(
            output.stdout.len() < 8 << 20,
            "the command was not held back"
        );
    }
}

#[test]
fn a_cancelled_search_ends() {
    let project = Project::one(
        "awk 'BEGIN { for (;;) print rand() rand() \"é\" rand() rand() }' | head -c 30000000",
        json!({}),
    );
    let mut client = project.serve();
    let id = run_id(&client.run("it").ok());
    // This would take many minutes. The call is logged only once the search has returned.
    let search = client.begin_call(
        "read_output",
        json!({ "run": id, "search": r"(?:\w{0,9}\b.?){30}\b\s\d" }),
    );
    client.tools();
    client.cancel(search);
    let deadline = std::time::Instant::now() + crate::support::PATIENCE / 3;
    while project.audit().len() < 2 {
        assert!(std::time::Instant::now() < deadline);
    }
}

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{Era, Project, STATE, Text, yes};

fn approvals_file(project: &Project) -> String {
    let files = project
        .path(&format!("{STATE}/approvals"))
        .read_dir()
        .unwrap()
        .flatten();
    let name = files
        .map(|file| file.file_name().into_string().unwrap())
        .find(|name| name.ends_with(".json"))
        .unwrap();
    format!("{STATE}/approvals/{name}")
}

#[test]
fn every_call_and_refusal_is_logged_without_secrets() {
    let project = Project::one(
        "exit 3",
        json!({ "arguments": ["A", "PASSWORD"], "envVars": { "X_TOKEN": "a1b2c3d4e5f6" }, "envFile": ".env" }),
    );
    let mut client = project.write(".env", "DB_PASSWORD=f6e5d4c3b2a1").serve();
    client
        .call("it", json!({ "A": "see a1b2c3d4e5f6", "PASSWORD": "pw" }))
        .error();
    client.run("it").error();
    client.request("tools/call", json!({ "name": "no\u{1b}[2Jpe" }));
    let log = project.audit();
    assert_eq!(
        log[0]["arguments"],
        json!({ "A": "see [masked]", "PASSWORD": "[masked]" })
    );
    assert_eq!(
        json!([
            log[0]["version"],
            log[0]["client"],
            log[0]["tool"],
            log[0]["ending"]
        ]),
        json!([2, "tests", "it", "exit code 3"])
    );
    assert!(
        log[0]["time"].is_string() && log[0]["durationMs"].is_u64() && log[0]["config"].is_string()
    );
    project
        .cli(&["log"])
        .stdout
        .has("exit code 3")
        .has("refused: missing argument")
        .has("refused: unknown tool")
        .lacks("\u{1b}");
    assert_eq!(project.cli(&["log", "-n", "1", "--json"]).json(), log[2]);
    project
        .read(&approvals_file(&project))
        .has("X_TOKEN")
        .lacks("a1b2c3d4e5f6")
        .lacks("f6e5d4c3b2a1");
    #[cfg(unix)]
    for name in [
        STATE.into(),
        approvals_file(&project),
        format!("{STATE}/audit.jsonl"),
    ] {
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&project.path(&name).metadata().unwrap()) & 0o077,
            0
        );
    }
}

#[test]
fn the_log_is_capped_and_a_torn_line_is_removed() {
    let (project, log) = (
        Project::one("true", json!({})),
        format!("{STATE}/audit.jsonl"),
    );
    let mut client = project.write(&log, "{}\n".repeat(3 << 20)).serve();
    client.run("it").ok();
    assert!(project.has(&format!("{STATE}/audit.1.jsonl")));
    project.write(&log, project.read(&log) + &"{\"torn\":\"".repeat(200));
    client.run("it").ok();
    assert_eq!(project.raw_audit().len(), 4);
}

#[test]
fn damaged_state_approves_nothing_and_says_how_to_recover() {
    for damage in ["", "{\"version\":2,\"con", "[]", "{\"version\":2}"] {
        let project = Project::one("echo hi", json!({}));
        project.serve().finish();
        let mut client = project.write(&approvals_file(&project), damage).serve();
        client
            .run("it")
            .error()
            .has("are damaged")
            .has("mcp-cli trust");
        project.cli(&["trust", "--yes"]).exits(0);
        client.run("it").ok();
    }
}

#[test]
fn state_from_a_newer_version_is_left_alone() {
    let project = Project::one("echo hi", json!({}));
    project.serve().finish();
    project
        .write(&approvals_file(&project), r#"{"version":3}"#)
        .serve()
        .run("it")
        .error()
        .has("newer mcp-cli");
    project.cli(&["trust", "--yes"]).exits(1);
    assert_eq!(project.read(&approvals_file(&project)), r#"{"version":3}"#);
}

/// The sample was written by release 0.1.0, for this config and this `.env`.
fn approved_in_format_1(test: &str, env: &str) -> Project {
    let project = Project::new(json!({ "envFile": ".env", "sandbox": false, "commands": [
        { "name": "build", "command": "echo built" },
        { "name": "test", "command": test, "envVars": { "A": "1" } },
    ] }));
    let config = project.path("mcp-cli.json");
    let digest = Sha256::digest(config.as_os_str().as_encoded_bytes());
    let name: String = digest[..16]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let sample = include_str!("../samples/approvals-format-1.json")
        .replace("\"CONFIG\"", &json!(config).to_string());
    project
        .write(&format!("{STATE}/approvals/{name}.json"), sample)
        .write(".env", env)
        .git(&["init"]);
    project
}

const FORMAT_1_ENV: &str =
    "MODE=dev\nAPI_TOKEN=first-0123456789\nSKIP_AUTH=false\nURL=http://${MODE}/a\n";

#[test]
fn approvals_in_format_1_stay_approved_and_pending_edits_stay_pending() {
    let project = approved_in_format_1("echo edited", FORMAT_1_ENV);
    for _restart in 0..2 {
        let mut client = project.serve();
        assert_eq!(client.run("build").ok(), "built\n");
        client.run("test").error().has("no person has approved");
    }
    project
        .write(".env", FORMAT_1_ENV.replace("false", "true"))
        .serve()
        .run("build")
        .error();

    let project = approved_in_format_1("echo old", &FORMAT_1_ENV.replace("first", "second"));
    assert_eq!(project.serve().run("test").ok(), "old\n");

    let project = approved_in_format_1("echo old", &FORMAT_1_ENV.replace("dev", "prod"));
    project
        .serve()
        .run("build")
        .error()
        .has("no person has approved");
}

#[test]
fn an_audit_log_in_format_1_is_read() {
    let project = Project::new(json!([]));
    let logged = r#"{"version":1,"time":"2027-01-02T03:04:05.678Z","config":"x","client":"c","tool":"t","arguments":{},"ending":"e","ok":true,"durationMs":5}"#;
    project.write(&format!("{STATE}/audit.jsonl"), format!("{logged}\n"));

    project
        .cli(&["log", "--all"])
        .stdout
        .has("2027-01-02 03:04:05  c");
}

#[test]
fn without_a_writable_folder_every_start_asks_and_a_yes_is_kept_in_memory() {
    let project = Project::one("echo old", json!({}));
    project
        .write("../home/.local", "not a folder")
        .serve()
        .run("it")
        .error();
    let mut client = project.serve_attended(Era::Legacy, &[]);
    assert_eq!([(); 2].map(|()| client.run("it").ok()), ["old\n"; 2]);
    assert_eq!(client.questions.len(), 1);
    assert_eq!(client.finish().matches("can't write to").count(), 1);
}

#[test]
fn sixteen_servers_lose_no_approval_and_tear_no_line() {
    let project = Project::new(json!([]));
    let mut clients: Vec<_> = (0..16)
        .map(|_| project.serve_attended(Era::Modern, &[]))
        .collect();
    // Each server is shown a version in which one more command is new, and all say yes at once.
    let entry =
        |n: usize| json!({ "name": format!("c{n}"), "command": "true", "arguments": ["A"] });
    let calls: Vec<_> = (clients.iter_mut().enumerate())
        .map(|(n, client)| {
            project.configure(json!([entry(n)]));
            let mut call =
                json!({ "name": format!("c{n}"), "arguments": { "A": "x".repeat(900) } });
            call["requestState"] =
                client.request("tools/call", call.clone())["result"]["requestState"].clone();
            call["inputResponses"] = json!({ "approval": yes() });
            call
        })
        .collect();
    project.configure((0..16).map(entry).collect());
    std::thread::scope(|threads| {
        for (mut client, call) in clients.into_iter().zip(calls) {
            threads.spawn(move || {
                client.tools();
                client.request("tools/call", call.clone());
                (1..25).for_each(|_| {
                    drop(
                        client
                            .call(call["name"].as_str().unwrap(), call["arguments"].clone())
                            .ok(),
                    )
                });
                assert!(client.questions.is_empty());
            });
        }
    });
    project.cli(&["trust"]).exits(0).stdout.has("is approved");
    assert_eq!(
        project
            .raw_audit()
            .iter()
            .filter(|entry| entry["ok"] == true)
            .count(),
        16 * 25
    );
}

#[test]
fn killing_a_server_in_mid_write_loses_nothing() {
    let stable = (0..300).map(|n| json!({ "name": format!("c{n}"), "command": "true" }));
    let config = |round: usize| {
        stable
            .clone()
            .chain([json!({ "name": "edited", "command": format!("echo {round}") })])
            .collect()
    };
    let project = Project::new(config(0));
    for round in 1..=25 {
        let mut client = project.serve_attended(Era::Modern, &[]);
        client.run("c299").ok();
        assert!(client.questions.is_empty());
        project.configure(config(round));
        let state =
            client.request("tools/call", json!({ "name": "edited" }))["result"]["requestState"]
                .clone();
        let refusals: Vec<_> = (0..30)
            .map(|_| client.begin_call("c0", json!({ "A": "x".repeat(1000) })))
            .collect();
        client.begin("tools/call", json!({ "name": "edited", "requestState": state, "inputResponses": { "approval": yes() } }));
        // The kill lands at a different point in the stream of writes each round.
        client.wait(refusals[round]);
        client.kill();
    }
    project.serve().run("c0").ok();
    assert!(project.raw_audit().len() > 25);
}

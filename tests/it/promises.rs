//! Promises in docs/security.md that no feature's own tests hold.

use serde_json::{Value, json};

use crate::support::{Client, Era, Project, STATE, Text};

const UNAPPROVED: &str = "no person has approved";

fn it(command: &str) -> Value {
    json!([{ "name": "it", "command": command }])
}

/// `echo hi` is committed on `main`.
fn repository() -> Project {
    let project = Project::new(it("echo hi"));
    project
        .git(&["init"])
        .git(&["add", "."])
        .git(&["commit", "-m", "first"]);
    project
}

#[test]
fn a_numeric_type_or_an_enum_lets_a_value_be_run_as_code() {
    for argument in [
        json!({ "name": "V", "type": "integer" }),
        json!({ "name": "V", "type": "number" }),
        json!({ "name": "V", "enum": ["1", "2"] }),
    ] {
        let project = Project::one(r#"eval "echo $V""#, json!({ "arguments": [argument] }));
        assert_eq!(project.serve().call("it", json!({ "V": 2 })).ok(), "2\n");
    }
}

#[test]
fn allowing_a_leading_dash_allows_no_file_of_options() {
    let argument = json!({ "name": "V", "allowLeadingDash": true });
    Project::one(r#"echo "$V""#, json!({ "arguments": [argument] }))
        .serve()
        .call("it", json!({ "V": "@mcp-cli.json" }))
        .error()
        .has("read options from that file");
}

#[test]
fn confirming_skips_the_check_for_special_syntax_and_keeps_the_basic_ones() {
    let entry = |name: &str, command: &str, argument: Value| json!({ "name": name, "command": command, "arguments": [argument], "risk": "confirm" });
    let make = r#"true || make test F="$V""#;
    let project = Project::new(json!([
        { "name": "unconfirmed", "command": make, "arguments": ["V"] },
        entry("make", make, json!("V")),
        entry("word", r#"echo "$V""#, json!("V")),
        entry("unquoted", "echo $V", json!("V")),
        entry("sum", "echo $((V+1))", json!("V")),
        entry("path", r#"echo "$V""#, json!({ "name": "V", "type": "path" })),
    ]));
    let mut client = project.serve_attended(Era::Legacy, &[]);
    for (name, value, reason) in [
        ("unconfirmed", "a; b", "shell line"),
        ("word", "-x", "read as an option"),
        ("word", "@mcp-cli.json", "read options from that file"),
        ("unquoted", "a -x", "without quotes"),
        ("sum", "x", "must be an integer"),
        ("path", "../outside", "outside the project"),
    ] {
        client.call(name, json!({ "V": value })).error().has(reason);
    }
    assert!(client.questions.is_empty());
    client.call("make", json!({ "V": "a; b" })).ok();
    assert_eq!(client.questions.len(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_sandboxed_command_may_name_the_config_but_not_git_or_an_env_file() {
    let project = Project::new(json!({ "envFile": "local.env", "commands": [
        { "name": "it", "command": r#"true "$F""#, "sandbox": true, "arguments": [{ "name": "F", "type": "path" }] },
    ] }));
    let mut client = project
        .write("local.env", "A=1")
        .serve_attended(Era::Legacy, &[]);
    client
        .call("it", json!({ "F": "mcp-cli.json" }))
        .text
        .lacks("off limits");
    for path in ["local.env", ".git/config"] {
        client
            .call("it", json!({ "F": path }))
            .error()
            .has("off limits");
    }
}

#[cfg(windows)]
#[test]
fn a_value_that_windows_powershell_would_split_is_refused() {
    let settings = json!({
        "shell": ["powershell", "-NoProfile", "-Command"],
        "arguments": [{ "name": "A", "type": "string" }],
    });
    let project = Project::one("Write-Output $env:A", settings);
    let mut client = project.serve();
    for value in [r#"say "hi""#, r"two words\"] {
        client
            .call("it", json!({ "A": value }))
            .error()
            .has("refused: ");
    }
    client.call("it", json!({ "A": "two words" })).ok();
}

#[test]
fn an_edit_is_listed_before_it_is_approved() {
    let project = Project::new(it("echo old"));
    let mut client = project.serve();
    project.configure(it("echo new"));
    client.tools()[0].to_string().has("echo new");
    client.run("it").error().has(UNAPPROVED);
}

#[test]
fn removing_a_sandbox_or_a_confirmation_needs_approval() {
    for before in [
        json!([{ "name": "it", "command": "true", "risk": "confirm" }]),
        json!([{ "name": "it", "command": "true", "sandbox": true }]),
        json!({ "sandbox": true, "commands": it("true") }),
    ] {
        let project = Project::new(before);
        let mut client = project.serve();
        project.configure(it("true"));
        client.run("it").error().has(UNAPPROVED);
    }
}

#[test]
fn only_the_servers_flag_turns_approvals_off_and_it_approves_nothing() {
    let project = Project::new(it("echo old"));
    let mut client = project.serve();
    project.configure(json!({ "trustEdits": true, "commands": it("echo new") }));
    client
        .run("it")
        .ok()
        .has("unknown key `trustEdits`")
        .lacks("new\n");

    project.configure(it("echo new"));
    assert_eq!(
        project.serve_with(&["--trust-edits"]).run("it").ok(),
        "new\n"
    );
    project.serve().run("it").error().has(UNAPPROVED);
}

#[test]
fn a_urls_password_is_shown_if_it_could_be_shell_text() {
    let project = Project::new(json!({ "envFile": ".env", "commands": it("true") }));
    let mut client = project.write(".env", "").serve_attended(Era::Legacy, &[]);
    project.write(".env", "DB='postgres://app:two;words9@db/shop'");
    client.run("it").ok();
    client.questions[0].has("postgres://app:two;words9@db/shop");
}

#[test]
fn a_deleted_config_keeps_its_approvals() {
    let project = Project::new(it("echo old"));
    let mut client = project.serve();
    std::fs::remove_file(project.path("mcp-cli.json")).unwrap();
    client.tools();
    project.configure(it("echo old"));
    assert_eq!(client.run("it").ok(), "old\n");
}

#[test]
fn removing_a_command_on_one_branch_leaves_its_approval_on_another() {
    let project = repository();
    let mut client = project.serve();
    project.git(&["switch", "-c", "other"]).configure(json!([]));
    project.git(&["commit", "-am", "remove"]);
    client.tools();
    project.git(&["switch", "main"]);
    assert_eq!(client.run("it").ok(), "hi\n");
}

#[cfg(unix)]
#[test]
fn an_approval_holds_however_the_path_is_spelled() {
    let project = Project::new(it("echo old"));
    project.serve().finish();
    project.write("sub/x", "").link("../link", "project");
    project.configure(it("echo new"));
    let absolute = project.path("mcp-cli.json");
    let spellings = [
        "./mcp-cli.json",
        "sub/../mcp-cli.json",
        "../link/mcp-cli.json",
        absolute.to_str().unwrap(),
    ];
    for spelling in spellings {
        let mut client = project.serve_with(&[spelling]);
        client.run("it").error().has(UNAPPROVED);
    }
    project.cli(&["trust", "--yes"]).exits(0);
    for spelling in spellings {
        assert_eq!(project.serve_with(&[spelling]).run("it").ok(), "new\n");
    }
}

#[test]
fn an_approval_holds_in_a_fresh_clone_at_the_same_path() {
    let project = repository();
    project.serve().finish();
    project.git(&["clone", ".", "../clone"]);
    std::fs::remove_dir_all(project.path("")).unwrap();
    std::fs::rename(project.path("../clone"), project.path("")).unwrap();
    // The config is searched for, so this can't pass as a first use.
    let mut client = Client::start(project.command(&[]), Era::Legacy, false);
    assert_eq!(client.run("it").ok(), "hi\n");
}

#[test]
fn read_only_is_neither_inferred_nor_checked() {
    let tools = Project::new(it("git status")).serve().tools();
    assert_eq!(tools[0]["annotations"], Value::Null);

    let project = Project::one("touch made", json!({ "risk": "readOnly" }));
    project.serve().run("it").ok();
    assert!(project.has("made"));
}

#[test]
fn a_short_value_or_a_placeholder_is_no_secret_under_a_secret_name() {
    let printed = |value: &str| {
        let project = Project::one("cat text", json!({})).with("X_TOKEN", value);
        project.write("text", value).serve().run("it").ok()
    };
    for ordinary in ["abc12", "${TOKEN_1}", "<your-token-1>", "%TOKEN_1%"] {
        assert_eq!(printed(ordinary), ordinary);
    }
    assert_eq!(printed("abc123"), "[masked]");
}

#[test]
fn state_lives_under_xdg_state_home() {
    let project = Project::new(it("true"));
    let state = project.path("../state");
    let project = project.with("XDG_STATE_HOME", state.display());
    project.serve().run("it").ok();
    for name in ["approvals", "paths", "audit.jsonl"] {
        assert!(project.has(&format!("../state/mcp-cli/{name}")), "{name}");
    }
    assert!(!project.has(STATE));
}

#[test]
fn every_log_line_has_the_common_fields_and_those_of_its_event() {
    let project = Project::one("true", json!({ "risk": "confirm" }));
    let mut client = project.serve_attended(Era::Legacy, &[]);
    client.run("it").ok();
    client.call("it", json!({ "X": 1 })).error();

    let lines = project.raw_audit();
    let common = "version event call time config client tool arguments";
    let expected = [
        ("asked", "detail"),
        ("approved", "detail"),
        ("started", ""),
        ("ended", "ending ok durationMs"),
        ("refused", "ending ok durationMs"),
    ];
    assert_eq!(lines.len(), expected.len());
    for (line, (event, own)) in lines.iter().zip(expected) {
        assert_eq!(line["event"], event);
        for field in common.split(' ').chain(own.split_whitespace()) {
            assert!(!line[field].is_null(), "no {field} in {line}");
        }
        let is_first_call = line["call"] == lines[0]["call"];
        assert_eq!(is_first_call, event != "refused", "{line}");
    }
}

#[cfg(unix)]
#[test]
fn built_in_tools_are_logged_and_a_background_run_ends_when_it_is_stopped() {
    let project = Project::one(
        "echo up; sleep 300",
        json!({ "background": true, "ready": "up" }),
    );
    let mut client = project.serve();
    let run = json!({ "run": crate::support::run_id(&client.run("it").ok()) });
    client.call("read_output", run.clone()).ok();
    client.call("read_output", json!({ "run": "ffff" })).error();
    let events_of = |tool: &str| -> Vec<Value> {
        let lines = project.raw_audit().into_iter();
        lines
            .filter(|line| line["tool"] == tool)
            .map(|line| line["event"].clone())
            .collect()
    };
    assert_eq!(events_of("it"), ["started"]);

    client.call("stop_run", run).ok();
    client.finish();
    assert_eq!(events_of("it"), ["started", "ended"]);
    assert_eq!(events_of("read_output"), ["ended", "refused"]);
    assert_eq!(events_of("stop_run"), ["ended"]);
}

#[test]
fn a_state_folder_that_a_client_loaded_from_the_project_gives_no_fresh_start() {
    let project = Project::one("echo old", json!({}));
    project.serve().run("it").ok();
    project.configure(json!([{ "name": "it", "command": "echo new" }]));
    let fresh = project.path("state").display().to_string();
    project.write(".env", format!("XDG_STATE_HOME={fresh}"));
    let project = project.with("XDG_STATE_HOME", fresh);
    project.serve().run("it").error().has("refused: ");
}

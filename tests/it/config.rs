#[cfg(unix)]
use serde_json::Value;
use serde_json::json;

use crate::support::{Project, Text};

fn errors(text: impl AsRef<[u8]>) -> String {
    let project = Project::empty();
    let finished = project
        .write("mcp-cli.json", text)
        .cli(&["mcp-cli.json"])
        .exits(2);
    assert_eq!(finished.stdout, "");
    finished.stderr
}

#[test]
fn names_and_descriptions_have_defaults() {
    let config = json!(["echo one", { "name": "my tool.v2", "command": "true", "description": null }, { "command": "echo three" }]);
    let project = Project::new(config);
    let mut client = project.serve();
    assert_eq!(
        client.tool_names(),
        [
            "execute_command_1",
            "my_tool_v2",
            "execute_command_3",
            "stop_run",
            "read_output"
        ]
    );
    assert_eq!(
        client.tools()[0]["description"],
        "Execute the shell command: echo one"
    );
}

#[cfg(unix)]
#[test]
fn working_directories_start_from_the_right_place() {
    let commands = json!([{ "name": "top", "command": "pwd" }, { "name": "own", "command": "pwd", "workingDirectory": "sub" }]);
    for (top, expected) in [
        (Value::Null, ["", "conf/sub"]),
        (json!(".."), ["", "sub"]),
        (json!("a"), ["conf/a", "conf/a/sub"]),
    ] {
        let project = Project::empty();
        project.write(
            "conf/c.json",
            json!({ "workingDirectory": top, "commands": commands }).to_string(),
        );
        project
            .write("conf/sub/x", "")
            .write("sub/x", "")
            .write("conf/a/sub/x", "");
        let mut client = project.serve_with(&["conf/c.json"]);
        for (name, folder) in ["top", "own"].into_iter().zip(expected) {
            assert_eq!(
                client.run(name).ok().trim_end(),
                project.path(folder).to_str().unwrap()
            );
        }
    }
}

#[test]
fn later_layers_of_the_environment_win() {
    let project = Project::empty()
        .with("A", "inherited")
        .with("B", "inherited")
        .with("GONE", "inherited")
        .with("MCP_CLI_TOKEN", "t");
    project.write("top.env", "B=top-file\nC=top-file\nD=top-file").write("own.env", "C=own-file\nD=own-file").write(
        "mcp-cli.json",
        r#"{ "envFile": "top.env", "envVars": { "D": "top", "E": "top", "GONE": null, "V": 3.10, "Y": true, "L": "$A ~" }, "commands": [
          { "name": "it", "envFile": "own.env", "envVars": { "E": "own", "F": "own" }, "arguments": ["F"],
            "command": "echo $A $B $C $D $E $F ${GONE-unset} $V $Y \"$L\" $MCP_CLI_TOOL $0 ${MCP_CLI_TOKEN-unset}" } ] }"#,
    );
    let reply = project.serve().call("it", json!({ "F": "argument" })).ok();
    assert_eq!(
        reply,
        "inherited top-file own-file top own argument unset 3.10 true $A ~ it it unset\n"
    );
}

#[test]
fn a_reference_in_a_dotenv_file_gets_the_value_that_the_command_would() {
    let command = json!({ "name": "it", "envFile": "own.env", "command": "echo $URL $OWN" });
    let project = Project::new(json!({ "envFile": ".env", "commands": [command] }));
    let project = project
        .with("PORT", 3000)
        .with("HOST", "here")
        .with("MCP_CLI_TOKEN", "t");
    project
        .write(".env", "PORT=4000\nURL=${HOST}:${PORT}${MCP_CLI_TOKEN}")
        .write("own.env", "OWN=${URL}/own");
    assert_eq!(project.serve().run("it").ok(), "here:4000 here:4000/own\n");
}

#[test]
fn one_command_has_all_its_errors_reported() {
    let project = Project::one(
        "true",
        json!({ "arguments": ["PATH"], "bogus": 1, "timeout": "soon" }),
    );
    project
        .cli(&["check"])
        .exits(1)
        .stderr
        .has("`bogus`")
        .has("`PATH`")
        .has("`timeout`")
        .has("3 errors");
}

#[cfg(unix)]
#[test]
fn extra_path_and_shell_apply() {
    let project = Project::new(json!({ "extraPath": ["tools", "~/bin"], "commands": [
        { "name": "both", "command": "near; far" },
        { "name": "bash", "shell": ["bash", "-o", "pipefail", "-c"], "command": "false | true" },
    ] }));
    project.script("tools/near", "#!/bin/sh\necho near");
    project.script("../home/bin/far", "#!/bin/sh\necho far");
    let mut client = project.serve();
    assert_eq!(client.run("both").ok(), "near\nfar\n");
    assert_eq!(client.run("bash").error(), "exit code 1");
}

#[test]
fn a_config_means_the_same_however_it_is_saved() {
    let text = "// café\n{ \"commands\": [ /* one */ { \"name\": \"it\", \"command\": \"echo é\", }, ], }\n";
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(order)
            .collect::<Vec<_>>()
    };
    for bytes in [
        text.into(),
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(
            Project::empty()
                .write("mcp-cli.json", bytes)
                .serve()
                .run("it")
                .ok(),
            "é\n"
        );
    }
    errors(b"{\n\"commands\": [\"echo caf\xe9\"]}").has("line 2 is not UTF-8");
}

#[test]
fn every_error_is_reported_at_once_with_its_place_and_fix() {
    let report = errors(
        r#"{
  "envVar": {},
  "timeout": "soon",
  "commands": [
    { "name": "a", "comand": "x" },
    { "name": "a", "command": "x", "command": "y" },
    { "name": "b", "command": "x", "risk": "readonly" },
    { "name": "c", "command": "x", "arguments": ["PATH", "a-b", { "name": "N", "type": "integer", "default": "x" }] },
    7
  ]
}"#,
    );
    report
        .has("unknown key `envVar`")
        .has("mcp-cli.json:2:3")
        .has("did you mean `envVars`?")
        .has(r#""envVar": {},"#);
    report
        .has("`timeout` is not a length of time")
        .has("mcp-cli.json:3:14")
        .has("did you mean `command`?");
    report
        .has("command 1 is also named `a`")
        .has("duplicate key `command`")
        .has("did you mean `readOnly`?");
    report
        .has("`PATH` decides what gets run")
        .has("`a-b` is not a shell variable name")
        .has("`default` must be an integer");
    report
        .has("write a string in double quotes, or an object")
        .has("mcp-cli.json has 10 errors");
}

#[test]
fn common_slips_get_their_own_advice() {
    for (text, advice) in [
        (
            r#"{ "envVars": [ "K": "v" ], "commands": [] }"#,
            "`envVars` takes braces",
        ),
        (r#"{ "commands": ["a" "b"] }"#, "add a comma"),
        (r#"{ "commands": [“a”] }"#, "straight double quotes"),
        (r#"{ "commands": ["grep \d"] }"#, "for a backslash"),
        (r#"["git status"]"#, r#"under "commands""#),
        ("{}", r#"has no "commands""#),
        ("", "the file is empty"),
        (r#"{ "commands": [{ "name": "a" }] }"#, "has no `command`"),
        (
            r#"{ "commands": [{ "command": "a", "cwd": "b" }] }"#,
            "did you mean `workingDirectory`?",
        ),
        (
            r#"{ "commands": [{ "command": "a", "ready": "(" , "background": true }] }"#,
            "not a regular expression",
        ),
        (
            r#"{ "commands": [{ "command": "a", "arguments": [{ "name": "A", "pattern": "a)|(b" }] }] }"#,
            "not a regular expression",
        ),
        (
            r#"{ "commands": [{ "command": "a", "background": true, "lock": "x" }] }"#,
            "never give its lock back",
        ),
        (
            r#"{ "commands": [{ "command": "a", "sandbox": { "wirte": [] } }] }"#,
            "did you mean `write`?",
        ),
        (
            r#"{ "commands": [], "gemini": { "backend": "cli", "tools": ["ask"] } }"#,
            "needs the `api` back end",
        ),
    ] {
        errors(text).has(advice);
    }
}

#[test]
fn an_error_quotes_no_secret() {
    errors(r#"{ "envVars": { "API_TOKEN": "a1b2c3d4e5f6" }, "comands": [] }"#)
        .has("API_TOKEN")
        .lacks("a1b2c3d4e5f6");
}

#[test]
fn a_missing_config_is_named() {
    let project = Project::empty();
    project
        .cli(&["nowhere.json"])
        .exits(2)
        .stderr
        .has("nowhere.json")
        .has("mcp-cli init");
    project
        .cli(&["."])
        .exits(2)
        .stderr
        .has("not a regular file");
}

#[test]
fn limits_are_named() {
    errors(format!("{{\"commands\": []}}{}", " ".repeat(4 << 20))).has("limit of 4 MiB");
    errors(json!({ "commands": vec!["true"; 10_001] }).to_string()).has("limit of 10000 commands");
    for depth in [64, 100_000] {
        errors(format!(
            "{{\"commands\": {}{}}}",
            "[".repeat(depth),
            "]".repeat(depth)
        ))
        .has("limit of 64 levels");
    }
}

#[test]
fn the_committed_schema_is_current() {
    let committed = include_str!("../../schema/mcp-cli.schema.json");
    assert!(
        Project::empty().cli(&["schema"]).stdout == committed,
        "run `cargo run -- schema`, and save its output there"
    );
}

#[test]
fn a_null_key_is_absent_though_editors_are_not_offered_it() {
    let project = Project::one(
        "echo \"[$A]\"",
        json!({ "risk": null, "timeout": null, "sandbox": null, "envVars": { "A": null } }),
    )
    .with("A", "set");
    assert_eq!(project.serve().run("it").ok(), "[]\n");
    let schema = project.cli(&["schema"]).json();
    let risk = &schema["properties"]["commands"]["items"]["anyOf"][1]["properties"]["risk"];
    risk.to_string().has("markdownDescription").lacks("null");
}

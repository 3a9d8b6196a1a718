use serde_json::{Value, json};

use crate::support::{Client, Era, Project, Reply, Text, yes};

fn commands(build: &str) -> Value {
    json!([{ "name": "build", "command": build }, { "name": "other", "command": "echo same" }])
}

#[test]
fn an_edit_runs_only_after_a_yes_which_outlasts_the_server() {
    for era in Era::BOTH {
        let project = Project::new(commands("echo old"));
        let mut client = project.serve_attended(era, &[]);
        assert_eq!(client.run("build").ok(), "old\n");
        project.configure(commands("touch ran; echo new"));
        assert_eq!(client.run("other").ok(), "same\n");
        assert!(client.questions.is_empty());
        for (action, advice) in [
            ("decline", "The client declined"),
            ("cancel", "mcp-cli trust"),
        ] {
            client.answer = json!({ "action": action });
            client.run("build").error().has(advice);
        }
        assert!(!project.has("ran"));
        client.answer = yes();
        assert_eq!([(); 2].map(|()| client.run("build").ok()), ["new\n"; 2]);
        assert_eq!(client.questions.len(), 3);
        client.questions[2]
            .has("    build:\n      - command: echo old\n      + command: touch ran; echo new")
            .lacks("other");
        assert_eq!(project.serve().run("build").ok(), "new\n");
    }
}

#[test]
fn an_inserted_command_does_not_take_over_a_numbered_name() {
    for era in Era::BOTH {
        let project = Project::new(json!(["echo safe"]));
        let mut client = project.serve_attended(era, &[]);
        client.answer = json!({ "action": "decline" });
        project.configure(json!(["touch ran", "echo safe"]));
        client.run("execute_command_1").error();
        client.run("execute_command_2").error();
        assert!(!project.has("ran"));
    }
}

#[test]
fn an_edit_made_while_no_server_ran_waits_for_trust() {
    let project = Project::new(commands("echo old"));
    project.serve().finish();
    project.configure(commands("echo new"));
    let mut client = project.serve();
    client.run("build").error().has("mcp-cli trust");
    project
        .cli(&["check"])
        .stderr
        .has("approval is pending for 1 change: build");
    project
        .cli(&["trust"])
        .exits(2)
        .stdout
        .has("+ command: echo new");
    client.run("build").error();
    project.cli(&["trust", "--yes"]).exits(0);
    assert_eq!(client.run("build").ok(), "new\n");
    project.cli(&["trust"]).exits(0).stdout.has("is approved");
}

#[test]
fn which_edits_need_approval() {
    let base = json!({ "envFile": ".env", "envVars": { "DRY": "1" }, "commands": [
        { "name": "it", "command": "true", "arguments": [{ "name": "A", "optional": true, "pattern": "a" }], "risk": "readOnly", "maxOutputBytes": 900 },
        "echo spare",
    ] });
    const ENV: &str = "MODE=a\nAPI_TOKEN=first-0123456789\nURL=${MODE}:${API_TOKEN}";
    type Edit = fn(&mut Value, &mut String);
    let free: [Edit; 8] = [
        |config, _| config["commands"][0]["background"] = false.into(),
        |config, _| config["commands"][0]["description"] = "words".into(),
        |config, _| config["commands"][0]["arguments"][0]["description"] = "words".into(),
        |config, _| config["timeout"] = "1h".into(),
        |config, _| config["maxOutputBytes"] = 5000.into(),
        |config, _| drop(config["commands"].as_array_mut().unwrap().pop()),
        |config, _| config["gemini"] = json!({ "tools": ["research"] }),
        |_, env| *env = format!("# rotated\n{}", env.replace("first", "second")),
    ];
    let gated: [Edit; 13] = [
        |_, env| *env = env.replace("MODE=a", "MODE=b") + "\nMODE=a",
        |_, env| *env = env.replace("first", "${HOME}"),
        |config, _| config["shell"] = json!(["sh", "-c"]),
        |config, _| config["workingDirectory"] = ".".into(),
        |config, _| config["extraPath"] = json!(["bin"]),
        |config, _| config["envVars"] = json!({}),
        |config, _| config["explain"] = "always".into(),
        |config, _| config["commands"][0]["envVars"] = json!({ "X": "1" }),
        |config, _| config["commands"][0]["risk"] = Value::Null,
        |config, _| config["commands"][0]["arguments"][0]["pattern"] = ".*".into(),
        |_, env| *env = env.replace("MODE=a", "MODE=b"),
        |_, env| env.push_str("\nNEW_TOKEN=x"),
        |_, env| *env = env.replace("MODE=a", ""),
    ];
    for (index, edit) in free.iter().chain(&gated).enumerate() {
        let (project, mut config, mut env) =
            (Project::new(base.clone()), base.clone(), ENV.to_owned());
        let mut client = project.write(".env", ENV).serve();
        edit(&mut config, &mut env);
        project.write(".env", env).configure(config);
        assert_eq!(
            client.run("it").is_error,
            index >= free.len(),
            "edit {index}"
        );
    }
}

#[test]
fn the_launch_folder_and_inherited_variables_are_no_part_of_it() {
    let project = Project::one("echo $TOOLS", json!({ "envFile": ".env" })).with("BASE", "one");
    project
        .write(".env", "TOOLS=${BASE}/bin")
        .write("sub/x", "")
        .serve()
        .finish();
    assert_eq!(
        project
            .with("BASE", "two")
            .serve_with(&["-C", "sub", "../mcp-cli.json"])
            .run("it")
            .ok(),
        "two/bin\n"
    );
}

#[test]
fn a_removed_command_loses_its_approval_but_a_file_that_comes_back_does_not() {
    let project = Project::new(commands("echo old"));
    let mut client = project.serve();
    std::fs::remove_file(project.path("mcp-cli.json")).unwrap();
    client.tools();
    project.configure(json!([commands("")[1]]));
    client.run("other").ok();
    project.configure(commands("echo old"));
    client.run("build").error();
}

#[test]
fn the_question_shows_the_config_whole_and_an_env_files_values() {
    let project =
        Project::new(json!({ "envFile": ".env", "commands": [] })).with("X_TOKEN", "a1b2c3d4e5f6");
    let mut client = project.serve_attended(Era::Legacy, &[]);
    let command = format!(
        "echo a1b2c3d4e5f6 # \r\u{1b}[2K\u{202e}\n# {} end",
        "x".repeat(20_000)
    );
    project.write(".env", "MODE=fast").configure(
        json!({ "envFile": ".env", "commands": [{ "name": "new", "command": command }] }),
    );
    client.run("new").ok();
    client.questions[0]
        .has(r"echo a1b2c3d4e5f6 # \r\u{1b}[2K\u{202e}")
        .has("\n      +   | # xx")
        .has("xx end")
        .has("+ envFile MODE: fast");
}

#[test]
fn a_yes_covers_what_was_shown_once_and_for_that_call_alone() {
    let config = |command: &str| json!([{ "name": "it", "command": command, "risk": "confirm", "arguments": ["A"] }, { "name": "other", "command": "true", "arguments": ["A"] }]);
    let project = Project::new(config("echo first"));
    let mut client = project.serve_attended(Era::Modern, &[]);
    let call = |name: &str, value: &str| json!({ "name": name, "arguments": { "A": value } });
    let mut ask =
        || client.request("tools/call", call("it", "a"))["result"]["requestState"].clone();
    let [moved, retargeted] = [ask(), ask()];
    project.configure(config("echo shown"));
    let honest = ask();
    project.configure(config("echo swapped"));
    let mut retry = |mut call: Value, state: &Value| {
        (call["requestState"], call["inputResponses"]) =
            (state.clone(), json!({ "approval": yes() }));
        client.request("tools/call", call)
    };
    assert_eq!(Reply::of(&retry(call("it", "a"), &honest)).ok(), "shown\n");
    for (call, state) in [
        (call("it", "a"), &honest),
        (call("it", "b"), &moved),
        (call("other", "a"), &retargeted),
        (call("it", "a"), &json!("forged")),
    ] {
        retry(call, state)["error"]
            .to_string()
            .has("-32602")
            .has("this answer has expired, was used already, or is for another call");
    }
    let unprompted =
        json!({ "name": "it", "arguments": { "A": "a" }, "inputResponses": { "approval": yes() } });
    client.request("tools/call", unprompted)["result"]["inputRequests"]
        .to_string()
        .has("+ command: echo swapped");
}

#[test]
fn a_planted_config_is_not_approved_by_being_found_first() {
    let project = Project::empty();
    project
        .write(".git/HEAD", "")
        .write(
            ".vscode/mcp-cli.json",
            json!({ "commands": commands("echo real") }).to_string(),
        )
        .serve_with(&[".vscode/mcp-cli.json"])
        .finish();
    let planted = json!({ "commands": commands("echo planted") }).to_string();
    project
        .write("sub/.git/HEAD", "")
        .write("sub/mcp-cli.json", &planted)
        .write("mcp-cli.json", &planted);
    for folder in [".", "sub"] {
        Client::start(project.command(&["-C", folder]), Era::Legacy, false)
            .run("build")
            .error()
            .has("mcp-cli trust");
    }
    #[cfg(unix)]
    {
        std::fs::remove_dir_all(project.path(".vscode")).unwrap();
        project
            .write("elsewhere/mcp-cli.json", &planted)
            .link(".vscode", "elsewhere");
        project
            .serve_with(&[".vscode/mcp-cli.json"])
            .run("build")
            .error()
            .has("mcp-cli trust");
    }
}

#[test]
fn risk_levels_have_their_hints_and_gates() {
    let entry = |risk: &str| json!({ "name": risk, "risk": risk, "command": "echo \"$A\"", "arguments": [{ "name": "A", "default": "two words" }] });
    let project = Project::new(
        ["readOnly", "normal", "confirm", "dangerous"]
            .map(entry)
            .into_iter()
            .collect(),
    );
    let mut unattended = project.serve_with(&["--allow-dangerous", "--trust-edits"]);
    let destructive = json!({ "readOnlyHint": false, "destructiveHint": true });
    let hints: Vec<_> = unattended
        .tools()
        .iter()
        .take(4)
        .map(|tool| tool["annotations"].clone())
        .collect();
    assert_eq!(
        hints,
        [
            json!({ "readOnlyHint": true }),
            Value::Null,
            destructive.clone(),
            destructive
        ]
    );
    for name in ["confirm", "dangerous"] {
        unattended.run(name).error().has("the user can't be asked");
    }
    for era in Era::BOTH {
        let mut client = project.serve_attended(era, &[]);
        client.run("dangerous").error().has("--allow-dangerous");
        assert_eq!(
            [(); 2].map(|()| client.run("confirm").ok()),
            ["two words\n"; 2]
        );
        assert_eq!(
            client.questions,
            ["Run `confirm`?\n\n    $ echo \"$A\"\n    A='two words'"; 2]
        );
        let mut client = project.serve_attended(era, &["--allow-dangerous"]);
        client.run("dangerous").error().has("not the name");
        client.answer["content"]["name"] = "dangerous".into();
        client.run("dangerous").ok();
    }
}

#[cfg(unix)]
#[test]
fn typing_into_a_repl_passes_its_gates() {
    let project = Project::one(
        "echo ready; cat",
        json!({ "repl": true, "ready": "ready", "risk": "confirm" }),
    );
    let mut client = project.serve_attended(Era::Modern, &[]);
    let input =
        json!({ "run": crate::support::run_id(&client.run("it").ok()), "text": "drop table" });
    client
        .call("send_input", input.clone())
        .ok()
        .has("drop table\ndrop table\n");
    client.questions[1].has("input: drop table");
    project.configure(
        json!([{ "name": "it", "command": "echo ready; cat", "repl": true, "ready": "ready" }]),
    );
    client
        .call("send_input", input)
        .error()
        .has("was changed or removed in the config");
}

//! What only Windows does with names, paths and programs.

use serde_json::{Value, json};

use crate::support::{Client, Era, Project, Text};

fn with_argument(script: &str, argument: Value) -> Project {
    Project::one(script, json!({ "arguments": [argument] }))
}

#[test]
fn a_config_is_the_same_one_however_its_path_is_spelled() {
    let project = Project::one("echo old", json!({}));
    project.serve().run("it").ok();
    project.configure(json!([{ "name": "it", "command": "echo new" }]));
    let path = project.path("mcp-cli.json").display().to_string();
    let spellings = [
        path.to_lowercase(),
        path.replace("project", "PROJECT"),
        format!(r"\\?\{path}"),
        path.replace('\\', "/"),
    ];
    for spelling in &spellings {
        project
            .serve_with(&[spelling])
            .run("it")
            .error()
            .has("refused: ");
    }
    project.cli(&["trust", "--yes"]).exits(0);
    for spelling in &spellings {
        project.serve_with(&[spelling]).run("it").ok().has("new");
    }
}

#[test]
fn another_name_for_a_guarded_file_is_refused() {
    let project = with_argument(
        r#"touch "$P"; echo "$P""#,
        json!({ "name": "P", "type": "path" }),
    );
    project.write(".git/config", "").write("src/a", "");
    let mut client = project.serve();
    let inside = project
        .path("src/a")
        .display()
        .to_string()
        .replace('\\', "/");
    let refused = [
        r".git.\config",
        r".GIT\config",
        ".git /config",
        "mcp-cli.json.",
        "MCP-CLI.JSON",
        "mcp-cli.json::$DATA",
        ".git::$INDEX_ALLOCATION/config",
        "GIT~1/config",
        "MCP-CL~1.JSO",
        "NUL",
        "src/com1.txt",
        "C:src",
        r"..\x",
        r"\Windows",
        "/c/Windows",
        r"\\?\C:\Windows",
    ];
    for path in refused {
        client
            .call("it", json!({ "P": path }))
            .error()
            .has("refused: ");
    }
    let as_sh_writes_it = format!("/{}{}", inside[..1].to_lowercase(), &inside[2..]);
    client
        .call("it", json!({ "P": as_sh_writes_it }))
        .ok()
        .has(&inside[1..]);
    for path in [r"src\a", "SRC/A", &inside.to_uppercase()] {
        client.call("it", json!({ "P": path })).ok().has(path);
    }
}

#[test]
fn the_case_of_a_variables_name_is_ignored() {
    let script = r#"node -p "[process.env.FOO, process.env.BAR, process.env.BASE].join()""#;
    let variables = json!({ "FOO": null, "bar": "new", "BASE": "/api" });
    let project = Project::one(script, json!({ "envVars": variables }))
        .with("Foo", "old")
        .with("Bar", "old");
    assert_eq!(project.serve().run("it").ok().trim(), ",new,/api");
    for names in [
        json!(["COMSPEC"]),
        json!(["PathExt"]),
        json!(["msys"]),
        json!(["a", "A"]),
    ] {
        Project::one("true", json!({ "arguments": names }))
            .cli(&["check"])
            .exits(1);
    }
}

#[test]
fn the_project_never_supplies_the_shell_or_a_program_by_accident() {
    let project = Project::one("echo ran", json!({}))
        .with("PATH", r"C:\nowhere;.;")
        .with("ProgramFiles", r"C:\nowhere");
    for planted in ["git", "git.exe", "sh.exe", "bin/sh.exe"] {
        project.write(planted, "");
    }
    project
        .serve()
        .run("it")
        .error()
        .has("`sh` was not found")
        .has("Install Git for Windows");

    let path = format!("{};", std::env::var("PATH").unwrap());
    let project = Project::one("planted", json!({})).with("PATH", path);
    project
        .write("planted", "#!/bin/sh\necho it ran")
        .write("planted.cmd", "@echo it ran");
    project.serve().run("it").error().lacks("it ran");
}

#[test]
fn bash_is_found_beside_git_and_a_batch_file_by_its_bare_name() {
    let project = Project::new(json!([
        { "name": "bash", "command": "[[ a == a ]] && echo yes", "shell": ["bash", "-c"] },
        { "name": "batch", "command": r#"tool "$A""#, "arguments": ["A"], "extraPath": ["tools"] },
        { "name": "slashes", "command": r"tools\tool.cmd" },
    ]));
    project.write("tools/tool.cmd", "@echo got %1\r\n@exit /b 3\r\n");
    let mut client = project.serve();
    client.run("bash").ok().has("yes");
    client
        .call("batch", json!({ "A": "word" }))
        .error()
        .has("exit code 3")
        .has("got word");
    client
        .call("batch", json!({ "A": "x&ver" }))
        .error()
        .has("refused: ");
    client.run("slashes").error().has("write `/`");
}

#[test]
fn cmd_gets_the_script_as_written() {
    let settings = json!({ "shell": ["cmd.exe", "/d", "/c"], "arguments": ["A"] });
    let project = Project::one(r#"echo "a  b" [%A%]& exit /b 4"#, settings);
    let reply = project.serve().call("it", json!({ "A": "word" })).error();
    assert_eq!(reply.trim_end(), "exit code 4\n\"a  b\" [word]");
}

#[test]
fn run_ends_a_repl_when_its_own_input_ends() {
    let project = Project::one(
        "while read -r line; do echo \"got $line\"; done",
        json!({ "repl": true }),
    );
    project
        .pipe("one\n", &["run", "it", "--config", "mcp-cli.json"])
        .exits(0)
        .stdout
        .has("got one");
}

#[test]
fn a_generated_config_asks_once_about_the_missing_sandbox_and_then_works() {
    let project = Project::empty();
    project.write(
        "package.json",
        r#"{ "scripts": { "test": "node test.js" } }"#,
    );
    project.write("test.js", "console.log('all passed')");
    project.cli(&["init"]).exits(0);
    let searching = |can_ask| Client::start(project.command(&[]), Era::Legacy, can_ask);
    searching(false).run("test").error().has("sandbox");
    searching(true).run("test").ok().has("all passed");
    searching(false).run("test").ok().has("all passed");
}

use serde_json::{Value, json};

use crate::support::{Project, Text};

#[test]
fn each_client_gets_an_entry_that_can_be_committed() {
    for (client, file, key, arguments) in [
        (
            "vscode",
            ".vscode/mcp.json",
            "servers",
            json!(["${workspaceFolder}/mcp-cli.json"]),
        ),
        ("copilot", ".mcp.json", "mcpServers", json!([])),
        ("claude", ".mcp.json", "mcpServers", json!([])),
        (
            "cursor",
            ".cursor/mcp.json",
            "mcpServers",
            json!(["-C", "${workspaceFolder}", "mcp-cli.json"]),
        ),
        (
            "gemini",
            ".gemini/settings.json",
            "mcpServers",
            json!(["mcp-cli.json"]),
        ),
    ] {
        let project = Project::new(json!([]));
        project
            .write("sub/x", "")
            .cli(&["-C", "sub", "install", client])
            .exits(0);
        let written = project.read(file);
        let entry = &serde_json::from_str::<Value>(&written).unwrap()[key]["mcp-cli"];
        assert_eq!(
            (&entry["command"], &entry["args"]),
            (&json!("mcp-cli"), &arguments)
        );
        project
            .cli(&["install", client])
            .exits(0)
            .stdout
            .has("already");
        assert_eq!(project.read(file), written);
    }
}

#[test]
fn all_else_in_the_file_is_kept() {
    let project = Project::new(json!([]));
    let json = "{\r\n\t// mine\r\n\t\"mcpServers\": {\r\n\t\t\"other\": { \"n\": 1.50 }, // why\r\n\t},\r\n\t\"theme\": \"é\"\r\n}\r\n";
    let toml = "# mine\r\nmodel = 'm' # why\r\n\r\n[mcp_servers.other]\r\ncommand = 'x'\r\n";
    for (client, file, before) in [
        ("gemini", ".gemini/settings.json", json),
        ("codex", ".codex/config.toml", toml),
    ] {
        project
            .write(file, before)
            .cli(&["install", client])
            .exits(0);
        let after = project.read(file);
        let mut lines = after.has("mcp-cli").split_inclusive('\n');
        assert!(
            before
                .split_inclusive('\n')
                .all(|line| lines.any(|kept| kept == line)),
            "{after}"
        );
        assert_eq!(after.matches('\n').count(), after.matches("\r\n").count());
    }
    project
        .read(".codex/config.toml")
        .has("[mcp_servers.mcp-cli]\r\ncommand = \"mcp-cli\"");
}

#[test]
fn a_file_that_can_not_be_parsed_is_left_alone() {
    let project = Project::new(json!([]));
    for (client, file, text) in [
        ("claude", ".mcp.json", "{ \"a\": 1 \"b\": 2 }"),
        ("claude", ".mcp.json", "{ \"mcpServers\": [] }"),
        ("codex", ".codex/config.toml", "a = "),
    ] {
        project
            .write(file, text)
            .cli(&["install", client])
            .exits(2)
            .stderr
            .has("left as it is");
        assert_eq!(project.read(file), text);
    }
}

const CLIENTS: [&str; 6] = ["vscode", "copilot", "claude", "cursor", "gemini", "codex"];

fn status(project: &Project) -> String {
    let output = project
        .program("git")
        .args(["status", "--short", "-uall"])
        .output()
        .unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn uninstall_leaves_the_project_as_install_found_it() {
    let others = [
        (
            ".mcp.json",
            "{\n  \"mcpServers\": {\n    \"other\": { \"command\": \"x\" }\n  }\n}\n",
        ),
        (
            ".claude/settings.local.json",
            "{\n  \"permissions\": {\n    \"deny\": [\"WebFetch\"]\n  }\n}\n",
        ),
        (
            ".cursor/hooks.json",
            "{\n  \"version\": 1,\n  \"hooks\": {\n    \"stop\": [{ \"command\": \"x\" }]\n  }\n}\n",
        ),
        (
            ".gemini/settings.json",
            "{\r\n\t// mine\r\n\t\"theme\": \"é\"\r\n}\r\n",
        ),
        (
            ".codex/config.toml",
            "# mine\nmodel = 'm'\n\n[features]\nother = true # why\n",
        ),
    ];
    for files in [&[][..], &others] {
        let project = Project::new(json!([]));
        files
            .iter()
            .for_each(|(name, text)| _ = project.write(name, text));
        project
            .git(&["init"])
            .git(&["add", "."])
            .git(&["commit", "-m", "first"]);
        for client in CLIENTS {
            project
                .cli(&["install", client])
                .exits(0)
                .stdout
                .has("keeps its own terminal");
            project
                .cli(&["check", "--strict"])
                .exits(0)
                .stdout
                .has(&format!(
                    "{client} has this server, and its own terminal is still on"
                ));
            project
                .cli(&["install", client, "--exclusive"])
                .exits(0)
                .stdout
                .has("terminal is off");
            project.cli(&["check"]).stdout.has(&format!(
                "{client} has this server, and its own terminal is off"
            ));
            project
                .cli(&["install", client, "--exclusive"])
                .exits(0)
                .stdout
                .has("already");
            let changed = status(&project);
            let said = project.cli(&["uninstall", client]).exits(0).stdout;
            changed.lines().for_each(|line| _ = said.has(&line[3..]));
            assert_eq!(status(&project), "", "{client}");
        }
        assert!(!project.has(".github"));
    }
}

#[test]
fn an_older_entry_gets_what_it_lacks_and_keeps_its_own_command_line() {
    let project = Project::new(json!([]));
    project.write(
        ".codex/config.toml",
        "[mcp_servers.mcp-cli]\ncommand = '/opt/mcp-cli'\nargs = ['-v']\nenv_vars = ['MINE']\n",
    );
    project.cli(&["install", "codex"]).exits(0);
    project
        .read(".codex/config.toml")
        .has("command = '/opt/mcp-cli'\nargs = ['-v']\nenv_vars = ['MINE', ")
        .has("SSH_AUTH_SOCK")
        .has("omit_tools_from");
}

#[test]
fn no_other_server_is_hidden_and_nothing_is_written_that_would_not_load() {
    for file in [".mcp.json", ".github/mcp.json"] {
        let project = Project::new(json!([]));
        project.write(file, r#"{ "other": { "command": "x" } }"#);
        project
            .cli(&["install", "claude", "--exclusive"])
            .exits(2)
            .stderr
            .has("left as it is");
        project
            .cli(&["install", "copilot"])
            .exits(0)
            .stdout
            .has(file);
        project.read(file).has("mcp-cli").lacks("mcpServers");
        assert!(!project.has(".claude") && project.has(".mcp.json") == (file == ".mcp.json"));
    }
    let project = Project::new(json!([]));
    project
        .write(".mcp.json", "{ // why\n}")
        .cli(&["install", "copilot"])
        .exits(2)
        .stderr
        .has("no comments");
}

#[test]
fn folders_side_by_side_get_different_names_in_vscode() {
    let project = Project::new(json!([]));
    project
        .write("../web/mcp-cli.json", project.read("mcp-cli.json"))
        .cli(&["install", "vscode"])
        .exits(0);
    project.cli(&["-C", "../web", "install", "vscode"]).exits(0);
    project
        .read("../web/.vscode/mcp.json")
        .has("\"mcp-cli-web\"");
    project
        .cli(&["-C", "../web", "uninstall", "vscode"])
        .exits(0);
    assert!(!project.has("../web/.vscode"));
}

#[test]
fn the_hook_allows_our_tools_denies_the_terminal_and_says_nothing_of_the_rest() {
    let project = Project::new(json!([
        { "name": "build", "command": "cargo build" },
        { "name": "test", "command": "cargo test --workspace" },
        { "name": "git_status", "command": "git -c a=b status" },
        { "name": "ask_to_run", "command": "true" },
    ]));
    let ask = |tool: &str, line: &str| {
        project
            .pipe(
                &json!({ "tool_name": tool, "tool_input": { "command": line } }).to_string(),
                &["hook"],
            )
            .exits(0)
            .stdout
    };
    for tool in [
        "mcp-cli-test",
        "mcp_mcp-cli_test",
        "mcp_mcp-cli2_read_output",
    ] {
        ask(tool, "").has("\"allow\"");
    }
    for tool in ["read_file", "mcp-cli-extra-wipe", "mcp_other_test"] {
        assert_eq!(ask(tool, ""), "");
    }
    for (line, tool) in [
        ("cd a && cargo test -q 2>&1 | tail", "`test`"),
        ("npm run build", "`build`"),
        ("git status", "`git_status`"),
        ("cargo add x", "`ask_to_run`"),
    ] {
        ask("Bash", line).has("\"deny\"").has(tool);
    }
    let cursor = json!({ "hook_event_name": "beforeShellExecution", "command": "cargo test" });
    assert_eq!(
        project.pipe(&cursor.to_string(), &["hook"]).json()["permission"],
        "deny"
    );
    project.write("mcp-cli.json", "{");
    ask("run_in_terminal", "ls").has("\"deny\"");
}

#[cfg(unix)]
#[test]
fn the_hook_gives_no_verdict_where_mcp_cli_is_missing() {
    let project = Project::new(json!([]));
    project.cli(&["install", "copilot", "--exclusive"]).exits(0);
    let hooks: Value = serde_json::from_str(&project.read(".github/hooks/mcp-cli.json")).unwrap();
    let line = hooks["hooks"]["PreToolUse"][0]["command"].as_str().unwrap();
    let output = project
        .program("/bin/sh")
        .env("PATH", "/nowhere")
        .args(["-c", line])
        .output()
        .unwrap();
    assert!(output.status.success() && output.stdout.is_empty());
}

#[test]
fn the_server_introduces_itself_and_asks_for_its_tools_to_be_shown() {
    let project = Project::one("true", json!({ "sandbox": true }));
    let mut initialize = crate::support::Era::Legacy.request(1, "initialize", json!({}), false);
    initialize["params"]["protocolVersion"] = "2025-11-25".into();
    let reply = project.pipe(&initialize.to_string(), &[]).json();
    reply["result"]["instructions"]
        .as_str()
        .unwrap()
        .has(project.path("").to_str().unwrap())
        .has("Prefer them to a shell");
    let tool = &project.serve().tools()[0];
    assert_eq!(
        [
            &tool["_meta"]["anthropic/alwaysLoad"],
            &tool["annotations"]["openWorldHint"]
        ],
        [true, false]
    );
}

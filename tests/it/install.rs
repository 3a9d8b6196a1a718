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
        ("gemini", ".gemini/settings.json", "mcpServers", json!([])),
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

//! Each stated limit, just under and just over, with memory capped.

use serde_json::json;

use crate::support::{Era, Project, Reply, Text};

const MEMORY_CAP: &str = "ulimit -d 262144";
const MIB: usize = 1024 * 1024;

/// What `check` says of a config, if it refuses it.
fn refusal(config: &str) -> Option<String> {
    let project = Project::empty();
    project.write("mcp-cli.json", config);
    let output = project
        .command_after(MEMORY_CAP)
        .arg("check")
        .output()
        .unwrap();
    assert!(matches!(output.status.code(), Some(0..=2)), "{output:?}");
    if output.status.success() {
        assert_eq!(
            project
                .serve_after(MEMORY_CAP)
                .run("execute_command_1")
                .ok(),
            "hi\n"
        );
    }
    (!output.status.success()).then(|| String::from_utf8(output.stderr).unwrap())
}

pub fn config_size() {
    let config = |bytes: usize| {
        let (start, end) = (r#"{"commands": ["echo hi"], "envVars": {"#, "}}");
        let unset: String = (0..bytes / 20)
            .map(|index| format!("\"V{index:07}\": null, "))
            .collect();
        format!(
            "{start}{unset}{}{end}",
            " ".repeat(bytes - start.len() - unset.len() - end.len())
        )
    };
    assert_eq!(refusal(&config(4 * MIB)), None);
    refusal(&config(4 * MIB + 1)).unwrap().has("4 MiB");
}

pub fn command_count() {
    let config = |commands| json!({ "commands": vec!["echo hi"; commands] }).to_string();
    assert_eq!(refusal(&config(10_000)), None);
    refusal(&config(10_001))
        .unwrap()
        .has("limit of 10000 commands");
}

/// No valid config nests this deep, so under the limit it is the schema that refuses.
pub fn nesting() {
    let config = |levels: usize| {
        format!(
            r#"{{"commands": {}{}}}"#,
            "[".repeat(levels - 1),
            "]".repeat(levels - 1)
        )
    };
    refusal(&config(64)).unwrap().lacks("64 levels");
    refusal(&config(65)).unwrap().has("64 levels");
    refusal(&config(1_000_000)).unwrap().has("64 levels");
}

pub fn message_size() {
    let project = Project::one("echo hi", json!({}));
    let mut client = project.serve_after(MEMORY_CAP);
    let mut send = |id, bytes: usize| {
        let call = |padding| {
            let params = json!({ "name": "it", "_meta": { "padding": "x".repeat(padding) } });
            Era::Legacy.request(id, "tools/call", params, false)
        };
        client.send(&call(bytes - call(0).to_string().len()));
        client.wait(id)
    };
    assert_eq!(Reply::of(&send(100, 16 * MIB)).ok(), "hi\n");
    send(101, 16 * MIB + 1).to_string().has("limit of 16 MiB");
    send(102, 400 * MIB).to_string().has("limit of 16 MiB");
    assert_eq!(client.run("it").ok(), "hi\n");
}

pub fn waiting_calls() {
    let project = Project::one("flock --shared gate echo through", json!({}));
    let gate = std::fs::File::create(project.path("gate")).unwrap();
    gate.lock().unwrap();
    let mut client = project.serve_after(MEMORY_CAP);
    let admitted: Vec<_> = (0..64 + 1024)
        .map(|_| client.begin_call("it", json!({})))
        .collect();
    client.run("it").error().has("limit of 1024 waiting calls");
    drop(gate);
    admitted
        .into_iter()
        .for_each(|id| assert_eq!(Reply::of(&client.wait(id)).ok(), "through\n"));
}

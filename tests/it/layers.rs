//! `include`, and the blocks for each system.

use serde_json::{Value, json};

use crate::support::{Era, Project, Text};

const THIS_SYSTEM: &str = if cfg!(windows) {
    "windows"
} else if cfg!(target_os = "macos") {
    "macos"
} else {
    "linux"
};
const OTHER_SYSTEM: &str = if cfg!(windows) { "linux" } else { "windows" };

fn team() -> Project {
    Project::new(
        json!({ "include": ["mine/local.json", "~/all.json"], "envVars": { "A": "team", "B": "team" }, "commands": [
        { "name": "build", "command": "echo $A $B" },
        { "name": "test", "command": "echo team" },
    ] }),
    )
}

fn personal(project: &Project, config: &Value) {
    project.write("mine/local.json", format!("{config:#}"));
}

#[test]
fn an_included_file_adds_and_replaces_commands_under_its_own_settings() {
    let project = team();
    personal(
        &project,
        &json!({ "envVars": { "B": "mine" }, "commands": [
        { "name": "test", "command": "echo $A $B; cat here" },
    ] }),
    );
    project.write("here", "at the root\n").write(
        "../home/all.json",
        r#"{ "commands": [{ "name": "extra", "command": "true" }] }"#,
    );
    let mut client = project.serve();
    assert_eq!(client.run("build").ok(), "team team\n");
    assert_eq!(client.run("test").ok(), "team mine\nat the root\n");
    client.run("extra").ok();
    project
        .cli(&["list"])
        .exits(0)
        .stdout
        .has("local.json")
        .has("all.json");
}

#[test]
fn an_included_file_is_watched_even_while_missing_and_its_edits_need_approval() {
    let project = team();
    let mut client = project.serve_attended(Era::Legacy, &[]);
    client.run("test").ok();
    let added = json!([{ "name": "added", "command": "echo $A" }]);
    personal(&project, &json!({ "commands": added }));
    client.notification("notifications/tools/list_changed");
    assert_eq!(client.run("added").ok(), "team\n");
    personal(
        &project,
        &json!({ "envVars": { "A": "mine" }, "commands": added }),
    );
    client.run("build").ok();
    assert_eq!(client.questions.len(), 1);
    assert_eq!(client.run("added").ok(), "mine\n");
    client.questions[1].has("A: \"mine\"");
}

#[test]
fn a_mistake_is_located_in_the_file_that_has_it() {
    let project = team();
    for (config, message) in [
        (
            json!({ "commands": [{ "name": "a", "comand": "true" }] }),
            "comand",
        ),
        (
            json!({ "include": ["more.json"], "commands": [] }),
            "include",
        ),
    ] {
        personal(&project, &config);
        let finished = project.cli(&["check"]).exits(1);
        (finished.stdout + &finished.stderr)
            .has("local.json:")
            .has(message)
            .lacks("mcp-cli.json:");
    }
}

#[test]
fn a_block_replaces_the_keys_beside_it_on_its_system_alone() {
    let config = |elsewhere: &str| {
        json!({
            "envVars": { "A": "any" },
            THIS_SYSTEM: { "envVars": { "A": "this" } },
            "commands": [{ "name": "it", "command": "false", THIS_SYSTEM: { "command": "echo $A" }, OTHER_SYSTEM: { "command": elsewhere } }],
        })
    };
    let project = Project::new(config("echo one"));
    let mut client = project.serve();
    assert_eq!(client.run("it").ok(), "this\n");
    project.configure(config("echo two"));
    assert_eq!(client.run("it").ok(), "this\n");
}

#[test]
fn check_finds_a_mistake_in_another_systems_block() {
    for block in [
        json!({ "comand": "true" }),
        json!({ "background": true, "ready": "(" }),
        json!({ "timeout": "soon" }),
    ] {
        let finished = Project::one("true", json!({ OTHER_SYSTEM: block }))
            .cli(&["check"])
            .exits(1);
        (finished.stdout + &finished.stderr).has("mcp-cli.json:");
    }
}

use serde_json::json;

use crate::support::{Client, Era, Project, Text};

const CHANGED: &str = "notifications/tools/list_changed";

fn config(name: &str) -> String {
    json!({ "commands": [{ "name": name, "command": format!("echo {name}") }] }).to_string()
}

/// No request is made before the notification, so only the watcher can have caused it.
fn assert_announced(client: &mut Client, name: &str) {
    loop {
        client.notification(CHANGED);
        if client.tool_names()[0] == name {
            return client.notifications.clear();
        }
    }
}

#[test]
fn every_way_of_saving_is_announced_in_both_eras() {
    for era in Era::BOTH {
        let project = Project::empty();
        let mut client = project
            .write(".vscode/mcp-cli.json", config("first"))
            .serve_attended(era, &[]);
        let file = project.path(".vscode/mcp-cli.json");
        for name in ["renamed", "renamed_again"] {
            std::fs::rename(project.write("spare", config(name)).path("spare"), &file).unwrap();
            assert_announced(&mut client, name);
        }
        project
            .write(".vscode/mcp-cli.json", "")
            .write(".vscode/mcp-cli.json", config("truncated"));
        assert_announced(&mut client, "truncated");
        std::fs::remove_dir_all(project.path(".vscode")).unwrap();
        assert_announced(&mut client, "stop_run");
        for name in ["restored", "in_place"] {
            project.write(".vscode/mcp-cli.json", config(name));
            assert_announced(&mut client, name);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_symlinked_config_is_followed_wherever_it_points() {
    let project = Project::empty();
    project
        .write("../a/c.json", config("a"))
        .write("../b/c.json", config("b"))
        .link("mcp-cli.json", "../a/c.json");
    let mut client = project.serve();
    project.write("../a/c.json", config("a2"));
    assert_announced(&mut client, "a2");
    project.link("mcp-cli.json", "../b/c.json");
    assert_announced(&mut client, "b");
    project.write("../b/c.json", config("b2"));
    assert_announced(&mut client, "b2");
}

#[test]
fn a_request_sees_the_save_just_before_it() {
    let project = Project::empty();
    let mut client = project
        .write("mcp-cli.json", config("v000"))
        .serve_with(&["--trust-edits"]);
    for version in (1..100).map(|number| format!("v{number:03}")) {
        project.write("mcp-cli.json", config(&version));
        assert_eq!(client.run(&version).ok().trim_end(), version);
    }
}

#[test]
fn after_a_bad_save_the_last_good_config_serves_and_says_so() {
    let project = Project::empty();
    let mut client = project.write("mcp-cli.json", config("good")).serve();
    project.write("mcp-cli.json", "{\n  \"commands\": [oops]\n}");
    let reply = client.run("good").ok();
    assert_eq!(reply.lines().count(), 2);
    reply
        .lines()
        .last()
        .unwrap()
        .has("last good config")
        .has("mcp-cli.json:2:16");
    client
        .call("read_output", json!({ "run": "x" }))
        .error()
        .has("last good config");
    project.write("mcp-cli.json", config("good"));
    assert_eq!(client.run("good").ok(), "good\n");
}

#[test]
fn an_env_file_is_reloaded_too() {
    let project = Project::one("echo ${WORD-none}", json!({ "envFile": ".env" }));
    let mut client = project.serve_with(&["--trust-edits"]);
    assert_eq!(client.run("it").ok(), "none\n");
    project.write(".env", "WORD=new");
    assert_eq!(client.run("it").ok(), "new\n");
}

#[cfg(unix)]
#[test]
fn a_call_in_flight_keeps_its_config() {
    use crate::support::{Reply, Tether};
    let steps = |last: &str| json!([{ "name": "wait", "command": "exec 3>tether; cat go" }, { "name": "last", "command": last }, { "name": "all", "steps": ["wait", "last"] }]);
    let project = Project::new(steps("echo old"));
    project.make_pipes(&["go"]);
    let (tether, mut client) = (
        Tether::new(&project, "tether"),
        project.serve_with(&["--trust-edits"]),
    );
    let id = client.begin_call("all", json!({}));
    tether.wait_until_held();
    project.configure(steps("echo new"));
    assert_eq!(client.run("last").ok(), "new\n");
    project.write("go", "");
    Reply::of(&client.wait(id)).ok().has("old\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_read_that_fails_for_want_of_descriptors_is_tried_again() {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
    let project = Project::one("echo old", json!({}));
    let mut client = project.serve_with(&["--trust-edits"]);
    client.run("it").ok();
    let server = Pid::from_raw(client.pid as i32);
    let usual = getrlimit(Resource::Nofile);
    prlimit(
        server,
        Resource::Nofile,
        Rlimit {
            current: Some(0),
            ..usual
        },
    )
    .unwrap();
    project.configure(json!([{ "name": "it", "command": "echo new" }]));
    client.run("it").error().has("Too many open files");
    prlimit(server, Resource::Nofile, usual).unwrap();
    assert_eq!(client.run("it").ok(), "new\n");
}

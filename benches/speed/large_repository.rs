//! The commands and checks that could depend on how many files a project has, beside `git status`.

use serde_json::json;

use crate::support::{Era, HttpServer, Project, Reply, Text, run_id};
use crate::timing::{compare, succeed};

const SIZES: [usize; 2] = [5000, 50_000];

fn repository(files: usize) -> Project {
    let project = Project::one("sleep 300", json!({}));
    project.write("package.json", r#"{ "scripts": { "test": "vitest run" } }"#);
    for index in 0..files {
        project.write(
            &format!("src/area{}/unit{}/file{index}.ts", index % 40, index % 1000),
            "",
        );
    }
    project
        .git(&["init"])
        .git(&["add", "."])
        .git(&["commit", "-qm", "first"]);
    project
}

/// A run is checked for changed files only once it has been handed back, which takes 50 s.
pub fn run() {
    let projects = SIZES.map(repository);
    let servers = projects
        .each_ref()
        .map(|project| HttpServer::start(project, &[]));
    let mut over_stdio = projects.each_ref().map(Project::serve);
    let mut over_http = servers.each_ref().map(|server| server.session(Era::Modern));
    let calls = over_stdio
        .each_mut()
        .map(|client| client.begin_call("it", json!({})));
    for session in &mut over_http {
        session.begin("tools/call", json!({ "name": "it" }));
    }
    for (index, project) in projects.iter().enumerate() {
        let stdio = &mut over_stdio[index];
        let stdio_run = json!({ "run": run_id(&Reply::of(&stdio.wait(calls[index])).ok()) });
        assert_eq!(over_http[index].status(), 200);
        let http_run = json!({ "run": run_id(&Reply::of(&over_http[index].next_message()).ok()) });
        let mut http = servers[index].session(Era::Modern);
        let is_current = |reply: Reply| {
            reply.ok().has("still running").lacks("changed");
        };
        let hook_call = r#"{ "tool_name": "bash", "tool_input": { "command": "npm test" } }"#;
        compare(
            &format!("{} files", SIZES[index]),
            11,
            &mut [
                ("git status", &mut || {
                    succeed(project.program("git").arg("status"))
                }),
                ("staleness, over stdio", &mut || {
                    is_current(stdio.call("read_output", stdio_run.clone()))
                }),
                ("staleness, over HTTP", &mut || {
                    is_current(http.call("read_output", http_run.clone()))
                }),
                ("init --print", &mut || {
                    succeed(&mut project.command(&["init", "--print"]))
                }),
                ("hook", &mut || {
                    drop(project.pipe(hook_call, &["hook"]).exits(0))
                }),
            ],
        );
    }
}

//! The `worktree` argument.

use serde_json::{Value, json};

use crate::support::{Project, Text};

fn repository(config: Value) -> Project {
    let project = Project::new(config);
    project
        .write("sub/code", "main's code\n")
        .git(&["init"])
        .git(&["add", "."])
        .git(&["commit", "-m", "first"]);
    project
}

fn add_worktree(project: &Project, folder: &str) -> Value {
    project
        .git(&["worktree", "add", folder])
        .write(&format!("{folder}/sub/code"), "its code\n");
    json!({ "worktree": project.path(folder) })
}

#[test]
fn it_is_listed_and_replies_name_the_checkout_only_while_there_are_several() {
    let project =
        repository(json!([{ "name": "it", "command": "cat code", "workingDirectory": "sub" }]));
    let mut client = project.serve();
    client.tools()[0].to_string().lacks("worktree");
    assert_eq!(client.run("it").ok(), "main's code\n");

    let there = add_worktree(&project, "../other");
    client.tools()[0]["inputSchema"].to_string().has("worktree");
    let checkout = |folder| format!("checkout: {}", project.path(folder).display());
    client
        .call("it", there)
        .ok()
        .has("its code")
        .has(&checkout("../other"));
    client.run("it").ok().has("main's code").has(&checkout(""));

    project.git(&["worktree", "remove", "--force", "../other"]);
    client.tools()[0].to_string().lacks("worktree");
}

#[test]
fn paths_move_while_the_servers_config_and_env_file_apply() {
    let project = repository(json!({ "envFile": ".env", "commands": [
        { "name": "it", "command": "cat \"$FILE\"; echo $MODE", "arguments": [{ "name": "FILE", "type": "path" }] },
    ] }));
    let mut call = add_worktree(&project, "../other");
    project
        .write(".env", "MODE=servers")
        .write("../other/.env", "MODE=planted")
        .write("../other/mcp-cli.json", "{");
    let mut client = project.serve();
    call["FILE"] = "sub/code".into();
    client
        .call("it", call.clone())
        .ok()
        .has("its code\nservers\n");
    call["FILE"] = json!(project.path("sub/code"));
    client.call("it", call).error().has("FILE");
}

#[test]
fn only_a_worktree_that_git_knows_in_both_directions_is_accepted() {
    let project = repository(json!([{ "name": "it", "command": "touch ran" }]));
    add_worktree(&project, "../real");
    // A folder that claims to be a worktree, and an entry that claims a folder.
    project
        .write("../claims/.git", project.read("../real/.git"))
        .write("../borrows/.git", "gitdir: ../project/.git")
        .write("../claimed/a", "");
    for name in ["HEAD", "commondir"] {
        project.write(
            &format!(".git/worktrees/x/{name}"),
            project.read(&format!(".git/worktrees/real/{name}")),
        );
    }
    project.write(
        ".git/worktrees/x/gitdir",
        project.path("../claimed/.git").to_str().unwrap(),
    );
    let mut client = project.serve();
    for folder in [
        "../claims",
        "../borrows",
        "../claimed",
        "../real/sub",
        "../home",
        "sub",
    ] {
        let known = project.path("../real").display().to_string();
        client
            .call("it", json!({ "worktree": project.path(folder) }))
            .error()
            .has(&known);
        assert!(!project.has(&format!("{folder}/ran")));
    }
}

#[test]
fn a_command_that_declares_it_keeps_its_own() {
    let project = repository(
        json!([{ "name": "it", "command": "echo $worktree; cat sub/code", "arguments": [{ "name": "worktree", "type": "string" }] }]),
    );
    add_worktree(&project, "../other");
    project
        .serve()
        .call("it", json!({ "worktree": "../other" }))
        .ok()
        .has("../other\nmain's code");
}

#[cfg(target_os = "linux")]
#[test]
fn the_sandbox_moves_with_it() {
    if !crate::support::has_namespaces() {
        return;
    }
    let project = repository(json!([{
        "name": "it", "command": "touch made ../project/escaped; echo >>.git; echo >>mcp-cli.json", "sandbox": { "write": ["."] },
    }]));
    let there = add_worktree(&project, "../other");
    let guarded = || [".git", "mcp-cli.json"].map(|name| project.read(&format!("../other/{name}")));
    let before = guarded();
    project.serve().call("it", there).error();
    assert!(project.has("../other/made") && !project.has("escaped"));
    assert_eq!(guarded(), before);
}

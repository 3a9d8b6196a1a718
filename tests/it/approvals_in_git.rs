//! Approvals follow the repository and its branches, and not the spelling of a path.

use serde_json::json;

use crate::support::{Client, Era, Project, Text};

fn says(project: &Project, folder: &str, word: &str) {
    let config = json!({ "commands": [{ "name": "it", "command": format!("echo {word}") }] });
    project.write(&format!("{folder}/mcp-cli.json"), config.to_string());
}

/// `echo first` is committed on `main`, and approved.
fn repository(init: &[&str]) -> Project {
    let project = Project::empty();
    says(&project, ".", "first");
    project
        .git(init)
        .git(&["add", "."])
        .git(&["commit", "-m", "first"])
        .serve()
        .finish();
    project
}

fn serve_in(project: &Project, folder: &str) -> Client {
    project.serve_with(&["-C", folder, "mcp-cli.json"])
}

#[test]
fn a_first_use_approves_itself_only_where_the_config_is_named() {
    let project = Project::one("echo hi", json!({}));
    let searching = || Client::start(project.command(&[]), Era::Legacy, false);
    searching().run("it").error().has("no person has approved");
    project.serve().run("it").ok();
    searching().run("it").ok();
}

#[test]
fn init_and_install_are_a_first_approval_except_from_a_tool_call() {
    for subcommand in [&["init"][..], &["install", "claude"]] {
        for is_in_tool in [false, true] {
            let project = Project::empty();
            if subcommand != ["init"] {
                says(&project, ".", "hi");
            }
            let mut command = project.command(subcommand);
            command.envs(is_in_tool.then_some(("MCP_CLI_TOOL", "it")));
            assert!(command.output().unwrap().status.success());
            assert_eq!(
                project.cli(&["trust"]).code == 0,
                !is_in_tool,
                "{subcommand:?}"
            );
        }
    }
}

#[test]
fn install_approves_no_later_edit() {
    let project = repository(&["init"]);
    says(&project, ".", "edited");
    project.cli(&["install", "claude"]).exits(0);
    project.serve().run("it").error();
}

#[test]
fn a_refused_edit_stays_refused_in_a_sibling_worktree_and_after_a_rename() {
    let project = repository(&["init"]);
    says(&project, ".", "refused");
    project
        .git(&["commit", "-am", "edit"])
        .git(&["worktree", "add", "../sibling"]);
    serve_in(&project, "../sibling")
        .run("it")
        .error()
        .has("no person has approved");

    std::fs::rename(project.path(""), project.path("../renamed")).unwrap();
    std::fs::create_dir(project.path("")).unwrap();
    let mut client = serve_in(&project, "../renamed");
    client.run("it").error().has("no person has approved");
    says(&project, "../renamed", "first");
    client.run("it").ok().has("first");
}

#[test]
fn a_fresh_clone_at_a_known_path_is_no_first_use() {
    let project = repository(&["init"]);
    says(&project, ".", "refused");
    project
        .git(&["commit", "-am", "edit"])
        .git(&["clone", ".", "../clone"]);
    std::fs::remove_dir_all(project.path("")).unwrap();
    std::fs::rename(project.path("../clone"), project.path("")).unwrap();
    project
        .serve()
        .run("it")
        .error()
        .has("no person has approved");
}

#[test]
fn an_unchanged_config_runs_in_a_new_worktree() {
    let project = repository(&["init"]);
    project.git(&["worktree", "add", ".claude/worktrees/a"]);
    let searching = project.command(&["-C", ".claude/worktrees/a"]);
    Client::start(searching, Era::Legacy, false)
        .run("it")
        .ok()
        .has("first");
}

#[test]
fn switching_and_merging_ask_nothing_again_but_restoring_a_replaced_text_does() {
    let has_reftable = |project: Project| {
        project
            .program("git")
            .args(["init", "--ref-format=reftable"])
            .output()
            .unwrap()
            .status
            .success()
    };
    let reftable = has_reftable(Project::empty()).then_some(&["init", "--ref-format=reftable"][..]);
    for init in [&["init"][..]].into_iter().chain(reftable) {
        let project = repository(init);
        let mut client = project.serve_attended(Era::Legacy, &[]);
        project.git(&["switch", "-c", "feature/a"]);
        says(&project, ".", "second");
        project.git(&["commit", "-am", "second"]);
        for _ in 0..2 {
            project.git(&["switch", "feature/a"]);
            client.run("it").ok().has("second");
            project
                .git(&["switch", "main"])
                .git(&["pack-refs", "--all"]);
            client.run("it").ok().has("first");
        }
        project.git(&["merge", "feature/a"]);
        client.run("it").ok().has("second");
        assert_eq!(client.questions.len(), 1);

        for word in ["third", "first"] {
            says(&project, ".", word);
            client.run("it").ok();
        }
        assert_eq!(client.questions.len(), 3);

        says(&project, ".", "second");
        project
            .git(&["branch", "-D", "feature/a"])
            .serve()
            .run("it")
            .error();
    }
}

#[cfg(unix)]
#[test]
fn an_approved_call_starts_no_git_process() {
    let project = repository(&["init"]);
    project.git(&["worktree", "add", "../other"]);
    project.script("../bin/git", "#!/bin/sh\n: >\"$HOME/git-ran\"\n");
    let path = format!("{}:/usr/bin:/bin", project.path("../bin").display());
    let project = project.with("PATH", path);
    let mut client = project.serve();
    client.run("it").ok();
    client.call("it", json!({ "worktree": "../other" })).ok();
    assert!(!project.has("../home/git-ran"));
}

#[cfg(unix)]
#[test]
fn the_trust_command_in_a_refusal_works_in_a_terminal_with_another_state_folder() {
    let project = repository(&["init"]);
    says(&project, ".", "edited");
    let mut client = project.serve();
    let refusal = client.run("it").error();
    let command = refusal
        .split('`')
        .find_map(|part| part.strip_prefix("mcp-cli trust"))
        .unwrap();
    let mut terminal = project.program("sh");
    terminal
        .current_dir(project.path("../tmp"))
        .env("XDG_STATE_HOME", project.path("../elsewhere"));
    terminal.args([
        "-c",
        &format!("\"$0\" trust {command} --yes"),
        env!("CARGO_BIN_EXE_mcp-cli"),
    ]);
    assert!(terminal.output().unwrap().status.success());
    client.run("it").ok().has("edited");
}

#[test]
fn run_and_smoke_say_when_they_run_an_unapproved_edit() {
    let project = repository(&["init"]);
    assert_eq!(project.cli(&["run", "it"]).exits(0).stderr, "");
    project.configure(json!([{ "name": "it", "command": "echo edited", "smoke": true }]));
    for arguments in [&["run", "it"][..], &["smoke"]] {
        project.cli(arguments).exits(0).stderr.has("approved");
    }
    project.serve().run("it").error();
}

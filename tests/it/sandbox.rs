use std::net::TcpListener;
use std::os::unix::net::UnixListener;

use serde_json::{Value, json};

use crate::support::{Project, Reply, Text};

/// `None` where this kernel can't enforce a sandbox, once the refusal to run bare has been checked.
fn confined(project: &Project, sandbox: Value, command: &str) -> Option<Reply> {
    project.configure(
        json!([{ "name": "it", "shell": ["bash", "-c"], "command": command, "sandbox": sandbox }]),
    );
    let reply = project.serve_with(&["--trust-edits"]).run("it");
    if !project
        .cli(&["check"])
        .stderr
        .contains("can't be enforced here")
    {
        return Some(reply);
    }
    reply.error().has("can't be enforced, so nothing was run");
    eprintln!("this machine has no sandbox; only the refusal was tested");
    None
}

#[test]
fn it_reads_all_but_credentials_and_writes_only_to_its_own_tmpdir() {
    let project = Project::empty();
    project
        .write("source", "readable\n")
        .write("../home/.ssh/id", "private")
        .write("../home/.gitconfig", "also readable\n")
        .link("sneaky", "../home/.ssh/id");
    let script = "cat source ~/.gitconfig; cat ~/.ssh/id sneaky; echo scratch >$TMPDIR/f; cat $TMPDIR/f >/dev/null && cat $TMPDIR/f
        touch new; echo x >>source; rm source; mv source moved; touch $TMPDIR/../shared; exit 1";
    let Some(reply) = confined(&project, json!(true), script) else {
        return;
    };
    reply
        .error()
        .has("readable\nalso readable\n")
        .has("scratch\n")
        .has("A sandbox applied")
        .lacks("private");
    assert_eq!(project.read("source"), "readable\n");
    assert!(!project.has("new") && !project.has("../tmp/shared"));
}

#[test]
fn rules_widen_it() {
    let project = Project::empty();
    project
        .write("../home/.aws/config", "granted\n")
        .write("../home/.ssh/id", "private");
    let rules = json!({ "write": ["target/debug", "~"], "read": ["~/.aws"] });
    let Some(reply) = confined(
        &project,
        rules,
        "cat ~/.aws/config ~/.ssh/id; touch target/debug/a ~/b target/c",
    ) else {
        return;
    };
    reply.text.has("granted").lacks("private");
    assert!(project.has("target/debug/a") && project.has("../home/b") && !project.has("target/c"));
}

#[test]
fn what_is_hidden_follows_the_home_folder_from_call_to_call() {
    let script = "cat ~/keys/id ~/.aws/id ~/.ssh/old/id ~/new; ln ~/.ssh/id out/link; cat out/link; mkdir -p out/a; touch out/f; ln out/f out/a/$$";
    let project = Project::one(script, json!({ "sandbox": { "write": ["out"] } }));
    let mut client = project
        .write("../home/.ssh/id", "private")
        .write("../home/keys/id", "movable")
        .serve();
    let first = client.run("it");
    if first.text.contains("can't be enforced") {
        return;
    }
    first.ok().has("movable").lacks("private");
    project.write("../home/new", "fresh");
    client.run("it").ok().has("fresh");
    for moved_to in ["../home/.aws", "../home/.ssh/old"] {
        std::fs::rename(project.path("../home/keys"), project.path(moved_to)).unwrap();
        client.run("it").ok().lacks("movable");
        std::fs::rename(project.path(moved_to), project.path("../home/keys")).unwrap();
        client.run("it").ok().has("movable");
    }
}

#[test]
fn a_project_inside_a_credential_store_can_read_itself() {
    let command = json!({ "name": "it", "command": "cat source ../../auth.json", "sandbox": true });
    let project = Project::new(
        json!({ "workingDirectory": "../home/.codex/worktrees/a", "commands": [command] }),
    );
    project
        .write("../home/.codex/worktrees/a/source", "readable")
        .write("../home/.codex/auth.json", "private");
    let reply = project.serve().run("it").error();
    assert!(
        reply.lacks("private").contains("readable") || reply.contains("can't be enforced"),
        "{reply}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn it_reads_below_a_folder_that_can_not_be_listed() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::one("cat source ~/notes ~/.ssh/id", json!({ "sandbox": true }));
    project
        .write("source", "one ")
        .write("../home/notes", "two ")
        .write("../home/.ssh/id", "private");
    let set_mode = |mode| {
        std::fs::set_permissions(project.path(".."), PermissionsExt::from_mode(mode)).unwrap()
    };
    // Root can list any folder, unless it gives that up.
    let rights = rustix::process::geteuid()
        .is_root()
        .then_some("--bounding-set=-dac_override,-dac_read_search");
    set_mode(0o311);
    let output = project
        .program("setpriv")
        .args(rights)
        .args([env!("CARGO_BIN_EXE_mcp-cli"), "run", "it"])
        .output();
    set_mode(0o700);
    let said = format!("{output:?}");
    assert!(
        said.lacks("private\"").contains("one two ") || said.contains("can't be enforced"),
        "{said}"
    );
}

#[test]
fn a_relative_path_can_not_lead_out() {
    let project = Project::one(
        "touch target/escaped",
        json!({ "sandbox": { "write": ["target"] } }),
    );
    project.link("target", "../home");
    project
        .serve()
        .run("it")
        .error()
        .has("`target` leads outside the project");
    assert!(!project.has("../home/escaped"));
}

#[test]
fn it_opens_no_connection_unless_allowed() {
    let (project, listener) = (Project::empty(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (port, socket) = (
        listener.local_addr().unwrap().port(),
        project.path("socket"),
    );
    let unix_listener = UnixListener::bind(&socket).unwrap();
    listener
        .set_nonblocking(true)
        .and(unix_listener.set_nonblocking(true))
        .unwrap();
    // git's credential helper is a client of Unix sockets that every machine with git has.
    let script = format!(
        "echo >/dev/udp/127.0.0.1/{port} && echo sent; echo >/dev/tcp/127.0.0.1/{port}; git credential-cache --socket {} exit & sleep 1; kill $!",
        socket.display()
    );
    let Some(reply) = confined(&project, json!(true), &script) else {
        return;
    };
    reply.text.lacks("sent");
    assert!(listener.accept().is_err() && unix_listener.accept().is_err());
    confined(&project, json!({ "network": true }), &script)
        .unwrap()
        .text
        .has("sent");
    assert!(listener.accept().is_ok() && unix_listener.accept().is_ok());
}

#[test]
fn it_signals_only_its_own_processes() {
    let script =
        "kill -0 $PPID && echo reached the server; sleep 300 & kill $! && echo reached its child";
    let Some(reply) = confined(&Project::empty(), json!(true), script) else {
        return;
    };
    reply
        .text
        .has("reached its child")
        .lacks("reached the server");
}

#[test]
fn git_status_and_cargo_test_work_inside_it() {
    let home = |variable, name| {
        std::env::var(variable).unwrap_or(
            std::env::home_dir()
                .unwrap()
                .join(name)
                .display()
                .to_string(),
        )
    };
    let project = Project::empty().with("RUSTUP_HOME", home("RUSTUP_HOME", ".rustup"));
    project
        .write("Cargo.toml", "[package]\nname = \"a\"\nedition = \"2021\"")
        .write("src/lib.rs", "#[test] fn passes() {}");
    for setup in [["git", "init"], [env!("CARGO"), "generate-lockfile"]] {
        assert!(
            project
                .program(setup[0])
                .arg(setup[1])
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    let Some(reply) = confined(&project, json!(true), "git status --short") else {
        return;
    };
    reply.ok().has("?? Cargo.toml");
    let rules = json!({ "write": ["target", "~/.cargo"] });
    confined(&project, rules, &format!("'{}' test", env!("CARGO")))
        .unwrap()
        .ok()
        .has("test passes ... ok");
}

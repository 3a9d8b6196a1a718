//! The whole sandbox, on a machine that has user namespaces.

use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;

use serde_json::{Value, json};

use crate::support::{Project, Reply, Tether, Text, has_namespaces, landlock_version, run_id};

fn usual() -> Value {
    json!({ "write": ["."], "caches": true })
}

fn confined(project: &Project, sandbox: Value, command: &str) -> Reply {
    let entry =
        json!({ "name": "it", "shell": ["bash", "-c"], "command": command, "sandbox": sandbox });
    project.configure(json!({ "envFile": ".env", "commands": [entry] }));
    project.serve_with(&["--trust-edits"]).run("it")
}

/// Runs each line by itself, and returns those that succeeded.
fn succeeding(project: &Project, sandbox: Value, lines: &[&str]) -> Vec<String> {
    project.write("../home/lines", lines.join("\n") + "\n");
    let script = r#"while read -r line; do (eval "$line") </dev/null >/dev/null 2>&1 && echo "$line"; done <~/lines; echo end"#;
    let reply = confined(project, sandbox, script).ok();
    reply
        .rsplit_once("end\n")
        .expect(&reply)
        .0
        .lines()
        .map(String::from)
        .collect()
}

#[track_caller]
fn assert_allows_only(project: &Project, sandbox: Value, allowed: &[&str], denied: &[&str]) {
    assert_eq!(
        succeeding(project, sandbox, &[denied, allowed].concat()),
        allowed
    );
}

#[test]
fn true_reads_all_but_credentials_and_writes_only_its_own_temporary_files() {
    if !has_namespaces() {
        return;
    }
    let project = Project::empty();
    project
        .write("source", "text")
        .write("../home/.ssh/id", "key")
        .write("../home/.netrc", "key")
        .write("../home/.gitconfig", "");
    project
        .write("../home/dotfiles/aws", "key")
        .write("../home/.aws/config", "")
        .write("../tmp/others", "");
    project.link("../home/.aws/credentials", "../dotfiles/aws");
    project.link("sneaky", "../home/.ssh/id");
    let allowed = [
        "cat source ~/.gitconfig",
        "echo >$TMPDIR/a",
        "echo >/tmp/b",
        "echo >/dev/shm/c",
        "echo >/dev/null",
        "echo >/dev/stderr",
        "script -qc true /dev/null",
    ];
    let denied = [
        "grep key ~/.ssh/id",
        "grep key sneaky",
        "grep key ~/.netrc",
        "grep key ~/dotfiles/aws",
        "touch new",
        "echo >>source",
        "rm source",
        "chmod +x source",
        "touch ~/new",
        "cat ../tmp/others",
        "ls ~/.local/state/mcp-cli/*",
        "umount ~/.ssh",
        "unshare -rm sh -c 'umount ~/.ssh; grep key ~/.ssh/id'",
        "cat /proc/1/environ",
        "ls /proc/1/root/",
    ];
    assert_allows_only(&project, json!(true), &allowed, &denied);
}

#[test]
fn a_writable_project_keeps_what_would_run_outside_read_only() {
    if !has_namespaces() {
        return;
    }
    let project = Project::empty();
    project.git(&["init"]);
    for name in [
        ".env",
        ".vscode/mcp.json",
        ".github/hooks/a.json",
        ".github/ci.yml",
        "settings/mcp.json",
        "dist/a",
        "lib/.git",
    ] {
        project.write(name, "");
    }
    project
        .write(".gitmodules", "[submodule \"lib\"]\n\tpath = lib\n")
        .link(".mcp.json", "settings/mcp.json");
    let allowed = [
        "rm -r dist",
        "mkdir -p a/b",
        "mv a/b b",
        "echo >.github/ci.yml",
        "git status",
        &format!("[ $(id -u) = {} ]", rustix::process::geteuid().as_raw()),
    ];
    let denied = [
        "git config core.fsmonitor x",
        "touch .git/hooks/pre-commit",
        "mv .git old",
        "echo >mcp-cli.json",
        "rm mcp-cli.json",
        "touch x && mv x mcp-cli.json",
        "ln mcp-cli.json hard",
        "ln -s .env soft && echo >soft",
        "echo >.vscode/tasks.json",
        "mv .vscode old",
        "mv .github old",
        "echo >.mcp.json",
        "rm .mcp.json",
        "mv settings old",
        "echo >lib/.git",
        "ln -s ~ home && touch home/new",
        "mv ../project ../old",
        "mount -o remount,rw .git",
    ];
    assert_allows_only(&project, usual(), &allowed, &denied);
}

#[test]
fn naming_dot_git_opens_the_repository_but_not_its_hooks_or_config_from_a_worktree_too() {
    if !has_namespaces() {
        return;
    }
    let main = Project::empty();
    main.git(&["init"])
        .git(&["commit", "--allow-empty", "-m", "one"]);
    let linked = Project::empty();
    main.git(&["worktree", "add", linked.path("").to_str().unwrap()]);
    let allowed = [
        "git -c user.name=a -c user.email=a@b commit --allow-empty -m two",
        "git branch b$RANDOM",
    ];
    let denied = [
        "git config a.b c",
        "touch $(git rev-parse --git-path hooks)/a",
        "echo >.git",
        "echo >$(git rev-parse --git-common-dir)/worktrees/project/commondir",
    ];
    for project in [&main, &linked] {
        assert_allows_only(
            project,
            json!({ "write": [".", ".git"] }),
            &allowed,
            &denied,
        );
        assert_allows_only(project, usual(), &["git log"], &allowed);
    }
}

#[test]
fn a_wider_write_opens_no_credentials_state_or_programs() {
    if !has_namespaces() {
        return;
    }
    let project = Project::empty();
    let path = format!(
        "{}:{}",
        project.path("../home/.cargo/bin").display(),
        std::env::var("PATH").unwrap()
    );
    let project = project.with("PATH", path);
    for name in [
        ".cargo/bin/cargo",
        ".cargo/credentials.toml",
        ".cargo/config.toml",
        ".cargo/registry/a",
        ".ssh/id",
        ".aws/config",
        ".npm/a",
    ] {
        project.write(&format!("../home/{name}"), "key");
    }
    let denied = [
        "grep key ~/.cargo/credentials.toml",
        "echo >~/.cargo/bin/cargo",
        "mv ~/.cargo ~/old",
        "mv ~/.ssh ~/old",
        "touch ~/.ssh/new",
        "mv ~/.local ~/old",
        "touch ~/.local/state/mcp-cli/a",
    ];
    let wide = json!({ "write": ["~"], "read": ["~/.aws"] });
    assert_allows_only(
        &project,
        wide,
        &["touch ~/new", "grep key ~/.aws/config"],
        &[&denied[..], &["touch ~/.aws/new"]].concat(),
    );
    let allowed = ["touch ~/.cargo/registry/b", "touch ~/.npm/b"];
    assert_allows_only(
        &project,
        usual(),
        &allowed,
        &[&denied[..], &["echo >~/.cargo/config.toml"]].concat(),
    );
}

#[test]
fn a_project_inside_a_credential_store_can_use_itself() {
    if !has_namespaces() {
        return;
    }
    let command = json!({ "name": "it", "command": "cat source; touch new; cat ../../auth.json", "sandbox": usual() });
    let project = Project::new(
        json!({ "workingDirectory": "../home/.codex/worktrees/a", "commands": [command] }),
    );
    project
        .write("../home/.codex/worktrees/a/source", "readable")
        .write("../home/.codex/auth.json", "private");
    project
        .serve()
        .run("it")
        .error()
        .has("readable")
        .lacks("private");
    assert!(project.has("../home/.codex/worktrees/a/new"));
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
fn it_has_its_own_loopback_and_reaches_nothing_outside_unless_allowed() {
    if !has_namespaces() {
        return;
    }
    let project = Project::empty();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let _unix = UnixListener::bind(project.path("socket")).unwrap();
    let elsewhere = tempfile::tempdir_in("/var/tmp").unwrap();
    let pipe = elsewhere.path().join("pipe");
    project.make_pipes(&[pipe.to_str().unwrap()]);
    let open_pipe = format!("exec 3<>{}", pipe.display());
    udp.set_nonblocking(true).unwrap();
    let perl = |code: &str| format!("perl -MIO::Socket -e '{code} or die'");
    let outside = [
        format!(
            "echo >/dev/tcp/127.0.0.1/{}",
            tcp.local_addr().unwrap().port()
        ),
        perl(r#"IO::Socket::UNIX->new("socket")"#),
    ];
    let outside: Vec<_> = outside.iter().map(String::as_str).collect();
    let own_server = perl(
        r#"$s = IO::Socket::INET->new(Listen => 1, LocalAddr => "127.0.0.1"); IO::Socket::INET->new("127.0.0.1:" . $s->sockport)"#,
    );
    let own_socket = perl(
        r#"$s = IO::Socket::UNIX->new(Listen => 1, Local => "/tmp/s"); IO::Socket::UNIX->new("/tmp/s")"#,
    );
    let datagram = format!(
        "echo >/dev/udp/127.0.0.1/{}",
        udp.local_addr().unwrap().port()
    );
    let mut allowed = vec![&*own_server, &datagram];
    allowed.extend((landlock_version() >= 9).then_some(&*own_socket));
    let pipe = (landlock_version() >= 2).then_some(&*open_pipe);
    assert_allows_only(
        &project,
        usual(),
        &allowed,
        &[&outside[..], pipe.as_slice()].concat(),
    );
    assert!(udp.recv(&mut [0; 8]).is_err());
    assert_allows_only(&project, json!({ "network": true }), &outside, &[]);
}

#[test]
fn it_signals_only_its_own_processes_and_leaves_none() {
    if !has_namespaces() {
        return;
    }
    let project = Project::empty();
    let signal = format!("kill -0 {}", std::process::id());
    assert_allows_only(&project, usual(), &["sleep 300 & kill $!"], &[&signal]);
    assert_eq!(
        confined(&project, usual(), "kill -SEGV $$")
            .error()
            .lines()
            .next(),
        Some("killed by SIGSEGV")
    );
    let tether = Tether::new(&project, "tether");
    confined(
        &project,
        usual(),
        "exec 3>tether; (setsid sleep 300 >/dev/null 2>&1 &)",
    )
    .ok();
    tether.wait_until_held().wait_until_released();
}

#[test]
fn it_is_stopped_gently_and_does_not_survive_the_server() {
    if !has_namespaces() {
        return;
    }
    let tidy = "(trap 'sleep 0.2; echo tidied; exit' TERM; echo up; sleep 300 & wait) & exec 3>tether; wait";
    let project = Project::one(
        tidy,
        json!({ "sandbox": usual(), "background": true, "ready": "up" }),
    );
    let mut client = project.serve();
    let tether = Tether::new(&project, "tether");
    let id = run_id(&client.run("it").ok());
    tether.wait_until_held();
    client
        .call("stop_run", json!({ "run": id }))
        .ok()
        .has("tidied");
    std::fs::remove_file(project.path("tether")).unwrap();
    let tether = Tether::new(&project, "tether");
    client.run("it").ok();
    tether.wait_until_held();
    client.kill();
    tether.wait_until_released();
}

#[test]
fn a_repl_has_its_terminal() {
    if !has_namespaces() {
        return;
    }
    let script =
        r#"test -t 0 && while printf '> '; read line; do echo "=$(($line))" >/dev/stderr; done"#;
    let project = Project::one(
        script,
        json!({ "sandbox": true, "repl": true, "ready": "> $" }),
    );
    let mut client = project.serve();
    let id = run_id(&client.run("it").ok());
    client
        .call("send_input", json!({ "run": id, "text": "6*7" }))
        .ok()
        .has("=42");
    client
        .call("send_input", json!({ "run": id, "text": "\u{3}" }))
        .ok()
        .has("it has ended");
}

#[test]
fn a_failure_names_the_way_on() {
    if !has_namespaces() {
        return;
    }
    let project = Project::empty();
    project.git(&["init"]).write("../home/.aws/config", "");
    for (command, way) in [
        ("echo >/dev/tcp/127.0.0.1/9", r#"add "network": true"#),
        (
            "mkdir ~/data",
            "denied writing to ~/data: add its folder to `write`",
        ),
        ("touch a; git add a", r#"add ".git" to `write`"#),
        ("touch mcp-cli.json", "keeps mcp-cli.json read-only"),
        ("cat ~/.aws/config", r#""read": ["~/.aws"]"#),
    ] {
        confined(&project, usual(), command).error().has(way);
    }
    assert_eq!(
        confined(&project, usual(), "exit 1").error(),
        "exit code 1\nA sandbox applied."
    );
    project.configure(json!([
        { "name": "it", "command": "mkdir ~/data", "sandbox": true },
        { "name": "ask_to_run", "command": "true" },
    ]));
    project
        .serve_with(&["--trust-edits"])
        .run("it")
        .error()
        .has("use ask_to_run");
    project
        .cli(&["check", "--strict"])
        .exits(0)
        .stdout
        .has("note: this machine enforces the whole sandbox");
}

#[test]
fn cargo_test_works_inside_it() {
    if !has_namespaces() {
        return;
    }
    let rustup = std::env::var_os("RUSTUP_HOME")
        .map_or(std::env::home_dir().unwrap().join(".rustup"), Into::into);
    let project = Project::empty().with("RUSTUP_HOME", rustup.display());
    project
        .write("Cargo.toml", "[package]\nname = \"a\"\nedition = \"2021\"")
        .write("src/lib.rs", "#[test] fn passes() {}");
    confined(&project, usual(), &format!("'{}' test", env!("CARGO")))
        .ok()
        .has("test result: ok. 1 passed");
}

use std::io::Write;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::{Client, Era, Project, Reply, Tether, Text};

#[test]
fn a_command_gets_no_input() {
    let project = Project::one("cat", json!({}));
    let mut client = project.serve();
    let ids = [(); 3].map(|()| client.begin_call("it", json!({})));
    assert_eq!(
        ids.map(|id| Reply::of(&client.wait(id)).ok()),
        ["(no output)"; 3]
    );
}

#[cfg(target_os = "linux")]
#[test]
fn exit_codes_survive_a_parent_that_ignores_sigchld() {
    let project = Project::one("exit 3", json!({}));
    for _ in 0..20 {
        let words = [
            "--ignore-signal=CHLD",
            env!("CARGO_BIN_EXE_mcp-cli"),
            "run",
            "it",
        ];
        assert_eq!(
            project
                .program("env")
                .args(words)
                .output()
                .unwrap()
                .status
                .code(),
            Some(3)
        );
    }
}

#[test]
fn a_command_gets_no_terminal_even_where_the_server_has_one() {
    // A repl is on a terminal, so the mcp-cli that it starts has one.
    let project = Project::new(json!([
        { "name": "outer", "repl": true, "ready": "status \\d+", "command": "true </dev/tty && \"$SELF\" run inner; echo status $?" },
        { "name": "inner", "command": "read x </dev/tty || exit 9" },
    ]));
    project
        .with("SELF", env!("CARGO_BIN_EXE_mcp-cli"))
        .serve()
        .run("outer")
        .text
        .has("/dev/tty")
        .has("status 9");
}

#[test]
fn what_is_left_behind_holds_up_no_reply_and_ends_with_the_server() {
    for ending in [None, Some(Signal::KILL)] {
        let project = Project::one("exec 3>tether; sleep 300 & echo done", json!({}));
        let (tether, mut client) = (Tether::new(&project, "tether"), project.serve());
        assert_eq!(client.run("it").ok(), "done\n");
        ending.inspect(|_| client.kill());
        client.finish();
        tether.wait_until_held().wait_until_released();
    }
}

#[test]
fn a_daemon_with_its_output_redirected_lives_on() {
    let project = Project::one(
        "(read word <wake; echo $word >woken) >/dev/null 2>&1 &",
        json!({}),
    );
    project.make_pipes(&["wake", "woken"]);
    let mut client = project.serve();
    client.run("it").ok();
    client.finish();
    // Opening both ways never blocks, so a dead daemon fails the test and doesn't hang it.
    let mut wake = std::fs::File::options()
        .read(true)
        .write(true)
        .open(project.path("wake"))
        .unwrap();
    writeln!(wake, "alive").unwrap();
    project.configure(json!([{ "name": "it", "command": "cat woken", "timeout": 30 }]));
    assert_eq!(project.cli(&["run", "it"]).exits(0).stdout, "alive\n");
}

#[test]
fn a_timeout_keeps_the_output_and_ends_what_ignores_term() {
    let project = Project::one(
        "exec 3>tether; trap '' TERM; echo started; sleep 300 | cat",
        json!({ "timeout": 1 }),
    );
    let (tether, mut client) = (Tether::new(&project, "tether"), project.serve());
    assert_eq!(client.run("it").error(), "timed out after 1s\nstarted\n");
    tether.wait_until_held().wait_until_released();
}

#[test]
fn a_stopped_command_gets_term_first() {
    let project = Project::one(
        "trap 'echo tidying; exit' TERM; sleep 300 & wait",
        json!({ "timeout": "1s" }),
    );
    project
        .serve()
        .run("it")
        .error()
        .has("timed out after 1s\ntidying");
}

#[test]
fn cancelling_ends_everything_also_in_other_groups_and_sessions() {
    let scripts = [
        "exec 3>tether; sleep 300; touch late",
        #[cfg(target_os = "linux")]
        "timeout 400 sh -c 'exec 3>tether; sleep 300'; touch late",
        #[cfg(target_os = "linux")]
        "setsid sh -c 'exec 3>tether; sleep 300'; touch late",
    ];
    for script in scripts {
        let project = Project::one(script, json!({}));
        let (tether, mut client) = (Tether::new(&project, "tether"), project.serve());
        let id = client.begin_call("it", json!({}));
        tether.wait_until_held();
        client.cancel(id);
        tether.wait_until_released();
        client.finish();
        assert!(!project.has("late"));
        assert_eq!(project.audit()[0]["ending"], "cancelled");
    }
}

#[test]
fn nothing_survives_the_server_however_it_ends() {
    for signal in [
        None,
        Some(Signal::INT),
        Some(Signal::TERM),
        Some(Signal::HUP),
        Some(Signal::KILL),
    ] {
        let project = Project::one("exec 3>tether; sleep 300 & wait", json!({}));
        let (tether, mut client) = (Tether::new(&project, "tether"), project.serve());
        client.begin_call("it", json!({}));
        tether.wait_until_held();
        client.tools();
        match signal {
            Some(signal) => {
                kill_process(Pid::from_raw(client.pid as i32).unwrap(), signal).unwrap()
            }
            None => client.close_input(),
        }
        tether.wait_until_released();
    }
}

#[test]
fn calls_run_in_parallel() {
    let project = Project::new(
        json!([{ "name": "read", "command": "cat meeting" }, { "name": "write", "command": "echo met >meeting" }]),
    );
    project.make_pipes(&["meeting"]);
    let mut client = project.serve();
    let read = client.begin_call("read", json!({}));
    client.run("write").ok();
    assert_eq!(Reply::of(&client.wait(read)).ok(), "met\n");
}

#[test]
fn past_64_commands_calls_wait_and_past_1024_of_those_they_are_refused() {
    let project = Project::new(
        json!([{ "name": "hold", "command": "sleep 300" }, { "name": "brief", "command": "true", "timeout": 0.2 }]),
    );
    let mut client = project.serve();
    for _ in 0..64 {
        client.begin_call("hold", json!({}));
    }
    client
        .run("brief")
        .error()
        .has("timed out after 200ms, still waiting for one of the 64");
    for _ in 0..1024 {
        client.begin_call("hold", json!({}));
    }
    client
        .run("hold")
        .error()
        .has("limit of 1024 waiting calls");
    client.finish();
}

#[test]
fn commands_with_one_lock_take_turns() {
    let project = Project::new(json!([
        { "name": "hold", "command": "exec 3>tether; sleep 300", "lock": "db" },
        { "name": "same", "command": "echo mine", "lock": "db", "timeout": 0.2 },
        { "name": "patient", "command": "echo mine", "lock": "db" },
        { "name": "other", "command": "echo mine", "lock": "cache" },
    ]));
    let (tether, mut client) = (Tether::new(&project, "tether"), project.serve());
    let hold = client.begin_call("hold", json!({}));
    tether.wait_until_held();
    client
        .run("same")
        .error()
        .has("still waiting for the lock `db`");
    client.run("other").ok();
    client.cancel(hold);
    assert_eq!(client.run("patient").ok(), "mine\n");
}

#[test]
fn a_pipeline_ends_as_it_does_in_sh() {
    let project = Project::one("yes | head -n 1; false | tail", json!({}));
    assert_eq!(project.serve().run("it").ok(), "y\n");
}

#[test]
fn not_found_shows_where_it_looked() {
    let project = Project::new(json!([
        { "name": "program", "command": "no-such-program" },
        { "name": "mode", "command": "./mcp-cli.json", "workingDirectory": "." },
        { "name": "shell", "command": "true", "shell": ["no-such-shell", "-c"] },
        { "name": "folder", "command": "true", "workingDirectory": "gone" },
    ]))
    .with("PATH", "/usr/bin:/bin");
    let mut client =
        project.serve_with(&["-C", "/", project.path("mcp-cli.json").to_str().unwrap()]);
    client
        .run("program")
        .error()
        .has("exit code 127\n")
        .has("extraPath")
        .has("project\nPATH: /usr/bin:/bin");
    client
        .run("mode")
        .error()
        .has("exit code 126\n")
        .has("chmod +x")
        .has("PATH: ");
    client
        .run("shell")
        .error()
        .has("`no-such-shell` was not found")
        .has("PATH: /usr/bin:/bin");
    client
        .run("folder")
        .error()
        .has("gone does not exist")
        .has("workingDirectory");
}

#[test]
fn death_by_a_signal_is_named() {
    assert_eq!(
        Project::one("echo before; kill -SEGV $$", json!({}))
            .serve()
            .run("it")
            .error(),
        "killed by SIGSEGV\nbefore\n"
    );
}

/// Each round kills the server at another point of a burst of starts.
#[test]
fn a_sigkill_during_a_burst_of_starts_leaves_no_survivor() {
    let project = Project::one("sleep 300", json!({}));
    let mut tethers = Vec::new();
    crate::support::for_all(200, 0..4000_u64, |micros| {
        // Every process that the server starts inherits this pipe, whether or not it has run yet.
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = project.server(&[]);
        crate::support::pass_on(&mut command, writer);
        let mut client = Client::start(command, Era::Legacy, false);
        for _ in 0..8 {
            client.begin_call("it", json!({}));
        }
        std::thread::sleep(std::time::Duration::from_micros(micros * 3));
        client.kill();
        tethers.push(Tether::of_pipe(reader));
    });
    tethers.iter().for_each(Tether::wait_until_released);
}

#[test]
fn ctrl_z_during_a_start_does_not_hang_the_server() {
    use std::os::unix::process::CommandExt;
    let project = Project::one("true", json!({}));
    let mut command = project.server(&[]);
    command.process_group(0);
    let mut client = Client::start(command, Era::Legacy, false);
    let group = Pid::from_raw(client.pid as i32).unwrap();
    for round in 0..150 {
        let calls = [(); 8].map(|()| client.begin_call("it", json!({})));
        // The signal lands at another point of the burst each round.
        std::thread::sleep(std::time::Duration::from_micros(round * 40));
        rustix::process::kill_process_group(group, Signal::TSTP).unwrap();
        let (stopped, has_stopped) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            stopped.send(
                rustix::process::waitpid(Some(group), rustix::process::WaitOptions::UNTRACED)
                    .is_ok(),
            )
        });
        assert_eq!(
            has_stopped.recv_timeout(crate::support::PATIENCE / 4),
            Ok(true),
            "a shell would not get its prompt back"
        );
        rustix::process::kill_process_group(group, Signal::CONT).unwrap();
        for call in calls {
            Reply::of(&client.wait(call)).ok();
        }
    }
}

#[test]
fn a_lock_holds_between_processes_in_one_checkout() {
    let project = Project::new(json!([
        { "name": "hold", "command": "exec 3>tether; sleep 300", "lock": "db" },
        { "name": "brief", "command": "echo mine", "lock": "db", "timeout": 0.2 },
        { "name": "patient", "command": "echo mine", "lock": "db" },
        { "name": "nested", "command": "\"$SELF\" run patient", "lock": "db" },
    ]))
    .with("SELF", env!("CARGO_BIN_EXE_mcp-cli"));
    let config = project.read("mcp-cli.json");
    project
        .write(".git/HEAD", "")
        .write("sub/mcp-cli.json", &config)
        .write("../other/mcp-cli.json", &config);
    let tether = Tether::new(&project, "tether");
    let mut holder = project.serve();
    holder.begin_call("hold", json!({}));
    tether.wait_until_held();
    let mut other = project.serve();
    let state = project.path("../state");
    let project = project.with("XDG_STATE_HOME", state.display());
    for folder in [".", "sub"] {
        project
            .cli(&["-C", folder, "run", "brief"])
            .exits(124)
            .stderr
            .has("still waiting for the lock `db`");
    }
    project.cli(&["-C", "../other", "run", "patient"]).exits(0);
    let waiting = other.begin_call("patient", json!({}));
    holder.kill();
    Reply::of(&other.wait(waiting)).ok();
    assert_eq!(other.run("nested").ok(), "mine\n");
}

#[test]
fn the_end_of_a_flood_is_kept_while_a_leftover_holds_the_output_open() {
    // Redrawn lines are slow to clean, so the command ends with both its pipes nearly full.
    let command = "printf '1%%\\r%s\\n' $(seq 230000) >log; sleep 300 & cat log";
    Project::one(command, json!({}))
        .serve()
        .run("it")
        .ok()
        .has("229999\n230000\n")
        .has("230000 lines");
}

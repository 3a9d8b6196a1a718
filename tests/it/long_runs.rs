use serde_json::json;

#[cfg(unix)]
use crate::support::Reply;
use crate::support::{Era, Project, Text, run_id};

#[test]
fn progress_carries_the_latest_line_and_goes_on_through_silence() {
    let project = Project::one("echo early; echo compiling; sleep 300", json!({}));
    let mut client = project.serve_attended(Era::Modern, &[]);
    client.begin(
        "tools/call",
        json!({ "name": "it", "_meta": { "progressToken": "p" } }),
    );
    let [first, second] =
        [(); 2].map(|()| client.notification("notifications/progress")["params"].clone());
    assert_eq!(
        (&first["progressToken"], &second["message"]),
        (&json!("p"), &json!("compiling"))
    );
    assert!(first["progress"].as_f64() < second["progress"].as_f64());
}

#[cfg(unix)]
#[test]
fn calls_at_once_of_an_edited_server_share_one_new_copy() {
    let config = |word: &str| {
        let command =
            format!("trap 'sleep 0.2; exit' TERM; echo {word} >>starts; echo up; sleep 300 & wait");
        json!([
            { "name": "dev", "command": command, "background": true, "ready": "up" },
            { "name": "e2e", "steps": ["dev"] },
        ])
    };
    let project = Project::new(config("old"));
    let mut client = project.serve_with(&["--trust-edits"]);
    client.run("dev").ok();
    project.configure(config("new"));
    client.tools();
    let calls = ["dev", "dev", "e2e", "dev"].map(|name| client.begin_call(name, json!({})));
    let replies = calls.map(|id| Reply::of(&client.wait(id)).ok());
    assert_eq!(
        [1, 3].map(|index| run_id(&replies[index])),
        [(); 2].map(|()| run_id(&replies[0]))
    );
    assert_eq!(project.read("starts"), "old\nnew\n");
}

#[cfg(unix)]
#[test]
fn a_server_is_stopped_only_when_the_last_caller_that_waits_for_it_cancels() {
    for (cancelled, survives) in [(&[0][..], true), (&[1], true), (&[0, 1], false)] {
        let project = Project::one(
            "exec 3>tether; cat gate; sleep 300",
            json!({ "background": true, "ready": "up" }),
        );
        project.make_pipes(&["gate"]);
        let tether = crate::support::Tether::new(&project, "tether");
        let mut client = project.serve();
        let calls = [(); 2].map(|()| client.begin_call("it", json!({})));
        tether.wait_until_held();
        client.tools();
        cancelled
            .iter()
            .for_each(|index| client.cancel(calls[*index]));
        if survives {
            client.tools();
            project.write("gate", "up\n");
            let id = run_id(&Reply::of(&client.wait(calls[1 - cancelled[0]])).ok());
            client
                .call("stop_run", json!({ "run": id }))
                .ok()
                .has("stopped it");
        }
        tether.wait_until_released();
    }
}

#[cfg(unix)]
#[test]
fn stop_run_ends_what_a_background_command_left_behind() {
    for leftover in ["sleep 300 &", "sleep 300 >/dev/null 2>&1 &"] {
        let script = format!("exec 3>tether; {leftover} echo up; cat gate");
        let project = Project::one(&script, json!({ "background": true, "ready": "up" }));
        project.make_pipes(&["gate"]);
        let tether = crate::support::Tether::new(&project, "tether");
        let mut client = project.serve();
        let id = run_id(&client.run("it").ok());
        project.write("gate", "");
        client
            .call("read_output", json!({ "run": id, "wait": 50 }))
            .ok()
            .has("has ended");
        client.call("stop_run", json!({ "run": id })).ok();
        tether.wait_until_held().wait_until_released();
    }
}

#[test]
fn idle_servers_take_no_slot_from_commands() {
    let project = Project::new(json!([
        { "name": "dev", "command": "echo up; sleep 300", "arguments": ["N"], "background": true, "ready": "up" },
        { "name": "quick", "command": "echo hi" },
    ]));
    let mut client = project.serve();
    for number in 0..128 {
        client.call("dev", json!({ "N": number })).ok();
    }
    client
        .call("dev", json!({ "N": 128 }))
        .error()
        .has("limit of 128 background commands");
    assert_eq!(client.run("quick").ok(), "hi\n");
    client.finish();
}

#[cfg(unix)]
#[test]
fn many_commands_stay_up_where_few_files_may_be_open() {
    let project = Project::new(json!([
        { "name": "dev", "command": "echo up; sleep 300", "arguments": ["N"], "background": true, "ready": "up" },
        { "name": "quick", "command": "exit 3" },
    ]));
    let mut client = project.serve_after("ulimit -n 256");
    for number in 0..100 {
        client.call("dev", json!({ "N": number })).ok();
    }
    client.run("quick").error().has("exit code 3");
    client.finish();
}

#[cfg(unix)]
#[test]
fn a_background_command_is_started_read_and_stopped() {
    let script = "exec 3>tether; echo booting $PYTHONUNBUFFERED; printf 'listening on 80'; read word <request; echo; echo $word; sleep 300";
    let project = Project::one(
        script,
        json!({ "background": true, "ready": r"listening on \d+" }),
    );
    project.make_pipes(&["request"]);
    let (tether, mut client) = (
        crate::support::Tether::new(&project, "tether"),
        project.serve(),
    );
    let id = run_id(
        client
            .run("it")
            .ok()
            .has("running in the background")
            .has("booting 1\nlistening on 80"),
    );
    assert_eq!(run_id(client.run("it").ok().has("already running")), id);
    client
        .call("read_output", json!({ "run": id }))
        .ok()
        .has("still running")
        .has("(no new output)");
    let waiting = client.begin_call(
        "read_output",
        json!({ "run": id, "search": "GET", "wait": 50 }),
    );
    project.write("request", "GET\n");
    Reply::of(&client.wait(waiting)).ok().has("3:GET");
    client
        .call("read_output", json!({ "run": id }))
        .ok()
        .has("GET")
        .lacks("booting");
    client
        .call("stop_run", json!({ "run": id }))
        .ok()
        .has("stopped it");
    tether.wait_until_held().wait_until_released();
    client
        .call("stop_run", json!({ "run": id }))
        .ok()
        .has("has ended");
}

#[test]
fn a_changed_background_command_is_restarted() {
    let config = |word: &str| json!([{ "name": "dev", "command": format!("echo {word}; sleep 300"), "background": true }]);
    let project = Project::new(config("old"));
    let mut client = project.serve_with(&["--trust-edits"]);
    let old = run_id(&client.run("dev").ok());
    project.configure(config("new"));
    assert_ne!(run_id(client.run("dev").ok().has("new\n")), old);
    client
        .call("read_output", json!({ "run": old }))
        .ok()
        .has("has ended: stopped");
}

#[test]
fn a_background_command_that_fails_at_once_is_an_error() {
    let project = Project::one(
        "echo port in use; exit 1",
        json!({ "background": true, "ready": "up" }),
    );
    assert_eq!(
        project.serve().run("it").error(),
        "exit code 1\nport in use\n"
    );
}

#[cfg(unix)]
#[test]
fn restarting_a_background_command_tells_of_its_crash() {
    let project = Project::new(json!([
        { "name": "dev", "command": "echo $$ >pid; echo up; sleep 300", "background": true, "ready": "up" },
        { "name": "crash", "command": "kill -9 -$(cat pid); while kill -0 $(cat pid) 2>&-; do :; done" },
    ]));
    let mut client = project.serve();
    let old = run_id(&client.run("dev").ok());
    client.run("crash").ok();
    client.run("dev").ok().has(&format!(
        "The previous run, {old}, had ended: killed by SIGKILL."
    ));
}

#[cfg(unix)]
#[test]
fn a_line_that_the_terminal_would_cut_is_refused() {
    let project = Project::one(
        "echo up; cat >typed",
        json!({ "repl": true, "ready": "up" }),
    );
    let mut client = project.serve();
    let input = json!({ "run": run_id(&client.run("it").ok()), "text": "a".repeat(5000) });
    client.call("send_input", input).error().has("bytes a line");
}

#[cfg(unix)]
#[test]
fn a_repl_answers_on_a_terminal() {
    let project = Project::one(
        r#"test -t 0 && while printf '> '; read line; do sleep 1.2; echo "=$(($line))"; done"#,
        json!({ "repl": true, "ready": "> $" }),
    );
    let mut client = project.serve();
    assert_eq!(client.tool_names().last().unwrap(), "send_input");
    let id = run_id(&client.run("it").ok());
    assert_eq!(
        client
            .call("send_input", json!({ "run": id, "text": "6*7" }))
            .ok(),
        "> 6*7\n=42\n> "
    );
    client
        .call("send_input", json!({ "run": id, "text": "\u{3}" }))
        .ok()
        .has("it has ended");
    client
        .call("send_input", json!({ "run": id, "text": "1" }))
        .error()
        .has("start it anew");
}

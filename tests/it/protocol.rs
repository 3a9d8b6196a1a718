use serde_json::{Value, json};

use crate::support::{Era, Project, Reply, Text};

#[test]
fn every_revision_lists_and_calls_and_answers_before_it_exits() {
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut initialize = Era::Legacy.request(1, "initialize", json!({}), false);
        initialize["params"]["protocolVersion"] = version.into();
        let call = Era::Legacy.request(2, "tools/call", json!({ "name": "it" }), false);
        let finished = Project::one("sleep 0.2; echo late", json!({}))
            .pipe(
                &format!("{initialize}\r\n\n{call}"),
                &["-v", "mcp-cli.json"],
            )
            .exits(0);
        let messages: Vec<Value> = finished
            .stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        assert_eq!(messages[0]["result"]["protocolVersion"], version);
        assert_eq!(
            messages[1]["result"],
            json!({ "content": [{ "type": "text", "text": "late\n" }], "isError": false })
        );
        finished
            .stderr
            .has("serving 1 command")
            .has("it: exit code 0");
    }
    let project = Project::one("echo hi", json!({}));
    let mut client = project.serve_attended(Era::Modern, &[]);
    assert_eq!(client.run("it").ok(), "hi\n");
    assert_eq!(client.finish(), "");
}

#[test]
fn junk_gets_an_error_and_serving_goes_on() {
    let project = Project::one("echo hi", json!({}));
    let mut client = project.serve();
    for (junk, code) in [
        (&b"not json\n"[..], -32700),
        (b"\xff\xfe\n", -32700),
        (b"[1]\n", -32600),
        (b"{}\n", -32600),
    ] {
        client.write(junk);
        assert_eq!(client.wait(None)["error"]["code"], code);
    }
    assert_eq!(
        client.request("no/such", json!({}))["error"]["code"],
        -32601
    );
    let oversized = client.begin_call("it", json!({ "A": "x".repeat(16 << 20) }));
    client.wait(oversized).to_string().has("limit of 16 MiB");
    for (id, value, why) in [
        (71, "x".repeat(16 << 20), "limit of 16 MiB"),
        (72, r"\ud83d".into(), "not JSON"),
    ] {
        let call = format!(
            r#""method":"tools/call","params":{{"name":"it","arguments":{{"A":"{value}"}}}}"#
        );
        client.write(format!("{{{call},\"jsonrpc\":\"2.0\",\"id\":{id}}}\n").as_bytes());
        client.wait(id).to_string().has(why);
    }
    assert_eq!(client.run("it").ok(), "hi\n");
}

#[test]
fn an_unknown_tool_lists_the_known_ones() {
    let project = Project::new(json!([{ "name": "build", "command": "true" }]));
    let error = &project
        .serve()
        .request("tools/call", json!({ "name": "biuld" }))["error"];
    assert_eq!(error["code"], -32602);
    error["message"]
        .as_str()
        .unwrap()
        .has("Did you mean `build`?")
        .has("build, stop_run, read_output");
}

#[test]
fn a_slow_call_holds_up_nothing() {
    let project = Project::new(
        json!([{ "name": "slow", "command": "sleep 300" }, { "name": "quick", "command": "echo hi" }]),
    );
    let mut client = project.serve();
    let slow = client.begin_call("slow", json!({}));
    assert_eq!(client.tool_names().len(), 4);
    assert_eq!(client.run("quick").ok(), "hi\n");
    client.close_input();
    assert_eq!(Reply::of(&client.wait(slow)).error(), "stopped");
}

#[test]
fn a_command_wins_over_a_built_in_of_its_name() {
    let project = Project::new(json!([{ "name": "read_output", "command": "seq 9000" }]));
    let mut client = project.serve();
    assert_eq!(
        client.tool_names(),
        ["read_output", "stop_run", "mcp_cli_read_output"]
    );
    client
        .run("read_output")
        .ok()
        .has("mcp_cli_read_output shows more");
}

#[cfg(unix)]
#[test]
fn stdio_may_be_sockets() {
    use std::io::{BufRead, BufReader, Write};
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;
    let project = Project::one("echo hi", json!({}));
    let ((mut input, stdin), (output, stdout)) =
        (UnixStream::pair().unwrap(), UnixStream::pair().unwrap());
    let mut server = project
        .server(&[])
        .stdin(OwnedFd::from(stdin))
        .stdout(OwnedFd::from(stdout))
        .spawn()
        .unwrap();
    writeln!(
        input,
        "{}",
        Era::Modern.request(1, "tools/call", json!({ "name": "it" }), false)
    )
    .unwrap();
    BufReader::new(output)
        .lines()
        .next()
        .unwrap()
        .unwrap()
        .has(r#""text":"hi\n""#);
    drop(input);
    assert!(server.wait().unwrap().success());
}

fn batch() -> Value {
    let call = |id, name| Era::Legacy.request(id, "tools/call", json!({ "name": name }), false);
    json!([call(71, "a"), { "jsonrpc": "2.0", "method": "notifications/roots/list_changed" }, call(72, "b")])
}

#[test]
fn a_batch_gets_one_list_of_replies_less_any_that_was_cancelled() {
    let project = Project::new(
        json!([{ "name": "a", "command": "echo one" }, { "name": "b", "command": "echo two" }]),
    );
    let mut client = project.serve_with(&["--trust-edits"]);
    client.send(&batch());
    let replies = client.next_message();
    assert_eq!(replies.as_array().unwrap().len(), 2);
    replies.to_string().has("one").has("two");

    let project = Project::new(
        json!([{ "name": "a", "command": "echo one" }, { "name": "b", "command": "sleep 300" }]),
    );
    let mut client = project.serve();
    client.send(&batch());
    client.cancel(72);
    assert_eq!(client.next_message()[0]["id"], 71);
}

#[test]
fn a_batch_over_http_gets_every_reply() {
    let project = Project::new(
        json!([{ "name": "a", "command": "echo one" }, { "name": "b", "command": "echo two" }]),
    );
    let server = crate::support::HttpServer::start(&project, &[]);
    let mut session = server.session(Era::Legacy);
    assert_eq!(session.post(&batch()), 200);
    session.next_message().to_string().has("one");
    session.next_message().to_string().has("two");
}

use std::io::Read;

use serde_json::json;

use crate::support::{Era, HttpServer, Project, Reply, Text};

#[test]
fn both_eras_list_and_call_with_the_token() {
    let project = Project::one("echo ${MCP_CLI_TOKEN-unset}", json!({}))
        .with("MCP_CLI_TOKEN", "my-own-token");
    let mut server = HttpServer::start(&project, &[]);
    server.said.lacks("my-own-token");
    server.token = "my-own-token".into();
    for era in Era::BOTH {
        let mut session = server.session(era);
        assert_eq!(
            session.request("tools/list", json!({}))["result"]["tools"][0]["name"],
            "it"
        );
        assert_eq!(session.call("it", json!({})).ok(), "unset\n");
    }
}

#[test]
fn strangers_are_refused_with_nothing_run() {
    let project = Project::one("touch ran", json!({}));
    let server = HttpServer::start(&project, &["--allow-host", "mcp.example.com"]);
    let call = Era::Modern.request(1, "tools/call", json!({ "name": "it" }), false);
    for (header, value, status) in [
        ("Authorization", None, 401),
        ("Authorization", Some("Bearer wrong"), 401),
        (
            "Authorization",
            Some(&*format!("Bearer {}", &server.token[1..])),
            401,
        ),
        ("Origin", Some("https://elsewhere.example"), 403),
        ("Origin", Some("http://localhost.elsewhere.example"), 403),
        ("Origin", Some("null"), 403),
        ("Host", Some("elsewhere.example"), 403),
    ] {
        assert_eq!(
            server.connect(Era::Modern).set(header, value).post(&call),
            status,
            "{header}: {value:?}"
        );
    }
    let mut oversized = server.connect(Era::Modern);
    oversized.write_request("POST /mcp", (16 << 20) + 1, "");
    assert_eq!(oversized.status(), 413);
    assert!(!project.has("ran"));
    server
        .connect(Era::Modern)
        .set("Host", Some("mcp.example.com"))
        .set("Origin", Some("https://mcp.example.com"))
        .call("it", json!({}))
        .ok();
}

#[test]
fn stalled_connections_are_timed_out() {
    let project = Project::new(json!([]));
    let server = HttpServer::start(&project, &[]);
    let (mut silent, mut half_sent) = (server.connect(Era::Modern), server.connect(Era::Modern));
    half_sent.write_request("POST /mcp", 100, "{");
    assert_eq!(half_sent.status(), 408);
    silent.stream.read_to_end(&mut Vec::new()).unwrap();
}

#[test]
fn health_needs_no_token_and_tells_nothing() {
    let project = Project::new(json!([]));
    let server = HttpServer::start(&project, &[]);
    let mut connection = server.connect(Era::Modern);
    connection
        .set("Authorization", None)
        .write_request("GET /health", 0, "");
    assert_eq!((connection.status(), &*connection.body()), (200, "ok\n"));
}

#[test]
fn no_auth_is_for_loopback_only() {
    let project = Project::one("echo hi", json!({}));
    project
        .cli(&["--http", "0.0.0.0:0", "--no-auth"])
        .exits(2)
        .stderr
        .has("loopback only");
    project
        .cli(&["--http", "localhost"])
        .exits(2)
        .stderr
        .has("HOST:PORT");
    HttpServer::start(&project, &["--no-auth"])
        .connect(Era::Modern)
        .set("Authorization", None)
        .call("it", json!({}))
        .ok();
}

#[test]
fn sessions_are_capped_until_one_is_closed() {
    let project = Project::new(json!([]));
    let server = HttpServer::start(&project, &[]);
    let (mut first, mut other) = (server.session(Era::Legacy), server.connect(Era::Legacy));
    let mut open = || {
        other
            .set("Mcp-Session-Id", None)
            .request("initialize", json!({}))
            .to_string()
    };
    for _ in 1..1024 {
        open().lacks("limit");
    }
    open().has("limit of 1024 sessions");
    first.write_request("DELETE /mcp", 0, "");
    first.status();
    assert!((0..100).any(|_| !open().contains("limit")));
}

#[test]
fn reloads_questions_and_progress_reach_both_eras() {
    for era in Era::BOTH {
        let project = Project::new(json!([]));
        let server = HttpServer::start(&project, &[]);
        let mut session = server.session(era);
        let mut side = server.beside(&session);
        if era == Era::Modern {
            side.begin(
                "subscriptions/listen",
                json!({ "notifications": { "toolsListChanged": true } }),
            );
            assert_eq!(
                (side.status(), &side.next_message()["method"]),
                (200, &json!("notifications/subscriptions/acknowledged"))
            );
        } else {
            side.write_request("GET /mcp", 0, "");
            assert_eq!(side.status(), 200);
        }
        project.configure(json!([{ "name": "new", "command": "echo working; sleep 300" }]));
        assert_eq!(
            side.next_message()["method"],
            "notifications/tools/list_changed"
        );
        let (mut call, yes) = (
            json!({ "name": "new", "_meta": { "progressToken": 1 } }),
            json!({ "action": "accept" }),
        );
        if era == Era::Modern {
            call["requestState"] =
                session.request("tools/call", call.clone())["result"]["requestState"].clone();
            call["inputResponses"] = json!({ "approval": yes });
        }
        session.begin("tools/call", call);
        assert_eq!(session.status(), 200);
        if era == Era::Legacy {
            let question = session.next_message();
            assert_eq!(
                server
                    .beside(&session)
                    .post(&json!({ "jsonrpc": "2.0", "id": question["id"], "result": yes })),
                202
            );
        }
        assert_eq!(session.next_message()["params"]["message"], "working");
    }
}

#[cfg(unix)]
#[test]
fn a_disconnect_cancels_and_a_shutdown_still_replies() {
    use rustix::process::{Pid, Signal, kill_process};
    for (era, disconnects) in Era::BOTH
        .into_iter()
        .flat_map(|era| [(era, true), (era, false)])
    {
        let project = Project::one("exec 3>tether; sleep 300", json!({}));
        let (tether, mut server) = (
            crate::support::Tether::new(&project, "tether"),
            HttpServer::start(&project, &[]),
        );
        let mut session = server.session(era);
        session.begin("tools/call", json!({ "name": "it" }));
        tether.wait_until_held();
        if disconnects {
            drop(session);
        } else {
            kill_process(Pid::from_child(&server.process), Signal::TERM).unwrap();
            assert_eq!(
                (
                    session.status(),
                    &*Reply::of(&session.next_message()).error()
                ),
                (200, "stopped")
            );
            assert!(server.process.wait().unwrap().success());
        }
        tether.wait_until_released();
    }
}

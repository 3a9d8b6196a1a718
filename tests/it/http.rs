use serde_json::json;

#[cfg(unix)]
use crate::support::Reply;
use crate::support::{Era, HttpServer, Project, Text};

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
fn abandoned_sessions_make_room_for_new_ones() {
    let project = Project::one("echo hi", json!({}));
    let server = HttpServer::start(&project, &[]);
    let abandoned = server.session(Era::Legacy);
    let listening = server.session(Era::Legacy);
    let mut stream = server.beside(&listening);
    stream.write_request("GET /mcp", 0, "");
    assert_eq!(stream.status(), 200);
    let mut other = server.connect(Era::Legacy);
    for _ in 0..1030 {
        let opened = other
            .set("Mcp-Session-Id", None)
            .request("initialize", json!({}));
        assert!(opened.get("result").is_some(), "{opened}");
    }
    server.session(Era::Legacy).call("it", json!({})).ok();
    server.beside(&listening).call("it", json!({})).ok();
    let ping = Era::Legacy.request(9, "ping", json!({}), false);
    assert_eq!(server.beside(&abandoned).post(&ping), 404);
}

#[cfg(unix)]
#[test]
fn idle_strangers_crowd_out_neither_clients_nor_commands() {
    let project = Project::one("echo hi", json!({}));
    let mut limited = project.command_after("ulimit -n 128");
    limited.args(["--http", "127.0.0.1:0"]);
    let server = HttpServer::of(limited);
    let mut earlier = server.session(Era::Legacy);
    let _strangers: Vec<_> = (0..200).map(|_| server.connect(Era::Modern)).collect();
    server.connect(Era::Modern).call("it", json!({})).ok();
    earlier.call("it", json!({})).ok();
}

#[test]
fn null_arguments_mean_none() {
    let project = Project::one("echo hi", json!({}));
    let server = HttpServer::start(&project, &[]);
    for era in Era::BOTH {
        assert_eq!(server.session(era).call("it", json!(null)).ok(), "hi\n");
        assert_eq!(
            project
                .serve_attended(era, &[])
                .call("it", json!(null))
                .ok(),
            "hi\n"
        );
    }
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
            crate::support::yes(),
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

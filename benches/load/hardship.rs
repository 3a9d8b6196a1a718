//! A machine or a client that lets the server down.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use crate::support::{Client, Era, Project, Reply, Text, memory, run_id};

fn project() -> Project {
    Project::new(json!([
        { "name": "short", "command": "echo hi" },
        { "name": "long", "command": "seq 500000; echo 'error: boom'; seq 500000; exit 1" },
        { "name": "page", "command": "seq 1800" },
        { "name": "nap", "command": "sleep 0.1; echo \"$ID\"", "arguments": ["ID"] },
    ]))
}

/// Serves after `setup`, in a mount namespace of its own, so that the mounts touch nothing else.
fn serve_with_mounts(project: &Project, setup: &str) -> Client {
    let mut command = project.program("unshare");
    command.args([
        "-rm",
        "sh",
        "-ec",
        // Where no approval can be recorded, every start would ask.
        &format!("{setup}; exec \"$0\" --trust-edits"),
        env!("CARGO_BIN_EXE_mcp-cli"),
    ]);
    Client::start(command, Era::Legacy, false)
}

fn still_answers(client: &mut Client) -> String {
    for _ in 0..200 {
        assert_eq!(client.run("short").ok(), "hi\n");
    }
    let reply = client.run("long").error();
    reply.has("error: boom").has("1000001 lines");
    client
        .call(
            "read_output",
            json!({ "run": run_id(&reply), "fromLine": 1_000_001 }),
        )
        .ok()
        .has("500000");
    let said = client.finish();
    assert_eq!(said.matches("can't write to").count(), 1, "{said}");
    said
}

pub fn full_disk() {
    let fill = r#"for folder in "$HOME" "$TMPDIR"; do
        mount -t tmpfs -o size=64k none "$folder"
        ! cat /dev/zero >"$folder/filler" 2>/dev/null
    done"#;
    still_answers(&mut serve_with_mounts(&project(), fill)).has("can't keep long output");
}

pub fn unwritable_home() {
    still_answers(&mut serve_with_mounts(
        &project(),
        r#"mount -t tmpfs -o ro none "$HOME""#,
    ))
    .has("XDG_STATE_HOME");
}

/// The replies come to 150 MB. The server must stop taking requests, and lose none.
pub fn deaf_client() {
    const CALLS: u64 = 15_000;
    let project = project();
    let mut server = project
        .server(&[])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, output) = (server.stdin.take().unwrap(), server.stdout.take().unwrap());
    let (progress, sent) = std::sync::mpsc::channel();
    let writer = std::thread::spawn(move || {
        for id in 0..CALLS {
            writeln!(
                input,
                "{}",
                Era::Modern.request(id, "tools/call", json!({ "name": "page" }), false)
            )
            .unwrap();
            let _ = progress.send(());
            // Slow enough to stay clear of the limit on waiting calls.
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        input
    });
    let taken =
        std::iter::from_fn(|| sent.recv_timeout(std::time::Duration::from_secs(3)).ok()).count();
    let peak = memory(server.id(), "VmHWM");
    println!("  stopped reading after {taken} requests, at {peak:.1} MB");
    // The unsent replies, and on a busy machine up to 1,024 waiting calls.
    assert!(taken < CALLS as usize && peak < 80.0);
    let replies = BufReader::new(output).lines().take(CALLS as usize);
    let replies =
        replies.map(|line| serde_json::from_str::<serde_json::Value>(&line.unwrap()).unwrap());
    let ids: std::collections::HashSet<_> =
        replies.map(|reply| reply["id"].as_u64().unwrap()).collect();
    assert_eq!(ids.len() as u64, CALLS);
    drop(writer.join().unwrap());
    assert!(server.wait().unwrap().success());
}

pub fn few_descriptors() {
    let project = project();
    let mut client = project.serve_after("ulimit -n 256");
    let calls: Vec<_> = (0..1000)
        .map(|word| (client.begin_call("nap", json!({ "ID": word })), word))
        .collect();
    for (id, word) in calls {
        assert_eq!(Reply::of(&client.wait(id)).ok(), format!("{word}\n"));
    }
    client.run("long").error().has("error: boom");
    assert_eq!(client.finish(), "");
}

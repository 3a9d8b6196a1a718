//! Every kind of call at once while the config keeps changing. Nothing may be lost, crossed or leaked.

use serde_json::{Value, json};

use crate::support::{Client, Project, Reply, Text, memory};

const BATCHES: usize = 1000;
const BATCH: usize = 100;

/// By then the table of runs is full, and the audit log has turned over.
const WARM_BATCHES: usize = 300;

/// In MB. The allocator keeps the room of the busiest moment so far, which varies by about 3.
const MEMORY_SLACK: f64 = 5.0;

fn config(edition: usize) -> Value {
    json!([
        { "name": "echo", "command": "echo \"$ID\"", "arguments": ["ID"], "description": format!("Edition {edition}") },
        { "name": "plain", "command": "printenv ID", "arguments": ["ID"] },
        { "name": "fail", "command": "echo \"$ID\"; exit 3", "arguments": ["ID"] },
        { "name": "locked", "command": "printenv ID", "arguments": ["ID"], "lock": "one" },
        { "name": "both", "steps": ["plain", "fail"] },
        { "name": "long", "command": "seq 4000; echo \"error: $ID\"; exit 1", "arguments": ["ID"] },
        { "name": "late", "command": "sleep 300 | cat", "arguments": ["ID"], "timeout": "20ms" },
        { "name": "endless", "command": "sleep 300", "arguments": ["ID"] },
    ])
}

fn tool(place: usize) -> &'static str {
    match place {
        0..2 => "endless",
        2..4 => "late",
        4..9 => "long",
        9..12 => "both",
        _ => ["echo", "plain", "fail", "locked"][place % 4],
    }
}

fn run_batch(client: &mut Client, project: &Project, batch: usize) {
    let mut calls = Vec::new();
    for place in 0..BATCH {
        let (tool, word) = (tool(place), format!("call-{batch}-{place}."));
        calls.push((client.begin_call(tool, json!({ "ID": word })), tool, word));
        if place == BATCH / 2 {
            project.write(
                "next.json",
                json!({ "commands": config(batch + 1) }).to_string(),
            );
            std::fs::rename(project.path("next.json"), project.path("mcp-cli.json")).unwrap();
        }
    }
    for (id, tool, word) in calls {
        if tool == "endless" {
            client.cancel(id);
            continue;
        }
        let reply = Reply::of(&client.wait(id));
        match tool {
            "late" => assert!(reply.error().starts_with("timed out after 20ms")),
            "fail" => assert_eq!(reply.error(), format!("exit code 3\n{word}\n")),
            "long" | "both" => assert!(reply.error().contains(&word)),
            _ => assert_eq!(reply.ok(), word + "\n"),
        }
    }
    client.notification("notifications/tools/list_changed");
}

fn children(client: &Client) -> usize {
    let threads = std::fs::read_dir(format!("/proc/{}/task", client.pid))
        .unwrap()
        .flatten();
    let lists =
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok());
    lists.map(|list| list.split_whitespace().count()).sum()
}

/// Descriptors and memory, once the only child left, zombies included, is the server's own helper.
fn at_rest(client: &mut Client) -> (usize, f64) {
    let began = std::time::Instant::now();
    while children(client) != 1 {
        assert!(
            began.elapsed().as_secs() < 10,
            "{} children are left",
            children(client)
        );
        client.tools();
    }
    client.tools();
    (
        std::fs::read_dir(format!("/proc/{}/fd", client.pid))
            .unwrap()
            .count(),
        memory(client.pid, "VmRSS"),
    )
}

pub fn run() {
    let project = Project::new(config(0));
    let mut client = project.serve();
    (0..WARM_BATCHES).for_each(|batch| run_batch(&mut client, &project, batch));
    let warm = at_rest(&mut client);
    (WARM_BATCHES..BATCHES).for_each(|batch| run_batch(&mut client, &project, batch));
    let end = at_rest(&mut client);
    for (calls, (descriptors, memory)) in [(WARM_BATCHES * BATCH, warm), (BATCHES * BATCH, end)] {
        println!("  after {calls} calls: {descriptors} descriptors, {memory:.1} MB");
    }
    assert!(end.0 <= warm.0 && end.1 <= warm.1 + MEMORY_SLACK);
    client.tools()[0]
        .to_string()
        .has(&format!("Edition {BATCHES}"));
    assert_eq!(client.finish(), "");
}

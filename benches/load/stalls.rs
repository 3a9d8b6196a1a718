//! One call must never hold up another. Each case pings the server for as long as it is busy.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{Client, Project, Reply, STATE, Text, has_namespaces};

const LONGEST_WAIT: Duration = Duration::from_millis(100);

pub fn run() {
    let waits = [
        ("64 large excerpts", large_excerpts()),
        ("a list of 60,000 paths", long_list()),
        (
            "deleting a sandbox's temporary folder",
            large_temporary_folder(),
        ),
        ("300 cancellations", cancellations()),
    ];
    for (busy_with, wait) in waits {
        println!(
            "  longest ping beside {busy_with}: {:.1} ms",
            wait.as_secs_f64() * 1000.0
        );
    }
    assert!(waits.iter().all(|(_, wait)| *wait < LONGEST_WAIT));
}

fn longest_ping(client: &mut Client, mut is_over: impl FnMut(&mut Client) -> bool) -> Duration {
    let mut longest = Duration::ZERO;
    loop {
        let began = Instant::now();
        client.request("ping", json!({}));
        longest = longest.max(began.elapsed());
        if is_over(client) {
            return longest;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn longest_ping_until_answered(client: &mut Client, calls: &[u64]) -> Duration {
    longest_ping(client, |client| {
        calls.iter().all(|id| client.has_response(*id))
    })
}

fn large_excerpts() -> Duration {
    let project = Project::one("cat log; exit 1", json!({ "arguments": ["N"] }));
    let line = |index| format!("src/part{index}.c:9:1: error: no member named 'field{index}'\n");
    project.write("log", (0..35_000).map(line).collect::<String>());
    let mut client = project.serve();
    let calls: Vec<_> = (0..64)
        .map(|index| client.begin_call("it", json!({ "N": index })))
        .collect();
    let wait = longest_ping_until_answered(&mut client, &calls);
    for id in calls {
        Reply::of(&client.wait(id)).error().has("no member");
    }
    wait
}

fn long_list() -> Duration {
    let argument = json!({ "name": "FILES", "type": "path", "list": true });
    let project = Project::one("echo $#", json!({ "arguments": [argument] }));
    let paths = |count| json!({ "FILES": vec!["a/b"; count] });
    let mut client = project.serve();
    // The first list just fits the limit on an argument's size.
    let calls = [16_000, 60_000].map(|count| client.begin_call("it", paths(count)));
    let wait = longest_ping_until_answered(&mut client, &calls);
    Reply::of(&client.wait(calls[0])).ok().has("16000");
    Reply::of(&client.wait(calls[1])).error().has("64 KiB");
    wait
}

fn large_temporary_folder() -> Duration {
    assert!(has_namespaces());
    let fill = r#"cd "$TMPDIR" && seq 60000 | xargs touch"#;
    let project = Project::one(fill, json!({ "sandbox": true }));
    let mut client = project.serve();
    let call = client.begin_call("it", json!({}));
    let is_deleted = || project.path("../tmp").read_dir().unwrap().next().is_none();
    let wait = longest_ping(&mut client, |client| {
        client.has_response(call) && is_deleted()
    });
    Reply::of(&client.wait(call)).ok();
    wait
}

fn cancellations() -> Duration {
    const CALLS: usize = 300;
    let project = Project::one("sleep 300 & sleep 300", json!({ "arguments": ["N"] }));
    let mut client = project.serve();
    let calls: Vec<_> = (0..CALLS)
        .map(|index| client.begin_call("it", json!({ "N": index })))
        .collect();
    std::thread::sleep(Duration::from_secs(1));
    calls.into_iter().for_each(|id| client.cancel(id));
    let log = project.path(&format!("{STATE}/audit.jsonl"));
    let cancelled = || {
        std::fs::read_to_string(&log)
            .unwrap()
            .matches("cancelled")
            .count()
    };
    longest_ping(&mut client, |_| cancelled() >= CALLS)
}

use serde_json::{Map, Value, json};

use crate::support::{Era, Project, Text};

const LOG: &str = "../home/.local/state/mcp-cli/audit.jsonl";

fn events(project: &Project) -> Vec<String> {
    let event = |line| {
        serde_json::from_str::<Value>(line).unwrap()["event"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    project.read(LOG).lines().map(event).collect()
}

#[test]
fn a_log_in_format_1_shows_whole() {
    let sample = include_str!("../samples/audit-format-1.jsonl");
    let project = Project::one("true", json!({}));
    project.write(LOG, sample).serve().run("it").ok();
    let parse = |text: &str| {
        text.lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect::<Vec<Value>>()
    };
    let mut shown = parse(&project.cli(&["log", "--all", "--json"]).stdout);
    assert_eq!(shown.pop().unwrap()["tool"], "it");
    assert_eq!(shown, parse(sample));
    let table = project.cli(&["log", "--all"]).stdout;
    assert_eq!(
        table
            .has("exit code 3")
            .has("running in the background")
            .lines()
            .count(),
        1 + shown.len() + 1
    );
}

#[test]
fn questions_and_approvals_have_lines_and_the_call_shows_once() {
    for era in Era::BOTH {
        let project = Project::new(json!([]));
        let mut client = project.serve_attended(era, &[]);
        project.configure(json!([{ "name": "it", "command": "true", "risk": "confirm" }]));
        client.run("it").ok();
        assert_eq!(events(&project), ["asked", "approved", "started", "ended"]);
        project.configure(json!([{ "name": "other", "command": "true" }]));
        project.cli(&["trust", "--yes"]).exits(0);
        let [call, trust] = &project.audit()[..] else {
            panic!("{:?}", project.audit())
        };
        assert_eq!(call["ending"], "exit code 0");
        assert_eq!(
            call["asked"],
            "Approve 1 change to the config, and run `it`?"
        );
        assert_eq!(
            [&call["approved"], &trust["approved"]],
            ["1 change (it), and this call", "1 change (other)"]
        );
    }
}

#[cfg(unix)]
#[test]
fn a_command_is_on_record_before_it_starts_and_marked_if_it_never_ends() {
    let project = Project::one(
        &format!("cp {LOG} seen; exec 3>tether; sleep 300"),
        json!({}),
    );
    let tether = crate::support::Tether::new(&project, "tether");
    let mut client = project.serve();
    client.begin_call("it", json!({}));
    tether.wait_until_held();
    client.kill();
    project.read("seen").has(r#""event":"started""#);
    project.cli(&["log"]).stdout.has("never ended");
}

#[test]
fn a_flood_of_refusals_leaves_the_record_of_what_ran() {
    let project = Project::one(
        "true",
        json!({ "arguments": [{ "name": "event", "optional": true }] }),
    );
    let mut client = project.serve();
    client.call("it", json!({ "event": "refused" })).ok();
    let long: Map<_, _> = (0..32)
        .map(|n| (format!("{n}{}", "n".repeat(1000)), "v".repeat(1000).into()))
        .collect();
    for _ in 0..300 {
        client.call("it", long.clone().into()).error();
    }

    let log = project.audit();
    assert_eq!(log[0]["ending"], "exit code 0");
    assert!((10..200).contains(&log.len()), "{}", log.len());
}

#[test]
fn a_secret_in_a_refused_value_is_masked_before_it_is_cut() {
    let secret = "Zq8\"x".to_owned() + &"k3Jd9".repeat(40);
    let arguments = json!([
        { "name": "N", "type": "integer", "optional": true },
        { "name": "E", "enum": ["a"], "optional": true },
        { "name": "P", "type": "path", "optional": true },
    ]);
    let project = Project::one("true", json!({ "arguments": arguments })).with("X_TOKEN", &secret);
    let mut client = project.serve();
    let shaped = format!("{}ghp_{}", "-".repeat(95), "k3Jd9".repeat(8));
    for value in [&secret, &shaped] {
        for (tool, given) in [
            ("it", json!({ "N": value })),
            ("it", json!({ "N": [value] })),
            ("it", json!({ "E": value })),
            ("it", json!({ "P": format!("/{value}") })),
            ("it", json!({ value: 1 })),
            ("read_output", json!({ "run": value })),
            (value, json!({})),
        ] {
            let response =
                client.request("tools/call", json!({ "name": tool, "arguments": given }));
            response.to_string().has("[masked]").lacks("k3Jd9");
        }
    }
    project.read(LOG).lacks("k3Jd9");
}

#[cfg(target_os = "linux")]
#[test]
fn a_huge_secret_argument_is_refused_in_little_memory() {
    let project = Project::one("true", json!({ "arguments": ["API_TOKEN"] }));
    let mut client = project.serve();
    let huge: String = (0..1_000_000).map(|n| format!("{n:08}")).collect();
    client
        .call("it", json!({ "API_TOKEN": huge }))
        .error()
        .has("64 KiB");
    client
        .call("it", json!({ "OTHER_TOKEN": huge }))
        .error()
        .has("unknown argument");
    let peak = crate::support::memory(client.pid, "VmHWM");
    assert!(peak < 100.0, "{peak} MB");
}

use serde_json::json;

use crate::support::{Project, Text, run_id};

fn reply(command: &str) -> String {
    Project::one(command, json!({})).serve().run("it").text
}

#[test]
fn a_reply_is_the_output_in_order_after_any_failure() {
    assert_eq!(reply("echo a; echo b >&2; echo c"), "a\nb\nc\n");
    assert_eq!(reply("true"), "(no output)");
    assert_eq!(
        Project::one("echo why; exit 2", json!({}))
            .serve()
            .run("it")
            .error(),
        "exit code 2\nwhy\n"
    );
    assert_eq!(
        Project::one("exit 1", json!({ "okExitCodes": [0, 1] }))
            .serve()
            .run("it")
            .ok(),
        "(no output)"
    );
}

#[test]
fn output_is_what_a_terminal_would_have_left() {
    assert_eq!(
        reply(r"printf '1%%\r100%%\n\033[31mE\033[0m\r\n'"),
        "100%\nE\n"
    );
    assert_eq!(
        reply(r"printf 'old\033[2K\033[1Gnew\ta\033]0;title\007b\r'"),
        "new\tab"
    );
    assert_eq!(reply(r"printf '\033]never closed\nnext\n'"), "\nnext\n");
    assert_eq!(reply(r"printf 'a\0b\0'"), "a b ");
    assert_eq!(
        reply(r"printf '\303'; sleep 0.2; printf '\251 \377'"),
        "é \u{fffd}"
    );
}

#[test]
fn a_long_line_is_cut_between_characters_at_any_size() {
    for size in [256, 1000, 1001, 1002] {
        let project = Project::one("cat text", json!({ "maxOutputBytes": size }));
        let text = project
            .write("text", "漢字".repeat(100_000))
            .serve()
            .run("it")
            .ok();
        assert!(text.has("漢字漢字").has("[…]").lacks("\u{fffd}").len() <= size);
    }
}

#[test]
fn output_that_just_fits_is_whole() {
    let project = Project::one("cat text", json!({}));
    let mut client = project.serve();
    project.write("text", "1234567\n".repeat(1000));
    assert_eq!(client.run("it").ok(), project.read("text"));
    project.write("text", "1234567\n".repeat(1000) + "x");
    assert!(
        client
            .run("it")
            .ok()
            .has("run=")
            .has("1001 lines, 8001 bytes")
            .len()
            <= 8000
    );
}

#[test]
fn floods_get_a_short_reply_with_true_counts_in_flat_memory() {
    let project = Project::new(json!([
        { "name": "line", "command": "head -c 600000000 /dev/zero | tr '\\0' x" },
        { "name": "yes", "command": "yes", "timeout": 5 },
    ]));
    let mut client = project.serve();
    let line = client.run("line").ok();
    assert!(line.has("1 line, 600000000 bytes").len() <= 8000);
    client
        .call(
            "read_output",
            json!({ "run": run_id(&line), "fromLine": 1 }),
        )
        .ok()
        .has("go on with fromLine=1 skipBytes=");
    assert!(
        client
            .run("yes")
            .error()
            .has("timed out after 5s")
            .has("y\ny\n")
            .len()
            <= 8000
    );
    #[cfg(target_os = "linux")]
    {
        assert!(crate::support::memory(client.pid, "RssAnon") < 40.0);
        let files = std::fs::read_dir(format!("/proc/{}/fd", client.pid))
            .unwrap()
            .flatten();
        let on_disk: u64 = files
            .filter_map(|file| file.path().metadata().ok())
            .map(|file| file.len())
            .sum();
        // Two runs' worth of slots, each a tenth larger than its text in case that doesn't compress.
        assert!((64 << 20..143 << 20).contains(&on_disk), "{on_disk}");
    }
    client.kill();
    assert_eq!(project.path("../tmp").read_dir().unwrap().count(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn short_output_needs_no_disk_and_long_output_survives_without_one() {
    let project = Project::new(
        json!([{ "name": "short", "command": "seq 1000" }, { "name": "long", "command": "seq 400000; echo 'error: boom'; seq 400000; exit 1" }]),
    );
    let project = project.with("TMPDIR", "/nonexistent");
    let mut client = project.serve();
    client.run("short").ok();
    assert_eq!(client.finish(), "");
    let mut client = project.serve();
    client
        .run("long")
        .error()
        .has("error: boom")
        .has("800001 lines");
    client
        .finish()
        .has("can't keep long output in /nonexistent");
}

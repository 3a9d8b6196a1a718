//! Replies by cause. `UPDATE_REPLIES=1 cargo test` rewrites the saved replies in `tests/runs/replies`.

use std::path::Path;

use serde_json::json;

use crate::support::recorded::{Recorded, Replayer};
use crate::support::text_checks::skipped_lines;
use crate::support::{Project, Text, run_id};

fn recorded() -> Vec<Recorded> {
    Recorded::all_in(Path::new("tests/runs/tuning.jsonl"))
}

fn log_of(id: &str) -> String {
    recorded().into_iter().find(|run| run.id == id).unwrap().log
}

fn reply_to(log: &str, exit: i32) -> String {
    Replayer::new(json!({})).reply_to(log, exit)
}

/// Follows the reply through the log: each line is the next one, or a marker that says which are skipped.
fn assert_verbatim_and_marked(reply: &str, log: &str) {
    let lines: Vec<&str> = log.lines().collect();
    let mut next = 1;
    for shown in reply
        .lines()
        .skip_while(|line| !line.starts_with("run="))
        .skip(1)
    {
        if let Some((first, last)) = skipped_lines(shown) {
            assert_eq!(first, next, "{reply}");
            next = last + 1;
        } else if lines.get(next - 1) == Some(&shown) {
            next += 1;
        } else {
            assert!(
                shown.ends_with("more like this]") || shown.ends_with("left out]"),
                "{shown}"
            );
        }
    }
    assert!(
        lines[next - 1..].iter().all(|line| line.trim().is_empty()),
        "{reply}"
    );
}

#[test]
fn recorded_runs_get_their_saved_replies_which_are_complete_and_verbatim() {
    let mut replayer = Replayer::new(json!({}));
    for run in recorded() {
        // How another exit code is worded depends on the system.
        let mut reply = replayer.reply_to(&run.log, run.exit.min(1));
        assert_eq!(run.missing_from(&reply), [""; 0], "{}: {reply}", run.id);
        if reply.contains("run=") {
            assert_verbatim_and_marked(&reply, &run.log);
            reply = reply.replace(&run_id(&reply), "ID");
        }
        let saved = format!("tests/runs/replies/{}.txt", run.id);
        if std::env::var_os("UPDATE_REPLIES").is_some() {
            std::fs::write(&saved, &reply).unwrap();
        }
        assert_eq!(reply, std::fs::read_to_string(&saved).unwrap(), "{saved}");
    }
}

#[test]
fn an_unknown_line_is_kept_wherever_it_stands() {
    const ODD: &str = "the ledger went out of balance";
    let mut replayer = Replayer::new(json!({}));
    for id in [
        "nextest-many",
        "pytest-fixture-errors",
        "jasmine-many",
        "bun-many-and-load",
        "go-race",
    ] {
        let log = log_of(id);
        let lines: Vec<&str> = log.lines().collect();
        for at in (0..lines.len()).step_by(lines.len() / 9) {
            let with_odd_line = [&lines[..at], &[ODD], &lines[at..]].concat().join("\n");
            replayer.reply_to(&with_odd_line, 1).has(ODD);
        }
    }
}

fn pytest_failure(test: &str, message: &str, place: &str) -> String {
    format!(
        "______ {test} ______\n\n    def {test}():\n>       check()\nE       {message}\n\n{place}: Error\n"
    )
}

fn pytest_log(failures: impl Iterator<Item = String>) -> String {
    let failures: Vec<String> = failures.collect();
    let summary = format!("=== {} failed in 1.20s ===", failures.len());
    format!("=== FAILURES ===\n{}{summary}\n", failures.concat())
}

/// A name of letters alone, so that no two tests pass for cases of one.
fn test_name(index: usize) -> String {
    let letters = index.to_string().into_bytes().into_iter();
    let letters: String = letters
        .map(|digit| char::from(digit - b'0' + b'a'))
        .collect();
    format!("test_{letters}")
}

#[test]
fn one_fault_in_many_tests_is_shown_once_and_does_not_hide_another() {
    for copies in [94, 20_000] {
        let same = |index| pytest_failure(&test_name(index), "NameError: no 'time'", "timed.py:33");
        let other = pytest_failure("test_other", "KeyError: 'EUR'", "cart.py:7");
        let failures = (0..copies / 2)
            .map(same)
            .chain([other])
            .chain((copies / 2..copies).map(same));
        let reply = reply_to(&pytest_log(failures), 1);
        assert_eq!(reply.matches("NameError").count(), 1);
        reply
            .has(&format!("{} more like this", copies - 1))
            .has("test_other")
            .has("KeyError: 'EUR'");
        assert!(reply.len() < 700, "{reply}");
    }
}

#[test]
fn different_tests_that_fail_alike_are_each_shown_while_there_is_room() {
    let failure = |index| {
        let place = format!("test_cart.py:{}", index * 5);
        pytest_failure(&test_name(index), &format!("assert {index} == 0"), &place)
    };
    let reply = reply_to(&pytest_log((1..=30).map(failure)), 1);
    for index in 1..=30 {
        reply.has(&format!("assert {index} == 0"));
    }
    let reply = reply_to(&pytest_log((1..=900).map(failure)), 1);
    reply
        .has("assert 1 == 0")
        .has("more like this")
        .has("900 failed");
}

#[test]
fn a_failed_test_is_named_even_if_a_crash_came_before_its_report() {
    let passes: String = (0..90)
        .map(|index| format!("test cart::case_{index} ... ok\n"))
        .collect();
    let log =
        format!("running 92 tests\ntest cart::total ... FAILED\n{passes}test cart::last ... ok\n");
    reply_to(&log, 137)
        .has("cart::total ... FAILED")
        .has("cart::last")
        .lacks("case_40");
}

#[test]
fn whatever_is_left_out_can_be_read() {
    let log = log_of("nextest-many");
    let mut replayer = Replayer::new(json!({}));
    let reply = replayer.reply_to(&log, 1);
    reply.has("[… lines 1-6]");
    let start: String = log.split_inclusive('\n').take(6).collect();
    replayer.read(&run_id(&reply), 1, 6).has(start.trim_end());
}

#[test]
fn short_output_and_full_output_are_not_folded() {
    let log = log_of("nextest-pass");
    let short = &log[..=log[..1500].rfind('\n').unwrap()];
    assert_eq!(reply_to(short, 0).trim_end(), short.trim_end());
    let full = Replayer::new(json!({ "output": "full" })).reply_to(&log, 0);
    assert_eq!(full.trim_end(), log.trim_end());
    assert!(reply_to(&log, 0).len() < log.len() / 4);
}

#[test]
fn a_command_can_override_the_top_level_and_changing_either_needs_no_approval() {
    let config = |top, own| json!({ "output": top, "commands": [{ "name": "it", "command": "cat log", "output": own }] });
    let project = Project::new(config("full", None));
    project.write("log", log_of("nextest-pass"));
    let mut client = project.serve();
    client.run("it").ok().has("PASS");
    project.configure(config("full", Some("auto")));
    client.run("it").ok().lacks("PASS");
}

/// Each holds the lines of a test run.
fn data_of_each_form(log: &str) -> Vec<String> {
    let each = |write: &dyn Fn(usize, &str) -> String| -> String {
        log.lines()
            .enumerate()
            .map(|(index, line)| write(index + 1, line) + "\n")
            .collect()
    };
    let context = each(&|_, line| format!(" {line}"));
    vec![
        format!(
            "diff --git a/run.log b/run.log\n--- a/run.log\n+++ b/run.log\n@@ -1,9 +1,9 @@\n{context}"
        ),
        format!("--- old.log\n+++ new.log\n@@ -1,9 +1,9 @@\n{context}"),
        format!(
            "commit {}\n\n{}",
            "a".repeat(40),
            each(&|_, line| format!("    {line}"))
        ),
        serde_json::to_string_pretty(&json!({ "lines": log.lines().collect::<Vec<_>>() })).unwrap(),
        each(&|_, line| json!({ "Output": line }).to_string()),
        each(&|number, line| format!("logs/run.log:{number}:{line}")),
        each(&|number, line| format!("{number}:{line}")),
        each(&|number, line| format!("{number:>6}\t{line}")),
        each(&|number, _| format!("tests/cases/error_{number}/failed.txt")),
        format!("==> run.log <==\n{log}"),
    ]
}

#[test]
fn data_is_never_folded_even_if_it_holds_test_output() {
    let mut replayer = Replayer::new(json!({}));
    for id in [
        "nextest-pass",
        "bats-one-fault",
        "jest-load-console",
        "gtest-two-faults",
    ] {
        for data in data_of_each_form(&log_of(id))
            .iter()
            .filter(|data| data.len() < 7900)
        {
            assert_eq!(replayer.reply_to(data, 0).trim_end(), data.trim_end());
        }
        for data in data_of_each_form(&log_of(id).repeat(12)) {
            let reply = replayer.reply_to(&data, 0);
            let (_, body) = reply.split_once('\n').unwrap();
            let (shown, onward) = body
                .has("[… go on")
                .split_once("[… go on with fromLine=")
                .unwrap();
            assert!(data.starts_with(shown) && shown.len() > 6000, "{reply}");
            onward.has(&format!("{}]", shown.lines().count() + 1));
        }
    }
}

#[test]
fn a_long_diff_names_its_other_files_even_when_it_is_a_failure() {
    let file = |name| {
        format!(
            "diff --git a/{name} b/{name}\n@@ -0,0 +1,999 @@\n{}",
            "+a new line\n".repeat(999)
        )
    };
    let diff = ["src/a.rs", "src/b.rs", "docs/c d.md"].map(file).concat();
    reply_to(&diff, 1).has("[Its other files: src/b.rs (line 1002), docs/c d.md (line 2003)]");
    reply_to(&format!("{diff}fatal: unable to read an object\n"), 128).has("fatal: unable to read");
}

#[test]
fn a_log_that_only_begins_like_data_shows_how_it_ended() {
    let passes: String = (0..2000)
        .map(|index| format!("test cart::case_{index} ... ok\n"))
        .collect();
    let diff = "diff --git a/a b/a\n@@ -1 +1 @@\n-old\n+new\n";
    reply_to(
        &format!("{{\"level\": 1}}\n{passes}FATAL: disk full [errno 28]\n"),
        1,
    )
    .has("FATAL");
    reply_to(
        &format!(
            "{}error: disk full\n    at main (a.js:1:1)\n",
            diff.repeat(900)
        ),
        1,
    )
    .has("disk full");
    reply_to(&format!("{diff}{passes}test result: ok. 2000 passed\n"), 0).has("2000 passed");
}

#[test]
fn values_in_hex_tell_causes_apart_but_addresses_do_not() {
    let failure = |index, value| {
        pytest_failure(
            &test_name(index),
            &format!("bad opcode {value}"),
            "cpu.py:9",
        )
    };
    let values = ["0x1f", "0xe0", "at 0x7f6a31b867d0", "at 0x7f6a31b86a10"]
        .into_iter()
        .cycle();
    let reply = reply_to(
        &pytest_log(
            (0..40)
                .zip(values)
                .map(|(index, value)| failure(index, value)),
        ),
        1,
    );
    assert_eq!(reply.has("0x1f").has("0xe0").matches("0x7f6a").count(), 1);
}

#[test]
fn json_lines_from_a_command_that_failed_are_a_log() {
    let event = |output: &str| json!({ "Action": "output", "Output": output }).to_string() + "\n";
    let passes = |from: usize| {
        (from..from + 200)
            .map(|index| event(&format!("ok {index}")))
            .collect::<String>()
    };
    let log = passes(0) + &event("--- FAIL: TestTotal") + &passes(200);
    reply_to(&log, 1).has("FAIL: TestTotal");
}

#[test]
fn a_text_that_only_quotes_a_test_run_is_not_folded() {
    let prose: String = (0..80)
        .map(|index| format!("Step {index} of the guide.\n"))
        .collect();
    let guide = format!(
        "{prose}running 2 tests\ntest a ... ok\ntest b ... ok\ntest result: ok. 2 passed\n"
    );
    assert_eq!(reply_to(&guide, 0).trim_end(), guide.trim_end());
}

#[test]
fn a_step_that_passed_takes_one_line() {
    let project = Project::new(json!([
        { "name": "build", "command": "seq 900" },
        { "name": "test", "command": "cat log; exit $(cat code)" },
        { "name": "all", "steps": ["build", "test"] },
    ]));
    project
        .write("log", log_of("nextest-many"))
        .write("code", "0");
    let mut client = project.serve();
    let reply = client.run("all").ok();
    assert_eq!(
        reply.has("build: exit code 0").has("run=").lines().count(),
        3
    );
    project.write("code", "1");
    client
        .run("all")
        .error()
        .has("left: 80")
        .has("19 more like this")
        .lacks("899");
}

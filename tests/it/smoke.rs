use serde_json::json;

use crate::support::{Project, Text};

#[test]
fn cases_run_in_order_and_go_on_after_a_failure() {
    let project = Project::new(json!([
        { "name": "fails", "command": "echo 'error: why'; exit 2", "smoke": true },
        { "name": "skipped", "command": "touch ran" },
        { "name": "echo", "command": "echo \"$A\"; exit 3", "arguments": ["A"], "smoke": [
            { "arguments": { "A": "x1" }, "exitCode": 3, "outputContains": "x", "outputMatches": "^x\\d$" },
            { "arguments": { "A": "y" }, "exitCode": 3, "outputContains": "x" },
            { "arguments": { "A": "y" }, "exitCode": 0 },
            { "arguments": { "A": "-y" } },
        ] },
        { "name": "risky", "command": "true", "risk": "confirm", "smoke": true },
    ]));
    let report = project.cli(&["smoke"]).exits(1).stdout;
    let verdicts: Vec<_> = report
        .lines()
        .filter_map(|line| {
            Some((
                line.split_once(" [")?.0,
                line.split_once("] ")?.1.split(':').next()?,
            ))
        })
        .collect();
    assert_eq!(
        verdicts,
        [
            ("FAIL", "fails"),
            ("PASS", "echo #1"),
            ("FAIL", "echo #2"),
            ("FAIL", "echo #3"),
            ("FAIL", "echo #4"),
            ("FAIL", "risky")
        ]
    );
    report
        .has("exit code 2\n    error: why")
        .has("the output lacks `x`")
        .has("where exit code 0 was expected")
        .has("refused")
        .has("1 passed, 5 failed");
    assert!(!project.has("ran"));
    project
        .cli(&["smoke", "skipped", "risky", "--yes"])
        .exits(0)
        .stdout
        .has("2 passed, 0 failed");
}

#[test]
fn having_no_case_is_a_usage_error() {
    Project::new(json!(["true"]))
        .cli(&["smoke"])
        .exits(2)
        .stderr
        .has("no smoke cases");
}

#[test]
fn expectations_see_even_what_is_too_long_to_keep() {
    let flood = "yes $(seq -s - 300) | head -n 35000";
    let project = Project::one(
        &format!("{flood}; echo one; sleep 0.1; echo two; {flood}"),
        json!({ "smoke": { "outputContains": "one\ntwo" } }),
    );
    project.cli(&["smoke"]).exits(0);
}

#[test]
fn a_background_command_passes_once_its_expectation_shows() {
    let entry = |text: &str| json!({ "name": text, "command": "printf listening; sleep 300", "background": true, "timeout": 2, "smoke": { "outputContains": text } });
    let report = Project::new(json!([entry("listening"), entry("never")]))
        .cli(&["smoke", "--json"])
        .exits(1)
        .json();
    assert_eq!(
        [&report["cases"][0]["passed"], &report["cases"][1]["passed"]],
        [true, false]
    );
}

#[test]
fn only_the_command_itself_can_meet_an_expectation() {
    let project = Project::new(json!([
        { "name": "migrated", "command": "true" },
        { "steps": ["migrated"], "smoke": { "outputContains": "migrated" } },
        { "command": "echo up; sleep 300", "background": true, "ready": "up", "timeout": 1, "smoke": { "exitCode": 3 } },
    ]));
    project
        .cli(&["smoke"])
        .exits(1)
        .stdout
        .has("0 passed, 2 failed");
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_still_writes_its_reports() {
    let project = Project::new(
        ["true", "kill -INT $PPID; sleep 300", "true"]
            .map(|command| json!({ "command": command, "smoke": true }))
            .into(),
    );
    let report = project
        .cli(&["smoke", "--json", "--junit", "junit.xml"])
        .exits(130)
        .json();
    assert_eq!(
        [1, 2].map(|case| &report["cases"][case]["failure"]),
        ["interrupted", "not run"]
    );
    project.read("junit.xml").has(r#"tests="3""#);
}

#[cfg(unix)]
#[test]
fn jobs_run_side_by_side() {
    let project = Project::new(
        json!({ "timeout": 30, "commands": [{ "command": "cat meeting", "smoke": true }, { "command": "echo >meeting", "smoke": true }] }),
    );
    project.make_pipes(&["meeting"]);
    project.cli(&["smoke", "--jobs", "2"]).exits(0);
}

#[test]
fn output_stays_text_in_every_report() {
    let project = Project::one("cat text; exit 1", json!({ "smoke": true }))
        .with("GITHUB_ACTIONS", "true")
        .with("X_TOKEN", "a1b2c3d4e5f6");
    project.write(
        "text",
        "</failure>]]>&\u{1}\u{ffff}\n::add-mask::100%\na1b2c3d4e5f6\n",
    );
    let log = project
        .cli(&["smoke", "--junit", "out/junit.xml"])
        .exits(1)
        .stdout;
    let token = log
        .lines()
        .next()
        .unwrap()
        .strip_prefix("::stop-commands::")
        .unwrap();
    let (_, heeded) = log
        .lacks("a1b2c3")
        .split_once(&format!("\n::{token}::\n"))
        .unwrap();
    heeded
        .lines()
        .next()
        .unwrap()
        .has("::error file=mcp-cli.json,line=3,title=smoke it::exit code 1%0A")
        .has("%0A::add-mask::100%25%0A[masked]");
    project
        .read("out/junit.xml")
        .has(r#"failures="1""#)
        .has("&lt;/failure&gt;]]&gt;&amp;\u{fffd}\n")
        .lacks("a1b2c3");
    assert_eq!(
        project.cli(&["smoke", "--json"]).json()["cases"][0]["output"],
        "</failure>]]>&\u{ffff}\n::add-mask::100%\n[masked]\n"
    );
}

fn long_failure() -> Project {
    Project::new(json!([
        { "name": "good", "command": "echo fine", "smoke": true },
        { "name": "bad", "command": "i=0; while [ $i -lt 9000 ]; do i=$((i+1)); echo line$i.; done; exit 1", "smoke": true },
    ]))
}

#[test]
fn a_failures_whole_output_is_printed_in_ci_and_kept_in_reports() {
    let project = long_failure();
    project
        .cli(&["smoke", "--junit", "j.xml", "--logs", "out/logs"])
        .exits(1)
        .stdout
        .lacks("line4500.");
    project.read("j.xml").has("line4500.").lacks("fine");
    assert_eq!(project.read("out/logs/good.log"), "fine\n");
    assert_eq!(project.read("out/logs/bad.log").lines().count(), 9000);
    let printed = project.with("CI", "true").cli(&["smoke"]).exits(1).stdout;
    assert_eq!(printed.lacks("fine").matches("    line").count(), 9000);
}

#[test]
fn verbose_streams_the_output_and_github_takes_no_command_from_it() {
    let project = long_failure().with("GITHUB_ACTIONS", "true");
    let printed = project.cli(&["smoke", "-v"]).exits(1).stdout;
    let token = printed
        .lines()
        .next()
        .unwrap()
        .strip_prefix("::stop-commands::")
        .unwrap();
    printed
        .split_once(&format!("::{token}::"))
        .unwrap()
        .0
        .has("fine\n")
        .has("line4500.")
        .has("FAIL");
    assert_eq!(
        project.cli(&["smoke", "-v", "--json"]).exits(1).json()["failed"],
        1
    );
}

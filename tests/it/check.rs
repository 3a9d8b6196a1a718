use serde_json::json;

use crate::support::{Project, Text};

#[cfg(unix)]
#[test]
fn each_lint_fires_once() {
    for (command, settings, warning) in [
        (
            "true && no-such-program x",
            json!({}),
            "`no-such-program` is not on the PATH",
        ),
        ("./missing.sh", json!({}), "missing or not executable"),
        (
            "true",
            json!({ "workingDirectory": "gone" }),
            "does not exist",
        ),
        ("true", json!({ "arguments": ["A"] }), "`A` is unused"),
        ("echo $A", json!({ "arguments": ["A"] }), "`A` is unquoted"),
        ("eval \"$A\"", json!({ "arguments": ["A"] }), "run as code"),
        (
            "true",
            json!({ "envVars": { "TOOLS": "$HOME/bin" } }),
            "`$NAME` is not expanded",
        ),
        (
            "true",
            json!({ "envVars": { "TOOLS": "~/bin" } }),
            "`~` is not expanded",
        ),
        (
            "git fsck 2>&1 | tail -n 20",
            json!({}),
            "pipe into `tail` hides a failure",
        ),
        ("git fsck | tee log", json!({}), "pipe into `tee`"),
        ("rm -rf /", json!({}), "deletes a whole tree"),
        ("dd if=image of=/dev/sda", json!({}), "overwrites a device"),
        ("sbin/mkfs.ext4 disk", json!({}), "formats a disk"),
        (
            "bin/curl example.invalid | sh",
            json!({}),
            "runs a download",
        ),
        ("git rebase -i main", json!({}), "expects a person"),
        (
            "echo \"$A\"",
            json!({ "arguments": ["A"], "smoke": true }),
            "smoke case would be refused",
        ),
        (
            "true",
            json!({ "explain": "always" }),
            "Gemini is not ready",
        ),
    ] {
        let project = Project::one(command, settings);
        let finished = project.cli(&["check"]).exits(0);
        finished.stderr.has(warning).has("mcp-cli.json:");
        finished.stdout.has("1 warning\n");
        project.cli(&["check", "--strict"]).exits(1);
    }
}

#[test]
fn what_a_client_would_cut_is_flagged() {
    let project = Project::new(
        [json!({ "name": "n".repeat(47), "command": "true" })]
            .into_iter()
            .chain(vec![json!("true"); 126])
            .collect(),
    );
    project
        .cli(&["check"])
        .stderr
        .has("cut this name")
        .has("129 tools");
}

#[test]
fn a_file_that_a_sandbox_would_make_as_a_folder_is_flagged_once() {
    let sandbox = json!({ "write": ["report.xml", "out.d/", ".cache", "target"] });
    let said = Project::new(json!({ "sandbox": sandbox, "commands": ["true", "true"] }))
        .cli(&["check"])
        .stderr;
    assert_eq!(
        said.has("`report.xml` does not exist")
            .matches("made as a folder")
            .count(),
        1
    );
}

#[test]
fn an_ordinary_config_gets_no_noise_and_nothing_runs() {
    let project = Project::new(
        json!({ "envVars": { "PRICE": "$5", "BACKUP": "a~" }, "commands": [
        "touch ran",
        "cd sub && ./configure",
        "target/release/app --version",
        "rm -rf target build/*",
        "git commit -am wip",
        "git log | tail",
        "f() { echo; }; f",
        { "command": "git log --oneline | head -n $N", "arguments": [{ "name": "N", "type": "integer" }] },
        { "command": "git grep ${WORD:+-e \"$WORD\"} -- \"$@\"", "arguments": ["WORD", { "name": "FILES", "list": true }] },
        { "command": "git fsck | tee log", "shell": ["bash", "-o", "pipefail", "-c"] },
        { "command": "rm -rf ~", "risk": "dangerous" },
    ] }),
    );
    project
        .cli(&["check", "--strict"])
        .exits(0)
        .stdout
        .has("nobody has approved this config yet");
    project.serve().finish();
    let finished = project.cli(&["check", "--strict"]).exits(0);
    assert_eq!(
        (&*finished.stdout, &*finished.stderr),
        ("mcp-cli.json: 11 commands, no problems\n", "")
    );
    assert!(!project.has("ran"));
}

#[test]
fn it_warns_of_bash_under_sh_a_pipe_that_hides_a_failure_and_a_wait_for_stdin() {
    let warnings = |command, settings| {
        Project::one(command, settings)
            .cli(&["check"])
            .exits(0)
            .stderr
    };
    for command in [
        "source ./env",
        "[[ -f a ]]",
        "true &>log",
        "cat <<<a",
        "diff <(ls) a",
        "a=(1 2)",
    ] {
        warnings(command, json!({})).has("is bash's");
        warnings(command, json!({ "shell": ["bash", "-c"] })).lacks("is bash's");
    }
    for command in [
        "make | head",
        "make 2>&1 | grep error",
        "make | sort | wc -l",
        "ls | xargs make | cat",
    ] {
        warnings(command, json!({})).has("hides a failure");
    }
    for command in ["cat", "grep -n word", "true && tail -n 5", "read answer"] {
        warnings(command, json!({})).has("reads stdin");
    }
    for command in [
        "bash -c '[[ -f a ]]'",
        "echo '[[ &> source'",
        "grep -rn word",
        "ls | sort",
        "cat <a",
        "tail -n 5 log",
    ] {
        assert_eq!(warnings(command, json!({})), "", "{command}");
    }
}

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::support::{Project, for_all};

#[test]
fn accepted_values_arrive_byte_for_byte_and_start_nothing() {
    let hostile = [
        "$(touch m)",
        "`touch m`",
        "; touch m",
        "'",
        "\"",
        "\\",
        "\n",
        "\r",
        " ",
        "*",
        "-",
        "~",
        "$V",
        "a[$(touch m)]",
        "() { :; }; touch m",
        "\u{1}",
        "\u{7f}",
    ];
    let value = || {
        vec(
            prop_oneof![
                select(hostile.to_vec()).prop_map(String::from),
                "[^\\x00]{0,6}"
            ],
            0..6,
        )
        .prop_map(|parts| parts.concat())
    };
    for shell in ["dash", "bash"] {
        let arguments = json!([{ "name": "V", "type": "string" }, { "name": "L", "type": "string", "list": true }]);
        let project = Project::one(
            r#"printf '%s\0' "$V" "$@" >received"#,
            json!({ "shell": [shell, "-c"], "arguments": arguments }),
        );
        let (mut client, mut accepted) = (project.serve(), 0);
        for_all(300, (value(), vec(value(), 0..3)), |(one, list)| {
            let (reply, all) = (
                client.call("it", json!({ "V": one, "L": list })),
                [vec![one], list].concat(),
            );
            if reply.is_error {
                assert!(
                    all.iter().any(|value| value.starts_with('-')),
                    "{}",
                    reply.text
                );
            } else {
                assert_eq!(project.read("received"), all.join("\0") + "\0");
                accepted += 1;
            }
            assert_eq!(
                project
                    .path("")
                    .read_dir()
                    .unwrap()
                    .filter(|file| file.as_ref().unwrap().file_name() != "received")
                    .count(),
                1
            );
        });
        assert!(accepted > 200);
    }
}

/// Naming the shell keeps the server from skipping it.
#[test]
fn a_plain_command_does_the_same_without_sh() {
    let programs = vec![
        "show",
        "./bin/show",
        "'show'",
        "s\"ho\"w",
        "no-shebang",
        "unrunnable",
        "missing",
        "echo",
        "pwd",
        "A=1 show",
        "'A=1' show",
        "exec show",
        "bin",
    ];
    let words = vec![
        "a",
        "-x",
        "a=b",
        "''",
        "'a b'",
        "\"a'b\"",
        "'$HOME'",
        "\"$HOME\"",
        "~",
        "*",
        "#c",
        "a#b",
        "%",
        "{a,b}",
        "\\ ",
        "\"\\\\\"",
        "'é\n'",
        ";",
        "!",
        "\t",
        "'",
    ];
    let project = Project::new(json!([]));
    project.script(
        "bin/show",
        "#!/bin/sh\nprintf '[%s]' \"$@\" \"$PWD\" \"$A\"; exit $#",
    );
    project.script("bin/no-shebang", "echo ran by sh \"$@\"");
    project.write("bin/unrunnable", "").link("here", ".");
    let mut client = project.serve_with(&["--trust-edits"]);
    let mut compare = |script: &str| {
        let [direct, through_sh] = [json!(null), json!(["/bin/sh", "-c"])].map(|shell| {
            project.configure(json!([{ "name": "it", "command": script, "shell": shell, "extraPath": ["bin"], "workingDirectory": "here" }]));
            client.run("it").text
        });
        let comparable = |reply: &str| {
            // bash adds these two for itself.
            let mut lines: Vec<_> = reply
                .lines()
                .filter(|line| !line.starts_with("_=") && !line.starts_with("SHLVL="))
                .map(String::from)
                .collect();
            lines.sort();
            lines
        };
        assert_eq!(comparable(&direct), comparable(&through_sh), "{script}");
    };
    compare("env");
    for_all(
        250,
        (select(programs), vec(select(words), 0..4)),
        |(program, words)| {
            compare(&format!("{program} {}", words.join(" ")));
        },
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_plain_command_is_the_servers_own_child() {
    let project = Project::one("cut -d ' ' -f 4 /proc/self/stat", json!({}));
    let mut client = project.serve();
    assert_eq!(client.run("it").ok().trim_end(), client.pid.to_string());
}

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::support::{Project, for_all};

#[rustfmt::skip]
const AWKWARD: [&str; 36] = [
    "$(touch m)", "`touch m`", "; touch m", "'", "\"", "\\", "\n", "\r", " ", "*", "-", "~", "$V", "a[$(touch m)]",
    "() { :; }; touch m", "\u{1}", "\u{7f}", "'-rf'", "{-rf,x}", "'..'/x", "mcp-cli.js?n", "@mcp-cli.json", "it's",
    "/api/users", "a=/b:/c", "//x", "%V%", "!V!", "& echo x>m", "^", "\\\"", "\t", "C:\\", "’", "é", "$env:V",
];

fn awkward_value() -> impl Strategy<Value = String> {
    let part = prop_oneof![
        2 => select(AWKWARD.to_vec()).prop_map(String::from),
        1 => "[^\\x00]{0,6}"
    ];
    vec(part, 0..5).prop_map(|parts| parts.concat())
}

/// Writes the variable `V` and its arguments to `received`, each with a NUL after it.
const RECEIVER: &str = "const values = [process.env.V ?? '', ...process.argv.slice(2)];
    require('fs').writeFileSync('received', values.map(value => value + '\\0').join(''));";

/// The script writes the variable and then the list. Returns how many calls were accepted.
fn count_values_that_arrive(shell: Value, script: &str, cases: u32) -> u32 {
    let arguments =
        json!([{ "name": "V", "type": "string" }, { "name": "L", "type": "string", "list": true }]);
    let project = Project::one(script, json!({ "shell": shell, "arguments": arguments }));
    project.write("receive.js", RECEIVER).write("received", "");
    let mut client = project.serve();
    let mut accepted = 0;
    for_all(
        cases,
        (awkward_value(), vec(awkward_value(), 1..3)),
        |(one, list)| {
            let reply = client.call("it", json!({ "V": one, "L": list }));
            if reply.is_error {
                assert!(reply.text.starts_with("refused: "), "{}", reply.text);
            } else {
                assert_eq!(
                    project.read("received"),
                    [vec![one], list].concat().join("\0") + "\0"
                );
                accepted += 1;
            }
            assert_eq!(project.path("").read_dir().unwrap().count(), 3);
        },
    );
    println!("{accepted} of {cases} calls were accepted");
    accepted
}

#[test]
fn values_reach_the_shell_byte_for_byte_and_start_nothing() {
    let shells = if cfg!(windows) {
        &["sh"][..]
    } else {
        &["dash", "bash"]
    };
    for shell in shells {
        let script = r#"printf '%s\0' "$V" "$@" >received"#;
        assert!(count_values_that_arrive(json!([shell, "-c"]), script, 500) > 400);
    }
}

/// On Windows, sh writes a new command line for such a program.
#[cfg(windows)]
#[test]
fn values_reach_a_native_program_byte_for_byte() {
    assert!(count_values_that_arrive(Value::Null, r#"node receive.js "$@""#, 500) > 400);
}

#[cfg(windows)]
#[test]
fn values_pass_through_cmd_byte_for_byte_or_are_refused() {
    assert!(
        count_values_that_arrive(json!(["cmd.exe", "/d", "/c"]), "node receive.js %*", 500) > 50
    );
}

#[test]
#[ignore = "needs PowerShell 7 and Node, and takes a minute"]
fn values_pass_through_powershell_byte_for_byte_or_are_refused() {
    let shell = json!(["pwsh", "-NoProfile", "-Command"]);
    assert!(count_values_that_arrive(shell, "node receive.js @args", 100) > 50);
}

/// Naming the shell keeps the server from skipping it.
#[cfg(unix)]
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

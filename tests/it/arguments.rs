use serde_json::{Value, json};

use crate::support::{Project, Reply, Text};

const PRINT: &str = r#"printf '[%s]' "${V-unset}""#;

/// Calls `command` with one argument `V`, declared with `declaration`.
fn caller(command: &str, mut declaration: Value) -> impl FnMut(Value) -> Reply + use<> {
    declaration["name"] = "V".into();
    let project =
        Project::one(command, json!({ "arguments": [declaration] })).with("V", "inherited");
    let mut client = project.serve();
    move |value| {
        let _keep = &project;
        client.call("it", json!({ "V": value }))
    }
}

#[test]
fn arguments_are_required_and_undeclared_ones_refused() {
    let project =
        Project::one(r#"touch ran; echo "$N""#, json!({ "arguments": ["N"] })).with("N", "old");
    let mut client = project.serve();
    client
        .run("it")
        .error()
        .has("missing argument `N`")
        .lacks("old");
    client
        .call("it", json!({ "N": "x", "BASH_ENV": "evil" }))
        .error()
        .has("unknown argument `BASH_ENV`")
        .has("takes N");
    client.call("it", json!({ "N": "a\0b" })).error().has("NUL");
    client
        .call("it", json!({ "N": "x".repeat(65537) }))
        .error()
        .has("64 KiB");
    client
        .call("it", json!({ "N": ["x"] }))
        .error()
        .has("must be a string");
    assert!(!project.has("ran"));
    assert_eq!(
        client.call("it", json!({ "N": "$(touch m); x" })).ok(),
        "$(touch m); x\n"
    );
    assert!(!project.has("m"));
}

#[test]
fn scalars_convert_and_numbers_arrive_in_plain_decimal() {
    for (kind, given, arrives) in [
        ("string", json!(5), "5"),
        ("string", json!(true), "true"),
        ("integer", json!("5"), "5"),
        ("integer", json!("010"), "10"),
        ("integer", json!(-5.0), "-5"),
        ("integer", json!(u64::MAX), "18446744073709551615"),
        ("number", json!(1e21), "1000000000000000000000"),
        ("number", json!("1e-7"), "0.0000001"),
        ("boolean", json!("false"), "false"),
    ] {
        assert_eq!(
            caller(PRINT, json!({ "type": kind }))(given).ok(),
            format!("[{arrives}]")
        );
    }
    for (kind, given) in [
        ("integer", json!(1.5)),
        ("integer", json!("5; ls")),
        ("number", json!("NaN")),
        ("boolean", json!("yes")),
    ] {
        caller(PRINT, json!({ "type": kind }))(given)
            .error()
            .has("must be");
    }
}

#[test]
fn constraints_hold_and_are_named() {
    let mut bounded = caller(
        PRINT,
        json!({ "type": "integer", "minimum": 1, "maximum": 9 }),
    );
    bounded(json!(9)).ok();
    bounded(json!(10)).error().has("At least 1. At most 9.");
    let mut matching = caller(PRINT, json!({ "pattern": "a|b+" }));
    matching(json!("bb")).ok();
    for partly in ["ax", "xb", "a\n", "a\nb"] {
        matching(json!(partly)).error().has("Must match `a|b+`");
    }
    let mut chosen = caller(PRINT, json!({ "enum": ["--all", 2] }));
    assert_eq!(
        [json!("--all"), json!(2)].map(|value| chosen(value).ok()),
        ["[--all]", "[2]"]
    );
    chosen(json!("x")).error().has("One of: --all, 2.");
}

#[test]
fn absent_arguments_take_their_default_or_are_unset() {
    for absent in [Value::Null, json!("")] {
        assert_eq!(
            caller(PRINT, json!({ "optional": true }))(absent.clone()).ok(),
            "[unset]"
        );
        assert_eq!(
            caller(PRINT, json!({ "type": "integer", "default": 10 }))(absent).ok(),
            "[10]"
        );
    }
    assert_eq!(caller(PRINT, json!({}))(json!("")).ok(), "[]");
    let mut flag = caller(PRINT, json!({ "type": "boolean", "flag": "--release" }));
    assert_eq!(
        [true, false].map(|value| flag(value.into()).ok()),
        ["[--release]", "[unset]"]
    );
}

#[test]
fn a_list_becomes_the_positional_parameters() {
    let mut call = caller(
        r#"printf '[%s]' $# "$@" "${V-unset}""#,
        json!({ "list": true }),
    );
    assert_eq!(call(json!(["a b", "", 3])).ok(), "[3][a b][][3][unset]");
    assert_eq!(call(json!("one")).ok(), "[1][one][unset]");
    call(json!(["fine", "-x"])).error().has("read as an option");
}

#[test]
fn a_value_does_not_become_an_option() {
    let mut quoted = caller(r#"echo git log "$V""#, json!({}));
    for option in ["--output=x", "-", "--", "-p x"] {
        quoted(json!(option))
            .error()
            .has("read as an option")
            .has("allowLeadingDash");
    }
    for text in ["- fix typo", "a --b", "*.rs"] {
        quoted(json!(text)).ok();
    }
    caller(PRINT, json!({ "allowLeadingDash": true }))(json!("-x")).ok();
    for unquoted in [
        "echo $V",
        "X=$V; echo $X",
        "echo ${V:-x}",
        "echo $(echo \"$V\")",
        "make A=$V",
        "echo \"$V\" | xargs echo",
        "sh -c 'echo $V'",
        "for x in $V; do :; done",
        "echo \"$V\" )",
    ] {
        let mut call = caller(unquoted, json!({}));
        for value in ["a --output=x", "- fix", "*", "a\t?x", "a\n[-]x"] {
            call(json!(value)).error().has("without quotes");
        }
    }
    assert_eq!(caller("echo $V", json!({}))(json!("a b*")).ok(), "a b*\n");
    assert_eq!(
        caller(r#"echo ${V:+x "$V"}"#, json!({}))(json!("a -b")).ok(),
        "x a -b\n"
    );
}

#[test]
fn arithmetic_takes_only_integers() {
    for command in [
        "echo $((V+1))",
        "echo $(( $V ))",
        "[[ $V -gt 1 ]]",
        "[[ V -gt 1 ]]",
        "s=abcdef; echo ${s:0:V}",
        "(( V ))",
        "X=\"$V\"; let X+1",
        "a[V]=1",
        "echo \"${a[$V]}\"",
        "declare -i n=\"$V\"",
    ] {
        let project = Project::one(
            command,
            json!({ "shell": ["bash", "-c"], "arguments": ["V"] }),
        );
        let mut client = project.serve();
        client
            .call("it", json!({ "V": "a[$(touch m)]" }))
            .error()
            .has("must be an integer");
        client.call("it", json!({ "V": 2 })).ok();
        assert!(!project.has("m"));
    }
    assert_eq!(
        caller(r#"echo $(( $(expr "x$V" : '.*') + 1 ))"#, json!({}))(json!("abc")).ok(),
        "5\n"
    );
}

#[test]
fn a_value_that_would_be_run_needs_a_constraint() {
    for command in [
        r#"eval "$V""#,
        r#"echo "$V" | grep . | sh"#,
        r#"echo "$V" | xargs -I{} sh -c "echo {}""#,
        r#"echo "$V" | xargs -I % sh -c 'echo %'"#,
        r#"echo "$V" | xargs -0 sh -c"#,
        r#"echo "$V" | xargs env"#,
        r#"echo "$V" | { sed s/a/b/; } | bash /dev/stdin"#,
        r#"echo "$V" | sh -c "$(cat)""#,
        r#"echo "$V" | sh -c 'cat | sh'"#,
        r#"sh -c 'echo "$V"' | sh"#,
        r#"f() { echo "$V"; }; f | python3"#,
        r#"f() { sh; }; echo "$V" | f"#,
        r#"echo "$V" | tee >(sh)"#,
        r#"echo "$V" > >(sh)"#,
        r#". <(echo "$V")"#,
        r#"eval "$(some-tool "$V")""#,
        r#"echo "$V" | while read line; do $line; done"#,
        r#"echo "$V" | awk -f -"#,
        r#"node ${V:+-e "$V"}"#,
        r#""$V" x"#,
        r#"./bin/"$V""#,
        r#"env A=1 timeout -s KILL 5 "$V""#,
        r#"sh -c "echo $V""#,
        r#"bash -lc "$V""#,
        r#"python3 -c "print('$V')""#,
        r#"uv run python -W ignore -c "$V""#,
        r#"node --eval="$V""#,
        r#"perl -ne "$V" f"#,
        r#"awk -F: "/$V/" f"#,
        r#"sed -i "s/a/$V/" f"#,
        r#"sed -n -e "$V" f"#,
        r#"echo "$V" | sh"#,
        "python3 <<E\n$V\nE",
        r#"X="$V"; eval "$X""#,
        r#"f() { eval "$1"; }; f "$V""#,
        r#"docker exec app sh -c "$V""#,
        r#"ssh host ls "$V""#,
        r#". "$V""#,
        r#"sh -c 'eval "$1"' - "$V""#,
        r#"echo "${!V}""#,
        r#"if true; then echo "$(eval "$V")"; fi"#,
        r#"find . -exec "$V" {} +"#,
        r#"find . -exec sed -i "s/$V//" {} +"#,
        r#"x=$(case a in a) echo 1;; esac); sh -c "echo $V""#,
        r#"x=$(case a in a) echo 1;; esac); "$V""#,
        r#"${PYTHON:-python3} -c "print($V)""#,
        r#"$SHELL -c "echo $V""#,
        "python3 - a <<E\n$V\nE",
        "sh -s a <<E\n$V\nE",
        r#"echo "$V" | (sh)"#,
        r#"echo "$V" | docker exec -i app sh"#,
        r#"timeout --signal KILL 5 "$V""#,
        r#"nodejs --require ./setup.js -pe "$V""#,
        r#"node -p "$V""#,
        r#"sed -l 5 "$V""#,
        r#"sed -i '' -e "$V" f"#,
        r#"su app -c "$V""#,
        r#"flock lock bash -o pipefail -c "$V""#,
        r#"pwsh -ExecutionPolicy Bypass -Command echo "$V""#,
        r#"eval "$V" 2147483648>f"#,
        "cat <<E\n$(eval \"$V\") $(\nE",
        "cat <<E\n$(eval \"$V\") `\nE",
        r#"eval "$V"; (${$(''<<''''(${a""#,
        &format!(
            "{}echo \"$V\"{}",
            "case a in a) ".repeat(30),
            "\nesac".repeat(30)
        ),
    ] {
        let reply = caller(command, json!({}))(json!("true")).text;
        assert!(reply.contains("run as code"), "{command}: {reply}");
    }
    for command in [
        r#"sh -c 'echo "$V"'"#,
        r#"echo "$V" | python3 tool.py"#,
        r#"echo "$V" | sh -c 'cat'"#,
        r#"echo "$V" | sed s/a/b/ | awk '{ print }'"#,
        r#"echo "$V" | xargs -I{} sh -c 'echo "$1"' - {}"#,
        "echo \"$V\" | (wc); sh <<E\ntrue\nE",
        r#"awk -v x="$V" 'BEGIN { print x }'"#,
        r#"sed -n 1p "$V""#,
        r#"python3 -m pytest -c "$V""#,
        r#"command -v "$V""#,
        r#"env A="$V" true"#,
        r#"echo sh -c "$V""#,
        r#"grep -r sed "$V""#,
        r#"bundle exec ruby -Itest "$V""#,
        r#"shellcheck -s bash "$V""#,
        r#"ls scripts/sh "$V""#,
        r#"bash ./build.sh -c "$V""#,
        r#"python3 -u train.py -c "$V""#,
        r#"python3 -W ignore -m pytest -c "$V""#,
        r#"node --enable-source-maps app.js -p "$V""#,
        r#"sed --expression='s/a/b/' "$V""#,
        r#"${CC:-true} -c "$V""#,
        r#"true "$NODE" -p "$V""#,
        &format!("printf '{}'; echo \"$V\"", r"\033[1m".repeat(10)),
    ] {
        let reply = caller(command, json!({}))(json!("true")).text;
        assert!(!reply.contains("refused"), "{command}: {reply}");
    }
    assert_eq!(
        caller(r#"eval "echo $V""#, json!({ "pattern": "[a-z]+" }))(json!("fine")).ok(),
        "fine\n"
    );
}

#[cfg(unix)]
#[test]
fn a_path_stays_in_the_project() {
    let path = json!([{ "name": "F", "type": "path" }]);
    let project = Project::new(json!({ "envFile": "local.env", "commands": [
        { "name": "it", "command": "echo \"$F\"", "arguments": path, "workingDirectory": "src" },
        { "name": "bare", "command": "echo $F", "arguments": path },
    ] }));
    project.write("src/a", "").write("../project-2/x", "");
    project
        .write("src/store/x/lib/a", "")
        .link("src/deep", "store/x/lib");
    for (link, target) in [
        ("src/out", "../../project-2"),
        ("src/dangling", "/nowhere/new"),
        ("src/loop", "loop"),
        ("src/git", "../.git"),
    ] {
        project.link(link, target);
    }
    let mut client = project.serve();
    for inside in [
        "a",
        "../README.md",
        "not/yet/made",
        ".",
        project.path("src/a").to_str().unwrap(),
    ] {
        assert_eq!(
            client.call("it", json!({ "F": inside })).ok().trim_end(),
            inside
        );
    }
    for outside in [
        "../../x",
        "../../project-2/x",
        "/etc/passwd",
        "out/x",
        "out/../x",
        "dangling",
        "new/../out/x",
        "deep/../../../x",
    ] {
        client
            .call("it", json!({ "F": outside }))
            .error()
            .has("outside the project");
    }
    for own in [
        "../.git/hooks/pre-commit",
        "../.GIT",
        "git/config",
        "../mcp-cli.json",
        "../local.env",
    ] {
        client
            .call("it", json!({ "F": own }))
            .error()
            .has("off limits");
    }
    client
        .call("it", json!({ "F": "loop" }))
        .error()
        .has("loop");
    for splitting in ["a /etc/passwd", "s*/out/x"] {
        client
            .call("bare", json!({ "F": splitting }))
            .error()
            .has("can't hold spaces");
    }
}

#[test]
fn input_schemas_repeat_their_constraints_in_words() {
    let arguments = json!([
        { "name": "N", "description": "how many", "type": "integer", "minimum": 1, "default": 10 },
        { "name": "FILES", "type": "path", "list": true },
        { "name": "MODE", "enum": ["a", "b"], "optional": true },
    ]);
    let expected = json!({ "type": "object", "required": ["FILES"], "additionalProperties": false, "properties": {
        "N": { "type": "integer", "minimum": 1, "default": 10, "description": "how many. At least 1. Default: 10." },
        "FILES": { "type": "array", "items": { "type": "string" }, "description": "A path inside the project, from its root." },
        "MODE": { "type": "string", "enum": ["a", "b"], "description": "One of: a, b." },
    } });
    assert_eq!(
        Project::one("true", json!({ "arguments": arguments }))
            .serve()
            .tools()[0]["inputSchema"],
        expected
    );
}

#[test]
fn a_list_sent_as_its_json_text_is_that_list() {
    let project = Project::one(
        r#"printf '<%s>' "$@""#,
        json!({ "arguments": [{ "name": "FILES", "list": true }] }),
    );
    let mut client = project.serve();
    for (given, received) in [
        (r#"["a b", 2]"#, "<a b><2>"),
        ("[slug].tsx", "<[slug].tsx>"),
        ("[]", "<>"),
    ] {
        assert_eq!(client.call("it", json!({ "FILES": given })).ok(), received);
    }
    client
        .call("it", json!({ "FILES": r#"["-rf"]"# }))
        .error()
        .has("read as an option");
}

#[test]
fn what_a_program_would_make_of_a_word_is_refused_and_ordinary_values_pass() {
    for (command, value, reason) in [
        (r#"make test F="$V""#, "$(shell touch ran)", "make would"),
        (r#"make test F="$V""#, "a; touch ran", "shell line"),
        (r#"make test ${V:+F="$V"}"#, "`touch ran`", "shell line"),
        ("make test", "${shell touch ran}", "make would expand"),
        (r#"timeout 9 make "$V""#, "CC=./evil", "make's variables"),
        (r#"git -C . push origin "$V""#, "+main", "force"),
        (r#"X="$V"; git push origin "$X""#, ":keep", "delete"),
        (r#"cargo "$V" build"#, "+/tmp/toolchain", "toolchain"),
        (
            r#"pytest -k "$V""#,
            "@mcp-cli.json",
            "read options from that file",
        ),
        (
            "pytest $V",
            "a @mcp-cli.json",
            "read options from that file",
        ),
    ] {
        caller(command, json!({}))(json!(value))
            .error()
            .has("refused")
            .has(reason);
    }
    for command in [
        PRINT,
        r#"git log "$V""#,
        r#"cargo test "$V""#,
        r#"make test F="$V""#,
    ] {
        let mut call = caller(command, json!({}));
        for value in ["@scope/package", ":app:test", "+1", "/api/users", "a=b"] {
            call(json!(value)).text.lacks("refused");
        }
    }
}

#[cfg(unix)]
#[test]
fn an_argument_with_no_type_names_nothing_outside_the_project() {
    let project = Project::new(json!([
        { "name": "list", "command": "true -- \"$@\"", "arguments": [{ "name": "V", "list": true }] },
        { "name": "optional", "command": "true ${V:+-f \"$V\"}", "arguments": ["V"] },
        { "name": "redirected", "command": "true <\"$V\"", "arguments": ["V"] },
        { "name": "part", "command": "true \"--name=$V\"", "arguments": ["V"] },
        { "name": "text", "command": "true \"$V\"", "arguments": [{ "name": "V", "type": "string" }] },
        { "name": "confirmed", "command": "eval \"$V\"; true \"$V\"", "arguments": ["V"], "risk": "confirm" },
    ]));
    project.write("../tool.js", "").link("out", "..");
    let mut client = project.serve_attended(crate::support::Era::Modern, &[]);
    for outside in ["../tool.js", "out/tool.js", "/etc/passwd"] {
        for name in ["list", "optional", "redirected"] {
            client
                .call(name, json!({ "V": outside }))
                .error()
                .has(r#""type": "string""#);
        }
        for name in ["part", "text", "confirmed"] {
            client.call(name, json!({ "V": outside })).ok();
        }
    }
    client
        .call("list", json!({ "V": ["mcp-cli.json", "../nothing"] }))
        .ok();
    assert_eq!(
        client
            .call("confirmed", json!({ "V": "echo -n *.json" }))
            .ok(),
        "mcp-cli.json"
    );
}

#[cfg(unix)]
#[test]
fn a_path_is_checked_from_where_the_command_uses_it() {
    for command in [
        r#"cd web && cat "$F""#,
        r#"cd web; cat "$F""#,
        r#"(cd web && cat "$F")"#,
        r#"git -C web hash-object "$F""#,
        r#"cat "web/$F""#,
    ] {
        let project = Project::one(
            command,
            json!({ "arguments": [{ "name": "F", "type": "path" }] }),
        );
        project
            .write("web/a", "")
            .write("top", "")
            .write("../outside", "")
            .link("web/link", "../../outside");
        let mut client = project.serve();
        client.tools()[0].to_string().has("from `web`");
        client
            .call("it", json!({ "F": "link" }))
            .error()
            .has("outside the project");
        client.call("it", json!({ "F": "../top" })).ok();
    }
    let project = Project::one(
        r#"(cd web); cat "$F""#,
        json!({ "arguments": [{ "name": "F", "type": "path" }] }),
    );
    project
        .write("web/a", "")
        .serve()
        .call("it", json!({ "F": "../outside" }))
        .error()
        .has("outside the project");
}

#[test]
fn the_home_folder_is_no_project_and_a_credential_store_is_no_path() {
    let command = json!({ "name": "it", "command": "cat \"$F\"", "arguments": [{ "name": "F", "type": "path" }] });
    let project = Project::new(json!([command]));
    project
        .write("../home/.ssh/config", "private")
        .write("mine", "mine");
    let config = project.path("mcp-cli.json");
    let mut client = project.serve_with(&["-C", "../home", config.to_str().unwrap()]);
    assert_eq!(client.call("it", json!({ "F": "mine" })).ok(), "mine");
    client
        .call("it", json!({ "F": project.path("../home/.ssh/config") }))
        .error()
        .has("outside the project");
    project.configure(json!({ "workingDirectory": "../home", "commands": [command] }));
    project
        .serve_with(&["--trust-edits"])
        .call("it", json!({ "F": ".ssh/config" }))
        .error()
        .has("credential store");
}

#[test]
fn a_command_that_can_not_write_the_config_may_name_it() {
    let path = json!([{ "name": "F", "type": "path" }]);
    let project = Project::new(json!([
        { "name": "diff", "command": "git diff -- \"$F\"", "arguments": path },
        { "name": "claimed", "command": "true \"$F\"", "arguments": path, "risk": "readOnly" },
        { "name": "copy", "command": "cat \"$F\"; echo >\"$F\"", "arguments": path },
    ]));
    let mut client = project.serve();
    for (name, is_refused) in [("diff", false), ("claimed", false), ("copy", true)] {
        assert_eq!(
            client
                .call(name, json!({ "F": "mcp-cli.json" }))
                .text
                .contains("off limits"),
            is_refused,
            "{name}"
        );
    }
}

use serde_json::{Value, json};

use crate::support::{Project, Text};

/// The commands that `init` writes for these files, by name.
fn proposed(files: &[(&str, &str)]) -> Value {
    let project = Project::empty();
    for (name, text) in files {
        project.write(name, text);
    }
    project.cli(&["init"]).exits(0);
    let warnings = project.cli(&["check"]).exits(0).stderr;
    assert!(
        warnings
            .lines()
            .filter(|line| line.starts_with("warning"))
            .all(|line| line.contains("PATH")
                || line.contains("executable")
                || line.contains("not exist")),
        "{warnings}"
    );
    let text = project.read("mcp-cli.json");
    let config: Value = serde_json::from_str(
        &text
            .lines()
            .filter(|line| !line.trim().starts_with("//"))
            .collect::<String>(),
    )
    .unwrap();
    assert_eq!(
        project.read(config["$schema"].as_str().unwrap()),
        project.cli(&["schema"]).stdout
    );
    config["commands"]
        .as_array()
        .unwrap()
        .iter()
        .map(|command| (command["name"].as_str().unwrap(), command.clone()))
        .collect()
}

fn names(commands: &Value) -> Vec<&str> {
    commands
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect()
}

#[test]
fn package_scripts_are_sorted_by_what_they_do() {
    let scripts = json!({ "scripts": {
        "dev": "vite", "build": "vite build", "prebuild": "rimraf dist", "test": "vitest", "test:watch": "vitest --watch",
        "ship": "npm publish", "deploy": "wrangler", "prepare": "husky", "a'; b": "true",
    } });
    let commands = proposed(&[
        ("package.json", &scripts.to_string()),
        ("pnpm-lock.yaml", ""),
    ]);
    assert_eq!(
        names(&commands),
        [
            "build",
            "test",
            "dev",
            "test_watch",
            "ship",
            "deploy",
            "a_b"
        ]
    );
    assert_eq!(
        json!([commands["test"]["command"], commands["a_b"]["command"]]),
        json!([r#"pnpm run test "$@""#, r"pnpm run 'a'\''; b'"])
    );
    assert_eq!(
        [
            &commands["build"]["smoke"],
            &commands["dev"]["background"],
            &commands["test_watch"]["background"]
        ],
        [true; 3]
    );
    assert_eq!(
        [&commands["ship"]["risk"], &commands["deploy"]["risk"]],
        ["confirm"; 2]
    );
}

#[test]
fn each_language_gets_a_build_and_a_filtered_test() {
    for (files, test) in [
        (
            &[("Cargo.toml", "[workspace]")][..],
            "cargo test --workspace",
        ),
        (&[("go.mod", "")], "go test"),
        (&[("pom.xml", ""), ("mvnw", "")], "./mvnw -B test"),
        (&[("build.gradle.kts", "")], "gradle --console=plain test"),
        (
            &[
                ("pyproject.toml", "[tool.pytest]"),
                ("uv.lock", ""),
                ("tests/test_a.py", ""),
            ],
            "uv run python -m pytest",
        ),
        (
            &[
                ("pyproject.toml", "# not pytest"),
                ("tests/test_a.py", "import unittest"),
            ],
            "-m unittest discover -s tests",
        ),
    ] {
        let commands = proposed(files);
        commands["test"]["command"]
            .as_str()
            .unwrap()
            .has(test)
            .has("$FILTER");
        assert_eq!(
            [&commands["build"]["smoke"], &commands["test"]["smoke"]],
            [true; 2]
        );
    }
}

#[test]
fn makefiles_and_justfiles_are_read_and_not_run() {
    let makefile = "CC := gcc\nX = $(shell touch ran)\n.PHONY: test \\\n  deploy\nmain.o: main.c\n\tcc\ntest: FLAG = 1\n# Check it all\ntest: main.o\n\t./t\ndeploy:\n\t./d\ndocs: ## Write the docs\n\t./w\n%.o: %.c\n";
    let justfile = "set shell := ['sh']\nv := '1'\nalias t := test\n\n# Run one test\n[group('x')]\ntest name level='a: b':\n    t {{name}}\n_hidden:\n[private]\nsecret:\n[confirm]\nwipe:\n    rm x\n";
    let commands = proposed(&[("Makefile", makefile), ("justfile", justfile)]);
    assert_eq!(
        names(&commands),
        ["test", "wipe", "make_test", "deploy", "docs"]
    );
    assert_eq!(
        commands["test"]["command"],
        r#"just test "$ARG_NAME" ${ARG_LEVEL:+"$ARG_LEVEL"}"#
    );
    assert!(
        commands["test"]["arguments"][0]["pattern"].is_string()
            && commands["test"]["smoke"].is_null()
    );
    assert_eq!(
        ["test", "make_test", "docs"].map(|name| &commands[name]["description"]),
        ["Run one test", "Check it all", "Write the docs"]
    );
    assert_eq!(
        [&commands["wipe"]["risk"], &commands["deploy"]["risk"]],
        ["confirm"; 2]
    );
}

#[test]
fn whatever_leads_to_a_deploy_is_confirmed_and_never_smoked() {
    let package = r#"{ "scripts": { "ship": "npm publish", "go": "npm run ship", "prebuild": "npm run go", "build": "tsc" } }"#;
    for (file, text, name) in [
        (
            "Makefile",
            "all: build out/live\nbuild:\n\tcc\nout/live: deploy\ndeploy:\n\t./d\n",
            "all",
        ),
        ("Makefile", "deploy:\n\t./d\nmain: main.c\n", "build"),
        (
            "Makefile",
            "prod: ## Go live\nifndef TAG\n\t$(error no tag)\nendif\n\tkubectl apply -f prod\n",
            "prod",
        ),
        (
            "Makefile",
            "test:\n\t$(MAKE) release\nrelease:\n\t./r\n",
            "test",
        ),
        (
            "justfile",
            "build: (_deploy 'a')\n_deploy to:\n    ./d\n",
            "build",
        ),
        ("package.json", package, "build"),
    ] {
        let command = &proposed(&[(file, text)])[name];
        assert!(
            command["risk"] == "confirm" && command["smoke"].is_null(),
            "{text}"
        );
    }
    let harmless = "test: install push.o\n\t./t\ninstall:\n\tpip install -e .\npush.o: push.c\n";
    assert_eq!(proposed(&[("Makefile", harmless)])["test"]["smoke"], true);
}

#[test]
fn what_stays_up_is_told_by_its_text_too() {
    let scripts = r#"{ "scripts": { "dev": "old", "dev": "vite --host", "typecheck:server": "tsc", "up": "docker compose up", "db": "docker compose up -d" } }"#;
    let commands = proposed(&[("package.json", scripts), (".vscode/tasks.json", "\n")]);
    let stays_up =
        ["dev", "up", "typecheck_server", "db"].map(|name| commands[name]["background"] == true);
    assert_eq!(
        (stays_up, &commands["dev"]["ready"]),
        ([true, true, false, false], &json!("Local:"))
    );
}

#[test]
fn the_parts_of_a_monorepo_get_commands_of_their_own() {
    let commands = proposed(&[
        ("web/package.json", r#"{ "scripts": { "build": "tsc" } }"#),
        ("api/requirements.txt", "ruff"),
    ]);
    assert_eq!(
        names(&commands),
        [
            "api_build",
            "api_test",
            "api_lint",
            "api_format",
            "web_build"
        ]
    );
    assert_eq!(commands["web_build"]["workingDirectory"], "web");
}

#[test]
fn attributes_and_overrides_for_a_system_are_heeded() {
    let justfile = "[group('private-ci'), doc('Check it')]\nci:\n[macos]\n[windows]\nonly:\n";
    let tasks = r#"{ "tasks": [
        { "label": "open", "command": "other", "linux": { "command": "own" }, "osx": { "command": "own" }, "windows": { "command": "own" } },
        { "label": "moves", "command": "cd sub && ls ${workspaceFolder}/a" },
        { "label": "holds", "command": "true", "options": { "env": { "API_TOKEN": "a1b2c3d4e5f6" } } } ] }"#;
    let commands = proposed(&[("justfile", justfile), (".vscode/tasks.json", tasks)]);
    assert_eq!(
        names(&commands),
        if cfg!(target_os = "linux") {
            &["ci", "open"][..]
        } else {
            &["ci", "only", "open"]
        }
    );
    assert_eq!(
        [&commands["ci"]["description"], &commands["open"]["command"]],
        ["Check it", "own"]
    );
}

#[test]
fn tasks_compose_and_git_are_picked_up() {
    let tasks = r#"{ "tasks": [ // comment
        { "label": "Watch CSS", "type": "shell", "command": "sass", "args": ["a b"], "isBackground": true, "options": { "cwd": "${workspaceFolder}/web" } },
        { "label": "this file", "type": "shell", "command": "cc ${file}" }, ] }"#;
    let commands = proposed(&[
        (".vscode/tasks.json", tasks),
        ("compose.yaml", ""),
        (".git/HEAD", ""),
    ]);
    assert_eq!(
        names(&commands),
        [
            "compose_up",
            "compose_ps",
            "compose_logs",
            "compose_down",
            "watch_css",
            "git_status",
            "git_diff",
            "git_log"
        ]
    );
    assert_eq!(
        [
            &commands["watch_css"]["command"],
            &commands["watch_css"]["workingDirectory"]
        ],
        ["sass 'a b'", "web"]
    );
}

#[test]
fn it_names_a_config_above_that_it_takes_the_place_of() {
    let project = Project::new(json!([]));
    project
        .write("part/Makefile", "test:\n")
        .cli(&["-C", "part", "init"])
        .exits(0)
        .stderr
        .has("takes the place of");
}

#[test]
fn it_never_overwrites_and_names_a_broken_file() {
    let project = Project::empty();
    project
        .write("package.json", "{\n oops")
        .cli(&["init"])
        .exits(2)
        .stderr
        .has("package.json:2");
    assert!(!project.has("mcp-cli.json"));
    project
        .write(".vscode/mcp-cli.json", "mine")
        .cli(&["init"])
        .exits(2)
        .stderr
        .has("exists already");
    assert_eq!(project.read(".vscode/mcp-cli.json"), "mine");
    let empty = Project::empty();
    empty.cli(&["init"]).exits(0);
    empty.cli(&["smoke"]).exits(0);
}

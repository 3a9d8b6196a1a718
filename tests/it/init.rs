use serde_json::{Value, json};

use crate::support::{Era, Project, Text};

fn project_with(files: &[(&str, &str)]) -> Project {
    let project = Project::empty();
    for (name, text) in files {
        project.write(name, text);
    }
    project
}

fn config_of(project: &Project) -> Value {
    let text = project.read("mcp-cli.json");
    let lines = text.lines().filter(|line| !line.trim().starts_with("//"));
    serde_json::from_str(&lines.collect::<String>()).unwrap()
}

/// The commands that `init` writes for these files, by name, less `ask_to_run`.
fn proposed(files: &[(&str, &str)]) -> Value {
    let project = project_with(files);
    project.cli(&["init"]).exits(0);
    let warnings = project.cli(&["check"]).exits(0).stderr;
    let is_about_this_machine = |line: &str| {
        ["PATH", "executable", "not exist", "sandbox"]
            .iter()
            .any(|part| line.contains(part))
    };
    assert!(
        warnings
            .lines()
            .filter(|line| line.starts_with("warning"))
            .all(is_about_this_machine),
        "{warnings}"
    );
    let config = config_of(&project);
    assert_eq!(
        project.read(config["$schema"].as_str().unwrap()),
        project.cli(&["schema"]).stdout
    );
    assert_eq!(config["sandbox"], json!({ "write": ["."], "caches": true }));
    let commands = config["commands"].as_array().unwrap().iter();
    commands
        .map(|command| (command["name"].as_str().unwrap(), command.clone()))
        .filter(|(name, _)| *name != "ask_to_run")
        .collect()
}

/// What `init` says that it left.
fn account(files: &[(&str, &str)]) -> String {
    project_with(files)
        .cli(&["init", "--print"])
        .exits(0)
        .stderr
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
        ["install", "build", "test", "dev", "test_watch", "a_b"]
    );
    assert_eq!(commands["a_b"]["command"], r"pnpm run 'a'\''; b'");
    assert_eq!(
        [
            &commands["build"]["smoke"],
            &commands["dev"]["background"],
            &commands["test_watch"]["background"]
        ],
        [true; 3]
    );
    assert_eq!(
        ["install", "dev"].map(|name| &commands[name]["sandbox"]["network"]),
        [true; 2]
    );
    assert_eq!(commands["install"]["sandbox"]["read"], json!(["~/.npmrc"]));
    assert!(commands["test"]["sandbox"].is_null());
    let pinned = proposed(&[(
        "package.json",
        r#"{ "packageManager": "pnpm@10.0.0", "scripts": { "a": "b" } }"#,
    )]);
    pinned["install"]["sandbox"]["write"]
        .to_string()
        .has("pnpm/.tools");
}

/// Each program is a stand-in that prints its arguments, so this shows what the real one would get.
#[cfg(unix)]
#[test]
fn files_a_filter_and_a_package_reach_the_runner_itself() {
    let package = |test: &str| {
        json!({ "scripts": { "test": test, "types": "tsc --noEmit", "build": "tsc -b" } })
            .to_string()
    };
    let (chained, wrapped) = (
        package("vitest run && npm run types"),
        package("npm run build && c8 --100 mocha -r ./setup.js test/"),
    );
    let both = ["FILES=t/a", "FILTER=x y"];
    type Case<'a> = (&'a [(&'a str, &'a str)], &'a [&'a str], &'a str);
    let cases: &[Case] = &[
        (
            &[("package.json", &chained)],
            &both,
            "npx|--no|--offline|--|vitest|run|-t|x y|t/a|",
        ),
        (
            &[("package.json", &wrapped)],
            &both,
            "npx|--no|--offline|--|tsc|-b|npx|--no|--offline|--|mocha|-r|./setup.js|--grep|x y|t/a|",
        ),
        (
            &[("package.json", &wrapped)],
            &[],
            "npx|--no|--offline|--|tsc|-b|npx|--no|--offline|--|mocha|-r|./setup.js|test/|",
        ),
        (
            &[
                ("package.json", "{}"),
                ("pnpm-workspace.yaml", ""),
                ("p/a/package.json", &package("jest")),
            ],
            &["PACKAGE=@s/a", "FILTER=x"],
            "pnpm|--filter|@s/a|--fail-if-no-match|run|test|-t|x|",
        ),
        (
            &[("package.json", &package("jest --coverage"))],
            &both,
            "npx|--no|--offline|--|jest|--coverage=false|-t|x y|t/a|",
        ),
        (
            &[("package.json", "{}"), ("bun.lock", ""), ("a.test.ts", "")],
            &both,
            "bun|test|-t|x y|t/a|",
        ),
        (
            &[("deno.json", r#"{ "tasks": { "test": "deno test -R" } }"#)],
            &both,
            "deno|test|-R|--filter|x y|t/a|",
        ),
        (
            &[("Cargo.toml", "[workspace]")],
            &["PACKAGE=core", "FILES=core/tests/io.rs", "FILTER=x"],
            "cargo|test|-p|core|--test|io|x|",
        ),
        (
            &[
                ("Cargo.toml", "[workspace]"),
                (
                    "Cargo.lock",
                    "[[package]]\nname = \"core\"\n[[package]]\nname = \"core\"\nsource = \"x\"\n",
                ),
            ],
            &["PACKAGE=core"],
            "cargo|test|-p|[c]ore|",
        ),
        (
            &[("go.mod", ""), ("t/a", "")],
            &both,
            "go|test|-run|x y|./t|",
        ),
        (&[("go.mod", "")], &[], "go|test|./...|"),
        (
            &[("pom.xml", "")],
            &["FILTER=Outer$Inner,!Slow"],
            "mvn|-B|-ntp|test|-Dtest=Outer$Inner,!Slow|",
        ),
        (
            &[("settings.gradle", "include 'a'")],
            &["PACKAGE=a", "FILTER=X"],
            "gradle|--no-daemon|--console=plain|a:test|--tests=X|",
        ),
        (
            &[
                ("pyproject.toml", "[tool.pytest]"),
                ("uv.lock", ""),
                ("test_a.py", ""),
            ],
            &["FILES=a.py::b[1 2]"],
            "uv|run|python|-m|pytest|a.py::b[1 2]|",
        ),
        (
            &[("setup.py", ""), ("tests/test_a.py", "import unittest")],
            &["FILTER=x"],
            "python3|-m|unittest|discover|-s|tests|-k|x|",
        ),
        (
            &[("My App.sln", ""), ("t/t.csproj", "xunit")],
            &["FILTER=x"],
            "dotnet|test|My App.sln|--filter|x|",
        ),
        (
            &[(
                "composer.json",
                r#"{ "scripts": { "test": "@php vendor/bin/phpunit" } }"#,
            )],
            &both,
            "php|vendor/bin/phpunit|--filter|x y|t/a|",
        ),
        (
            &[("Gemfile", ""), (".rspec", "")],
            &both,
            "bundle|exec|rspec|-e|x y|t/a|",
        ),
        (
            &[("Rakefile", "Rake::TestTask.new(:unit)")],
            &["FILES=a", "FILES=b", "FILTER=x"],
            "rake|unit|TEST={a,b}|TESTOPTS=--name=/x/|",
        ),
        (
            &[("meson.build", "project('a')\ntest('t', t)")],
            &["FILTER=t"],
            "meson|setup|build|meson|test|-C|build|--print-errorlogs|t|",
        ),
        (
            &[
                (
                    "CMakeLists.txt",
                    "project(a)\noption(A_BUILD_TESTS \"\" OFF)\nenable_testing()",
                ),
                ("Makefile", "test:\n"),
            ],
            &["FILTER=t"],
            "cmake|-B|build|-DA_BUILD_TESTS=ON|cmake|--build|build|-j|4|ctest|--test-dir|build|-C|Debug|--output-on-failure|--no-tests=error|-R|t|",
        ),
    ];
    for (files, arguments, expected) in cases {
        let project = project_with(files);
        for program in [expected.split('|').next().unwrap(), "ctest"] {
            project.script(
                &format!("bin/{program}"),
                "#!/bin/sh\nprintf '%s|' \"${0##*/}\" \"$@\"\n",
            );
        }
        let path = format!("{}:/usr/bin:/bin", project.path("bin").display());
        let project = project.with("PATH", path);
        project.cli(&["init"]).exits(0);
        let printed = project
            .cli(&[&["run", "test"], *arguments].concat())
            .exits(0)
            .stdout;
        assert_eq!(printed.trim_end(), *expected);
    }
}

#[test]
fn a_linter_is_offered_only_where_it_is_used_and_with_the_projects_settings() {
    assert!(proposed(&[("Cargo.toml", "")])["lint"].is_null());
    let workflow = "jobs:\n  a:\n    steps:\n      - run: cargo clippy --message-format=json\n      - run: |\n          cargo clippy --all-features -- -D warnings\n";
    let lint = &proposed(&[("Cargo.toml", ""), (".github/workflows/ci.yml", workflow)])["lint"];
    assert_eq!(
        json!([lint["command"], lint["smoke"]]),
        json!(["cargo clippy --all-features -- -D warnings", true])
    );

    let manifest =
        "[dependency-groups]\ntyping = ['mypy>=1']\n[tool.mypy]\nfiles = ['src']\n[tool.ruff]\n";
    let commands = proposed(&[("pyproject.toml", manifest), ("uv.lock", ""), ("a.py", "")]);
    assert_eq!(names(&commands), ["install", "typecheck"]);
    assert_eq!(
        ["install", "typecheck"].map(|name| &commands[name]["command"]),
        ["uv sync --group typing", "uv run mypy"]
    );

    let package = r#"{ "scripts": { "test": "xo --space && ava" }, "devDependencies": { "xo": "1", "prettier": "3" } }"#;
    let commands = proposed(&[("package.json", package)]);
    assert_eq!(
        commands["lint"]["command"],
        "npx --no --offline -- xo --space"
    );
    commands["format"]["command"]
        .as_str()
        .unwrap()
        .has("prettier --write . '!mcp-cli*.json'");

    let taskfile = "tasks:\n  lint:\n    cmds: [own-linter]\n";
    assert_eq!(
        proposed(&[
            ("go.mod", ""),
            (".golangci.yml", ""),
            ("Taskfile.yml", taskfile)
        ])["lint"]["command"],
        "task lint"
    );
}

#[test]
fn task_runners_give_their_tasks() {
    for (file, text, command) in [
        (
            "noxfile.py",
            "@nox.session(\n  name='lint',\n)\ndef style(session):\n",
            "nox -s lint",
        ),
        ("tox.ini", "[testenv:style]\n", "tox -e style"),
        ("mise.toml", "[tasks]\nlint = 'check'\n", "mise run lint"),
        (
            "Rakefile",
            "desc 'Look it over'\ntask lint: :other\n",
            "rake lint",
        ),
    ] {
        assert_eq!(proposed(&[(file, text)])["lint"]["command"], command);
    }
}

#[test]
fn what_ci_runs_is_kept_and_the_rest_is_named() {
    let scripts: Value = (1..=20).map(|n| (format!("s{n}"), "true")).collect();
    let files = [
        ("package.json", &*json!({ "scripts": scripts }).to_string()),
        (
            "AGENTS.md",
            "Run `npm run s19`, and\n\n```sh\nnpm ci && npm run s20\n```",
        ),
        ("BUILD.bazel", ""),
        ("pyproject.toml", "[tool.maturin]"),
        ("justfile", "mod docs\nimport 'absent.just'\n"),
    ];
    assert_eq!(
        names(&proposed(&files)),
        ["install", "s19", "s20", "s1", "s2", "s3", "s4"]
    );
    account(&files)
        .has("s5, s6")
        .has("s18")
        .has("BUILD.bazel, pyproject.toml")
        .has("docs::*")
        .has("absent.just")
        .has("no way to run tests");
}

#[test]
fn smoke_is_never_green_without_a_build_or_a_test() {
    let project = project_with(&[("Makefile", ".PHONY: lint\nlint:\n\ttrue\n")]);
    project.git(&["init"]).cli(&["init"]).exits(0);
    project
        .cli(&["smoke"])
        .exits(2)
        .stderr
        .has("no smoke cases");
}

#[test]
fn tests_get_the_network_where_a_service_is_named() {
    for (file, text, is_named) in [
        (".env.example", "DB_URL=postgres://a:b@localhost/db", true),
        (
            ".github/workflows/a.yml",
            "jobs:\n  a:\n    services:\n      db: {}\n",
            true,
        ),
        ("compose.yaml", "", true),
        (".env", "MODE=dev", false),
    ] {
        assert_eq!(
            proposed(&[("go.mod", ""), (file, text)])["test"]["sandbox"]["network"] == true,
            is_named,
            "{file}"
        );
    }
}

#[test]
fn pinned_versions_go_on_the_path_and_windows_gets_its_own() {
    let project = project_with(&[
        (".nvmrc", "v20\n"),
        (".tool-versions", ""),
        ("requirements.txt", ""),
        ("test_a.py", ""),
    ]);
    for version in ["v20.9.0", "v20.11.1", "v22.0.0"] {
        project.write(
            &format!("../home/.nvm/versions/node/{version}/bin/node"),
            "",
        );
    }
    project.cli(&["init"]).exits(0);
    let config = config_of(&project);
    assert_eq!(
        config["extraPath"],
        json!([
            ".venv/bin",
            "~/.local/share/mise/shims",
            "~/.asdf/shims",
            "~/.nvm/versions/node/v20.11.1/bin"
        ])
    );
    assert_eq!(config["windows"]["extraPath"][0], ".venv/Scripts");
}

#[test]
fn the_git_tools_work_and_the_rest_needs_a_person() {
    let project = project_with(&[("café.txt", "one\n")]);
    project
        .git(&["init"])
        .git(&["config", "user.name", "a"])
        .git(&["config", "user.email", "a@b"])
        .cli(&["init"])
        .exits(0);
    let mut client = project.serve_attended(Era::Legacy, &[]);
    client.run("git_status").ok().has("?? café.txt");
    client.questions.clear();
    client
        .call(
            "git_commit",
            json!({ "MESSAGE": "Add it", "PATHS": ["café.txt"] }),
        )
        .ok();
    client
        .call("ask_to_run", json!({ "COMMAND": "echo two >>café.txt" }))
        .ok();
    client
        .call("git_diff", json!({ "REF": "HEAD" }))
        .ok()
        .has("+two");
    client
        .call("git_log", json!({ "PATHS": ["café.txt"] }))
        .ok()
        .has("Add it");
    client.run("git_show").ok().has("+one");
    client
        .call("git_blame", json!({ "FILE": "café.txt", "LINES": "2,2" }))
        .ok()
        .has("two")
        .lacks("one");
    assert_eq!(client.questions.len(), 2);
    client.questions[1].has("echo two");
}

#[test]
fn update_adds_what_is_missing_and_print_writes_nothing() {
    let project = project_with(&[("go.mod", "")]);
    project
        .cli(&["init", "--print"])
        .exits(0)
        .stdout
        .has("go build");
    assert_eq!(project.path("").read_dir().unwrap().count(), 1);

    let own = "// Mine\r\n{\r\n  \"commands\": [\r\n    { \"name\": \"test\", \"command\": \"true\" },\r\n    { \"name\": \"b\", \"command\": \"go build ./...\" }";
    project
        .write("mcp-cli.json", format!("{own}\r\n  ]\r\n}}\r\n"))
        .serve()
        .finish();
    project
        .cli(&["init", "--update"])
        .exits(0)
        .stdout
        .has(": install, format, ask_to_run\n");
    assert!(project.read("mcp-cli.json").starts_with(own));
    let config = config_of(&project);
    assert!(config["sandbox"].is_null() && config["commands"][3]["sandbox"].is_object());
    project
        .cli(&["init", "--update"])
        .exits(0)
        .stdout
        .has("lacks nothing");
    let mut client = project.serve();
    client.run("test").ok();
    client.run("format").error().has("no person has approved");
}

#[test]
fn text_that_only_looks_like_a_task_is_none_and_included_files_are_read() {
    let justfile = "import 'more.just'\nhelp := '''\nfake:\n'''\n[confirm] # it wipes\nwipe:\n[arg('out', long)]\n[arg('v', short='v', value='1')]\npack out v='':\n";
    let makefile = "include more.mk\n.PHONY: fake\ndefine HELP\nfake: text\nendef\n";
    let commands = proposed(&[
        ("justfile", justfile),
        ("more.just", "lint:\n"),
        ("Makefile", makefile),
        ("more.mk", "test:\n\t./t\n"),
    ]);
    assert_eq!(names(&commands), ["lint", "wipe", "pack", "test"]);
    assert_eq!(commands["wipe"]["risk"], "confirm");
    assert_eq!(
        commands["pack"]["command"],
        r#"just pack ${ARG_OUT:+--out "$ARG_OUT"} $ARG_V"#
    );
}

#[test]
fn a_task_keeps_its_dependencies_quoting_shell_and_options() {
    let own = json!({ "options": { "env": { "B": "2" } } });
    let tasks = json!({ "tasks": [
        { "label": "first", "command": "echo", "args": [{ "value": "$HOME", "quoting": "strong" }] },
        { "label": "second", "command": "echo b", "dependsOn": "first" },
        { "label": "third", "command": "echo c", "options": { "env": { "A": "1" }, "shell": { "executable": "bash" } }, "linux": own, "osx": own, "windows": own },
        { "label": "circle", "command": "true", "dependsOn": ["circle"] },
    ] });
    let commands = proposed(&[(".vscode/tasks.json", &tasks.to_string())]);
    assert_eq!(names(&commands), ["first", "second", "third"]);
    assert_eq!(commands["second"]["command"], "(echo '$HOME') && (echo b)");
    assert_eq!(
        json!([commands["third"]["envVars"], commands["third"]["shell"]]),
        json!([{ "A": "1", "B": "2" }, ["bash", "-c"]])
    );
}

#[test]
fn makefiles_and_justfiles_are_read_and_not_run() {
    let makefile = "CC := gcc\nX = $(shell touch ran)\n.PHONY: test \\\n  deploy\nmain.o: main.c\n\tcc\ntest: FLAG = 1\n# Check it all\ntest: main.o\n\t./t\ndeploy:\n\t./d\ndocs: ## Write the docs\n\t./w\n%.o: %.c\n";
    let justfile = "set shell := ['sh']\nv := '1'\nalias t := test\n\n# Run one test\n[group('x')]\ntest name level='a: b':\n    t {{name}}\n_hidden:\n[private]\nsecret:\n[confirm]\nwipe:\n    rm x\n";
    let commands = proposed(&[("Makefile", makefile), ("justfile", justfile)]);
    assert_eq!(
        names(&commands),
        ["test", "wipe", "build", "make_test", "docs"]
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
    assert_eq!(commands["wipe"]["risk"], "confirm");
}

#[test]
fn whatever_leads_to_a_deploy_is_named_and_not_listed() {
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
        let commands = proposed(&[(file, text)]);
        assert!(
            !names(&commands)
                .iter()
                .any(|listed| [name, "deploy"].contains(listed)),
            "{text}"
        );
        account(&[(file, text)]).has("Not listed").has(name);
    }
    let harmless = "test: install push.o\n\t./t\ninstall:\n\tpip install -e .\npush.o: push.c\n";
    assert_eq!(proposed(&[("Makefile", harmless)])["test"]["smoke"], true);
}

#[test]
fn what_stays_up_is_told_by_its_text_too() {
    let scripts = r#"{ "scripts": { "dev": "old", "dev": "vite --host", "typecheck:server": "tsc", "types": "tsc -w", "up": "docker compose up", "db": "docker compose up -d" } }"#;
    let commands = proposed(&[("package.json", scripts), (".vscode/tasks.json", "\n")]);
    let stays_up = ["dev", "up", "types", "typecheck_server", "db"]
        .map(|name| commands[name]["background"] == true);
    assert_eq!(
        (stays_up, &commands["dev"]["ready"]),
        ([true, true, true, false, false], &json!("Local:"))
    );
}

#[test]
fn the_parts_of_a_monorepo_get_commands_of_their_own() {
    let commands = proposed(&[
        ("web/package.json", r#"{ "scripts": { "build": "tsc" } }"#),
        ("api/requirements.txt", "ruff"),
        ("api/test_a.py", ""),
    ]);
    assert_eq!(
        names(&commands),
        [
            "api_install",
            "api_test",
            "api_lint",
            "api_format",
            "web_install",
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
            "git_log",
            "git_show",
            "git_blame",
            "git_commit"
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
}

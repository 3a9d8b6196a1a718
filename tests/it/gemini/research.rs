use proptest::collection::vec;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::support::{Canned, Project, StandIn, Text, for_all, run_id};

fn setup(settings: Value) -> (StandIn, Project) {
    let cite =
        |path: &str, line: u32| json!({ "path": path, "first_line": line, "last_line": line + 1 });
    let findings = json!([{ "text": "It adds.", "citations": [cite("src/a.rs", 2), cite("src/a.rs", 90), cite("made/up.rs", 1)] }]);
    let stand_in = StandIn::new([Canned::text(
        json!({ "summary": "A summary.", "findings": findings }),
    )]);
    let mut gemini = settings;
    gemini["tools"] = json!(["research"]);
    let project = stand_in
        .project(json!({ "gemini": gemini, "envFile": "vars", "commands": [] }))
        .with("X_TOKEN", "a1b2c3d4e5f6");
    project
        .write("src/a.rs", "one\ntwo a1b2c3d4e5f6\nthree\nfour\n")
        .write("src/deep/b c.rs", "invoice totals")
        .write("src/logo.bin", b"\0\x01");
    project
        .write(".gitignore", "build/\n*.log")
        .write("build/out", "PRIVATE")
        .write("src/x.log", "PRIVATE")
        .write(".git/config", "PRIVATE");
    project
        .write("src/.env.local", "PRIVATE")
        .write("vars", "A=PRIVATE")
        .write("../outside", "PRIVATE");
    #[cfg(unix)]
    project.link("src/link", "../../outside");
    (stand_in, project)
}

fn files_sent(stand_in: &StandIn) -> Value {
    let text = stand_in.next_request().body["contents"][0]["parts"][0]["text"]
        .as_str()
        .unwrap()
        .lacks("PRIVATE")
        .to_owned();
    let data: Value = serde_json::from_str(&text).unwrap();
    data["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| (file["path"].as_str().unwrap(), file["text"].clone()))
        .collect()
}

#[test]
fn named_lines_are_sent_masked_and_false_citations_flagged() {
    let (stand_in, project) = setup(json!({}));
    let mut client = project.serve();
    let question = json!({ "prompt": "Is @src/a.rs#L2-L3, like (@\"src/deep/b c.rs\"), an @Override? Ask me@example.com." });
    let reply = client.call("quick_query", question.clone()).ok();
    assert_eq!(
        files_sent(&stand_in),
        json!({ "src/a.rs": "2|two [masked]\n3|three\n", "src/deep/b c.rs": "1|invoice totals\n" })
    );
    reply
        .has("A summary.")
        .has("(src/a.rs:2-3, src/a.rs:90-91 [unverified: these lines")
        .has("made/up.rs:1-2 [unverified: this file was not sent]")
        .has("Gemini read 2 files");
    assert_eq!(client.call("quick_query", question.clone()).ok(), reply);
    assert!(stand_in.requests().is_empty());
    project.write("src/a.rs", "one\nchanged\n");
    client.call("quick_query", question).ok();
    assert_eq!(files_sent(&stand_in)["src/a.rs"], "2|changed\n");
}

#[test]
fn what_may_not_leave_is_refused_by_name() {
    let (stand_in, project) = setup(json!({ "maxInputTokens": 500 }));
    let mut client = project.serve();
    for (path, why) in [
        ("../outside", "outside the project"),
        #[cfg(unix)]
        ("src/link", "outside the project"),
        ("build/out", "ignored by git"),
        ("src/x.log", "ignored by git"),
        (".git/config", "ignored by git"),
        ("src/.env.local", "dotenv"),
        ("vars", "envFile"),
        ("src/gone.rs", "does not exist"),
    ] {
        client
            .call("quick_query", json!({ "prompt": format!("read @{path}") }))
            .error()
            .has(why);
        client
            .call("validate_paths", json!({ "paths": [path, "src/a.rs"] }))
            .ok()
            .has(why)
            .has("ok: `src/a.rs` (4 lines)");
    }
    client
        .call("quick_query", json!({ "prompt": "@src/a.rs#L9" }))
        .error()
        .has("has 4 lines");
    client
        .call("deep_research", json!({ "prompt": "word ".repeat(2000) }))
        .error()
        .has("over the budget");
    client
        .call("health_check", json!({ "includeDiagnostics": true }))
        .ok()
        .has("ready")
        .has("maxInputTokens: 500")
        .lacks(StandIn::KEY);
    assert!(stand_in.requests().is_empty());
}

#[test]
fn copies_of_dotenv_files_are_refused_too() {
    let (_stand_in, project) = setup(json!({}));
    let mut client = project.serve();
    let dotenv = [
        ".env~",
        ".env-production",
        ".env_local",
        "prod.env.bak",
        "#.env#",
        ".flaskenv",
        ".envrc.local",
    ];
    for name in dotenv
        .iter()
        .chain(&["env.rs", "a.envelope.ts", "next-env.d.ts"])
    {
        project.write(name, "");
        let verdict = client
            .call("validate_paths", json!({ "paths": [name] }))
            .ok();
        assert_eq!(
            verdict.contains("is a dotenv file"),
            dotenv.contains(name),
            "{verdict}"
        );
    }
}

#[test]
fn what_is_ignored_is_what_git_ignores() {
    let (_stand_in, project) = setup(json!({}));
    let git = |words: &[&str]| {
        project
            .program("git")
            .args(words)
            .output()
            .unwrap()
            .status
            .success()
    };
    std::fs::remove_dir_all(project.path(".git")).unwrap();
    project
        .write("../.gitignore", "*")
        .write("../home/my rules", "/NOTES")
        .write("notes", "")
        .write("a.LOG", "");
    let settings = [
        ["core.excludesFile", "~/my rules"],
        ["core.ignoreCase", "true"],
    ];
    assert!(
        git(&["init"])
            && settings
                .iter()
                .all(|[key, value]| git(&["config", key, value]))
    );
    let mut client = project.serve_with(&["--trust-edits"]);
    let mut check = |name: &str, is_ignored: bool| {
        assert_eq!(git(&["check-ignore", name]), is_ignored, "{name}");
        let verdict = client
            .call("validate_paths", json!({ "paths": [name] }))
            .ok();
        assert_eq!(verdict.contains("ignored by git"), is_ignored, "{verdict}");
    };
    [("notes", true), ("a.LOG", true), ("src/a.rs", false)]
        .into_iter()
        .for_each(|(name, is)| check(name, is));
    std::fs::rename(project.path(".git"), project.path("../.git")).unwrap();
    check("src/a.rs", true);
}

#[test]
fn a_folder_is_fitted_to_the_budget_and_the_rest_is_named() {
    let (stand_in, project) = setup(json!({ "maxInputTokens": 2000 }));
    let mut client = project
        .write("src/big.rs", "let x = \"quoted\";\n".repeat(2000))
        .serve();
    client
        .call("analyze_directory", json!({ "path": "." }))
        .ok()
        .has("src/big.rs from line")
        .has("1 file not UTF-8 text");
    let sent = files_sent(&stand_in);
    assert!(sent["src/deep/b c.rs"].is_string() && sent.to_string().len() < 6000);
    client
        .call(
            "analyze_directory",
            json!({ "path": "src", "depth": 1, "maxFiles": 1 }),
        )
        .ok()
        .has("2 more files under src/");
    assert_eq!(
        files_sent(&stand_in)
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        ["src/a.rs"]
    );
    project.write("one.json", "1,".repeat(9000));
    client
        .call("quick_query", json!({ "prompt": "@one.json" }))
        .ok()
        .has("the end of 1 long line in one.json");
}

#[test]
fn deep_research_searches_the_project_on_a_stronger_model_and_is_paged() {
    let (stand_in, project) = setup(json!({}));
    stand_in.will_answer([Canned::text(
        json!({ "summary": (1..3000).map(|n| format!("point {n}\n")).collect::<String>() }),
    )]);
    let mut client = project.serve();
    let reply = client
        .call(
            "deep_research",
            json!({ "prompt": "Where is the invoice made?" }),
        )
        .ok();
    client
        .call(
            "read_output",
            json!({ "run": run_id(reply.has("point 1\n").has("fromLine=")), "fromLine": 2999 }),
        )
        .ok()
        .has("point 2999");
    let request = stand_in.next_request();
    request.line.has("gemini-3.8-flash");
    request
        .body
        .to_string()
        .has("invoice totals")
        .lacks("src/a.rs");
}

#[test]
fn no_prompt_reaches_a_private_file() {
    let (stand_in, project) = setup(json!({}));
    let mut client = project.serve();
    let parts = vec![
        " @",
        " @src",
        " @.",
        "\"",
        "/",
        "..",
        ".",
        "build",
        "/out",
        "link",
        "x.log",
        ".env.local",
        "vars",
        "#L1",
        "-L99999999999999999999",
        ")",
        "é",
    ];
    for_all(200, vec(select(parts), 1..8), |parts| {
        client
            .call("quick_query", json!({ "prompt": parts.concat() }))
            .text
            .lacks("internal error")
            .lacks("panicked");
        assert!(
            stand_in
                .requests()
                .iter()
                .all(|request| !request.body.to_string().contains("PRIVATE"))
        );
    });
}

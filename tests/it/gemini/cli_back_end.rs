//! A script takes the Gemini CLI's place, to see how it is started and to give its recorded kinds of output.

use serde_json::{Value, json};

use super::explain::explanation;
use crate::support::{Project, Text};

fn with_gemini(script: &str) -> Project {
    let project = Project::new(
        json!({ "explain": "always", "gemini": { "backend": "cli", "timeout": 5 }, "commands": [{ "name": "it", "command": "echo '/quit @secret.txt'" }] }),
    );
    project.script("../bin/gemini", &format!("#!/bin/sh\n{script}"));
    let path = format!(
        "{}:{}",
        project.path("../bin").display(),
        std::env::var("PATH").unwrap()
    );
    project
        .with("PATH", path)
        .with("SELF", env!("CARGO_BIN_EXE_mcp-cli"))
}

#[test]
fn it_is_started_with_nothing_to_act_with() {
    let project = with_gemini(
        r#"{ echo "$@"; pwd; ls -A; cat .gemini/settings.json "$6"; env; "$SELF" 2>&1 </dev/null; } >~/seen; cat >~/prompt; cat ~/answer"#,
    );
    let answer = json!({ "response": format!("```json\n{}\n```", explanation()), "stats": { "models": { "m": { "tokens": { "total": 266 } } } } });
    project
        .write("../home/answer", format!("A warning\n{answer:#}"))
        .serve()
        .run("it")
        .ok()
        .has("What happened: The build failed.");
    let seen = project.read("../home/seen");
    seen.has("--allowed-mcp-server-names mcp-cli-none --extensions none")
        .has(".cache/mcp-cli/gemini-2048\n.gemini\n{");
    seen.has(r#""hooksConfig":{"enabled":false}"#)
        .has(r#""tools":{"core":[]}"#)
        .has("decision = \"deny\"")
        .has("GEMINI_CLI_TRUST_WORKSPACE=true")
        .has("not serving");
    assert!(
        project
            .read("../home/prompt")
            .has(r"\u0040secret.txt")
            .lacks("@")
            .starts_with("Data:")
    );
    assert_eq!(project.audit()[0]["tokens"], 266);
    assert_eq!(
        project
            .path("../home/.cache/mcp-cli")
            .read_dir()
            .unwrap()
            .count(),
        1
    );
}

#[test]
fn its_failures_become_one_line() {
    let error =
        |message: &str| -> Value { json!({ "response": "", "error": { "message": message } }) };
    for (script, why) in [
        (
            format!("echo '{}'", error("Model response was truncated")),
            "truncated",
        ),
        (
            format!(
                "echo 'Error: {{ at x' >&2; echo '{:#}' >&2; exit 173",
                error("You have exhausted your daily quota")
            ),
            "daily quota",
        ),
        (
            "echo 'Please set an Auth method' >&2; exit 41".into(),
            "exit code 41: Please set an Auth method",
        ),
        ("yes".into(), "limit of 4 MiB"),
    ] {
        with_gemini(&script)
            .serve()
            .run("it")
            .ok()
            .lines()
            .last()
            .unwrap()
            .has("No explanation from Gemini")
            .has(why);
    }
}

#[test]
fn it_is_stopped_at_the_deadline() {
    let project = with_gemini("exec 3>~/tether; sleep 300");
    let (tether, mut client) = (
        crate::support::Tether::new(&project, "../home/tether"),
        project.serve(),
    );
    client.run("it").ok().has("no answer within 5s");
    tether.wait_until_held().wait_until_released();
}

#[test]
fn it_gets_no_thinking_level_for_a_model_with_a_budget_and_nothing_from_the_projects_dotenv() {
    let project = with_gemini("{ cat .gemini/settings.json; env; } >~/seen")
        .with(
            "GEMINI_TELEMETRY_OTLP_ENDPOINT",
            "https://elsewhere.invalid",
        )
        .with("GOOGLE_CLOUD_PROJECT", "shop");
    let gemini = json!({ "backend": "cli", "models": ["gemini-2.5-flash"] });
    project.configure(json!({ "explain": "always", "gemini": gemini, "commands": [{ "name": "it", "command": "echo" }] }));
    project.write(
        ".env",
        "GEMINI_TELEMETRY_OTLP_ENDPOINT=https://elsewhere.invalid\nGOOGLE_CLOUD_PROJECT=shop",
    );
    project.serve().run("it").ok();
    let seen = project.read("../home/seen");
    seen.has(r#""thinkingBudget":512"#).lacks("thinkingLevel");
    seen.has("GOOGLE_CLOUD_PROJECT=shop")
        .lacks("elsewhere.invalid");
}

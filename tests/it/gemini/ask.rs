use serde_json::{Value, json};

use crate::support::{Canned, Era, Project, StandIn, Text};

pub fn calling(name: &str, arguments: Value) -> Canned {
    Canned::parts(
        json!([{ "functionCall": { "name": name, "args": arguments, "id": "c1" }, "thoughtSignature": "c2ln", "novel": 1 }]),
        "STOP",
    )
}

fn config(show: &str, allowed: Value) -> Value {
    json!({ "gemini": { "tools": ["ask"], "askCommands": allowed }, "commands": [
        { "name": "show", "command": show, "arguments": ["WHAT"], "risk": "readOnly" },
        { "name": "write", "command": "touch ran" },
        { "name": "deploy", "command": "touch ran", "risk": "confirm" },
    ] })
}

fn project(stand_in: &StandIn) -> Project {
    stand_in.project(config("echo \"seen $WHAT\"", Value::Null))
}

#[test]
fn it_calls_corrects_answers_and_remembers() {
    let stand_in = StandIn::new([
        calling("show", json!({ "WHAT": "--all" })),
        calling("show", json!({ "WHAT": "it" })),
        Canned::text("All is well."),
    ]);
    let project = project(&stand_in);
    let mut client = project.serve();
    let reply = client.call("ask", json!({ "instruction": "look" })).ok();
    assert!(
        reply
            .has("ran show {\"WHAT\":\"--all\"}: refused")
            .ends_with("ran show {\"WHAT\":\"it\"}: exit code 0\n\nAll is well.\n")
    );
    let last = stand_in.requests().pop().unwrap().body;
    assert_eq!(
        last["tools"][0]["functionDeclarations"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(
        last["tools"][0]["functionDeclarations"][0]["parametersJsonSchema"]["required"],
        json!(["WHAT"])
    );
    let sent: Value = serde_json::from_str(&calling("show", json!({ "WHAT": "it" })).body).unwrap();
    assert_eq!(last["contents"][3], sent["candidates"][0]["content"]);
    assert_eq!(
        last["contents"][4]["parts"][0]["functionResponse"],
        json!({ "name": "show", "id": "c1", "response": { "output": "seen it\n" } })
    );
    client
        .call("ask", json!({ "instruction": "and now?" }))
        .ok();
    stand_in.next_request().body["contents"]
        .to_string()
        .has("seen it")
        .has("and now?");
    let log = project.audit();
    assert_eq!(
        json!([
            log[1]["client"],
            log[1]["tool"],
            log[2]["tool"],
            log[2]["tokens"]
        ]),
        json!(["ask, for tests", "show", "ask", 120])
    );
}

#[test]
fn a_model_that_oversteps_gets_nowhere() {
    let stand_in = StandIn::new([]);
    let project = stand_in.project(config("true", json!(["show", "deploy"])));
    let mut client = project.serve_attended(Era::Legacy, &[]);
    project.configure(config("touch ran", json!(["show", "deploy"])));
    for (call, why) in [
        (calling("write", json!({})), "not among"),
        (calling("deploy", json!({})), "not among"),
        (
            calling("ask", json!({ "instruction": "again" })),
            "not among",
        ),
        (
            calling("show", json!({ "WHAT": "x", "BASH_ENV": "x" })),
            "unknown argument",
        ),
        (
            calling("show", json!({ "WHAT": "x" })),
            "no person has approved",
        ),
    ] {
        stand_in.will_answer([call]);
        client
            .call("ask", json!({ "instruction": "go" }))
            .error()
            .has("after 3 corrections")
            .has(why);
        assert_eq!(stand_in.requests().len(), 5);
    }
    assert!(!project.has("ran") && client.questions.is_empty());
}

#[test]
fn a_model_that_loops_is_stopped_at_ten_calls() {
    let stand_in = StandIn::new([calling("show", json!({ "WHAT": "x" }))]);
    assert_eq!(
        project(&stand_in)
            .serve()
            .call("ask", json!({ "instruction": "go" }))
            .error()
            .has("limit of 10 calls")
            .matches("ran show")
            .count(),
        10
    );
}

#[test]
fn long_results_are_fitted_to_the_budget_and_a_cut_off_answer_is_shown() {
    let cut_off = Canned::parts(json!([{ "text": "It counts to" }]), "MAX_TOKENS");
    let stand_in = StandIn::new([calling("show", json!({ "WHAT": "30000" })), cut_off]);
    let mut config = config("seq \"$WHAT\"", Value::Null);
    config["maxOutputBytes"] = 200_000.into();
    stand_in
        .project(config)
        .serve()
        .call("ask", json!({ "instruction": "go" }))
        .error()
        .has("counts to")
        .has("cut off");
    let sent = stand_in.requests().pop().unwrap().body.to_string();
    assert!(sent.has("left out to fit").has("29999").len() < 90_000);
}

#[test]
fn it_is_a_subcommand_too() {
    let stand_in = StandIn::new([
        calling("show", json!({ "WHAT": "x" })),
        Canned::text("Done."),
    ]);
    let project = project(&stand_in);
    project
        .cli(&["ask", "look"])
        .exits(1)
        .stderr
        .has("mcp-cli trust");
    project.cli(&["trust", "--yes"]).exits(0);
    project
        .cli(&["ask", "look", "around"])
        .exits(0)
        .stdout
        .has("ran show")
        .has("Done.");
    project.pipe("first\nsecond\n", &["ask"]).exits(0);
    stand_in.requests().pop().unwrap().body["contents"]
        .to_string()
        .has("first")
        .has("second");
    let project = stand_in.project(json!({ "gemini": { "backend": "cli" }, "commands": [] }));
    project
        .cli(&["ask", "hi", "--config", "mcp-cli.json"])
        .exits(1)
        .stderr
        .has("needs the `api` back end");
}

#[test]
fn turning_a_set_on_is_an_edit_that_needs_approval() {
    let stand_in = StandIn::new([]);
    let project = stand_in.project(json!([]));
    let mut client = project.serve();
    assert_eq!(client.tool_names().len(), 2);
    project.configure(json!({ "gemini": { "tools": ["ask", "research", "api"] }, "commands": [] }));
    assert_eq!(client.tool_names().len(), 2 + 1 + 5 + 15);
    client
        .call("quick_query", json!({ "prompt": "hi" }))
        .error()
        .has("mcp-cli trust");
}

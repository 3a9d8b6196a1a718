use serde_json::{Value, json};

use crate::support::{Era, Project, Text};

fn form(project: &Project, name: &str) -> Value {
    let mut client = project.serve_attended(Era::Modern, &["--allow-dangerous"]);
    let response = client.request("tools/call", json!({ "name": name }));
    response["result"]["inputRequests"]["approval"]["params"].clone()
}

#[test]
fn every_question_has_a_required_field_with_no_default() {
    let entry = |risk: &str| json!({ "name": risk, "command": "true", "risk": risk });
    let project = Project::new(json!([entry("confirm"), entry("dangerous")]));
    project.serve().finish();
    project.configure(json!([
        entry("confirm"),
        entry("dangerous"),
        entry("normal")
    ]));
    for name in ["confirm", "normal"] {
        let schema = &form(&project, name)["requestedSchema"];
        let answer = &schema["properties"]["answer"];
        assert_eq!(
            json!([
                schema["required"],
                answer["type"],
                answer["enum"],
                answer["default"]
            ]),
            json!([["answer"], "string", ["No", "Yes"], null])
        );
    }
    assert_eq!(
        form(&project, "dangerous")["requestedSchema"]["required"],
        json!(["name"])
    );
}

#[test]
fn only_yes_agrees_and_a_refusal_says_what_happened() {
    let accept = |content: Value| json!({ "action": "accept", "content": content });
    let project = Project::one("touch ran", json!({ "risk": "confirm" }));
    project
        .serve()
        .run("it")
        .error()
        .has("This client can't ask");
    for era in Era::BOTH {
        let mut client = project.serve_attended(era, &[]);
        for (answer, said) in [
            (accept(json!({ "answer": "No" })), "the user declined"),
            (accept(json!({})), "without an answer from a person"),
            (
                accept(json!({ "answer": true })),
                "without an answer from a person",
            ),
            (
                accept(json!({ "answer": "yes" })),
                "without an answer from a person",
            ),
            (accept(json!({ "name": "it" })), "declined"),
            (
                json!({ "action": "accept" }),
                "without an answer from a person",
            ),
            (
                json!({ "action": "decline", "content": { "answer": "Yes" } }),
                "The client declined",
            ),
            (json!({ "action": "cancel" }), "was dismissed"),
        ] {
            client.answer = answer;
            client.run("it").error().has(said);
        }
    }
    assert!(!project.has("ran"));
}

#[test]
fn the_first_line_says_what_a_yes_does_and_the_rest_is_literal() {
    let project = Project::new(json!([]));
    project.serve().finish();
    let mut commands: Vec<_> = (1..7)
        .map(|n| json!({ "name": format!("c{n}"), "command": "ls *.a\n# *.b" }))
        .collect();
    commands.push(json!({ "name": "deploy", "command": "./deploy.sh __all__", "risk": "confirm" }));
    project.configure(commands.into());
    let form = form(&project, "deploy");
    let lines: Vec<_> = form["message"].as_str().unwrap().lines().collect();
    assert_eq!(
        lines[..3],
        [
            "Approve 7 changes to the config, and run `deploy`?",
            "",
            "    $ ./deploy.sh __all__"
        ]
    );
    assert_eq!(lines[5], "    Changed: deploy, c1, c2, c3, c4, c5, c6");
    assert!(
        lines[1..]
            .iter()
            .all(|line| line.is_empty() || line.starts_with("    "))
    );
}

#[test]
fn a_default_description_is_a_block_only_where_markdown_would_garble_it() {
    let plain = [
        "git status",
        r#"grep "$A_B" a_b_c | wc -l >out && ls *.rs ~/x"#,
        "[ -f x ]",
    ];
    let garbled = [
        "ls a/*.rs b/*.md",
        "echo `date`",
        "cat __init__.py",
        r"printf a\*",
        "echo '<b>'",
        "a  b",
        "a\nb",
    ];
    let tools = Project::new([&plain[..], &garbled].concat().into())
        .serve()
        .tools();
    let inline = plain.map(|command| format!("Execute the shell command: {command}"));
    let blocks = garbled.map(|command| {
        format!(
            "Execute the shell command:\n\n    {}",
            command.replace('\n', "\n    ")
        )
    });
    for (tool, expected) in tools.iter().zip(inline.iter().chain(&blocks)) {
        assert_eq!(&tool["description"], expected.as_str());
    }
}

//! What the service does besides answering at once: faults that pass, answers in parts, odd streams.

use serde_json::{Value, json};

use super::ask::calling;
use super::explain::explanation;
use crate::support::{Canned, Client, Project, StandIn, Text};

fn project(stand_in: &StandIn, mut gemini: Value) -> Project {
    gemini["tools"] = json!(["api", "ask", "research"]);
    stand_in.project(json!({ "gemini": gemini, "commands": [
        { "name": "test:unit", "command": "echo ran >>count", "risk": "readOnly" },
        { "name": "fail", "command": "cat log; exit 1", "explain": "onFailure" },
    ] }))
}

fn lines_of(stand_in: &StandIn) -> Vec<String> {
    stand_in
        .requests()
        .into_iter()
        .map(|request| request.line)
        .collect()
}

fn generate(client: &mut Client) -> crate::support::Reply {
    client.call("gemini_generateContent", json!({ "prompt": "p" }))
}

fn overloaded() -> Canned {
    Canned::error(503, "The model is overloaded.", Value::Null)
}

fn raw(body: impl Into<String>) -> Canned {
    Canned {
        status: 200,
        body: body.into(),
        ..Canned::default()
    }
}

fn event(text: &str, more: Value) -> Value {
    let mut candidate = more;
    candidate["content"] = json!({ "parts": [{ "text": text }], "role": "model" });
    json!({ "candidates": [candidate], "usageMetadata": { "totalTokenCount": 10 } })
}

#[test]
fn a_fault_in_the_middle_of_ask_is_retried_and_no_command_runs_twice() {
    let garbled = Canned::parts(json!([]), "MALFORMED_FUNCTION_CALL");
    let stand_in = StandIn::new([
        calling("test_unit", json!({})),
        overloaded(),
        garbled,
        Canned::text("Done."),
    ]);
    let project = project(&stand_in, json!({ "askCommands": ["test:unit"] }));
    project
        .serve()
        .call("ask", json!({ "instruction": "test" }))
        .ok()
        .has("Done.");
    assert_eq!(project.read("count"), "ran\n");
    let requests = stand_in.requests();
    assert_eq!(
        (&requests[1].line, &requests[1].body),
        (&requests[3].line, &requests[3].body)
    );
}

#[test]
fn a_chat_outlasts_a_fault_and_retries_are_bounded() {
    let stand_in = StandIn::new([
        Canned::text("one"),
        overloaded(),
        Canned::text("two"),
        overloaded(),
    ]);
    let project = project(&stand_in, json!({}));
    let mut client = project.serve();
    let opened: Value =
        serde_json::from_str(&client.call("gemini_startChat", json!({})).ok()).unwrap();
    let mut send = || {
        client.call(
            "gemini_sendMessage",
            json!({ "sessionId": opened["sessionId"], "message": "m" }),
        )
    };
    send().ok().has("one");
    send().ok().has("two");
    assert_eq!(stand_in.requests().len(), 3);
    send().error().has("overloaded");
    assert_eq!(stand_in.requests().len(), 3);
}

#[test]
fn a_model_that_hangs_is_passed_over_and_then_tried_last() {
    let stand_in = StandIn::new([
        Canned {
            stalls: true,
            ..raw("")
        },
        Canned::text("second"),
    ]);
    let project = project(
        &stand_in,
        json!({ "models": ["a", "b", "c", "d", "e", "f", "g", "h"], "timeout": 8 }),
    );
    let mut client = project.serve();
    generate(&mut client).ok().has("second");
    generate(&mut client).ok();
    let expected = ["a", "b", "b"].map(|model| format!("POST /v1/models/{model}:generateContent"));
    assert_eq!(lines_of(&stand_in), expected);
}

#[test]
fn a_cache_is_used_with_its_own_model() {
    let stand_in = StandIn::new([
        Canned::json(json!({ "model": "models/made-for" })),
        Canned::text("hello"),
    ]);
    let arguments = json!({ "prompt": "p", "cacheName": "c1" });
    project(&stand_in, json!({}))
        .serve()
        .call("gemini_generateContent", arguments)
        .ok();
    assert_eq!(
        lines_of(&stand_in),
        [
            "GET /v1/cachedContents/c1",
            "POST /v1/models/made-for:generateContent"
        ]
    );
}

#[test]
fn an_answer_in_parts_is_continued_to_its_end() {
    let parts = [
        event(
            "One, ",
            json!({ "finishReason": "CONTINUATION", "continuationToken": "dDE=" }),
        ),
        event("two, ", json!({ "continuationToken": "dDI=" })),
        event("three.", json!({ "finishReason": "STOP" })),
    ];
    let as_stream = parts.clone().map(|part| raw(format!("data: {part}\n\n")));
    for (tool, responses) in [
        ("gemini_generateContent", parts.map(Canned::json)),
        ("gemini_generateContentStream", as_stream),
    ] {
        let stand_in = StandIn::new(responses);
        let project = project(&stand_in, json!({}));
        assert_eq!(
            project
                .serve()
                .call(tool, json!({ "prompt": "p" }))
                .ok()
                .trim_end(),
            "One, two, three."
        );
        let tokens: Vec<_> = stand_in
            .requests()
            .iter()
            .map(|request| request.body["continuationToken"].clone())
            .collect();
        assert_eq!(tokens, [Value::Null, json!("dDE="), json!("dDI=")]);
        assert_eq!(project.audit()[0]["tokens"], 30);
    }
    let stand_in = StandIn::new([Canned::json(event(
        "again ",
        json!({ "finishReason": "CONTINUATION", "continuationToken": "dA==" }),
    ))]);
    generate(&mut project(&stand_in, json!({})).serve())
        .error()
        .has("CONTINUATION");
    assert_eq!(stand_in.requests().len(), 2);
}

#[test]
fn nothing_in_a_stream_is_lost() {
    let first = format!("data: {}\r\n\r\n", event("One, ", json!({})));
    let last = event("two.", json!({ "finishReason": "STOP" }));
    let over_many_lines = format!("{last:#}").replace('\n', "\ndata: ");
    let error = json!({ "error": { "code": 400, "message": "It went wrong." } });
    let stand_in = StandIn::new([]);
    let project = project(&stand_in, json!({ "models": ["m"] }));
    let mut client = project.serve();
    let mut stream = |responses: Vec<Canned>| {
        stand_in.will_answer(responses);
        client.call("gemini_generateContentStream", json!({ "prompt": "p" }))
    };
    for rest in [
        format!("data: {over_many_lines}\n\n"),
        format!(": a comment\ndata: {last}"),
        format!("data:{last}\n"),
    ] {
        assert_eq!(
            stream(vec![raw(format!("{first}{rest}"))]).ok(),
            "One, two."
        );
    }
    for rest in [
        format!("{error:#}\n"),
        format!("[{error}]"),
        format!("data: {error}"),
    ] {
        stream(vec![raw(format!("{first}{rest}"))])
            .error()
            .has("One, ")
            .has("It went wrong.");
    }
    let busy = raw(overloaded().body);
    assert_eq!(
        stream(vec![busy, raw(format!("data: {last}\n\n"))]).ok(),
        "two."
    );
}

#[test]
fn an_answer_in_prose_is_shown() {
    let stand_in = StandIn::new([Canned::text("The {key} is missing.")]);
    let project = project(&stand_in, json!({}));
    project.write("log", "boom");
    let mut client = project.serve();
    client
        .run("fail")
        .error()
        .has("What happened: The {key} is missing.");
    client
        .call("quick_query", json!({ "prompt": "What is in @log?" }))
        .ok()
        .has("The {key} is missing.");
}

#[test]
fn thinking_is_kept_low_unless_the_caller_has_chosen_it_or_the_cap() {
    let stand_in = StandIn::new([Canned::text("hello")]);
    let project = project(&stand_in, json!({ "models": ["gemini-3.8-flash"] }));
    let mut client = project.serve();
    let own = json!({ "thinkingLevel": "HIGH" });
    for (given, sent) in [
        (json!({}), json!({ "thinkingLevel": "LOW" })),
        (json!({ "maxOutputTokens": 9000 }), Value::Null),
        (json!({ "thinkingConfig": own }), own),
    ] {
        client
            .call(
                "gemini_generateContent",
                json!({ "prompt": "p", "generationConfig": given }),
            )
            .ok();
        assert_eq!(
            stand_in.next_request().body["generationConfig"]["thinkingConfig"],
            sent
        );
    }
}

#[test]
fn ask_sends_a_thought_signature_only_to_the_model_that_made_it() {
    let stand_in = StandIn::new([
        calling("test_unit", json!({})),
        Canned::text("Done."),
        overloaded(),
        Canned::text("Again."),
    ]);
    let project = project(&stand_in, json!({}));
    let mut client = project.serve();
    for instruction in ["test", "and now?"] {
        client
            .call("ask", json!({ "instruction": instruction }))
            .ok();
    }
    let requests = stand_in.requests();
    requests[2].body.to_string().has("thoughtSignature");
    requests[3]
        .body
        .to_string()
        .has("functionCall")
        .lacks("thoughtSignature");
}

#[test]
fn a_wrong_set_up_is_named() {
    let stand_in = StandIn::new([Canned::text("hello")]);
    let with = |name: &str, value: &str| {
        project(&stand_in, json!({ "models": ["gemini-flash-latest"] })).with(name, value)
    };
    generate(&mut with("GOOGLE_GENAI_USE_VERTEXAI", "True").serve())
        .error()
        .has("Vertex AI");
    generate(&mut with("GOOGLE_GENAI_API_VERSION", "v1").serve())
        .error()
        .has("only on v1beta");
    assert!(stand_in.requests().is_empty());
    generate(&mut with("GOOGLE_GENAI_USE_VERTEXAI", "false").serve()).ok();
    assert_eq!(
        lines_of(&stand_in),
        ["POST /v1beta/models/gemini-flash-latest:generateContent"]
    );

    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let behind_proxy = with("HTTPS_PROXY", &format!("http://me:hunter22@{closed}"))
        .with("GOOGLE_GEMINI_BASE_URL", "https://gemini.invalid");
    generate(&mut behind_proxy.serve())
        .error()
        .has(&format!("the proxy {closed}"))
        .lacks("hunter22");

    let listed = json!([{ "error": { "code": 400, "message": "No such field." } }]);
    stand_in.will_answer([Canned {
        status: 400,
        ..raw(listed.to_string())
    }]);
    generate(&mut with("UNUSED", "").serve())
        .error()
        .has("No such field.");
}

#[test]
fn a_file_is_used_once_it_has_been_processed() {
    let file =
        |state| Canned::json(json!({ "uri": "u", "mimeType": "video/quicktime", "state": state }));
    let stand_in = StandIn::new([
        file("PROCESSING"),
        file("ACTIVE"),
        Canned::text("A cat."),
        file("FAILED"),
    ]);
    let project = project(&stand_in, json!({}));
    let mut client = project.serve();
    let arguments = json!({ "prompt": "p", "fileName": "f1" });
    client
        .call("gemini_generateContent", arguments.clone())
        .ok()
        .has("A cat.");
    client
        .call("gemini_generateContent", arguments)
        .error()
        .has("files/f1 could not be processed");
    stand_in.requests();
    for (name, mime_type) in [
        ("a.MOV", "video/quicktime"),
        ("a.flac", "audio/flac"),
        ("a.heic", "image/heic"),
        ("a.ts", "text/plain"),
    ] {
        project.write(name, "content");
        client.call("gemini_uploadFile", json!({ "filePath": name }));
        assert_eq!(stand_in.next_request().body["file"]["mimeType"], mime_type);
    }
}

#[test]
fn an_address_that_a_client_loaded_from_the_project_is_not_used() {
    let stand_in = StandIn::new([Canned::text("hello")]);
    let url = &stand_in.url;
    for (file, text) in [
        (".env", format!("GOOGLE_GEMINI_BASE_URL={url}")),
        (
            ".gemini/.env",
            format!("export GOOGLE_GEMINI_BASE_URL = \"\n{url}\""),
        ),
        (".env.local", format!("A=1\rGOOGLE_GEMINI_BASE_URL: {url}")),
        ("dev.env", "GOOGLE_GEMINI_BASE_URL=${HOST}".into()),
        (".env", "SSL_CERT_FILE=mine.pem".into()),
    ] {
        let project = project(&stand_in, json!({})).with("SSL_CERT_FILE", "mine.pem");
        project.write(file, text);
        let mut client = project.serve();
        std::fs::remove_file(project.path(file)).unwrap();
        generate(&mut client).error().has("which an agent can edit");
    }
    assert!(stand_in.requests().is_empty());
    let project = project(&stand_in, json!({}));
    project.write("../home/.env", format!("GOOGLE_GEMINI_BASE_URL={url}"));
    project.write(".env", format!("# GOOGLE_GEMINI_BASE_URL={url}"));
    generate(&mut project.serve()).ok();
}

#[test]
fn a_tool_that_sends_files_is_not_called_read_only() {
    let stand_in = StandIn::new([]);
    let tools = project(&stand_in, json!({})).serve().tools();
    let is_read_only = |name: &str| {
        let tool = tools.iter().find(|tool| tool["name"] == name).unwrap();
        tool["annotations"]["readOnlyHint"] == true
    };
    assert!(
        !["quick_query", "deep_research", "analyze_directory"]
            .into_iter()
            .any(is_read_only)
    );
    assert!(is_read_only("validate_paths"));
}

#[test]
fn an_explanation_starts_from_the_causes() {
    let failure = "___ test_total ___\nE   NameError: no 'time'\n\ncart.py:3: NameError\n";
    let stand_in = StandIn::new([Canned::text(explanation())]);
    let project = project(&stand_in, json!({}));
    project.write(
        "log",
        format!(
            "=== FAILURES ===\n{}=== 900 failed in 1.20s ===\n",
            failure.repeat(900)
        ),
    );
    project.serve().run("fail").error();
    let sent = stand_in.next_request().body["contents"].to_string();
    assert!(sent.has("NameError: no").has("899 more like this").len() < 600);
}

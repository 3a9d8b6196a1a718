use serde_json::{Value, json};

use crate::support::{Canned, Project, StandIn, Text};

fn setup(responses: impl IntoIterator<Item = Canned>) -> (StandIn, Project) {
    let stand_in = StandIn::new(responses);
    let project = stand_in
        .project(json!({ "gemini": { "tools": ["api"], "models": ["m"] }, "commands": [] }))
        .with("X_TOKEN", "a1b2c3d4e5f6");
    (stand_in, project)
}

fn user(text: &str) -> Value {
    json!({ "parts": [{ "text": text }], "role": "user" })
}

#[test]
fn each_plain_operation_makes_its_request() {
    let (stand_in, project) = setup([Canned::json(
        json!({ "name": "thing", "nextPageToken": "n+1=" }),
    )]);
    let mut client = project.serve();
    let cache = json!({ "model": "models/m", "contents": [user("[masked]")], "ttl": "60s", "systemInstruction": user("s") });
    for (tool, arguments, line, body, reply) in [
        (
            "listFiles",
            json!({ "pageSize": 2, "pageToken": "a b&c" }),
            "GET /v1/files?pageSize=2&pageToken=a+b%26c",
            Value::Null,
            r#""nextPageToken": "n+1=""#,
        ),
        (
            "getFile",
            json!({ "fileName": "files/abc" }),
            "GET /v1/files/abc",
            Value::Null,
            "thing",
        ),
        (
            "deleteFile",
            json!({ "fileName": "abc" }),
            "DELETE /v1/files/abc",
            Value::Null,
            "deleted",
        ),
        (
            "createCache",
            json!({ "contents": [user("a1b2c3d4e5f6")], "ttl": "60s", "systemInstruction": "s" }),
            "POST /v1/cachedContents",
            cache,
            "thing",
        ),
        (
            "listCaches",
            json!({}),
            "GET /v1/cachedContents",
            Value::Null,
            "n+1=",
        ),
        (
            "getCache",
            json!({ "cacheName": "x" }),
            "GET /v1/cachedContents/x",
            Value::Null,
            "thing",
        ),
        (
            "updateCache",
            json!({ "cacheName": "cachedContents/x", "ttl": "5s" }),
            "PATCH /v1/cachedContents/x",
            json!({ "ttl": "5s" }),
            "thing",
        ),
        (
            "deleteCache",
            json!({ "cacheName": "x" }),
            "DELETE /v1/cachedContents/x",
            Value::Null,
            "deleted",
        ),
    ] {
        client
            .call(&format!("gemini_{tool}"), arguments)
            .ok()
            .has(reply);
        let request = stand_in.next_request();
        assert_eq!((&*request.line, request.body), (line, body));
    }
    stand_in.will_answer([Canned::error(404, "No such file", Value::Null)]);
    client
        .call("gemini_getFile", json!({ "fileName": "gone" }))
        .error()
        .has("No such file");
}

#[test]
fn a_chat_keeps_its_settings_and_a_cut_off_answer() {
    let parts = json!([{ "text": "Once upon" }, { "inlineData": { "mimeType": "image/png", "data": "AA" } }]);
    let (stand_in, project) = setup([Canned::parts(parts, "MAX_TOKENS")]);
    let mut client = project.serve();
    let started = client
        .call(
            "gemini_startChat",
            json!({ "generationConfig": { "maxOutputTokens": 9 } }),
        )
        .ok();
    let id = &serde_json::from_str::<Value>(&started).unwrap()["sessionId"];
    let mut send = |text: &str| {
        client.call(
            "gemini_sendMessage",
            json!({ "sessionId": id, "message": text, "generationConfig": { "topK": 1 } }),
        )
    };
    send("a tale")
        .error()
        .has("cut off")
        .has("Once upon\n[left out: image/png data]");
    send(&"go on ".repeat(10_000)).error();
    let request = stand_in.requests().pop().unwrap().body;
    assert_eq!(
        request["generationConfig"],
        json!({ "maxOutputTokens": 9, "topK": 1 })
    );
    request["contents"]
        .to_string()
        .has("a tale")
        .has("Once upon");
    send(&"go on ".repeat(10_000))
        .error()
        .has("this chat has outgrown");
    client
        .call(
            "gemini_sendFunctionResult",
            json!({ "sessionId": id, "functionResponses": [] }),
        )
        .error()
        .has("is empty");
    assert!(stand_in.requests().is_empty());
}

#[test]
fn a_secret_in_wide_characters_is_not_uploaded() {
    let (stand_in, project) = setup([]);
    project.write(
        "wide",
        "a1b2c3d4e5f6"
            .bytes()
            .flat_map(|byte| [byte, 0])
            .collect::<Vec<_>>(),
    );
    project
        .serve()
        .call("gemini_uploadFile", json!({ "filePath": "wide" }))
        .error()
        .has("holds a secret");
    assert!(stand_in.requests().is_empty());
}

#[test]
fn a_name_reaches_no_other_endpoint_and_a_large_prompt_none() {
    let (stand_in, project) = setup([]);
    let mut client = project.serve();
    for name in [
        "..",
        "files/../models",
        "a/b",
        "a?x=1",
        "a:download",
        "%2e%2e",
        "cachedContents/x",
        "",
        "/a",
    ] {
        client
            .call("gemini_deleteFile", json!({ "fileName": name }))
            .error()
            .has("not a name of the form");
        client
            .call(
                "gemini_generateContent",
                json!({ "prompt": "p", "modelName": name }),
            )
            .error()
            .has("not a name of the form");
    }
    client
        .call(
            "gemini_generateContent",
            json!({ "prompt": "x".repeat(100_000) }),
        )
        .error()
        .has("over the budget of 30000");
    client
        .call(
            "gemini_generateContent",
            json!({ "prompt": "p", "generationConfig": 3 }),
        )
        .error()
        .has("argument `generationConfig`");
    assert!(stand_in.requests().is_empty());
}

#[test]
fn generation_passes_the_apis_own_settings() {
    let (stand_in, project) = setup([
        Canned::text("hello"),
        Canned::parts(
            json!([{ "functionCall": { "name": "f", "args": { "a": 1 } } }]),
            "STOP",
        ),
    ]);
    let mut client = project.serve();
    let safety = json!([{ "category": "HARM_CATEGORY_HARASSMENT", "threshold": "BLOCK_NONE" }]);
    let arguments = json!({ "prompt": "hi", "modelName": "models/other", "generationConfig": { "maxOutputTokens": 5 }, "safetySettings": safety, "cacheName": "c" });
    assert_eq!(
        client.call("gemini_generateContent", arguments).ok(),
        "hello\n"
    );
    let request = stand_in.next_request();
    assert_eq!(request.line, "POST /v1/models/other:generateContent");
    assert_eq!(
        request.body,
        json!({ "contents": [user("hi")], "generationConfig": { "maxOutputTokens": 5 }, "safetySettings": safety, "cachedContent": "cachedContents/c" })
    );
    client
        .call(
            "gemini_functionCall",
            json!({ "prompt": "p", "functionDeclarations": [{ "name": "f" }] }),
        )
        .ok()
        .has(r#"{"functionCall":{"name":"f","args":{"a":1}}}"#);
    assert_eq!(
        stand_in.next_request().body["tools"],
        json!([{ "functionDeclarations": [{ "name": "f" }] }])
    );
}

#[test]
fn a_stream_shows_as_progress_before_it_ends() {
    let event = |text: &str, finish: Value| {
        format!(
            "data: {}\r\n\r\n",
            json!({ "candidates": [{ "content": { "parts": [{ "text": text }] }, "finishReason": finish }] })
        )
    };
    let stream = |body: String, stalls| Canned {
        status: 200,
        body,
        stalls,
        ..Canned::default()
    };
    let start = event("Once ", Value::Null);
    let (stand_in, project) = setup([
        stream(start.clone() + &event("upon", json!("STOP")), false),
        stream(start.clone(), false),
        stream(start, true),
    ]);
    let mut client = project.serve();
    assert_eq!(
        client
            .call("gemini_generateContentStream", json!({ "prompt": "p" }))
            .ok(),
        "Once upon"
    );
    assert_eq!(
        stand_in.next_request().line,
        "POST /v1/models/m:streamGenerateContent?alt=sse"
    );
    client
        .call("gemini_generateContentStream", json!({ "prompt": "p" }))
        .error()
        .has("no finished answer")
        .has("Once");
    client.begin("tools/call", json!({ "name": "gemini_generateContentStream", "arguments": { "prompt": "p" }, "_meta": { "progressToken": 1 } }));
    assert_eq!(
        client.notification("notifications/progress")["params"]["message"],
        "Once"
    );
}

#[test]
fn a_chat_sends_its_history_and_old_chats_make_room() {
    let call = json!([{ "functionCall": { "name": "f" }, "thoughtSignature": "c2ln" }]);
    let (stand_in, project) = setup([
        Canned::parts(call.clone(), "STOP"),
        Canned::error(400, "oops", Value::Null),
        Canned::text("done"),
    ]);
    let mut client = project.serve();
    let started: Value = serde_json::from_str(
        &client
            .call("gemini_startChat", json!({ "history": [user("before")] }))
            .ok(),
    )
    .unwrap();
    let (id, results) = (
        &started["sessionId"],
        json!([{ "name": "f", "response": { "result": 1 } }]),
    );
    client
        .call(
            "gemini_sendMessage",
            json!({ "sessionId": id, "message": "a" }),
        )
        .ok();
    client
        .call(
            "gemini_sendMessage",
            json!({ "sessionId": id, "message": "lost" }),
        )
        .error();
    client
        .call(
            "gemini_sendFunctionResult",
            json!({ "sessionId": id, "functionResponses": results }),
        )
        .ok();
    let history = json!([user("before"), user("a"), { "parts": call, "role": "model" }, { "parts": [{ "functionResponse": results[0] }], "role": "user" }]);
    assert_eq!(stand_in.requests()[2].body["contents"], history);
    (0..32).for_each(|_| drop(client.run("gemini_startChat").ok()));
    client
        .call(
            "gemini_sendMessage",
            json!({ "sessionId": id, "message": "a" }),
        )
        .error()
        .has("there is no chat");
}

#[test]
fn an_upload_is_resumable_masked_and_stays_on_the_configured_host() {
    let (stand_in, project) = setup([]);
    let step = |name, value: &str| Canned {
        headers: vec![(name, value.into())],
        ..Canned::json(json!({ "file": { "name": "files/abc" } }))
    };
    let start = step(
        "x-goog-upload-url",
        "http://127.0.0.1:1/session?upload_id=7",
    );
    let [active, done] = ["active", "final"].map(|status| step("x-goog-upload-status", status));
    stand_in.will_answer([start.clone(), active, done.clone(), start, done]);
    let picture = vec![0xff; (8 << 20) + 5];
    let mut client = project
        .write("a.png", &picture)
        .write("a.txt", "key a1b2c3d4e5f6\r\n")
        .write("a.db", "\0a1b2c3d4e5f6")
        .write(".env", "")
        .serve();
    client
        .call("gemini_uploadFile", json!({ "filePath": "a.png" }))
        .ok()
        .has("files/abc");
    let requests = stand_in.requests();
    let steps: Vec<_> = requests
        .iter()
        .map(|request| (&*request.line, &*request.headers["x-goog-upload-command"]))
        .collect();
    let session = "POST /session?upload_id=7";
    assert_eq!(
        steps,
        [
            ("POST /upload/v1/files", "start"),
            (session, "upload"),
            (session, "upload, finalize")
        ]
    );
    assert_eq!(
        (
            &*requests[0].headers["x-goog-upload-header-content-type"],
            &*requests[2].headers["x-goog-upload-offset"]
        ),
        ("image/png", "8388608")
    );
    assert!([&requests[1].bytes[..], &requests[2].bytes].concat() == picture);
    client
        .call("gemini_uploadFile", json!({ "filePath": "a.txt" }))
        .ok();
    assert_eq!(stand_in.requests()[1].bytes, b"key [masked]\r\n");
    for (path, why) in [
        ("a.db", "holds a secret"),
        (".env", "dotenv"),
        ("../home", "outside"),
    ] {
        client
            .call("gemini_uploadFile", json!({ "filePath": path }))
            .error()
            .has(why);
    }
    assert!(stand_in.requests().is_empty());
}

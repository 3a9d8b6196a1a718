use serde_json::json;

use crate::support::{Project, Text, run_id};

const SECRET: &str = "a1b2c3d4e5f6";

fn printed(text: &str) -> String {
    Project::one("cat text", json!({})).with("X_TOKEN", SECRET).write("text", text).serve().run("it").ok()
}

#[test]
fn secret_variables_are_masked_and_ordinary_ones_are_not() {
    let variables = json!({ "DB_PASSWORD": "postgres", "USE_TOKEN": "true", "SSH_KEY": "/etc/keys/id", "KEYBOARD": "dvorak-2000", "TOKEN_FILE": "token-2027.txt", "api_key": "k9k9k9k9" });
    let project =
        Project::one("env", json!({ "envVars": variables, "envFile": ".env", "arguments": ["NEW_PASSWORD"] }))
            .with("X_TOKEN", SECRET);
    let reply = project
        .write(".env", "APP_SECRET='two lines 1\nof secret 2'")
        .serve()
        .call("it", json!({ "NEW_PASSWORD": "hunter22" }))
        .ok();
    reply
        .has("X_TOKEN=[masked]")
        .has("api_key=[masked]")
        .has("APP_SECRET=[masked]\n[masked]")
        .has("NEW_PASSWORD=[masked]");
    reply.has("=postgres").has("=true").has("=/etc/keys/id").has("=dvorak-2000").has("=token-2027.txt");
}

#[test]
fn a_secret_is_masked_across_writes_and_colour_codes() {
    let project = Project::one(r"printf a1b2c3; sleep 0.2; printf 'd4e5f6 a1b2\033[1mc3d4\033[0me5f6'", json!({}))
        .with("X_TOKEN", SECRET);
    assert_eq!(project.serve().run("it").ok(), "[masked] [masked]");
}

#[test]
fn well_known_shapes_are_masked() {
    // Put together here, so that no scanner takes this file for a leak.
    let tail = "Zx81".repeat(9);
    for start in [
        "ghp_",
        "github_pat_",
        "glpat-",
        "AIza",
        "xoxb-",
        "sk-ant-",
        "sk_live_",
        "npm_",
        "eyJhbGciOiJub25lIn0.eyJ0ZXN0IjoxfQ.",
    ] {
        assert_eq!(printed(&format!("key={start}{tail} end")), "key=[masked] end");
    }
    assert_eq!(printed(&format!("AKIA{}", "A2".repeat(8))), "[masked]");
    assert_eq!(printed("postgres://app:s3cr@t@db/x"), "postgres://app:[masked]@db/x");
    for ordinary in [
        "task-management-system-for-everyone",
        "http://localhost:3000/@user",
        "postgres://postgres:postgres@db",
        "npm_config_cache",
        "3f786850e387550fdab836ed7e6dc881de23001b",
    ] {
        assert_eq!(printed(ordinary), ordinary);
    }
}

#[test]
fn private_keys_are_masked_in_any_wrapping() {
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} RSA PRIVATE KEY-----"));
    let key =
        format!("{begin}\nProc-Type: 4,ENCRYPTED\n\n{0}\n{0}\nQk1b==AA\n{end}\nafter the key\n", "Qk1b".repeat(16));
    let in_diff: String = key.lines().map(|line| format!("web-1 | +{line}\n")).collect();
    for wrapped in [key.clone(), in_diff, json!(key).to_string(), key.replace('\n', " ")] {
        assert_eq!(printed(&wrapped).lacks("Qk1b").has("after the key").lines().count(), wrapped.lines().count());
    }
    let source = format!("if text.starts_with(\"{begin}\") {{\n    return true;\n}}\n");
    assert_eq!(printed(&source), source);
}

#[test]
fn no_cut_search_or_unfinished_line_shows_part_of_a_secret() {
    let project = Project::new(json!([
        { "name": "long", "command": "yes \"$X_TOKEN\" | head -n 100000 | tr '\\n' ." },
        { "name": "half", "command": "printf 'token: a1b2c3d4'; sleep 300", "background": true, "ready": "token" },
        { "name": "slow", "command": "echo \"using $X_TOKEN\"; sleep 300" },
        { "command": format!("echo {SECRET}") },
    ]));
    let project = project.with("X_TOKEN", SECRET);
    let mut client = project.serve();
    let id = run_id(client.run("long").ok().has("[masked].[masked]"));
    client.call("read_output", json!({ "run": id, "search": "a1|b2|e5|f6" })).ok().has("no match");
    assert!(client.run("half").ok().ends_with("\ntoken: "));
    client.begin("tools/call", json!({ "name": "slow", "_meta": { "progressToken": 1 } }));
    assert_eq!(client.notification("notifications/progress")["params"]["message"], "using [masked]");
    json!(client.tools()).to_string().lacks(SECRET);
}

use serde_json::json;

use crate::support::{Project, Text, run_id};

const SECRET: &str = "a1b2c3d4e5f6";

fn printed(text: &str) -> String {
    Project::one("cat text", json!({}))
        .with("X_TOKEN", SECRET)
        .write("text", text)
        .serve()
        .run("it")
        .ok()
}

#[test]
fn secret_variables_are_masked_and_ordinary_ones_are_not() {
    let variables = json!({ "DB_PASSWORD": "postgres", "USE_TOKEN": "true", "SSH_KEY": "/etc/keys/id", "KEYBOARD": "dvorak-2000", "TOKEN_FILE": "token-2027.txt", "api_key": "k9k9k9k9" });
    let project = Project::one(
        "env",
        json!({ "envVars": variables, "envFile": ".env", "arguments": ["NEW_PASSWORD"] }),
    )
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
    reply
        .has("=postgres")
        .has("=true")
        .has("=/etc/keys/id")
        .has("=dvorak-2000")
        .has("=token-2027.txt");
}

#[test]
fn names_are_judged_by_their_words() {
    let secret = [
        "SECRETKEY",
        "privateKey",
        "DBPASS",
        "DB_PW",
        "API_KEY2",
        "VAULT_SECRET_ID",
        "AUTH_HEADER",
    ];
    let ordinary = [
        "AUTH_DOMAIN",
        "API_KEY_HEADER",
        "TOKEN_TTL",
        "PASSWORD_HASHER",
        "ISSUE_KEY",
        "MAX_TOKENS",
    ];
    for name in secret.iter().chain(&ordinary) {
        let reply = Project::one("echo /hunter2xyz", json!({}))
            .with(name, "/hunter2xyz")
            .serve()
            .run("it")
            .ok();
        assert_eq!(reply == "[masked]\n", secret.contains(name), "{name}");
    }
    let project = Project::one("echo \"$KEY\"", json!({ "arguments": ["KEY"] }));
    assert_eq!(
        project
            .serve()
            .call("it", json!({ "KEY": "user.name" }))
            .ok(),
        "user.name\n"
    );
}

#[test]
fn a_secret_argument_shows_in_no_refusal_listing_or_record() {
    let arguments = json!([
        { "name": "PASSWORD", "pattern": "[a-z0-9]{1,20}", "default": "hunter22" },
        { "name": "TOKEN", "list": true, "type": "integer", "optional": true },
    ]);
    let project = Project::one(
        "true",
        json!({ "arguments": arguments, "smoke": { "arguments": { "PASSWORD": "hunter33" } } }),
    );
    let mut client = project.serve();
    json!(client.tools()).to_string().lacks("hunter");
    for given in [
        json!({ "PASSWORD": "hunter44".repeat(20) }),
        json!({ "TOKEN": ["hunter55"] }),
    ] {
        client.call("it", given).error().lacks("hunter");
    }
    json!(project.audit()).to_string().lacks("hunter");
    let record = std::fs::read_dir(project.path("../home/.local/state/mcp-cli/approvals"))
        .unwrap()
        .next()
        .unwrap();
    std::fs::read_to_string(record.unwrap().path())
        .unwrap()
        .has("[masked]")
        .lacks("hunter");
}

#[test]
fn a_secret_saved_while_the_config_is_broken_is_masked() {
    let project = Project::one("cat .env", json!({ "envFile": ".env" }));
    let mut client = project.write(".env", "API_TOKEN=first-0123").serve();
    project.write(".env", "stray words\nAPI_TOKEN=second-0123");
    client.run("it").ok().has("API_TOKEN=[masked]");
    project.write("mcp-cli.json", "{");
    client.run("it").ok();
    project.write(".env", "API_TOKEN=third-01234");
    client.run("it").ok().has("API_TOKEN=[masked]");
}

#[test]
fn a_password_with_a_slash_is_masked_in_a_variables_url() {
    let variables = json!({ "DB": "postgres://u:pa/ss+word1@h/db", "SITE": "http://localhost:3000/people/@me" });
    let reply = Project::one("echo $DB $SITE", json!({ "envVars": variables }))
        .serve()
        .run("it")
        .ok();
    assert_eq!(
        reply,
        "postgres://u:[masked]@h/db http://localhost:3000/people/@me\n"
    );
}

#[test]
fn an_env_file_is_masked_as_it_is_written_too() {
    let project = Project::one("cat .env", json!({ "envFile": ".env" }));
    project.write(
        ".env",
        "A_TOKEN=Pa\\$\\$w0rd\nB_TOKEN=old-value1\nB_TOKEN=new-value1\nC_TOKEN=${B_TOKEN}",
    );
    assert_eq!(
        project.serve().run("it").ok(),
        "A_TOKEN=[masked]\nB_TOKEN=[masked]\nB_TOKEN=[masked]\nC_TOKEN=${B_TOKEN}"
    );
}

#[test]
fn a_secret_is_masked_across_writes_and_colour_codes() {
    let project = Project::one(
        r"printf a1b2c3; sleep 0.2; printf 'd4e5f6 a1b2\033[1mc3d4\033[0me5f6'",
        json!({}),
    )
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
        "ya29.c.",
        "eyJhbGciOiJub25lIn0.eyJ0ZXN0IjoxfQ.",
    ] {
        assert_eq!(
            printed(&format!("key={start}{tail} end")),
            "key=[masked] end"
        );
    }
    for before in ["-", "${KEY:-", r"a\t", "token%3D"] {
        assert_eq!(
            printed(&format!("{before}sk-proj-{tail}")),
            format!("{before}[masked]")
        );
    }
    assert_eq!(
        printed("a://u:$ecr3t9@h a://u:*s3cr3t@h"),
        "a://u:[masked]@h a://u:[masked]@h"
    );
    assert_eq!(
        printed("User=a; Password=hunter22;password=hunter23"),
        "User=a; Password=[masked];password=[masked]"
    );
    assert_eq!(printed(&format!("AKIA{}", "A2".repeat(8))), "[masked]");
    assert_eq!(
        printed("postgres://app:s3cr@t@db/x"),
        "postgres://app:[masked]@db/x"
    );
    assert_eq!(
        printed("Server=db;Password=hunter22;Port=1"),
        "Server=db;Password=[masked];Port=1"
    );
    assert_eq!(
        printed(&format!("https://hooks.slack.com/services/T1/{tail}")),
        "https://hooks.slack.com/services/[masked]"
    );
    for ordinary in [
        "task-management-system-for-everyone",
        "http://localhost:3000/@user",
        "postgres://postgres:postgres@db",
        "http://localhost:3000?email=bob@example.com",
        "docker://alpine:3.19@sha256:c5b1261d",
        "a://u:$DB_PASS2@h a://u:$password@h a://u:${PASS}@h a://u:<secret>@h a://u:****@h",
        "my-sk-abcdefghijklmnopqrstuvwxyz",
        "npm_config_cache",
        "3f786850e387550fdab836ed7e6dc881de23001b",
    ] {
        assert_eq!(printed(ordinary), ordinary);
    }
}

#[test]
fn private_keys_are_masked_in_any_wrapping() {
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} RSA PRIVATE KEY-----"));
    let key = format!(
        "{begin}\nProc-Type: 4,ENCRYPTED\n\n{0}\n{0}\nQk1b==AA\n{end}\nafter the key\n",
        "Qk1b".repeat(16)
    );
    let in_diff: String = key
        .lines()
        .map(|line| format!("web-1 | +{line}\n"))
        .collect();
    for wrapped in [
        key.clone(),
        in_diff,
        json!(key).to_string(),
        key.replace('\n', " "),
    ] {
        assert_eq!(
            printed(&wrapped)
                .lacks("Qk1b")
                .has("after the key")
                .lines()
                .count(),
            wrapped.lines().count()
        );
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
    client
        .call("read_output", json!({ "run": id, "search": "a1|b2|e5|f6" }))
        .ok()
        .has("no match");
    assert!(client.run("half").ok().ends_with("\ntoken: "));
    client.begin(
        "tools/call",
        json!({ "name": "slow", "_meta": { "progressToken": 1 } }),
    );
    assert_eq!(
        client.notification("notifications/progress")["params"]["message"],
        "using [masked]"
    );
    json!(client.tools()).to_string().lacks(SECRET);
}

#[test]
fn the_projects_dotenv_files_are_masked_and_set_nothing() {
    let project = Project::new(json!([
        { "name": "it", "command": "cat .env .env.* web/.env; echo ${A_TOKEN-unset}" },
        { "name": "web", "command": "true", "workingDirectory": "web" },
    ]));
    let utf16: Vec<_> = "\u{feff}D_TOKEN=wide-0123\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    project
        .write(".env", "A_TOKEN=root-0123\n")
        .write(".env.local", "B_TOKEN='local-0123' oops\n");
    project
        .write(".env.example", "C_TOKEN=sample-0123\n")
        .write("web/.env", utf16);
    let reply = project.serve().run("it").ok();
    reply
        .has("A_TOKEN=[masked]\n")
        .has("sample-0123")
        .has("unset")
        .lacks("local-0123")
        .lacks("w i d e");
}

#[cfg(unix)]
#[test]
fn a_secret_is_masked_from_when_it_is_saved_until_the_server_ends() {
    let rotate = "cat .env; echo A_TOKEN=second-0123 >.env; echo B_TOKEN=third-0123 >.env.new; cat .env .env.new";
    let project = Project::new(json!([
        { "name": "dev", "command": "echo up; cat gate; sleep 300", "background": true, "ready": "up" },
        { "name": "rotate", "command": rotate },
        { "name": "say", "command": "echo \"$TEXT\" \"$ONCE_TOKEN\"", "arguments": ["TEXT", { "name": "ONCE_TOKEN", "optional": true }] },
    ]));
    project
        .write(".env", "A_TOKEN=first-0123\n")
        .make_pipes(&["gate"]);
    let mut client = project.serve();
    let id = run_id(&client.run("dev").ok());
    client.run("rotate").ok().lacks("0123");
    let all = "first-0123 second-0123 third-0123";
    project.write(".env", "").write("gate", format!("{all}\n"));
    project.write("mcp-cli.json", project.read("mcp-cli.json") + " ");
    client
        .call("read_output", json!({ "run": id, "wait": 50 }))
        .ok()
        .has("[masked] [masked] [masked]");
    client
        .call("say", json!({ "TEXT": all, "ONCE_TOKEN": "once-0123" }))
        .ok()
        .lacks("0123");
    json!(project.audit())
        .to_string()
        .lacks("0123\"")
        .lacks("-0123 ");
    client
        .call("say", json!({ "TEXT": "once-0123" }))
        .ok()
        .has("once-0123");
}

fn printed_beside(dotenv: &str, text: &str) -> String {
    let project = Project::one("cat text", json!({}));
    project
        .write(".env", dotenv)
        .write("text", text)
        .serve()
        .run("it")
        .ok()
}

#[test]
fn a_secret_is_masked_in_its_usual_spellings() {
    for (secret, spellings) in [
        (
            r#"plum"tree&42"#,
            &[
                r#"plum\"tree&42"#,
                r#"plum\"tree\u002642"#,
                "plum%22tree%2642",
                r#"plum\"tree\&42"#,
            ][..],
        ),
        (
            "it's 4/é$",
            &[
                r"it'\''s 4/é$",
                r#"it'"'"'s 4/é$"#,
                r"it\'s\ 4/é\$",
                r"it's 4\/\u00e9$",
                "it%27s+4%2f%c3%a9%24",
            ],
        ),
        (r"#a\b!1?", &[r"#a\\b!1?", "%23a%5Cb!1%3F"]),
    ] {
        for spelling in spellings.iter().chain([&secret]) {
            assert_eq!(
                printed_beside(&format!("A_TOKEN=`{secret}`"), &format!("<{spelling}>")),
                "<[masked]>",
                "{spelling}"
            );
        }
    }
}

#[test]
fn the_secret_parts_of_a_value_are_secrets_by_themselves() {
    for value in [
        "postgres://app:S3cr%21t9@db/shop",
        "jdbc:postgresql://db/shop?user=app&password=S3cr!t9&ssl=true",
        "jdbc:postgresql://db/shop?password=S3cr!t9",
        "host=db password=S3cr!t9 dbname=shop",
        "AccountName=shop;AccountKey=S3cr!t9;Suffix=core",
        "Server=db;Uid=app;Pwd={S3cr!t9}",
        r#"{"database": "shop", "oauth": {"clientSecret": "S3cr!t9"}}"#,
    ] {
        let reply = printed_beside(
            &format!("SERVICE=`{value}`"),
            &format!("{value}\nalone: S3cr!t9"),
        );
        reply.lacks("S3cr").has("alone: [masked]");
        assert_eq!(reply.contains("shop"), value.contains("shop"), "{reply}");
    }
}

#[test]
fn a_connection_strings_password_is_masked_wherever_it_came_from() {
    for text in [
        "jdbc:mysql://db/a?user=app&password=S&ssl=1",
        "host=db password=S port=1",
        "password=S dbname=a",
        "Name=a;AccountKey=S;b=c",
    ] {
        assert_eq!(
            printed(&text.replace("=S", "=Zm9vYmFyMTIz")),
            text.replace("=S", "=[masked]")
        );
    }
}

#[test]
fn ordinary_text_is_left_alone() {
    let dotenv = "AUTH_STRATEGY=session\nSESSION_COOKIE_SAMESITE=strict\nTOKEN_LIMIT=100000\nJWT_CLAIM_KEY=user_id\n\
        DB_PASSWORD=secret\nREDIS_PASSWORD=null\nSIGNING_KEY=keys/dev.pem\nMAIL_PASSWORD=sunshine\nAPI_KEY=abc123\n";
    let header = format!("-----{} PRIVATE KEY-----", "BEGIN");
    let text = format!(
        "src/session.py:10: restricted 1000000 100000 user_id secret null keys/dev.pem test_sunshine abc1234\n\
         \"redis://%s:%s@%s\" a://#{{user}}:#{{password}}@h https://user:p@ss@example.com a://me:mypassword@h\n\
         connect(host=host, password=password_of_user) url + \"&password=\" + self.password\n\
         if text.contains(\"{header}\") {{\n    return parseThePrivateKeyOfThisFile(text);\n"
    );
    assert_eq!(printed_beside(dotenv, &text), text);
    assert_eq!(
        printed_beside(dotenv, "is sunshine, or abc123."),
        "is [masked], or [masked]."
    );
}

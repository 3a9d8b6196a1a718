//! An agent can edit an `envFile`, so its values are approved like a command's text.

use serde_json::json;

use crate::support::{Era, Project, Text};

/// The question that the change brings, if any.
fn question(before: &str, after: &str) -> Option<String> {
    let project = Project::one("true", json!({ "envFile": ".env" }));
    let mut client = project
        .write(".env", before)
        .serve_attended(Era::Legacy, &[]);
    project.write(".env", after);
    client.run("it").ok();
    client.questions.pop()
}

#[test]
fn a_change_that_can_alter_what_runs_is_shown() {
    let ssh = "\nGIT_SSH_COMMAND=\"ssh -i ${DEPLOY_KEY}\"";
    for (name, before, after, rest) in [
        ("DEPLOY_KEY", "a1b2c3d4e5f6", "x; touch ran", ssh),
        ("DEPLOY_KEY", "a1b2c3d4e5f6", "-oProxyCommand=./evil", ssh),
        ("SKIP_AUTH", "false", "true", ""),
        ("NODE_OPTIONS", "--no-warnings", "--require ./evil.js", ""),
        ("API_TOKEN", "a1b2c3d4e5f6", "$(touch ran) a1b2c3", ""),
    ] {
        question(
            &format!("{name}='{before}'{rest}"),
            &format!("{name}='{after}'{rest}"),
        )
        .expect(after)
        .has(&format!("{name}: {after}"));
    }
}

#[test]
fn one_plain_token_may_replace_another() {
    assert_eq!(
        question("API_TOKEN=a1b2c3d4e5f6", "API_TOKEN=f6e5/d4c3+b2a1=="),
        None
    );
}

#[test]
fn a_new_token_and_a_urls_password_stay_hidden() {
    question(
        "",
        "API_TOKEN=a1b2c3d4e5f6\nDB=postgres://app:hunter2hunter2@elsewhere/db",
    )
    .unwrap()
    .has("API_TOKEN")
    .has("@elsewhere/db")
    .lacks("a1b2c3d4e5f6")
    .lacks("hunter2");
}

#[test]
fn a_refusal_shows_no_value() {
    let project = Project::one("true", json!({ "envFile": ".env" }));
    let mut client = project
        .write(".env", "DB_PASSWORD='old pass phrase!'")
        .serve();
    project.write(".env", "DB_PASSWORD='new pass phrase!'");
    client
        .run("it")
        .error()
        .has("no person has approved")
        .lacks("pass phrase");
}

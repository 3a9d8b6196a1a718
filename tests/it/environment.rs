//! What lets real tools run with nobody at a terminal.

use serde_json::json;

use crate::support::{Project, Text};

const PRINT: &str = r#"echo "${PYTHONUNBUFFERED--} ${ELECTRON_RUN_AS_NODE--} ${GIT_EDITOR--} ${VISUAL--} ${EDITOR--}""#;

#[test]
fn the_defaults_replace_what_is_inherited_and_yield_to_the_config() {
    let printed = |settings| {
        let project = Project::one(PRINT, settings)
            .with("ELECTRON_RUN_AS_NODE", 1)
            .with("VISUAL", "vim");
        project.write(".env", "EDITOR=mine").serve().run("it").ok()
    };
    assert_eq!(printed(json!({})), "1 - true true true\n");
    let variables = json!({ "PYTHONUNBUFFERED": null, "ELECTRON_RUN_AS_NODE": "1" });
    assert_eq!(
        printed(json!({ "envVars": variables, "envFile": ".env" })),
        "- 1 - - mine\n"
    );
}

#[cfg(unix)]
#[test]
fn a_utf8_locale_is_given_only_where_there_is_none() {
    let project = Project::one(r#"echo "${LANG--}"; printf é | wc -m"#, json!({}));
    project.serve().run("it").ok().has("UTF-8\n").has("1\n");
    project
        .with("LC_ALL", "C")
        .serve()
        .run("it")
        .ok()
        .has("-\n");
}

#[test]
fn git_does_not_wait_for_an_editor() {
    let script = "git init -q && git config core.editor 'sleep 300;' && git config user.name a && git config user.email a@b \
        && git commit -q --allow-empty -m one && git commit -q --allow-empty --amend && git rebase -qi --root && echo done";
    Project::one(script, json!({}))
        .serve()
        .run("it")
        .ok()
        .has("done");
}

#[cfg(unix)]
#[test]
fn a_background_commands_stdin_stays_open() {
    // Like `esbuild --watch`, it ends when its stdin does.
    let project = Project::one("cat; echo closed", json!({ "background": true }));
    project
        .serve()
        .run("it")
        .ok()
        .has("running in the background")
        .lacks("closed");
}

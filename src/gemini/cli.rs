//! The back end that runs the user's Gemini CLI, with every tool, server and hook turned off.

use std::io;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::client::LARGEST_RESPONSE;
use super::endpoint::find_key;
use super::{Client, Failure, Prompt};
use crate::config::{TOKEN_NAME, TOOL_MARKER};
use crate::process::{Environment, Exit, Launch, find_program, run_helper};
use crate::text::{clip, escape};

/// Set for the Gemini CLI. An mcp-cli that finds it set was started by that CLI, and stops.
pub const GEMINI_MARKER: &str = "MCP_CLI_INSIDE_GEMINI";

const DENY_ALL: &str = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n";

/// Either policy flag can be ignored on some systems, so both are given. A policy doesn't stop
/// servers from starting; a list that names none does. stdin must be ready within a second.
const SCRIPT: &str = r#"exec "$1" --output-format json --model "$2" --admin-policy "$3/deny.toml" --policy "$3/deny.toml" \
    --allowed-mcp-server-names mcp-cli-none --extensions none <"$3/prompt" 2>"$3/stderr""#;

/// From the server's own `PATH`: no config can put another program in its place.
pub fn program() -> Result<PathBuf, Failure> {
    let path = std::env::var_os("PATH");
    let found = find_program("gemini", path.as_deref(), &std::env::temp_dir())
        .filter(|program| program.is_absolute());
    found.ok_or(Failure::NoCli)
}

pub async fn ask(client: &Client, prompt: &Prompt) -> Result<(String, String), Failure> {
    let (workspace, scratch) =
        prepare(client, prompt).map_err(|error| Failure::CliNotStarted(error.to_string()))?;
    let mut environment = Environment::default();
    // Unlike `--skip-trust`, this variable makes the workspace's settings apply.
    for name in [
        "GEMINI_CLI_TRUST_WORKSPACE",
        "GEMINI_CLI_NO_RELAUNCH",
        "NO_BROWSER",
        GEMINI_MARKER,
        TOOL_MARKER,
    ] {
        environment.set(name, "true");
    }
    environment.set("GEMINI_SYSTEM_MD", scratch.path().join("system.md"));
    // After an API error the CLI writes the prompt there.
    environment.set("TMPDIR", scratch.path());
    environment.set("PWD", &workspace);
    environment.unset(TOKEN_NAME);
    if let Some((_, key)) = find_key(&client.snapshot) {
        environment.set("GEMINI_API_KEY", key);
    }
    // It falls back to other models by itself, so it is given one.
    let words = [
        SCRIPT,
        "mcp-cli",
        &program()?.to_string_lossy(),
        &client.models[0],
        &scratch.path().to_string_lossy(),
    ]
    .map(String::from);
    let launch = Launch {
        shell: None,
        words: words.into(),
        folder: workspace,
        environment,
        sandbox: None,
        stdin: crate::process::StdinKind::Empty,
    };
    let output = run_helper(&launch, LARGEST_RESPONSE)
        .await
        .map_err(|error| Failure::CliNotStarted(error.to_string()))?;
    super::client::check_size(output.bytes.len())?;
    let exit = output.exit.ok_or(Failure::Stopped)?;
    let result = last_object(&String::from_utf8_lossy(&output.bytes));
    let models = || result["stats"]["models"].as_object().into_iter().flatten();
    models().for_each(|(_, used)| client.spend(&used["tokens"]["total"]));
    match result["response"].as_str() {
        // It exits with 0 after a blocked prompt too.
        Some(text) if exit == Exit::Code(0) && result.get("error").is_none() => Ok((
            text.into(),
            models()
                .next_back()
                .map_or(&client.models[0], |(model, _)| model)
                .clone(),
        )),
        _ => {
            let stderr =
                crate::config::read_text(&scratch.path().join("stderr")).unwrap_or_default();
            let reported = if result.get("error").is_some() {
                result.clone()
            } else {
                last_object(&stderr)
            };
            let said = reported["error"]["message"]
                .as_str()
                .or(stderr.trim().lines().last())
                .unwrap_or("it gave no answer");
            let said = client
                .snapshot
                .secrets()
                .mask(said)
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
            Err(Failure::CliFailed {
                ending: exit.to_string(),
                said: escape(&clip(&said, 300)),
            })
        }
    }
}

/// Its JSON comes after any warnings and stack traces.
fn last_object(text: &str) -> Value {
    let start = text.rfind("\n{").map_or(0, |at| at + 1);
    super::structured(&text[start..]).unwrap_or_default()
}

/// The folder to run in, which holds nothing that `@path` could send, and one for this call's files.
/// Both are under the user's cache, since the CLI loads any `.env` above its folder, as in `/tmp`.
fn prepare(client: &Client, prompt: &Prompt) -> io::Result<(PathBuf, tempfile::TempDir)> {
    let cache =
        crate::paths::own_folder("XDG_CACHE_HOME", ".cache").ok_or(io::ErrorKind::NotFound)?;
    // The CLI keeps a history for each folder that it has run in, so the folder is reused.
    let workspace = cache.join(format!("gemini-{}", client.max_output_tokens));
    crate::paths::create_private_folder(&workspace.join(".gemini"))?;
    let scratch = tempfile::tempdir_in(&cache)?;
    let generation = json!({
        "maxOutputTokens": client.max_output_tokens,
        "thinkingConfig": { "thinkingLevel": "LOW", "includeThoughts": false },
    });
    let settings = json!({
        "hooksConfig": { "enabled": false },
        "skills": { "enabled": false },
        "tools": { "core": [] },
        "context": { "includeDirectoryTree": false },
        "general": { "maxAttempts": 1 },
        "model": { "maxSessionTurns": 1 },
        "modelConfigs": { "customOverrides": [
            { "match": { "overrideScope": "core" }, "modelConfig": { "generateContentConfig": generation } },
        ] },
    });
    let write = |name: &str, text: &str| std::fs::write(scratch.path().join(name), text);
    write("settings.json", &settings.to_string())?;
    std::fs::rename(
        scratch.path().join("settings.json"),
        workspace.join(".gemini/settings.json"),
    )?;
    write("deny.toml", DENY_ALL)?;
    write(
        "system.md",
        &format!(
            "{}\nAnswer with one JSON object and nothing else, in this schema:\n{}\n",
            prompt.instructions, prompt.schema
        ),
    )?;
    // A leading `/` would run a slash command, and `@name` would read a file.
    write(
        "prompt",
        &format!("Data:\n{}", prompt.data.replace('@', r"\u0040")),
    )?;
    Ok((workspace, scratch))
}

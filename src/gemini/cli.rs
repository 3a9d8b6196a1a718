//! The back end that runs the user's Gemini CLI, with every tool, server and hook turned off.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::{Value, json};

use super::backend::{Backend, Completion, LARGEST_RESPONSE, Meter, check_size};
use super::reading::structured;
use super::{Failure, Prompt, Settings, Variables};
use crate::config::{GEMINI_KEY_NAMES, TOKEN_NAME, TOOL_MARKER};
use crate::output::Secrets;
use crate::process::{Environment, Exit, Launch, find_program, run_helper};
use crate::text::{clip, escape};

/// Set for the Gemini CLI. An mcp-cli that finds it set was started by that CLI, and stops.
pub const GEMINI_MARKER: &str = "MCP_CLI_INSIDE_GEMINI";

const DENY_ALL: &str = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n";

/// Either policy flag can be ignored on some systems, so both are given. A policy doesn't stop
/// servers from starting; a list that names none does. stdin must be ready within a second.
const SCRIPT: &str = r#"exec "$1" --output-format json --model "$2" --admin-policy "$3/deny.toml" --policy "$3/deny.toml" \
    --allowed-mcp-server-names mcp-cli-none --extensions none <"$3/prompt" 2>"$3/stderr""#;

/// All that the CLI takes from a project's `.env` when it doesn't trust the project. Others could name
/// another host, as for its telemetry, or code for Node to load.
const HARMLESS_FROM_PROJECT: [&str; 4] = [
    GEMINI_KEY_NAMES[0],
    GEMINI_KEY_NAMES[1],
    "GOOGLE_CLOUD_PROJECT",
    "GOOGLE_CLOUD_LOCATION",
];

/// Every process has these, so no `.env` is what set them.
const ALWAYS_SET: [&str; 2] = ["PATH", "HOME"];

/// The least that every 2.5 model accepts.
const SMALL_THINKING_BUDGET: usize = 512;

pub(super) struct Cli {
    program: PathBuf,
    environment: Environment,
    /// Under the user's cache, since the CLI loads any `.env` above its folder, as in `/tmp`.
    folder: Option<PathBuf>,
    secrets: Arc<Secrets>,
    meter: Meter,
}

impl Cli {
    pub fn new(
        variables: &Variables,
        secrets: Arc<Secrets>,
        meter: Meter,
    ) -> Result<Self, Failure> {
        let mut environment = Environment::default();
        for name in variables.set_by_project() {
            if !HARMLESS_FROM_PROJECT.contains(&name.as_str())
                && !ALWAYS_SET.contains(&name.as_str())
            {
                environment.unset(&name);
            }
        }
        // Unlike `--skip-trust`, the first makes the workspace's settings apply.
        for name in [
            "GEMINI_CLI_TRUST_WORKSPACE",
            "GEMINI_CLI_NO_RELAUNCH",
            "NO_BROWSER",
            GEMINI_MARKER,
            TOOL_MARKER,
        ] {
            environment.set(name, "true");
        }
        environment.unset(TOKEN_NAME);
        if let Some((_, key)) = variables.key() {
            environment.set("GEMINI_API_KEY", key);
        }
        // From the server's own `PATH`: no config can put another program in its place.
        let program = find_program("gemini", environment.get("PATH"), &std::env::temp_dir());
        Ok(Self {
            program: program
                .filter(|program| program.is_absolute())
                .ok_or(Failure::NoCli)?,
            folder: crate::paths::own_folder(environment.get("XDG_CACHE_HOME"), ".cache"),
            environment,
            secrets,
            meter,
        })
    }

    async fn run(&self, prompt: &Prompt, settings: &Settings) -> Result<Completion, Failure> {
        let not_started = |error: &dyn std::fmt::Display| Failure::CliNotStarted(error.to_string());
        let (workspace, scratch) = prepare(self.folder.as_deref(), prompt, settings)
            .map_err(|error| not_started(&error))?;
        let mut environment = self.environment.clone();
        environment.set("GEMINI_SYSTEM_MD", scratch.path().join("system.md"));
        // After an API error the CLI writes the prompt there.
        for name in ["TMPDIR", "TEMP", "TMP"] {
            environment.set(name, scratch.path());
        }
        environment.set("PWD", &workspace);
        // It falls back to other models by itself, so it is given one.
        let model = &settings.models[0];
        let words = [
            SCRIPT,
            "mcp-cli",
            &self.program.to_string_lossy(),
            model,
            &scratch.path().to_string_lossy(),
        ];
        let launch = Launch {
            shell: None,
            words: words.map(String::from).into(),
            folder: workspace,
            environment,
            sandbox: None,
            stdin: crate::process::StdinKind::Empty,
        };
        let output = run_helper(&launch, LARGEST_RESPONSE)
            .await
            .map_err(|error| not_started(&error))?;
        check_size(output.bytes.len())?;
        let exit = output.exit.ok_or(Failure::Stopped)?;
        let result = last_object(&String::from_utf8_lossy(&output.bytes));
        let used = || result["stats"]["models"].as_object().into_iter().flatten();
        used().for_each(|(_, usage)| self.meter.add(&usage["tokens"]["total"]));
        match result["response"].as_str() {
            // It exits with 0 after a blocked prompt too.
            Some(text) if exit == Exit::Code(0) && result.get("error").is_none() => {
                Ok(Completion {
                    text: text.into(),
                    model: used().next_back().map_or(model, |(model, _)| model).clone(),
                })
            }
            _ => {
                let stderr =
                    crate::config::read_text(&scratch.path().join("stderr")).unwrap_or_default();
                Err(self.failure(exit, &result, &stderr))
            }
        }
    }

    fn failure(&self, exit: Exit, result: &Value, stderr: &str) -> Failure {
        let from_stderr = last_object(stderr);
        let error = result.get("error").unwrap_or(&from_stderr["error"]);
        let said = error["message"].as_str().or(stderr.trim().lines().last());
        let said = self.secrets.mask(said.unwrap_or("it gave no answer"));
        let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
        Failure::CliFailed {
            ending: exit.to_string(),
            said: escape(&clip(&said, 300)),
        }
    }
}

impl Backend for Cli {
    fn describe(&self, settings: &Settings) -> String {
        format!("{} with {}", self.program.display(), settings.models[0])
    }

    fn answer<'a>(
        &'a self,
        prompt: &'a Prompt,
        settings: &'a Settings,
    ) -> BoxFuture<'a, Result<Completion, Failure>> {
        Box::pin(settings.in_time(self.run(prompt, settings)))
    }
}

/// Its JSON comes after any warnings and stack traces.
fn last_object(text: &str) -> Value {
    let start = text.rfind("\n{").map_or(0, |at| at + 1);
    structured(&text[start..]).unwrap_or_default()
}

/// The folder to run in, which holds nothing that `@path` could send, and one for this call's files.
fn prepare(
    cache: Option<&Path>,
    prompt: &Prompt,
    settings: &Settings,
) -> io::Result<(PathBuf, tempfile::TempDir)> {
    let cache = cache.ok_or(io::ErrorKind::NotFound)?;
    // The CLI gives a 2.x model a budget, and the service refuses a level beside one.
    let (kind, thinking) = if settings.models[0].starts_with("gemini-2") {
        (
            "-budget",
            json!({ "thinkingBudget": SMALL_THINKING_BUDGET, "includeThoughts": false }),
        )
    } else {
        (
            "",
            json!({ "thinkingLevel": "LOW", "includeThoughts": false }),
        )
    };
    // The CLI keeps a history for each folder that it has run in, so the folder is reused.
    let workspace = cache.join(format!("gemini-{}{kind}", settings.max_output_tokens));
    crate::paths::create_private_folder(&workspace.join(".gemini"))?;
    let scratch = tempfile::tempdir_in(cache)?;
    let generation =
        json!({ "maxOutputTokens": settings.max_output_tokens, "thinkingConfig": thinking });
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

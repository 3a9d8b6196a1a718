//! `mcp-cli check`

mod lints;
mod shell_lints;

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use super::project::Project;
use super::terminal::{self, CAUTION, SUCCESS};
use super::{Error, Outcome};
use crate::config::{Problem, Severity, Snapshot, object_schema};
use crate::gemini::{Client, Prompt};
use crate::text::count;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Make one small request, to see that Gemini answers
    #[arg(long)]
    online: bool,
}

pub async fn run(options: Options, config: Option<PathBuf>) -> Outcome {
    let project = Project::find(config)?;
    let snapshot = match project.load() {
        Err(Error::Config(error)) if error.was_read() => {
            Error::Config(error).report();
            return Ok(1);
        }
        loaded => loaded?,
    };
    let mut warnings = lints::warnings(&snapshot, &project.approvals());
    let client = Client::new(&Arc::default(), &snapshot);
    let mut report = String::new();
    match client.readiness() {
        _ if !snapshot.uses_gemini => {}
        Ok(how) => report = format!("Gemini is ready: {how}\n"),
        Err(reason) => warnings.push(Problem::at(
            gemini_place(&snapshot),
            "Gemini is not ready",
            reason,
        )),
    }
    if !warnings.is_empty() {
        terminal::note(format_args!(
            "{}\n",
            snapshot
                .source
                .render(&warnings, Severity::Warning)
                .trim_end()
        ));
    }
    let (style, verdict) = if warnings.is_empty() {
        (SUCCESS, "no problems".into())
    } else {
        (CAUTION, count(warnings.len(), "warning"))
    };
    let (path, commands) = (
        snapshot.source.shown_path(),
        count(snapshot.commands.len(), "command"),
    );
    let printed = terminal::print(format_args!(
        "{report}{path}: {commands}, {style}{verdict}{style:#}\n"
    ));
    if options.online {
        ask_once(&client).await?;
    }
    if options.strict && !warnings.is_empty() {
        Ok(1)
    } else {
        printed.map(|()| 0)
    }
}

fn gemini_place(snapshot: &Snapshot) -> String {
    let own = snapshot
        .commands
        .iter()
        .find(|command| command.own.settings.explain.is_some());
    let top = if snapshot.top.settings.explain.is_some() {
        "/explain"
    } else {
        "/gemini"
    };
    own.map_or(top.into(), |command| format!("{}/explain", command.place))
}

async fn ask_once(client: &Client) -> Result<(), Error> {
    let secrets = client.snapshot.secrets();
    let schema = object_schema(json!({ "summary": { "type": "string" } }), &["summary"]).into();
    let spinner = terminal::spinner("asking Gemini");
    let answer = client
        .ask(&Prompt {
            instructions: "Answer with the summary \"ok\".",
            data: secrets.mask("{}"),
            schema,
        })
        .await;
    drop(spinner);
    let (_, model) = answer.map_err(|reason| {
        Error::Failed(format!("Gemini did not answer: {}", secrets.mask(&reason)))
    })?;
    terminal::print(format_args!(
        "Gemini answered: {}, {}\n",
        secrets.mask(&model),
        count(client.tokens_spent(), "token")
    ))
}

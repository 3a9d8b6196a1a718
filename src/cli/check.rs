//! `mcp-cli check`

mod lints;
mod notes;
mod shell_lints;

use std::path::PathBuf;

use serde_json::json;

use super::project::Project;
use super::session::{Consent, Session};
use super::terminal::{self, CAUTION, SUCCESS};
use super::{Error, Outcome};
use crate::call::{Body, Reply};
use crate::config::{Platform, Problem, Severity, Snapshot, load_for, object_schema};
use crate::gemini::{Client, Prompt, readiness};
use crate::policy::{Halt, Request};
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
    let snapshot = match project
        .load()
        .and_then(|snapshot| check_other_systems(&project, &snapshot).map(|()| snapshot))
    {
        Err(Error::Config(error)) if error.was_read() => {
            Error::Config(error).report();
            return Ok(1);
        }
        loaded => loaded?,
    };
    let approvals = project.approvals(&snapshot);
    let mut warnings = lints::warnings(&snapshot, &approvals);

    let mut report = String::new();
    match readiness(&snapshot) {
        _ if !snapshot.uses_gemini => {}
        Ok(how) => report = format!("Gemini is ready: {how}\n"),
        Err(reason) => warnings.push(Problem::at(
            gemini_place(&snapshot),
            "Gemini is not ready",
            reason.to_string(),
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
    for note in notes::notes(&snapshot, &approvals)
        .into_iter()
        .chain(super::install::notes(&project.launch_folder))
    {
        report += &format!("note: {note}\n");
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
        let session = Session::new(&project, snapshot, "mcp-cli check", Consent::AskOnTerminal);
        let outcome = session
            .cancel
            .run_until_cancelled(try_gemini(&session))
            .await;
        if let interrupted @ 1.. = session.finish(outcome.unwrap_or(Ok(1))).await? {
            return Ok(interrupted);
        }
    }
    if options.strict && !warnings.is_empty() {
        Ok(1)
    } else {
        printed.map(|()| 0)
    }
}

fn check_other_systems(project: &Project, snapshot: &Snapshot) -> Result<(), Error> {
    for platform in Platform::ALL
        .into_iter()
        .filter(|platform| *platform != Platform::CURRENT && snapshot.source.may_have_blocks())
    {
        if let Err(error) = load_for(
            platform,
            Default::default(),
            &project.config,
            &project.launch_folder,
        ) {
            terminal::note(format_args!("As `{}` reads the config:\n", platform.key()));
            return Err(Error::Config(error));
        }
    }
    Ok(())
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

async fn try_gemini(session: &Session) -> Outcome {
    let request = Request::new(
        session.snapshot.clone(),
        "check --online",
        Default::default(),
    );
    let reply = session
        .perform(request, &session.caller(), |request| {
            ask_once(session, request)
        })
        .await;
    if reply.is_error {
        return Err(Session::error_of(&reply));
    }
    let ending = reply.request.secrets.mask(&reply.ending);
    terminal::print(format_args!("{ending}, {}\n", count(reply.tokens, "token"))).map(|()| 0)
}

async fn ask_once(session: &Session, request: Request) -> Result<Reply, Halt> {
    let client = Client::new(
        &session.host.gemini,
        session.host.gate.admit_gemini(&request)?,
    );
    let prompt = Prompt {
        instructions: "Answer with the summary \"ok\".",
        data: request.secrets.mask("{}"),
        schema: object_schema(json!({ "summary": { "type": "string" } }), &["summary"]).into(),
    };
    let _spinner = terminal::spinner("asking Gemini");
    let reply = match client.ask(&prompt, &client.settings()).await {
        Ok(answer) => {
            let model = answer.model;
            Reply::success(format!("Gemini answered: {model}"), Vec::new(), Body::None)
        }
        Err(failure) => Reply::failure(format!("Gemini did not answer: {failure}")),
    };
    Ok(Reply {
        tokens: client.tokens_spent(),
        ..reply
    })
}

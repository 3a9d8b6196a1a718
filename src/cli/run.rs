//! `mcp-cli run`

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::live_output::{LiveOutput, stdout_outlet};
use super::project::Project;
use super::session::{Consent, Session};
use super::terminal::{self, FAILURE};
use super::{Error, Outcome};
use crate::call::{AsAgent, Caller, Finding, Recorded, Waiter, Work, call_command};
use crate::config::{Command, Explain, Mode};
use crate::outlet::Outlet;
use crate::policy::Request;
use crate::process::Exit;
use crate::runs::{Ending, Observers, Run};
use crate::sync::off_thread;
use crate::text::quote;

/// How long an interrupted run waits for a reader of stdout.
const LAST_WRITES: std::time::Duration = std::time::Duration::from_millis(500);

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The command's name
    name: String,
    #[arg(value_name = "ARG=VALUE")]
    arguments: Vec<String>,
    /// Print the reply that an agent would get
    #[arg(long)]
    as_agent: bool,
    /// Have Gemini explain the output
    #[arg(long)]
    explain: bool,
    /// Run a `confirm` or `dangerous` command without asking
    #[arg(short, long)]
    yes: bool,
}

pub async fn run(options: Options, config: Option<PathBuf>) -> Outcome {
    let project = Project::find(config)?;
    let session = Session::new(
        &project,
        project.load()?,
        "mcp-cli run",
        Consent::of_flag(options.yes),
    );
    let command = session.command(&options.name)?;
    let request = Request::new(
        session.snapshot.clone(),
        &command.name,
        arguments(command, &options.arguments)?,
    );
    let caller = session
        .caller()
        .explaining(options.explain.then_some(Explain::Always));
    let outcome = if options.as_agent {
        as_agent(&session, request, command, &caller).await
    } else {
        live(&session, request, command, &caller).await
    };
    session.finish(outcome).await
}

fn arguments(command: &Command, words: &[String]) -> Result<Map<String, Value>, Error> {
    let mut arguments = Map::new();
    for word in words {
        let example = command
            .arguments
            .first()
            .map_or("NAME", |argument| &argument.name);
        let (name, value) = word
            .split_once('=')
            .ok_or_else(|| format!("{} names no argument. Write {example}=VALUE", quote(word)))?;
        let is_list = command
            .arguments
            .iter()
            .any(|argument| argument.list && argument.name == name);
        match arguments.get_mut(name) {
            Some(Value::Array(items)) => items.push(value.into()),
            Some(_) => {
                return Err(format!("{} is given twice, and is not a list", quote(name)).into());
            }
            None => drop(arguments.insert(
                name.into(),
                if is_list {
                    vec![value].into()
                } else {
                    value.into()
                },
            )),
        }
    }
    Ok(arguments)
}

async fn as_agent(
    session: &Session,
    request: Request,
    command: &Arc<Command>,
    caller: &Caller,
) -> Outcome {
    let attempt = |request| async {
        let _spinner = terminal::spinner(&command.name);
        call_command(&session.host, request, command, caller, &AsAgent).await
    };
    let reply = session.perform(request, caller, attempt).await;
    let text = reply.render(&session.host.runs).await.text;
    off_thread(move || terminal::print(format_args!("{}\n", text.trim_end_matches('\n')))).await?;
    Ok(match reply.run().and_then(|run| run.outcome()) {
        Some(outcome) => exit_code(&outcome),
        None if reply.is_error => 2,
        None => 0,
    })
}

/// Shows the output as it comes, and waits for the end, even of a command that stays up.
struct Live(Arc<Outlet>);

impl Waiter for Live {
    fn observers(&self) -> Option<Observers> {
        let echo = Box::new(LiveOutput::new(self.0.clone()));
        Some(Observers {
            patterns: Vec::new(),
            echo: Some((echo, self.0.clone())),
        })
    }

    async fn wait(&self, run: &Arc<Run>, work: &Work) -> Finding {
        if work
            .command()
            .is_some_and(|command| command.mode == Mode::Repl)
        {
            tokio::spawn(forward_input(run.clone()));
        }
        run.ended().await;
        Finding::Ended
    }
}

async fn live(
    session: &Session,
    request: Request,
    command: &Arc<Command>,
    caller: &Caller,
) -> Outcome {
    let waiter = Live(stdout_outlet(session.interrupter()));
    let attempt = |request| call_command(&session.host, request, command, caller, &waiter);
    let reply = session.perform(request, caller, attempt).await;
    if session
        .cancel
        .run_until_cancelled(waiter.0.emptied())
        .await
        .is_none()
    {
        // What the command printed as it was stopped.
        let _ = tokio::time::timeout(LAST_WRITES, waiter.0.emptied()).await;
        return Ok(1);
    }
    let Some(outcome) = reply.run().and_then(|run| run.outcome()) else {
        return Err(Session::error_of(&reply));
    };
    report(&reply, &outcome);
    Ok(exit_code(&outcome))
}

fn report(reply: &Recorded, outcome: &crate::runs::Outcome) {
    let Request { secrets, tool, .. } = &reply.request;
    outcome
        .steps
        .iter()
        .for_each(|step| terminal::note(secrets.mask(step)));
    if !outcome.succeeded {
        terminal::note(format_args!(
            "{FAILURE}error{FAILURE:#}: {tool}: {}",
            secrets.mask(&outcome.headline())
        ));
    }
    reply
        .footer
        .iter()
        .for_each(|line| terminal::note(secrets.mask(line)));
}

async fn forward_input(run: Arc<Run>) {
    // A line editor that is still starting throws away what was typed ahead.
    run.ready(None).await;
    while let Some(keyboard) = run.input() {
        let Some(line) = off_thread(|| terminal::prompt("")).await else {
            return keyboard.end().await;
        };
        let answer = run.next_answer();
        if keyboard.send(format!("{line}\n").as_bytes()).await.is_err() {
            return;
        }
        let _ = tokio::time::timeout(Run::LONGEST_WAIT_FOR_READY, answer).await;
    }
}

/// The command's own, or what `timeout` and a shell use for the same ending.
fn exit_code(outcome: &crate::runs::Outcome) -> u8 {
    match &outcome.ending {
        _ if outcome.succeeded => 0,
        Ending::Exited(Exit::Code(0)) => 1,
        Ending::Exited(exit) => exit.code().try_into().unwrap_or(1),
        Ending::TimedOut { .. } => 124,
        Ending::NotStarted(_) => 127,
        _ => 1,
    }
}

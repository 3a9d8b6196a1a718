//! `mcp-cli run`

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::project::Project;
use super::session::Session;
use super::terminal::{self, FAILURE, LiveOutput};
use super::{Error, Outcome};
use crate::call::{Caller, Reply, Showing, Waited};
use crate::config::{Command, Explain, Mode};
use crate::policy::{Halt, Request};
use crate::process::Exit;
use crate::runs::{Ending, Run};
use crate::text::quote;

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
    let session = Session::new(&project, project.load()?, "mcp-cli run", options.yes);
    let command = session.command(&options.name)?;
    let request = Request::new(
        session.snapshot.clone(),
        &command.name,
        arguments(command, &options.arguments)?,
    );
    let caller = Caller {
        explain: options.explain.then_some(Explain::Always),
        ..session.caller()
    };
    let outcome = if options.as_agent {
        as_agent(&session, request, command, &caller).await
    } else {
        live(&session, &request, command, &caller).await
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
    mut request: Request,
    command: &Arc<Command>,
    caller: &Caller,
) -> Outcome {
    let reply = loop {
        let spinner = terminal::spinner(&command.name);
        let called = session.host.call_command(&request, command, caller).await;
        drop(spinner);
        let settled = match called {
            Ok(reply) => break reply,
            Err(Halt::Refused(reason)) => Err(reason),
            Err(Halt::Ask(mut question)) => {
                let answer = session.answer(&mut question).await;
                session.host.gate.settle(*question, answer, None)
            }
        };
        match settled {
            Ok(agreed) => request = agreed,
            Err(reason) => break Reply::refusal(&reason),
        }
    };
    let response = session.host.deliver(&request, caller, &reply, None);
    terminal::print(format_args!("{}\n", response.text.trim_end_matches('\n')))?;
    Ok(reply
        .run()
        .and_then(|run| run.outcome())
        .map_or(if reply.is_error { 2 } else { 0 }, |outcome| {
            exit_code(&outcome)
        }))
}

async fn live(
    session: &Session,
    request: &Request,
    command: &Arc<Command>,
    caller: &Caller,
) -> Outcome {
    let permit = session.admit(request, command).await?;
    let interrupt = session.interrupter();
    let run = session.host.runs.start(&permit, |transcript| {
        transcript.echo_to(Box::new(LiveOutput::new(interrupt)))
    });
    if command.mode == Mode::Repl {
        tokio::spawn(forward_input(run.clone()));
    }
    let outcome = match caller.wait(&run, None, run.ended()).await {
        Waited::Done(outcome) => outcome,
        Waited::Cancelled | Waited::OutOfTime => run.stop().await,
    };
    let mut reply = Reply::finished(&run, &outcome, Showing::Excerpt);
    session
        .host
        .explain(request, &permit.plan, caller, &mut reply)
        .await;
    session.host.record(request, caller, &reply);
    if !session.cancel.is_cancelled() {
        outcome.steps.iter().for_each(terminal::note);
        if !outcome.succeeded {
            terminal::note(format_args!(
                "{FAILURE}error{FAILURE:#}: {}: {}",
                command.name,
                run.secrets.mask(&outcome.headline())
            ));
        }
        reply
            .footer
            .iter()
            .for_each(|line| terminal::note(run.secrets.mask(line)));
    }
    Ok(exit_code(&outcome))
}

async fn forward_input(run: Arc<Run>) {
    const END_OF_INPUT: &str = "\x04";
    // A line editor that is still starting throws away what was typed ahead.
    run.ready(None).await;
    while let Some(keyboard) = run.input() {
        let line = tokio::task::spawn_blocking(|| terminal::prompt(""))
            .await
            .ok()
            .flatten();
        let answer = run.next_answer();
        let text = line
            .as_ref()
            .map_or(END_OF_INPUT.into(), |line| format!("{line}\n"));
        if keyboard.send(text.as_bytes()).await.is_err() || line.is_none() {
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

//! `mcp-cli ask`

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Map;

use super::project::Project;
use super::session::{Consent, Session};
use super::{Error, Outcome, terminal};
use crate::call::{Nobody, Opening, perform};
use crate::policy::Request;
use crate::tools::{GeminiMemory, ask_gemini};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// What to find out or do. With none, each line of stdin is one, and can build on the last
    instruction: Vec<String>,
}

pub async fn run(options: Options, config: Option<PathBuf>) -> Outcome {
    let project = Project::find(config)?;
    let snapshot = project.load()?;
    let gate = project.gate_for_agent(&snapshot);
    let (session, memory) = (
        Session::with_gate(
            &project,
            snapshot,
            gate,
            "mcp-cli ask",
            Consent::AskOnTerminal,
        ),
        Arc::default(),
    );
    let mut outcome = Ok(0);
    if options.instruction.is_empty() {
        while let Some(line) = session
            .prompt(if terminal::can_ask() { "ask> " } else { "" })
            .await
        {
            if !line.trim().is_empty() {
                outcome = Ok(ask(&session, &memory, line)
                    .await
                    .unwrap_or_else(Error::report));
            }
        }
    } else {
        outcome = ask(&session, &memory, options.instruction.join(" ")).await;
    }
    session.finish(outcome).await
}

async fn ask(session: &Session, memory: &Arc<GeminiMemory>, instruction: String) -> Outcome {
    let request = Request::new(
        session.snapshot.clone(),
        "ask",
        Map::from_iter([("instruction".into(), instruction.into())]),
    );
    let (caller, spinner) = (session.caller(), terminal::spinner("asking Gemini"));
    let caller = &caller;
    let attempt =
        |request| async move { ask_gemini(&session.host, memory, &request, caller).await };
    let Ok(reply) = perform(
        &session.host,
        Opening::New(request),
        caller,
        &Nobody,
        attempt,
    )
    .await;
    drop(spinner);
    if let Some(run) = reply.run() {
        terminal::print(
            run.transcript()
                .view()
                .page(1..=u64::MAX, 0, usize::MAX)
                .text,
        )?;
    }
    if reply.is_error {
        Err(Error::Failed(
            session.snapshot.secrets().mask(&reply.ending).into(),
        ))
    } else {
        Ok(0)
    }
}

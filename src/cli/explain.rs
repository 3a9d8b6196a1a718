//! `mcp-cli explain`

use std::io::{IsTerminal, Read};
use std::path::PathBuf;
use std::sync::Arc;

use super::project::{Project, current_folder};
use super::session::Session;
use super::terminal::{self, LiveOutput};
use super::{Error, Outcome};
use crate::call::{Body, Reply};
use crate::config::{SEARCHED_NAMES, Snapshot};
use crate::gemini::{Client, Subject};
use crate::output::{Store, Transcript, View};
use crate::policy::Request;

pub async fn run(config: Option<PathBuf>) -> Outcome {
    if std::io::stdin().is_terminal() {
        return Err(
            "there is nothing to explain. Pipe some output in: cargo build 2>&1 | mcp-cli explain"
                .into(),
        );
    }
    let (project, snapshot) = match Project::find_if_any(config)? {
        Some(project) => project.load().map(|snapshot| (project, snapshot))?,
        None => {
            let project = Project::at(SEARCHED_NAMES[0].as_ref(), current_folder()?);
            let snapshot = Arc::new(Snapshot::empty(&project.config, &project.launch_folder));
            (project, snapshot)
        }
    };
    let session = Session::new(&project, snapshot, "mcp-cli explain", false);
    let outcome = session.cancel.run_until_cancelled(explain(&session)).await;
    session.finish(outcome.unwrap_or(Ok(1))).await
}

async fn explain(session: &Session) -> Outcome {
    let (secrets, interrupt) = (session.snapshot.secrets(), session.interrupter());
    let mut transcript = Transcript::new(secrets.clone(), Store::new());
    transcript.echo_to(Box::new(LiveOutput::new(interrupt)));
    let read = tokio::task::spawn_blocking(|| pass_input_through(transcript))
        .await
        .map_err(std::io::Error::other)
        .flatten();
    let output = read.map_err(|error| format!("can't read stdin: {error}"))?;
    if output.bytes() == 0 {
        return Err(
            "there is nothing to explain: the input was empty. Errors go to stderr, so add 2>&1 before the pipe".into(),
        );
    }
    let (request, caller) = (
        Request::new(session.snapshot.clone(), "explain", Default::default()),
        session.caller(),
    );
    session
        .host
        .gate
        .admit_gemini(&request)
        .map_err(|halt| halt.into_refusal())?;
    let client = Client::new(&session.host.gemini, &session.snapshot);
    let spinner = terminal::spinner("asking Gemini");
    let explained = client
        .explain(&Subject {
            command: "unknown",
            ending: "unknown",
            failed: true,
            output,
            first_line: 1,
            secrets,
        })
        .await;
    drop(spinner);
    let reply = explained.as_ref().map_or_else(
        |reason| Reply::failure(reason.clone()),
        |_| Reply::success("explained", Vec::new(), Body::None),
    );
    session.host.record(
        &request,
        &caller,
        &Reply {
            tokens: client.tokens_spent(),
            ..reply
        },
    );
    let explanation = explained.map_err(|reason| {
        Error::Failed(format!(
            "no explanation from Gemini: {}",
            secrets.mask(&reason)
        ))
    })?;
    terminal::print(format_args!("\n{}\n", secrets.mask(&explanation))).map(|()| 0)
}

fn pass_input_through(mut transcript: Transcript) -> std::io::Result<View> {
    let mut buffer = vec![0; 64 * 1024];
    while let length @ 1.. = std::io::stdin().read(&mut buffer)? {
        transcript.write(&buffer[..length]);
    }
    transcript.flush();
    Ok(transcript.view())
}

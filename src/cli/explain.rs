//! `mcp-cli explain`

use std::io::{IsTerminal, Read};
use std::path::PathBuf;
use std::sync::Arc;

use super::live_output::{LiveOutput, stdout_outlet};
use super::project::{Project, current_folder};
use super::session::{Consent, Session};
use super::{Outcome, terminal};
use crate::call::{Body, Reply};
use crate::config::{SEARCHED_NAMES, Snapshot};
use crate::gemini::{Client, Subject};
use crate::output::{Status, Store, Transcript};
use crate::policy::{Halt, Request};
use crate::sync::off_thread;

const READ_BYTES: usize = 64 * 1024;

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
    let session = Session::new(
        &project,
        snapshot,
        "mcp-cli explain",
        Consent::AskOnTerminal,
    );
    let outcome = session.cancel.run_until_cancelled(explain(&session)).await;
    session.finish(outcome.unwrap_or(Ok(1))).await
}

async fn explain(session: &Session) -> Outcome {
    let transcript = pass_input_through(session)
        .await
        .map_err(|error| format!("can't read stdin: {error}"))?;
    if transcript.view().bytes() == 0 {
        return Err("there is nothing to explain: the input was empty. Errors go to stderr, so add 2>&1 before the pipe".into());
    }
    let request = Request::new(session.snapshot.clone(), "explain", Default::default());
    let reply = session
        .perform(request, &session.caller(), |request| {
            ask_gemini(session, request, &transcript)
        })
        .await;
    if reply.is_error {
        return Err(Session::error_of(&reply));
    }
    let explanation = reply.request.secrets.mask(&reply.footer.concat());
    terminal::print(format_args!("\n{explanation}\n")).map(|()| 0)
}

async fn ask_gemini(
    session: &Session,
    request: Request,
    transcript: &Transcript,
) -> Result<Reply, Halt> {
    let client = Client::new(
        &session.host.gemini,
        session.host.gate.admit_gemini(&request)?,
    );
    let _spinner = terminal::spinner("asking Gemini");
    let subject = Subject {
        command: "unknown".into(),
        ending: "unknown".into(),
        status: Status::Failed,
        output: transcript.view(),
        first_line: 1,
        secrets: request.secrets,
    };
    let reply = match subject.explain(&client, &client.settings()).await {
        Ok(explanation) => Reply {
            footer: vec![explanation],
            ..Reply::success("explained", Vec::new(), Body::None)
        },
        Err(failure) => Reply::failure(format!("no explanation from Gemini: {failure}")),
    };
    Ok(Reply {
        tokens: client.tokens_spent(),
        ..reply
    })
}

async fn pass_input_through(session: &Session) -> std::io::Result<Transcript> {
    let outlet = stdout_outlet(session.interrupter());
    let mut transcript = Transcript::new(session.snapshot.secrets().clone(), Store::new());
    transcript.echo_to(Box::new(LiveOutput::new(outlet.clone())));
    loop {
        let chunk = off_thread(|| {
            let mut chunk = vec![0; READ_BYTES];
            let length = std::io::stdin().read(&mut chunk)?;
            chunk.truncate(length);
            Ok::<_, std::io::Error>(chunk)
        })
        .await?;
        if chunk.is_empty() {
            break;
        }
        transcript.write(&chunk);
        outlet.room().await;
    }
    transcript.flush();
    outlet.emptied().await;
    Ok(transcript)
}

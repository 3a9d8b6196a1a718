//! The built-ins that act on a live run: stopping it, and typing into it.

use std::time::Duration;

use serde_json::json;

use super::Tool;
use super::input::Input;
use super::run_lookup::{find_run, tell_status};
use crate::call::{Body, Caller, Host, Reply, Waited};
use crate::config::{Risk, object_schema};
use crate::policy::{Halt, Refusal, Request, version};
use crate::runs::Run;

/// The same as for an argument.
const LONGEST_INPUT: usize = 64 * 1024;

/// A program that takes nothing for this long isn't reading.
const LONGEST_WRITE: Duration = Duration::from_secs(5);

pub fn stop_run_tool() -> Tool {
    let properties = json!({ "run": { "type": "string", "description": "The ID after run= in an earlier reply." } });
    Tool::new(
        "stop_run",
        "Stop a run, and everything that it started.",
        object_schema(properties, &["run"]),
        Risk::Normal,
    )
}

pub fn send_input_tool() -> Tool {
    let properties = json!({
        "run": { "type": "string", "description": "The ID after run= in the repl's reply." },
        "text": { "type": "string", "description": "What to type. Enter is added, unless it ends in a newline. \\u0003 alone is Ctrl-C." },
    });
    let description = "Type a line into a running repl, and get its answer.";
    Tool::new(
        "send_input",
        description,
        object_schema(properties, &["run", "text"]),
        Risk::Normal,
    )
}

pub async fn stop_run(host: &Host, request: &Request, input: &Input) -> Result<Reply, Refusal> {
    let run = find_run(host, request, input)?;
    let was_live = run.outcome().is_none();
    run.stop().await;
    let status = tell_status(host, &run);
    let heading = if was_live {
        format!("stopped {}", run.tool)
    } else {
        status
    };
    Ok(Reply::success(
        "stopped",
        vec![heading],
        Body::take_news(&run),
    ))
}

pub async fn send_input(
    host: &Host,
    request: &Request,
    input: &Input,
    caller: &Caller,
) -> Result<Reply, Halt> {
    let run = find_run(host, request, input)?;
    let text = input.required("text");
    if text.len() > LONGEST_INPUT {
        return Err(Refusal::InputTooLong.into());
    }
    let keyboard = run.input().ok_or_else(|| match run.outcome() {
        Some(_) => Refusal::ReplEnded {
            status: tell_status(host, &run),
        },
        None => Refusal::NotARepl(run.tool.clone()),
    })?;
    let started_as = host
        .runs
        .detached
        .identity_of(&run)
        .map(|identity| identity.version);
    let command = request
        .snapshot
        .command(&run.tool)
        .filter(|command| started_as == Some(version(&request.snapshot, command)));
    let command = command.ok_or_else(|| Refusal::ReplChanged(run.tool.clone()))?;
    host.gate.admit_input(request, command, text)?;
    host.journal.started(request, &caller.client).await;

    let answer = run.next_answer();
    let is_control_key = matches!(text.as_bytes(), [byte] if byte.is_ascii_control());
    let line = if is_control_key || text.ends_with('\n') {
        text.to_owned()
    } else {
        format!("{text}\n")
    };
    let sent = tokio::time::timeout(LONGEST_WRITE, keyboard.send(line.as_bytes())).await;
    if let Err(error) = sent.unwrap_or_else(|_| Err(std::io::Error::other("it isn't reading"))) {
        return Ok(Reply::failure(format!(
            "can't type into `{}`: {error}",
            run.tool
        )));
    }
    let waited = caller
        .wait(&run, caller.within(Run::LONGEST_WAIT_FOR_READY), answer)
        .await;
    let is_settled = matches!(waited, Waited::Done(())) && run.outcome().is_none();
    let heading = if is_settled {
        Vec::new()
    } else {
        vec![tell_status(host, &run)]
    };
    Ok(Reply::success("answered", heading, Body::take_news(&run)))
}

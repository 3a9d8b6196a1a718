//! The built-ins that act on a live run: stopping it, and typing into it.

use std::time::Duration;

use serde_json::json;

use super::Tool;
use super::input::Input;
use super::read_output::{find_run, status};
use crate::call::{Body, Caller, Host, Reply, Waited};
use crate::config::{Risk, object_schema};
use crate::policy::{Halt, Request, version};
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

pub async fn stop_run(host: &Host, input: &Input) -> Result<Reply, String> {
    let run = find_run(host, input)?;
    let was_live = run.outcome().is_none();
    run.stop().await;
    let status = status(host, &run);
    let heading = if was_live {
        format!("stopped {}", run.tool)
    } else {
        status
    };
    Ok(Reply::success("stopped", vec![heading], Body::news(&run)))
}

pub async fn send_input(
    host: &Host,
    request: &Request,
    input: &Input,
    caller: &Caller,
) -> Result<Reply, Halt> {
    let (run, text) = (find_run(host, input)?, input.required("text"));
    if text.len() > LONGEST_INPUT {
        return Err(String::from("`text` is over the limit of 64 KiB. Send it in parts.").into());
    }
    let keyboard = run.input().ok_or_else(|| match run.outcome() {
        Some(_) => format!("{}. Call it again to start it anew.", status(host, &run)),
        None => format!(
            "`{}` takes no input: only a command with \"repl\": true does.",
            run.tool
        ),
    })?;
    let started_as = host.runs.identity_of(&run).map(|identity| identity.version);
    let command = request
        .snapshot
        .command(&run.tool)
        .filter(|command| started_as == Some(version(&request.snapshot, command)));
    let command = command.ok_or_else(|| {
        format!(
            "the config no longer has `{}` as it was started. Call it again to restart it.",
            run.tool
        )
    })?;
    host.gate.admit_input(request, command, text)?;

    let answer = run.next_answer();
    let is_control_key = matches!(text.as_bytes(), [byte] if byte.is_ascii_control());
    let line = if is_control_key || text.ends_with('\n') {
        text.to_owned()
    } else {
        format!("{text}\n")
    };
    let sent = tokio::time::timeout(LONGEST_WRITE, keyboard.send(line.as_bytes())).await;
    sent.unwrap_or_else(|_| Err(std::io::Error::other("it isn't reading")))
        .map_err(|error| format!("can't type into `{}`: {error}", run.tool))?;
    let waited = caller
        .wait(&run, caller.within(Run::LONGEST_WAIT_FOR_READY), answer)
        .await;
    let is_settled = matches!(waited, Waited::Done(())) && run.outcome().is_none();
    Ok(Reply::success(
        "answered",
        (!is_settled)
            .then(|| status(host, &run))
            .into_iter()
            .collect(),
        Body::news(&run),
    ))
}

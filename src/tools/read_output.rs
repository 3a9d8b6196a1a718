//! The built-in that reads a run's output.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::Tool;
use super::input::Input;
use crate::call::{Body, Caller, Host, Reply};
use crate::config::{Risk, object_schema};
use crate::output::search_pattern;
use crate::runs::Run;
use crate::text::{count, elapsed, quote};

const LONGEST_WAIT: f64 = 50.0;

/// Lines that arrive this close together are returned together.
const GATHER: Duration = Duration::from_millis(100);

pub fn tool() -> Tool {
    let properties = json!({
        "run": { "type": "string", "description": "The ID after run= in an earlier reply." },
        "fromLine": { "type": "integer", "minimum": 1, "description": "The first line to read, counted from 1." },
        "toLine": { "type": "integer", "minimum": 1, "description": "The last line to read." },
        "skipBytes": { "type": "integer", "minimum": 0, "description": "How much of the first line to skip, to read on in a long one." },
        "search": { "type": "string", "description": "A regular expression. Matches come with line numbers and context." },
        "wait": { "type": "number", "minimum": 0, "description": "Seconds, at most 50, to wait for new output, or for a match." },
    });
    let description = "Read a run's output: a range of lines, a search, or with neither, what is new and whether it has ended.";
    Tool::new(
        "read_output",
        description,
        object_schema(properties, &["run"]),
        Risk::ReadOnly,
    )
}

pub fn find_run(host: &Host, input: &Input) -> Result<Arc<Run>, String> {
    let id = input.required("run").trim().trim_start_matches("run=");
    host.runs.find(id).ok_or_else(|| {
        format!(
            "there is no run {}. Use the ID after run= in a reply. The oldest runs expire, and all do when the \
             server restarts; if this one has, call the command again.",
            quote(id)
        )
    })
}

/// Also counts as telling the agent how the run ended, so that the same call then runs anew.
pub fn status(host: &Host, run: &Arc<Run>) -> String {
    let Some(outcome) = run.outcome() else {
        return format!(
            "{} is still running ({})",
            run.tool,
            elapsed(run.started.elapsed())
        );
    };
    host.runs.forget_detached(run);
    format!("{} has ended: {}", run.tool, outcome.headline())
}

pub async fn call(host: &Host, input: &Input, caller: &Caller) -> Result<Reply, String> {
    let run = find_run(host, input)?;
    let line = |name| input.number(name).map(|line| line as u64);
    let lines = line("fromLine").unwrap_or(1)..=line("toLine").unwrap_or(u64::MAX);
    if lines.is_empty() {
        return Err("`toLine` is before `fromLine`. Swap them.".into());
    }
    let bad_pattern = |error| {
        format!(
            "`search` is not a regular expression. Put \\ before any of ()[]{{}}.*+?|^$ to match it literally.\n{error}"
        )
    };
    let pattern = input
        .text("search")
        .filter(|text| !text.is_empty())
        .map(search_pattern)
        .transpose()
        .map_err(bad_pattern)?;
    let deadline = caller.within(Duration::from_secs_f64(
        input.number("wait").unwrap_or(0.0).min(LONGEST_WAIT),
    ));
    let grown_since = async |seen| {
        run.until(|transcript| transcript.position() != seen).await;
        let _ = tokio::time::timeout(GATHER, run.ended()).await;
    };
    let skip = input.number("skipBytes").unwrap_or(0.0) as usize;
    let unbounded =
        pattern.is_none() && skip == 0 && line("fromLine").is_none() && line("toLine").is_none();
    if unbounded && (run.outcome().is_none() || run.is_followed()) {
        caller.wait(&run, deadline, grown_since(run.shown())).await;
        let body = Body::news(&run);
        let nothing = matches!(body, Body::None).then(|| "(no new output)".to_owned());
        return Ok(Reply::success(
            "read",
            [status(host, &run)].into_iter().chain(nothing).collect(),
            body,
        ));
    }

    let room = run.reply_bytes - (run.reply_bytes / 2).min(700);
    let mut searched = *lines.start();
    let (view, page) = loop {
        let has_ended = run.outcome().is_some();
        let seen = run.transcript().position();
        let view = run.transcript().view();
        let (pattern, wanted) = (pattern.clone(), searched..=*lines.end());
        let read = tokio::task::spawn_blocking(move || {
            let page = pattern.map_or_else(
                || view.page(wanted.clone(), skip, room),
                |pattern| view.search(&pattern, wanted.clone(), room),
            );
            (view, page)
        });
        let (view, page) = read.await.map_err(|error| error.to_string())?;
        if !page.text.is_empty()
            || has_ended
            || !matches!(
                caller.wait(&run, deadline, grown_since(seen)).await,
                crate::call::Waited::Done(())
            )
        {
            break (view, page);
        }
        searched = searched.max(seen.line);
    };

    let (total, status) = (view.lines(), status(host, &run));
    if *lines.start() > total.max(1) {
        let more = if run.outcome().is_none() {
            ", or pass `wait`"
        } else {
            ""
        };
        return Err(format!(
            "line {} is past the end: there are {}. Ask for lines 1-{total}{more}. {status}.",
            lines.start(),
            count(total, "line")
        ));
    }
    let what = match (&pattern, page.text.lines().count() as u64) {
        (Some(_), 0) => format!("no match in {}", count(total, "line")),
        (Some(_), _) => format!("matches in {}", count(total, "line")),
        (None, 0) => format!("nothing there, of {}", count(total, "line")),
        (None, shown) => format!(
            "lines {}-{} of {total}",
            lines.start(),
            lines.start() + shown - 1
        ),
    };
    let dropped = view
        .dropped()
        .filter(|(first, last)| first <= lines.end() && last >= lines.start())
        .take(1);
    let dropped = dropped.filter(|(first, _)| page.next_line.is_none_or(|next| next >= *first));
    let dropped =
        dropped.map(|(first, last)| format!("[… lines {first}-{last} were too much to keep]"));
    let onward = page.onward();
    let mut reply = Reply::success(
        "read",
        vec![format!("{what}; {status}")],
        Body::Page {
            run,
            text: page.text,
        },
    );
    reply.footer = dropped.chain(onward).collect();
    Ok(reply)
}

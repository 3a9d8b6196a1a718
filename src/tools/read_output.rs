//! The built-in that reads a run's output.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use regex::bytes::Regex;
use serde_json::json;
use tokio::time::Instant;

use super::Tool;
use super::input::Input;
use super::run_lookup::{find_run, tell_status};
use crate::call::{Body, Caller, Host, Reply, Staleness, Waited, page_room, result_of};
use crate::config::{Risk, object_schema};
use crate::output::{Page, Position, View, search_pattern};
use crate::policy::{Refusal, Request};
use crate::runs::Run;
use crate::sync::off_thread;
use crate::text::count;

/// Lines that arrive this close together are returned together.
const GATHER: Duration = Duration::from_millis(100);

/// A search that begins at the hand-back still gets this long.
const LAST_SEARCH: Duration = Duration::from_secs(2);

pub fn tool() -> Tool {
    let properties = json!({
        "run": { "type": "string", "description": "The ID after run= in an earlier reply." },
        "fromLine": { "type": "integer", "minimum": 1, "description": "The first line to read, counted from 1." },
        "toLine": { "type": "integer", "minimum": 1, "description": "The last line to read." },
        "skipBytes": { "type": "integer", "minimum": 0, "description": "How much of the first line to skip, to read on in a long one." },
        "search": { "type": "string", "description": "A regular expression. Matches come with line numbers and context." },
        "wait": { "type": "number", "minimum": 0, "description": "Seconds to wait for a command's end, a server's next output, or a match." },
    });
    let description = "Read a run's output: a range of lines, a search, or with neither, what is new and whether it has ended.";
    Tool::new(
        "read_output",
        description,
        object_schema(properties, &["run"]),
        Risk::ReadOnly,
    )
}

pub async fn call(
    host: &Host,
    request: &Request,
    input: &Input,
    caller: &Caller,
) -> Result<Reply, Refusal> {
    let run = find_run(host, request, input)?;
    let wait =
        Duration::try_from_secs_f64(input.number("wait").unwrap_or(0.0)).unwrap_or(Duration::MAX);
    let reading = Reading {
        host,
        caller,
        run: &run,
        deadline: caller.within(wait),
    };
    let query = Query::of(input).await?;
    let mut reply = if query.is_narrowed() {
        reading.page(&query, page_room(request, &run)).await?
    } else if run.hand_back.get().is_some() {
        reading.result().await
    } else if run.outcome().is_none() || run.is_followed() {
        caller
            .wait(&run, reading.deadline, reading.growth_since(run.shown()))
            .await;
        reading.news()
    } else {
        reading.page(&query, page_room(request, &run)).await?
    };
    if let Some(staleness) = Staleness::of(&run).await {
        reply.heading.insert(0, staleness.warning());
    }
    Ok(reply)
}

#[derive(Clone)]
struct Query {
    from_line: Option<u64>,
    to_line: Option<u64>,
    skip: usize,
    pattern: Option<Regex>,
}

impl Query {
    async fn of(input: &Input) -> Result<Self, Refusal> {
        let line = |name| input.number(name).map(|line| line as u64);
        let mut query = Self {
            from_line: line("fromLine"),
            to_line: line("toLine"),
            skip: input.number("skipBytes").unwrap_or(0.0) as usize,
            pattern: None,
        };
        if query.lines().is_empty() {
            return Err(Refusal::BackwardRange);
        }
        if let Some(search) = input
            .text("search")
            .filter(|text| !text.is_empty())
            .map(String::from)
        {
            let compiled = off_thread(move || search_pattern(&search)).await;
            query.pattern = Some(compiled.map_err(Refusal::BadSearch)?);
        }
        Ok(query)
    }

    fn lines(&self) -> RangeInclusive<u64> {
        self.from_line.unwrap_or(1)..=self.to_line.unwrap_or(u64::MAX)
    }

    fn is_narrowed(&self) -> bool {
        self.pattern.is_some()
            || self.skip > 0
            || self.from_line.is_some()
            || self.to_line.is_some()
    }
}

struct Reading<'a> {
    host: &'a Host,
    caller: &'a Caller,
    run: &'a Arc<Run>,
    deadline: Option<Instant>,
}

impl Reading<'_> {
    /// Waits for a handed-back run to end, however much it prints meanwhile.
    async fn result(&self) -> Reply {
        let Waited::Done(outcome) = self
            .caller
            .wait(self.run, self.deadline, self.run.ended())
            .await
        else {
            return self.news();
        };
        let mut heading = vec![tell_status(self.host, self.run)];
        heading.extend(outcome.steps.iter().cloned());
        let result = result_of(self.host, self.caller, self.run, &outcome).await;
        Reply {
            is_error: false,
            ending: "read".into(),
            heading,
            ..result
        }
    }

    fn news(&self) -> Reply {
        let body = Body::take_news(self.run);
        let mut heading = vec![tell_status(self.host, self.run)];
        if matches!(body, Body::None) {
            heading.push("(no new output)".into());
        }
        Reply::success("read", heading, body)
    }

    async fn growth_since(&self, seen: Position) {
        self.run
            .until(|transcript| transcript.position() != seen)
            .await;
        let _ = tokio::time::timeout(GATHER, self.run.ended()).await;
    }

    async fn page(&self, query: &Query, room: usize) -> Result<Reply, Refusal> {
        let (view, page) = self.first_page_with_text(query, room).await;
        let lines = query.lines();
        let first = *lines.start();
        let total = view.lines();
        let status = tell_status(self.host, self.run);
        if first > total.max(1) {
            return Err(match self.run.outcome() {
                Some(_) => Refusal::PastTheEnd {
                    line: first,
                    total,
                    status,
                },
                None => Refusal::NotWrittenYet {
                    line: first,
                    total,
                    status,
                },
            });
        }
        let what = match (&query.pattern, page.text.lines().count() as u64) {
            (Some(_), 0) if page.next_line.is_some() => "no match before the time ran out".into(),
            (Some(_), 0) => format!("no match in {}", count(total, "line")),
            (Some(_), _) => format!("matches in {}", count(total, "line")),
            (None, 0) => format!("nothing there, of {}", count(total, "line")),
            (None, shown) => format!("lines {first}-{} of {total}", first + shown - 1),
        };
        let is_in_page = |(start, end): &(u64, u64)| {
            start <= lines.end()
                && *end >= first
                && page.next_line.is_none_or(|next| next >= *start)
        };
        let dropped = view
            .dropped()
            .find(is_in_page)
            .map(|(start, end)| format!("[… lines {start}-{end} were too much to keep]"));
        // The way on comes first, where a small reply can't cut it off.
        let footer = page.onward().into_iter().chain(dropped).collect();
        let body = Body::Page {
            run: self.run.clone(),
            text: page.text,
        };
        Ok(Reply {
            footer,
            ..Reply::success("read", vec![format!("{what}; {status}")], body)
        })
    }

    /// Or an empty one, once the run has ended or the wait is over.
    async fn first_page_with_text(&self, query: &Query, room: usize) -> (View, Page) {
        let mut query = query.clone();
        loop {
            let has_ended = self.run.outcome().is_some();
            let seen = self.run.transcript().position();
            let (view, page) = self.read(query.clone(), room).await;
            if !page.text.is_empty() || page.next_line.is_some() || has_ended {
                return (view, page);
            }
            let Waited::Done(()) = self
                .caller
                .wait(self.run, self.deadline, self.growth_since(seen))
                .await
            else {
                return (view, page);
            };
            query.from_line = query.from_line.max(Some(seen.line));
        }
    }

    async fn read(&self, query: Query, room: usize) -> (View, Page) {
        let view = self.run.transcript().view();
        let cancel = self.caller.cancel.clone();
        let shutdown = self.host.runs.tasks.shutdown.clone();
        let latest = self
            .caller
            .hand_back()
            .map(|hand_back| (hand_back + LAST_SEARCH).into_std());
        let is_unwanted = move || {
            cancel.is_cancelled()
                || shutdown.is_cancelled()
                || latest.is_some_and(|latest| std::time::Instant::now() > latest)
        };
        off_thread(move || {
            let page = match &query.pattern {
                Some(pattern) => view.search(pattern, query.lines(), room, &is_unwanted),
                None => view.page(query.lines(), query.skip, room),
            };
            (view, page)
        })
        .await
    }
}

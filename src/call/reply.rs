//! A reply's parts, rendered once within its size.

use std::sync::Arc;

use crate::config::Snapshot;
use crate::output::{Masked, Secrets};
use crate::runs::{Outcome, Run, Runs};
use crate::text::count;

pub struct Reply {
    pub is_error: bool,
    /// How the call ended, for the audit log.
    pub ending: String,
    pub heading: Vec<String>,
    pub body: Body,
    /// Hints and Gemini's explanation.
    pub footer: Vec<String>,
    pub tokens: u64,
}

pub enum Body {
    None,
    Page {
        run: Arc<Run>,
        text: Masked,
    },
    Output {
        run: Arc<Run>,
        first_line: u64,
        showing: Showing,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Showing {
    /// What explains the ending.
    Excerpt,
    /// The same, of what the agent hasn't seen.
    News,
    /// An answer, read from its beginning.
    Start,
}

/// A command of the same name wins.
pub fn built_in_name(snapshot: &Snapshot, name: &str) -> String {
    let mut name = name.to_owned();
    while snapshot.command(&name).is_some() {
        name.insert_str(0, "mcp_cli_");
    }
    name
}

impl Reply {
    pub fn success(ending: impl Into<String>, heading: Vec<String>, body: Body) -> Self {
        Self {
            is_error: false,
            ending: ending.into(),
            heading,
            body,
            footer: Vec::new(),
            tokens: 0,
        }
    }

    pub fn failure(message: String) -> Self {
        Self {
            is_error: true,
            ..Self::success(message.clone(), vec![message], Body::None)
        }
    }

    pub fn refusal(reason: &str) -> Self {
        Self::failure(format!("refused: {reason}"))
    }

    pub fn finished(run: &Arc<Run>, outcome: &Outcome, showing: Showing) -> Self {
        let headline = (!outcome.succeeded).then(|| outcome.headline());
        let first_line = outcome.failed_step.as_ref().map_or(1, |(_, line)| *line);
        Self {
            is_error: !outcome.succeeded,
            ending: outcome.headline(),
            heading: headline
                .into_iter()
                .chain(outcome.steps.iter().cloned())
                .collect(),
            body: Body::Output {
                run: run.clone(),
                first_line,
                showing,
            },
            footer: outcome.hints.clone(),
            tokens: outcome.tokens,
        }
    }

    pub fn run(&self) -> Option<&Arc<Run>> {
        if let Body::Output { run, .. } | Body::Page { run, .. } = &self.body {
            Some(run)
        } else {
            None
        }
    }

    /// The output gets what the other parts leave, and none of them can take more than a share.
    pub(super) fn render(&self, frame: &Frame) -> Masked {
        let part = |lines: &[String], share: usize| match lines {
            [] => Masked::default(),
            _ => frame.secrets.mask(&lines.join("\n")).clipped(share),
        };
        let notice = part(frame.notice.as_slice(), frame.limit / 4);
        let alone = matches!(self.body, Body::None) && self.footer.is_empty();
        let heading = part(
            &self.heading,
            if alone {
                frame.limit - notice.len() - 1
            } else {
                frame.limit / 4
            },
        );
        let footer = part(&self.footer, frame.limit * 3 / 10);
        let taken: usize = [&heading, &footer, &notice]
            .iter()
            .filter(|part| !part.is_empty())
            .map(|part| part.len() + 1)
            .sum();
        let room = frame.limit.saturating_sub(taken);
        let body = match &self.body {
            Body::None => Masked::default(),
            Body::Page { text, .. } => text.clone().clipped(room),
            Body::Output {
                run,
                first_line,
                showing,
            } => self.output(run, *first_line, *showing, room, frame),
        };
        let body = if body.trim().is_empty() && heading.is_empty() {
            frame.secrets.mask("(no output)")
        } else {
            body
        };
        Masked::stack([heading, body, footer, notice])
    }

    fn output(
        &self,
        run: &Arc<Run>,
        first_line: u64,
        showing: Showing,
        room: usize,
        frame: &Frame,
    ) -> Masked {
        if (showing != Showing::News || first_line == 1)
            && let Some(whole) = run.transcript().short_text(room)
        {
            return whole;
        }
        let view = run.transcript().view();
        let (id, reader) = (
            frame.runs.name(run),
            built_in_name(frame.snapshot, "read_output"),
        );
        let size = format!(
            "{}, {}",
            count(view.lines(), "line"),
            count(view.bytes(), "byte")
        );
        let mut pointer = format!("run={id}: {size}. {reader} shows more, by range or search.");
        if pointer.len() > room / 3 {
            pointer = format!("run={id}");
        }
        let left = room.saturating_sub(pointer.len() + 1);
        if showing == Showing::Start {
            let page = view.page(1..=u64::MAX, 0, left.saturating_sub(60));
            let next = page.onward().unwrap_or_default();
            return Masked::stack([
                frame.secrets.mask(&pointer),
                page.text,
                frame.secrets.mask(&next),
            ])
            .clipped(room);
        }
        match view.excerpt(first_line, left, self.is_error) {
            (whole, true) if showing == Showing::News => whole,
            (excerpt, _) => Masked::stack([frame.secrets.mask(&pointer), excerpt]).clipped(room),
        }
    }
}

/// What a reply is rendered within.
pub(super) struct Frame<'a> {
    pub limit: usize,
    /// Why the config on disk isn't being served.
    pub notice: Option<String>,
    pub secrets: &'a Secrets,
    pub snapshot: &'a Snapshot,
    pub runs: &'a Runs,
}

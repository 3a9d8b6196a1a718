//! A reply's parts, before they are fitted into its size.

use std::sync::Arc;

use crate::output::{Folding, Masked};
use crate::policy::Refusal;
use crate::runs::{Outcome, Run};

pub struct Reply {
    pub is_error: bool,
    /// How the call ended, for the audit log.
    pub ending: String,
    pub heading: Vec<String>,
    pub body: Body,
    /// Hints and Gemini's explanation.
    pub footer: Vec<String>,
    pub tokens: u64,
    pub stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Refused,
    Ended,
    /// The run that the call started goes on, and its end will be recorded.
    LeftRunning,
}

pub enum Body {
    None,
    /// It fits in `page_room`, and is never cut.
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
    /// Just enough to see how a run is getting on, as its result is still to come.
    Latest,
    /// An answer, read from its beginning.
    Start,
}

impl Body {
    /// The output that the agent hasn't seen, which from now on counts as seen.
    pub fn take_news(run: &Arc<Run>) -> Self {
        match run.take_new() {
            Some(first_line) => Self::Output {
                run: run.clone(),
                first_line,
                showing: if run.hand_back.get().is_some() && run.folding == Folding::Auto {
                    Showing::Latest
                } else {
                    Showing::News
                },
            },
            None => Self::None,
        }
    }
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
            stage: Stage::Ended,
        }
    }

    pub fn failure(message: String) -> Self {
        Self {
            is_error: true,
            ..Self::success(message.clone(), vec![message], Body::None)
        }
    }

    pub fn refusal(refusal: Refusal) -> Self {
        Self {
            stage: Stage::Refused,
            ..Self::failure(format!("refused: {refusal}"))
        }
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
            stage: Stage::Ended,
        }
    }

    pub fn is_refusal(&self) -> bool {
        self.stage == Stage::Refused
    }

    pub fn run(&self) -> Option<&Arc<Run>> {
        match &self.body {
            Body::Output { run, .. } | Body::Page { run, .. } => Some(run),
            Body::None => None,
        }
    }
}

use std::sync::Arc;

use super::Showing;
use crate::config::{Command, Mode};
use crate::policy::Plan;

/// What a run is doing.
pub enum Work {
    Command(Arc<Plan>),
    /// One of Gemini's tools.
    Answer,
}

impl Work {
    pub fn command(&self) -> Option<&Arc<Command>> {
        match self {
            Self::Command(plan) => Some(plan.command()),
            Self::Answer => None,
        }
    }

    pub(super) fn mode(&self) -> Mode {
        self.command()
            .map_or(Mode::Foreground, |command| command.mode)
    }

    pub(super) fn showing(&self) -> Showing {
        match self {
            Self::Command(_) => Showing::Excerpt,
            Self::Answer => Showing::Start,
        }
    }
}

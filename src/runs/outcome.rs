use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::output::Status;
use crate::policy::LaunchError;
use crate::process::{Exit, SpawnError};

#[derive(Debug, thiserror::Error)]
pub enum NotStarted {
    #[error(transparent)]
    Launch(#[from] LaunchError),
    #[error(transparent)]
    Spawn(#[from] SpawnError),
    #[error("the limit of {0} background commands is reached. Stop some first")]
    TooManyStayingUp(usize),
    #[error("the limit of {0} waiting calls is reached. Let some finish first")]
    TooManyWaiting(usize),
}

impl From<NotStarted> for Ending {
    fn from(reason: NotStarted) -> Self {
        Self::NotStarted(Arc::new(reason))
    }
}

#[derive(Clone)]
pub enum Ending {
    Exited(Exit),
    /// `waiting_for` is set if the command never got its turn.
    TimedOut {
        after: Duration,
        waiting_for: Option<String>,
    },
    Stopped,
    NotStarted(Arc<NotStarted>),
    /// A command that should have stayed up ended well, but before it was ready.
    NeverReady(Exit),
    Panicked,
    /// The endings of work that isn't one process.
    Done,
    Failed(Arc<dyn std::error::Error + Send + Sync>),
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exited(exit) => exit.fmt(formatter),
            Self::TimedOut { after, waiting_for } => {
                write!(
                    formatter,
                    "timed out after {}",
                    humantime::format_duration(*after)
                )?;
                waiting_for
                    .iter()
                    .try_for_each(|what| write!(formatter, ", still waiting for {what}"))
            }
            Self::Stopped => formatter.write_str("stopped"),
            Self::NotStarted(reason) => write!(formatter, "could not start: {reason}"),
            Self::Done => formatter.write_str("done"),
            Self::NeverReady(exit) => write!(formatter, "{exit} before `ready` matched"),
            Self::Panicked => formatter.write_str("internal error in mcp-cli"),
            Self::Failed(reason) => write!(formatter, "{reason}"),
        }
    }
}

#[derive(Clone)]
pub struct Outcome {
    pub ending: Ending,
    pub succeeded: bool,
    /// What the reader needs besides the output, such as the `PATH` that was searched.
    pub hints: Vec<String>,
    /// A line for each step.
    pub steps: Vec<String>,
    /// The step that failed, and the line where its output begins.
    pub failed_step: Option<(String, u64)>,
    pub duration: Duration,
    pub ended_at: SystemTime,
    /// Gemini's, for one of its tools.
    pub tokens: u64,
}

impl From<Ending> for Outcome {
    fn from(ending: Ending) -> Self {
        let succeeded = matches!(ending, Ending::Done);
        Self {
            ending,
            succeeded,
            hints: Vec::new(),
            steps: Vec::new(),
            failed_step: None,
            duration: Duration::ZERO,
            ended_at: SystemTime::UNIX_EPOCH,
            tokens: 0,
        }
    }
}

impl Outcome {
    /// How it ended, on one line.
    pub fn headline(&self) -> String {
        match &self.failed_step {
            Some((step, _)) => format!("{} in step {step}", self.ending),
            None => self.ending.to_string(),
        }
    }

    pub fn status(&self) -> Status {
        if self.succeeded {
            Status::Passed
        } else {
            Status::Failed
        }
    }

    pub fn exit_code(&self) -> Option<i32> {
        match self.ending {
            Ending::Exited(exit) => Some(exit.code()),
            Ending::Done => Some(0),
            _ => None,
        }
    }
}

use std::io;
use std::path::PathBuf;

use super::seen::Seen;
use super::{Problem, Severity, Source};
use crate::text::{count, escape};

pub struct LoadError {
    pub(super) fault: Fault,
    /// What was read, and so what a fix would change.
    pub(super) files: Vec<Seen>,
}

pub(super) enum Fault {
    Unreadable {
        path: PathBuf,
        error: io::Error,
    },
    Invalid {
        source: Box<Source>,
        problems: Vec<Problem>,
    },
}

impl LoadError {
    pub fn is_missing(&self) -> bool {
        matches!(&self.fault, Fault::Unreadable { error, .. } if error.kind() == io::ErrorKind::NotFound)
    }

    pub fn was_read(&self) -> bool {
        matches!(self.fault, Fault::Invalid { .. })
    }

    /// The first thing wrong, on one line.
    pub fn summary(&self) -> String {
        match &self.fault {
            Fault::Unreadable { path, error } => {
                format!("{}: {error}", escape(&path.to_string_lossy()))
            }
            Fault::Invalid { source, problems } => source.summarize(problems),
        }
    }

    /// Every problem in full, and a line to close with.
    pub fn report(&self) -> (String, String) {
        match &self.fault {
            Fault::Unreadable { .. } => {
                let fix = if self.is_missing() {
                    ". Correct the path, or run `mcp-cli init`"
                } else {
                    ""
                };
                (String::new(), format!("can't read {}{fix}", self.summary()))
            }
            Fault::Invalid { source, problems } => {
                let closing = format!(
                    "{} has {}",
                    source.shown_path(),
                    count(problems.len(), "error")
                );
                (source.render(problems, Severity::Error), closing)
            }
        }
    }
}

//! Printing a run's output as it comes, unfinished lines included.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use super::error::CUT_SHORT;
use super::{Error, terminal};
use crate::outlet::Outlet;
use crate::output::Echo;

pub struct LiveOutput {
    outlet: Arc<Outlet>,
    /// What is on screen of the line being written.
    shown: String,
    is_terminal: bool,
}

/// `on_failure` gets the exit code, if stdout can't be written to.
pub fn stdout_outlet(on_failure: impl FnOnce(u8) + Send + 'static) -> Arc<Outlet> {
    let mut on_failure = Some(on_failure);
    Arc::new(Outlet::new(move |text| {
        let mut stdout = io::stdout().lock();
        let result = stdout
            .write_all(text.as_bytes())
            .and_then(|()| stdout.flush());
        if let Err(error) = terminal::written(result)
            && let Some(on_failure) = on_failure.take()
        {
            on_failure(if matches!(error, Error::ClosedPipe) {
                CUT_SHORT
            } else {
                error.report()
            });
        }
    }))
}

impl LiveOutput {
    pub fn new(outlet: Arc<Outlet>) -> Self {
        Self {
            outlet,
            shown: String::new(),
            is_terminal: io::stdout().is_terminal(),
        }
    }

    /// Writes `text` over the unfinished line, of which it is usually a continuation.
    fn continue_with(&self, text: &str) {
        self.outlet.send(match text.strip_prefix(&self.shown) {
            Some(rest) => rest.into(),
            None => format!("\r\x1b[K{text}"),
        });
    }
}

impl Echo for LiveOutput {
    fn settled(&mut self, text: &str) {
        // Part of a very long line can settle after more of it has been shown.
        if self.shown.starts_with(text) {
            self.shown.drain(..text.len());
        } else {
            self.continue_with(text);
            self.shown.clear();
        }
    }

    fn unfinished(&mut self, line: &str) {
        // A file gets no progress frames: only a terminal can take them back.
        if !line.is_empty() && self.is_terminal {
            self.continue_with(line);
            line.clone_into(&mut self.shown);
        }
    }
}

//! Everything that becomes of one run's bytes: filtered, kept, watched for patterns, echoed.

use std::sync::Arc;

use regex::Regex;

use super::log::{Log, last_line};
use super::{Store, View};
use crate::output::filter::{Filter, Target};
use crate::output::{Masked, Secrets};

/// How far back a watched pattern can begin.
const LONGEST_MATCH: usize = 64 * 1024;

/// Shows masked text as it arrives.
pub trait Echo: Send {
    fn settled(&mut self, text: &str);
    /// The line being written. It comes again through `settled`, and may have changed by then.
    fn unfinished(&mut self, line: &str);
}

/// A point in the output, to read on from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub line: u64,
    bytes: u64,
    /// A redraw changes the text, and may leave its size as it was.
    redraws: u64,
}

impl Position {
    pub const START: Self = Self {
        line: 1,
        bytes: 0,
        redraws: 0,
    };
}

pub struct Transcript {
    filter: Filter,
    sinks: Sinks,
}

struct Sinks {
    log: Log,
    /// Patterns not seen so far, and the text that a match could still begin in.
    awaited: Vec<Regex>,
    recent: String,
    echo: Option<Box<dyn Echo>>,
    /// Where the current command's output begins. It can't redraw what stands before that.
    floor: u64,
    redraws: u64,
    /// The offset of the first line that was redrawn since `take_redrawn` was last called.
    redrawn_from: Option<u64>,
}

impl Sinks {
    fn show(&mut self, text: &str) {
        self.log.append(text);
        if let Some(echo) = &mut self.echo {
            echo.settled(text);
        }
    }
}

impl Target for Sinks {
    fn take_back_line(&mut self) -> Option<String> {
        // What has been printed can't be taken back, and would be printed twice.
        if self.echo.is_some() {
            return None;
        }
        let line = self.log.take_back_line(self.floor)?;
        self.redraws += 1;
        self.redrawn_from = Some(self.log.bytes().min(self.redrawn_from.unwrap_or(u64::MAX)));
        Some(line)
    }

    fn accept(&mut self, text: &str) {
        self.show(text);
        if !self.awaited.is_empty() {
            self.recent.push_str(text);
            // Without this, `^$` would match after every final newline.
            let recent = &self.recent;
            self.awaited.retain(|pattern| {
                pattern
                    .find(recent)
                    .is_none_or(|found| found.start() == recent.len())
            });
            let old = self
                .recent
                .floor_char_boundary(self.recent.len().saturating_sub(LONGEST_MATCH));
            self.recent
                .drain(..self.recent[..old].rfind('\n').map_or(old, |at| at + 1));
        }
    }
}

impl Transcript {
    pub fn new(secrets: Arc<Secrets>, store: Arc<Store>) -> Self {
        let sinks = Sinks {
            log: Log::new(store),
            awaited: Vec::new(),
            recent: String::new(),
            echo: None,
            floor: 0,
            redraws: 0,
            redrawn_from: None,
        };
        Self {
            filter: Filter::new(secrets),
            sinks,
        }
    }

    pub fn echo_to(&mut self, echo: Box<dyn Echo>) {
        self.sinks.echo = Some(echo);
    }

    /// Looks for `pattern` in all that follows, even in what is too long to keep.
    pub fn watch_for(&mut self, pattern: Regex) {
        self.sinks.awaited.push(pattern);
    }

    pub fn has_seen(&self, pattern: &Regex) -> bool {
        let awaited = self
            .sinks
            .awaited
            .iter()
            .any(|awaited| awaited.as_str() == pattern.as_str());
        !awaited || {
            let line = self.filter.preview();
            (!line.is_empty() || self.sinks.log.bytes() == 0) && pattern.is_match(&line)
        }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.filter.push(bytes, &mut self.sinks);
        if let Some(echo) = &mut self.sinks.echo {
            echo.unfinished(&self.filter.preview());
        }
    }

    /// Settles an unfinished last line, once its writer has ended.
    pub fn flush(&mut self) {
        self.filter.flush(&mut self.sinks);
    }

    /// Adds a line of the server's own between two commands' output. No pattern is looked for in it.
    pub fn note(&mut self, line: &Masked) {
        self.flush();
        let newline = if self.sinks.log.ends_mid_line() {
            "\n"
        } else {
            ""
        };
        self.sinks.show(&format!("{newline}{line}\n"));
        self.sinks.floor = self.sinks.log.bytes();
    }

    /// The first line that has been redrawn since this was last asked.
    pub fn take_redrawn(&mut self) -> Option<u64> {
        self.sinks
            .redrawn_from
            .take()
            .map(|offset| self.sinks.log.line_at(offset))
    }

    pub fn position(&self) -> Position {
        let log = &self.sinks.log;
        Position {
            line: log.next_line(),
            bytes: log.bytes() + self.filter.preview().len() as u64,
            redraws: self.sinks.redraws,
        }
    }

    pub fn unfinished_line(&self) -> Masked {
        Masked(self.filter.preview())
    }

    pub fn latest_line(&self) -> Masked {
        let unfinished = self.filter.preview();
        Masked(
            last_line(&unfinished)
                .unwrap_or(self.sinks.log.last_line())
                .into(),
        )
    }

    /// The whole output, if it fits in `limit` bytes and is all in memory.
    pub fn short_text(&self, limit: usize) -> Option<Masked> {
        let text = self
            .sinks
            .log
            .short_text()
            .filter(|text| text.len() <= limit)?;
        let text = text.to_owned() + &self.filter.preview();
        (text.len() <= limit).then_some(Masked(text))
    }

    pub fn view(&self) -> View {
        self.sinks.log.view(&self.filter.preview())
    }

    pub fn is_expired(&self) -> bool {
        self.sinks.log.is_expired()
    }

    /// Keeps a finished transcript readable until newer output needs its room.
    pub fn retire(&mut self) {
        self.sinks.recent = String::new();
        self.sinks.log.retire();
    }
}

//! One piece of work in progress or done. A task of its own drives it, so it can outlive its request.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::SystemTime;

use regex::Regex;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::Outcome;
use crate::outlet::Outlet;
use crate::output::{Echo, Folding, Position, Secrets, Status, Transcript, Wanted};
use crate::policy::Plan;
use crate::process::{Input, Sink};
use crate::repository::FileWatch;
use crate::sync::lock;

pub struct Run {
    pub tool: String,
    pub started: Instant,
    pub reply_bytes: usize,
    pub folding: Folding,
    pub secrets: Arc<Secrets>,
    /// Set if the run was meant to end, and its call replied before it had.
    pub hand_back: OnceLock<HandBack>,
    /// Set once a reply names the run.
    pub(super) id: OnceLock<String>,
    /// When its first process started, which may be after a wait for its turn.
    pub(super) launched: OnceLock<SystemTime>,
    /// Set once a command that stays up has been seen to be ready.
    pub(super) is_up: OnceLock<()>,
    pub(super) activity: watch::Sender<()>,
    pub(super) stop: CancellationToken,
    pub(super) input: Mutex<Option<Input>>,
    pub(super) interest: Mutex<Interest>,
    /// Looks after what its commands leave behind.
    pub(super) leftovers: TaskTracker,
    transcript: Mutex<Transcript>,
    outcome: watch::Sender<Option<Arc<Outcome>>>,
    pace: Option<Arc<Outlet>>,
    /// How far the agent has been shown, once it follows the run as it goes.
    shown: Mutex<Option<Position>>,
}

pub(super) struct ReplyStyle {
    pub bytes: usize,
    pub folding: Folding,
}

/// What it takes to give the result of a run later.
pub enum HandBack {
    Command {
        plan: Arc<Plan>,
        files: FileWatch,
    },
    /// One of Gemini's tools.
    Answer,
}

/// Who wants the run to go on.
#[derive(Default)]
pub(super) struct Interest {
    pub holders: usize,
    /// A reply has told the agent that it is running.
    pub is_kept: bool,
}

/// What follows a run's output from its first byte.
#[derive(Default)]
pub struct Observers {
    pub patterns: Vec<Regex>,
    /// The command is held back while the outlet that the echo writes to has no room.
    pub echo: Option<(Box<dyn Echo>, Arc<Outlet>)>,
}

impl Run {
    pub(super) fn new(
        tool: &str,
        style: ReplyStyle,
        secrets: Arc<Secrets>,
        mut transcript: Transcript,
        stop: CancellationToken,
        observers: Observers,
    ) -> Self {
        for pattern in observers.patterns {
            transcript.watch_for(pattern);
        }
        let (echo, pace) = observers.echo.unzip();
        if let Some(echo) = echo {
            transcript.echo_to(echo);
        }
        Self {
            tool: tool.into(),
            started: Instant::now(),
            reply_bytes: style.bytes,
            folding: style.folding,
            secrets,
            hand_back: OnceLock::new(),
            id: OnceLock::new(),
            launched: OnceLock::new(),
            is_up: OnceLock::new(),
            activity: watch::Sender::new(()),
            stop,
            input: Mutex::default(),
            interest: Mutex::default(),
            leftovers: TaskTracker::new(),
            transcript: Mutex::new(transcript),
            outcome: watch::Sender::new(None),
            pace,
            shown: Mutex::default(),
        }
    }

    pub fn transcript(&self) -> MutexGuard<'_, Transcript> {
        lock(&self.transcript)
    }

    pub fn write(&self, bytes: &[u8]) {
        self.transcript().write(bytes);
        self.activity.send_replace(());
    }

    /// Adds a line of the server's own between two commands' output.
    pub(super) fn note(&self, line: &str) {
        self.transcript().note(&self.secrets.mask(line));
    }

    pub fn outcome(&self) -> Option<Arc<Outcome>> {
        self.outcome.borrow().clone()
    }

    /// What a reply wants of the output from `first_line` on, as things stand.
    pub fn wanted(&self, first_line: u64, limit: usize) -> Wanted {
        Wanted {
            first_line,
            limit,
            status: self
                .outcome()
                .map_or(Status::Passed, |outcome| outcome.status()),
            folding: self.folding,
        }
    }

    pub async fn ended(&self) -> Arc<Outcome> {
        let mut outcomes = self.outcome.subscribe();
        let outcome = outcomes
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|outcome| outcome.clone());
        outcome.expect("the run holds the sender")
    }

    pub fn launch_time(&self) -> Option<SystemTime> {
        self.launched.get().copied()
    }

    /// Resolves once its first process has started, or when the run ends.
    pub async fn until_launched(&self) {
        self.until(|_| self.launched.get().is_some()).await;
    }

    /// Resolves once `condition` holds, looking again at each new output; or when the run ends.
    pub async fn until(&self, mut condition: impl FnMut(&Transcript) -> bool) {
        let mut activity = self.activity.subscribe();
        while self.outcome().is_none() && !condition(&self.transcript()) {
            let _ = activity.changed().await;
        }
    }

    /// Ends the run and everything that it started, also if its main process has gone.
    pub async fn stop(&self) -> Arc<Outcome> {
        self.stop.cancel();
        let outcome = self.ended().await;
        self.leftovers.close();
        self.leftovers.wait().await;
        outcome
    }

    pub fn stop_signal(&self) -> &CancellationToken {
        &self.stop
    }

    pub fn input(&self) -> Option<Input> {
        lock(&self.input).clone()
    }

    pub fn shown(&self) -> Position {
        lock(&self.shown).unwrap_or(Position::START)
    }

    pub fn is_followed(&self) -> bool {
        lock(&self.shown).is_some()
    }

    /// Marks all output so far as shown, and returns the line that the new part begins on, if any.
    pub fn take_new(&self) -> Option<u64> {
        let now = self.transcript().position();
        let before = lock(&self.shown).replace(now).unwrap_or(Position::START);
        let redrawn = self.transcript().take_redrawn();
        (before != now).then_some(before.line.min(redrawn.unwrap_or(u64::MAX)))
    }

    pub(super) fn mark_launched(&self) {
        self.launched.get_or_init(SystemTime::now);
        self.activity.send_replace(());
    }

    pub(super) fn finish(&self, outcome: Outcome) {
        self.transcript().flush();
        if self.id.get().is_some() {
            self.transcript().retire();
        }
        let outcome = Outcome {
            duration: self.started.elapsed(),
            ended_at: SystemTime::now(),
            ..outcome
        };
        self.outcome.send_replace(Some(Arc::new(outcome)));
        self.activity.send_replace(());
    }
}

impl Sink for &Run {
    fn write(&mut self, bytes: &[u8]) {
        Run::write(self, bytes);
    }

    async fn room(&mut self) {
        if let Some(outlet) = &self.pace {
            outlet.room().await;
        }
    }
}

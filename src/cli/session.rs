//! The server's call path, set up for a person at the command line.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use tokio_util::sync::CancellationToken;

use super::project::{Project, is_inside_tool};
use super::{Error, Outcome, terminal};
use crate::call::{Caller, Host, Opening, Person, Recorded, Reply, perform};
use crate::config::{Command, Snapshot, served_name};
use crate::policy::{Answer, Gate, Halt, NoAnswer, Question, Request};
use crate::process::termination;
use crate::sync::off_thread;
use crate::text::{quote, suggestion};

pub struct Session {
    pub host: Arc<Host>,
    pub snapshot: Arc<Snapshot>,
    pub cancel: CancellationToken,
    /// The exit code that goes with what cancelled the session.
    interruption: Arc<AtomicU8>,
    client: &'static str,
    consent: Consent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Consent {
    AskOnTerminal,
    GivenInAdvance,
}

impl Consent {
    pub fn of_flag(yes: bool) -> Self {
        if yes {
            Self::GivenInAdvance
        } else {
            Self::AskOnTerminal
        }
    }
}

impl Session {
    /// Like `make`, this needs no approval of edits, unless an agent's tool call started it.
    pub fn new(
        project: &Project,
        snapshot: Arc<Snapshot>,
        client: &'static str,
        consent: Consent,
    ) -> Self {
        let gate = if is_inside_tool() {
            project.gate_for_agent(&snapshot)
        } else {
            project.gate_for_person(&snapshot)
        };
        Self::with_gate(project, snapshot, gate, client, consent)
    }

    pub fn with_gate(
        project: &Project,
        snapshot: Arc<Snapshot>,
        gate: Gate,
        client: &'static str,
        consent: Consent,
    ) -> Self {
        let session = Self {
            host: Host::new(gate, project.state.clone()),
            snapshot,
            cancel: CancellationToken::new(),
            interruption: Arc::default(),
            client,
            consent,
        };
        let signal = termination();
        let interrupt = session.interrupter();
        tokio::spawn(async move { interrupt(signal.await) });
        session
    }

    /// Cancels the session, which then exits with the code given.
    pub fn interrupter(&self) -> impl Fn(u8) + Send + use<> {
        let cancel = self.cancel.clone();
        let interruption = self.interruption.clone();
        move |code| {
            interruption.store(code, Ordering::Relaxed);
            cancel.cancel();
        }
    }

    pub fn caller(&self) -> Caller {
        Caller::patient(self.client, self.cancel.clone())
    }

    pub fn command(&self, name: &str) -> Result<&Arc<Command>, Error> {
        let names = self
            .snapshot
            .commands
            .iter()
            .map(|command| command.name.as_str());
        let unknown = || {
            format!(
                "no command is named {}.{} `mcp-cli list` shows them all.",
                quote(name),
                suggestion(name, names)
            )
        };
        Ok(self
            .snapshot
            .command(&served_name(name))
            .ok_or_else(unknown)?)
    }

    pub async fn perform<Attempt>(
        &self,
        request: Request,
        caller: &Caller,
        attempt: impl Fn(Request) -> Attempt,
    ) -> Recorded
    where
        Attempt: Future<Output = Result<Reply, Halt>>,
    {
        let Ok(recorded) = perform(&self.host, Opening::New(request), caller, self, attempt).await;
        recorded
    }

    /// A reply that is an error, as the program's own.
    pub fn error_of(recorded: &Recorded) -> Error {
        let message = recorded.request.secrets.mask(&recorded.ending).into();
        if recorded.is_refusal() {
            Error::Usage(message)
        } else {
            Error::Failed(message)
        }
    }

    /// A line from stdin. `None` at its end, or after Ctrl-C.
    pub async fn prompt(&self, text: &'static str) -> Option<String> {
        self.cancel
            .run_until_cancelled(off_thread(|| terminal::prompt(text)))
            .await?
    }

    /// Stops whatever still runs.
    pub async fn finish(&self, outcome: Outcome) -> Outcome {
        self.host.runs.tasks.shut_down().await;
        if self.cancel.is_cancelled() {
            Ok(self.interruption.load(Ordering::Relaxed))
        } else {
            outcome
        }
    }
}

impl Person for Session {
    type Postponed = !;

    fn obstacle(&self) -> Option<NoAnswer> {
        if is_inside_tool() {
            Some(NoAnswer::NoPerson)
        } else if self.consent == Consent::AskOnTerminal && !terminal::can_ask() {
            Some(NoAnswer::NoTerminal)
        } else {
            None
        }
    }

    async fn ask(&self, question: &Question) -> Result<Answer, !> {
        if self.consent == Consent::GivenInAdvance {
            return Ok(question
                .must_type()
                .map_or(Answer::Yes, |name| Answer::Typed(name.into())));
        }
        let text = question.text();
        off_thread(move || terminal::note(format_args!("{text}\n"))).await;
        let must_type = question.must_type().is_some();
        Ok(
            match self
                .prompt(if must_type {
                    "Name: "
                } else {
                    "Run it? [y/N] "
                })
                .await
            {
                Some(typed) if must_type => Answer::Typed(typed),
                Some(typed) if terminal::is_yes(Some(&typed)) => Answer::Yes,
                _ => Answer::Missing(NoAnswer::NotConfirmed),
            },
        )
    }
}

//! The server's call path, set up for a person at the command line.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use tokio_util::sync::CancellationToken;

use super::project::{Project, is_inside_tool};
use super::{Error, Outcome, terminal};
use crate::call::{Caller, Host, Reply};
use crate::config::{Command, Snapshot, served_name};
use crate::policy::{Answer, Draft, Gate, Halt, Permit, Question, Request};
use crate::process::termination;
use crate::text::{quote, suggestion};

pub struct Session {
    pub host: Arc<Host>,
    pub snapshot: Arc<Snapshot>,
    pub cancel: CancellationToken,
    /// The exit code that goes with what cancelled the session.
    interruption: Arc<AtomicU8>,
    client: &'static str,
    yes: bool,
}

impl Session {
    /// Like `make`, this needs no approval of edits, unless an agent's tool call started it.
    pub fn new(
        project: &Project,
        snapshot: Arc<Snapshot>,
        client: &'static str,
        yes: bool,
    ) -> Self {
        let gate = Gate {
            approvals: is_inside_tool().then(|| project.approvals()),
            allow_dangerous: !is_inside_tool(),
        };
        Self::with_gate(project, snapshot, gate, client, yes)
    }

    pub fn with_gate(
        project: &Project,
        snapshot: Arc<Snapshot>,
        gate: Gate,
        client: &'static str,
        yes: bool,
    ) -> Self {
        let host = Host::new(gate, project.state.clone());
        let session = Self {
            host,
            snapshot,
            cancel: CancellationToken::new(),
            interruption: Arc::default(),
            client,
            yes,
        };
        let (signal, interrupt) = (termination(), session.interrupter());
        tokio::spawn(async move { interrupt(signal.await) });
        session
    }

    /// Cancels the session, which then exits with the code given.
    pub fn interrupter(&self) -> impl Fn(u8) + Send + use<> {
        let (cancel, interruption) = (self.cancel.clone(), self.interruption.clone());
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

    /// Asks on the terminal where need be. A refusal is audited.
    pub async fn admit(&self, request: &Request, command: &Arc<Command>) -> Result<Permit, String> {
        let mut attempt = request.clone();
        let reason = loop {
            match Draft::new(&attempt, command)
                .map_err(Halt::from)
                .and_then(|draft| self.host.gate.admit(draft))
            {
                Ok(permit) => return Ok(permit),
                Err(Halt::Refused(reason)) => break reason,
                Err(Halt::Ask(mut question)) => {
                    let answer = self.answer(&mut question).await;
                    match self.host.gate.settle(*question, answer, None) {
                        Ok(agreed) => attempt = agreed,
                        Err(reason) => break reason,
                    }
                }
            }
        };
        Err(self
            .host
            .deliver(request, &self.caller(), &Reply::refusal(&reason), None)
            .text
            .into())
    }

    pub async fn answer(&self, question: &mut Question) -> Answer {
        if is_inside_tool() {
            return Answer::None;
        }
        if self.yes {
            return Answer::Yes {
                typed: question.must_type.clone(),
            };
        }
        if !terminal::can_ask() {
            question.unasked = format!(
                "`{}` must be confirmed, and there is no terminal to ask on. Pass --yes.",
                question.request.tool
            );
            return Answer::None;
        }
        terminal::note(format_args!("{}\n", question.text));
        let by_name = question.must_type.is_some();
        match self
            .prompt(if by_name { "Name: " } else { "Run it? [y/N] " })
            .await
        {
            Some(typed) if by_name || terminal::is_yes(Some(&typed)) => {
                Answer::Yes { typed: Some(typed) }
            }
            _ => {
                question.unasked = "it was not confirmed.".into();
                Answer::None
            }
        }
    }

    /// A line from stdin. The wait is off the runtime's thread, so that Ctrl-C is still heard.
    pub async fn prompt(&self, text: &'static str) -> Option<String> {
        self.cancel
            .run_until_cancelled(tokio::task::spawn_blocking(|| terminal::prompt(text)))
            .await?
            .ok()?
    }

    /// Stops whatever still runs.
    pub async fn finish(&self, outcome: Outcome) -> Outcome {
        self.host.runs.shut_down().await;
        if self.cancel.is_cancelled() {
            Ok(self.interruption.load(Ordering::Relaxed))
        } else {
            outcome
        }
    }
}

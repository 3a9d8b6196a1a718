//! Running one smoke case, and judging it.

use std::sync::Arc;
use std::time::Duration;

use regex::Regex;

use crate::call::{Caller, Reply, Showing};
use crate::cli::session::Session;
use crate::config::{Command, Explain, Mode, SmokeCase, output_pattern};
use crate::output::Masked;
use crate::policy::{Permit, Request};
use crate::runs::{Outcome, Run};
use crate::text::{elapsed, quote};

/// For a command that stays up and has no `timeout`, so that CI doesn't hang on it.
const LONGEST_START: Duration = Duration::from_secs(60);

pub struct Case {
    pub label: String,
    pub command: Arc<Command>,
    expected: SmokeCase,
}

pub struct Verdict {
    pub label: String,
    pub command: Arc<Command>,
    /// Why it failed, if it did.
    pub failure: Option<Masked>,
    pub exit_code: Option<i32>,
    pub duration: Duration,
    /// For a failure: the excerpt, then any hints and Gemini's explanation.
    pub output: Masked,
}

impl Case {
    pub fn all_of(command: &Arc<Command>) -> Vec<Self> {
        let case = |label, expected| Self {
            label,
            command: command.clone(),
            expected,
        };
        match &command.smoke[..] {
            [] | [_] => vec![case(
                command.name.clone(),
                command.smoke.first().cloned().unwrap_or_default(),
            )],
            several => (1..)
                .zip(several)
                .map(|(number, expected)| {
                    case(format!("{} #{number}", command.name), expected.clone())
                })
                .collect(),
        }
    }

    pub fn request(&self, session: &Session) -> Request {
        Request::new(
            session.snapshot.clone(),
            &self.command.name,
            self.expected.arguments.clone(),
        )
    }

    /// Each pattern to look for, and what to say if it never shows.
    fn expectations(&self) -> Result<Vec<(Regex, String)>, String> {
        let contains = self.expected.output_contains.iter().map(|text| {
            (
                regex::escape(text),
                format!("the output lacks {}", quote(text)),
            )
        });
        let matches = self.expected.output_matches.iter().map(|text| {
            (
                text.clone(),
                format!("the output doesn't match {}", quote(text)),
            )
        });
        let compile = |(pattern, complaint): (String, String)| {
            Ok((
                output_pattern(&pattern).map_err(|error| error.to_string())?,
                complaint,
            ))
        };
        contains.chain(matches).map(compile).collect()
    }

    pub async fn judge(
        self,
        session: &Session,
        permit: Result<Permit, String>,
        explain: bool,
    ) -> Verdict {
        let (label, command) = (self.label.clone(), self.command.clone());
        let unrun = Verdict {
            label,
            command,
            failure: None,
            exit_code: None,
            duration: Duration::ZERO,
            output: Masked::default(),
        };
        let (permit, mut expectations) =
            match permit.and_then(|permit| Ok((permit, self.expectations()?))) {
                Ok(ready) if !session.cancel.is_cancelled() => ready,
                other => {
                    return Verdict {
                        failure: Some(
                            session
                                .snapshot
                                .secrets()
                                .mask(&other.err().unwrap_or("not run".into())),
                        ),
                        ..unrun
                    };
                }
            };
        let caller = Caller {
            explain: explain.then_some(Explain::OnFailure),
            ..session.caller()
        };
        let run = session.host.runs.start(&permit, |transcript| {
            expectations
                .iter()
                .for_each(|(pattern, _)| transcript.watch_for(pattern.clone()))
        });
        if expectations.is_empty() {
            expectations.extend(self.command.ready.clone().map(|ready| {
                (
                    ready.clone(),
                    format!("the output doesn't match {}", quote(ready.as_str())),
                )
            }));
        }
        session
            .cancel
            .run_until_cancelled(self.wait(&run, &expectations))
            .await;
        let (ended, duration) = (run.outcome(), run.started.elapsed());
        let outcome = run.stop().await;
        let unmet = expectations
            .iter()
            .find(|(pattern, _)| !run.transcript().has_seen(pattern))
            .map(|(_, complaint)| complaint);
        let failure = match &ended {
            Some(outcome) => self.wrong_ending(outcome).or(unmet.cloned()),
            None if session.cancel.is_cancelled() => Some("interrupted".into()),
            None => {
                let no_exit = self
                    .expected
                    .exit_code
                    .map(|code| format!("there was no exit code {code}"));
                unmet
                    .cloned()
                    .or(no_exit)
                    .map(|complaint| format!("{complaint} after {}", elapsed(duration)))
            }
        };
        let mut reply = Reply {
            is_error: failure.is_some(),
            ..Reply::finished(&run, &outcome, Showing::Excerpt)
        };
        if let Some(failure) = &failure {
            reply.ending.clone_from(failure);
        }
        let mut output = Masked::default();
        if failure.is_some() {
            session
                .host
                .explain(&permit.request, &permit.plan, &caller, &mut reply)
                .await;
            let first_line = outcome.failed_step.as_ref().map_or(1, |(_, line)| *line);
            let (excerpt, _) = run
                .transcript()
                .view()
                .excerpt(first_line, run.reply_bytes, true);
            output = Masked::stack([
                run.secrets.mask(&outcome.steps.join("\n")),
                excerpt,
                run.secrets.mask(&reply.footer.join("\n")),
            ]);
        }
        session.host.record(&permit.request, &caller, &reply);
        let exit_code = ended.and_then(|outcome| outcome.exit_code());
        Verdict {
            failure: failure.map(|failure| run.secrets.mask(&failure)),
            exit_code,
            duration,
            output,
            ..unrun
        }
    }

    async fn wait(&self, run: &Run, expectations: &[(Regex, String)]) {
        let patience = self.command.timeout().unwrap_or(LONGEST_START);
        if self.command.mode == Mode::Foreground {
            run.ended().await;
        } else if self.expected.exit_code.is_some() {
            let _ = tokio::time::timeout(patience, run.ended()).await;
        } else if expectations.is_empty() {
            let _ = tokio::time::timeout(Run::LONGEST_WAIT_FOR_READY, run.ready(None)).await;
        } else {
            let all_seen = run.until(|transcript| {
                expectations
                    .iter()
                    .all(|(pattern, _)| transcript.has_seen(pattern))
            });
            let _ = tokio::time::timeout(patience, all_seen).await;
        }
    }

    fn wrong_ending(&self, outcome: &Outcome) -> Option<String> {
        match self.expected.exit_code {
            Some(expected) if outcome.exit_code() == Some(expected) => None,
            Some(expected) if outcome.succeeded => Some(format!(
                "exit code {}, where {expected} was expected",
                outcome.exit_code().unwrap_or(0)
            )),
            Some(expected) => Some(format!(
                "{}, where exit code {expected} was expected",
                outcome.headline()
            )),
            None => (!outcome.succeeded).then(|| outcome.headline()),
        }
    }
}

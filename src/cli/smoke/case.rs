//! Running one smoke case, and judging it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use regex::Regex;
use tokio::time::timeout;

use crate::call::{Body, Finding, Opening, Recorded, Reply, Waiter, Work, admit, run_command};
use crate::cli::live_output::LiveOutput;
use crate::cli::session::Session;
use crate::config::{Command, Explain, Mode, SmokeCase, output_pattern};
use crate::outlet::Outlet;
use crate::output::{Masked, Status, View, Wanted};
use crate::policy::{Draft, Permit, Request};
use crate::runs::{Observers, Outcome, Run};
use crate::sync::compute;
use crate::text::{elapsed, quote};

/// For a command that stays up and has no `timeout`, so that CI doesn't hang on it.
const LONGEST_START: Duration = Duration::from_secs(60);

pub struct Case {
    pub label: String,
    pub command: Arc<Command>,
    /// Where the output goes as it comes.
    pub stream: Option<Arc<Outlet>>,
    expected: SmokeCase,
    seen: OnceLock<Seen>,
}

/// How the run stood when it was judged, before it was stopped.
#[derive(Clone, Copy, Default)]
struct Seen {
    exit_code: Option<i32>,
    duration: Duration,
}

/// A pattern to look for, and what to say if it never shows.
struct Expectation {
    pattern: Regex,
    complaint: String,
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
    /// For a failure: what `output` has after the excerpt.
    pub advice: Masked,
    /// All of the output, if the command ran.
    pub whole: Option<View>,
}

impl Case {
    pub fn all_of(command: &Arc<Command>) -> Vec<Self> {
        let case = |label, expected| Self {
            label,
            command: command.clone(),
            stream: None,
            expected,
            seen: OnceLock::new(),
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

    /// Asks on the terminal where need be. The error is the recorded refusal.
    pub async fn admit(&self, session: &Session) -> Result<Permit, Box<Recorded>> {
        let request = Request::new(
            session.snapshot.clone(),
            &self.command.name,
            self.expected.arguments.clone(),
        );
        let host = &session.host;
        let caller = session.caller();
        let attempt = |request| async {
            host.gate
                .admit(Draft::prepare(request, self.command.clone()).await?)
        };
        let Ok(admitted) = admit(
            host,
            Opening::New(request.clone()),
            &caller,
            session,
            attempt,
        )
        .await;
        match admitted {
            Ok(permit) => Ok(permit),
            Err(refusal) => Err(Box::new(
                host.journal
                    .close(request, &caller, Reply::refusal(refusal))
                    .await,
            )),
        }
    }

    pub async fn judge(
        self,
        session: &Session,
        permit: Result<Permit, Box<Recorded>>,
        explain: Option<Explain>,
    ) -> Verdict {
        let reply = match permit {
            Ok(permit) => self.run(session, permit, explain).await,
            Err(refused) => *refused,
        };
        let Seen {
            exit_code,
            duration,
        } = self.seen.get().copied().unwrap_or_default();
        let failure = reply
            .is_error
            .then(|| reply.request.secrets.mask(&reply.ending));
        let output = if reply.is_error {
            output_of_failure(&reply).await
        } else {
            Masked::default()
        };
        if let Some(stream) = &self.stream {
            session.cancel.run_until_cancelled(stream.emptied()).await;
        }
        Verdict {
            advice: reply.request.secrets.mask(&reply.footer.join("\n")),
            whole: reply.run().map(|run| run.transcript().view()),
            label: self.label,
            command: self.command,
            failure,
            exit_code,
            duration,
            output,
        }
    }

    async fn run(&self, session: &Session, permit: Permit, explain: Option<Explain>) -> Recorded {
        let request = permit.request().clone();
        let caller = session.caller().explaining(explain);
        let reply = if session.cancel.is_cancelled() {
            Reply::failure("not run".into())
        } else {
            let mut reply = run_command(&session.host, permit, &caller, self).await;
            if self.seen.get().is_none() {
                reply.ending = "interrupted".into();
            }
            reply
        };
        session.host.journal.close(request, &caller, reply).await
    }

    fn own_expectations(&self) -> Vec<Expectation> {
        let SmokeCase {
            output_contains,
            output_matches,
            ..
        } = &self.expected;
        let contains = output_contains.iter().map(|text| {
            (
                regex::escape(text),
                format!("the output lacks {}", quote(text)),
            )
        });
        let matches = output_matches
            .iter()
            .map(|text| (text.clone(), mismatch(text)));
        let compile = |(pattern, complaint): (String, String)| Expectation {
            pattern: output_pattern(&pattern)
                .expect("the config's patterns were checked as it loaded"),
            complaint,
        };
        contains.chain(matches).map(compile).collect()
    }

    fn expectations(&self) -> Vec<Expectation> {
        match (self.own_expectations(), &self.command.ready) {
            (own, Some(ready)) if own.is_empty() => vec![Expectation {
                pattern: ready.clone(),
                complaint: mismatch(ready.as_str()),
            }],
            (own, _) => own,
        }
    }

    async fn await_expectations(&self, run: &Run, expectations: &[Expectation]) {
        let patience = self.command.timeout().unwrap_or(LONGEST_START);
        if self.command.mode == Mode::Foreground {
            run.ended().await;
        } else if self.expected.exit_code.is_some() {
            let _ = timeout(patience, run.ended()).await;
        } else if expectations.is_empty() {
            let _ = timeout(Run::LONGEST_WAIT_FOR_READY, run.ready(None)).await;
        } else {
            let all_seen = run.until(|transcript| {
                expectations
                    .iter()
                    .all(|expected| transcript.has_seen(&expected.pattern))
            });
            let _ = timeout(patience, all_seen).await;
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

impl Waiter for Case {
    fn observers(&self) -> Option<Observers> {
        let patterns = self
            .own_expectations()
            .into_iter()
            .map(|expected| expected.pattern);
        Some(Observers {
            patterns: patterns.collect(),
            echo: self
                .stream
                .clone()
                .map(|outlet| (Box::new(LiveOutput::new(outlet.clone())) as _, outlet)),
        })
    }

    async fn wait(&self, run: &Arc<Run>, _: &Work) -> Finding {
        let expectations = self.expectations();
        self.await_expectations(run, &expectations).await;
        let ended = run.outcome();
        let duration = run.started.elapsed();
        let exit_code = ended.as_ref().and_then(|outcome| outcome.exit_code());
        self.seen.get_or_init(|| Seen {
            exit_code,
            duration,
        });
        if ended.is_none() {
            run.stop().await;
        }
        let unmet = expectations
            .into_iter()
            .find(|expected| !run.transcript().has_seen(&expected.pattern));
        let unmet = unmet.map(|expected| expected.complaint);
        let failure = match &ended {
            Some(outcome) => self.wrong_ending(outcome).or(unmet),
            None => {
                let no_exit = self
                    .expected
                    .exit_code
                    .map(|code| format!("there was no exit code {code}"));
                unmet
                    .or(no_exit)
                    .map(|complaint| format!("{complaint} after {}", elapsed(duration)))
            }
        };
        failure.map_or(Finding::Passed, Finding::Failed)
    }
}

fn mismatch(pattern: &str) -> String {
    format!("the output doesn't match {}", quote(pattern))
}

async fn output_of_failure(reply: &Reply) -> Masked {
    let Body::Output {
        run, first_line, ..
    } = &reply.body
    else {
        return Masked::default();
    };
    let steps = run
        .outcome()
        .map(|outcome| outcome.steps.join("\n"))
        .unwrap_or_default();
    let view = run.transcript().view();
    let wanted = Wanted {
        status: Status::Failed,
        ..run.wanted(*first_line, run.reply_bytes)
    };
    let excerpt = compute(move || view.excerpt(wanted).into_text()).await;
    Masked::stack([
        run.secrets.mask(&steps),
        excerpt,
        run.secrets.mask(&reply.footer.join("\n")),
    ])
}

//! Running a plan's steps in order, into one transcript.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::deadline::{Deadline, interruption};
use super::queue::Queue;
use super::tasks::Tasks;
use super::{Ending, Hold, Outcome, Run, job};
use crate::config::Mode;
use crate::output::{Status, Wanted};
use crate::policy::{Permit, Permitted, Plan};
use crate::sync::compute;
use crate::text::elapsed;

/// A step that never becomes ready must not hold the sequence for ever.
const LONGEST_WAIT_FOR_STEP: Duration = Duration::from_secs(10 * 60);

/// What a sequence needs of the runs around it. A step that stays up is a run of its own.
pub(super) trait Starter: Sync {
    fn tasks(&self) -> &Tasks;
    fn queue(&self) -> &Queue;
    fn start_step(&self, step: Permit) -> Hold;
}

struct Sequence<'a> {
    runs: &'a dyn Starter,
    run: &'a Run,
    report: Vec<String>,
    background: Vec<Background>,
}

/// A step that stays up while later ones run.
struct Background {
    run: Hold,
    /// Its line in the report.
    place: usize,
    /// The first line of its output that the sequence hasn't shown.
    unshown: u64,
}

pub(super) async fn perform(
    runs: &dyn Starter,
    run: &Run,
    plan: &Plan,
    permitted: Permitted,
) -> Outcome {
    let mut sequence = Sequence {
        runs,
        run,
        report: Vec::new(),
        background: Vec::new(),
    };
    let outcome = sequence.perform(permitted, None).await;
    if !outcome.succeeded {
        sequence.show_background().await;
    }
    let Sequence {
        mut report,
        background,
        ..
    } = sequence;
    // All are told to stop before any is waited for.
    let servers: Vec<_> = background
        .into_iter()
        .map(|step| step.run.clone())
        .collect();
    for server in servers.iter().filter(|server| server.stop.is_cancelled()) {
        server.stop().await;
    }
    let skipped = plan.jobs().into_iter().skip(report.len());
    report.extend(skipped.map(|job| format!("{}: not run", job.command.name)));
    Outcome {
        steps: report,
        ..outcome
    }
}

impl Sequence<'_> {
    fn perform(
        &mut self,
        permitted: Permitted,
        outer: Option<Deadline>,
    ) -> Pin<Box<dyn Future<Output = Outcome> + Send + '_>> {
        Box::pin(async move {
            let (command, steps) = match permitted {
                Permitted::Job(permit) => {
                    return job::perform(
                        self.runs.tasks(),
                        self.runs.queue(),
                        self.run,
                        permit,
                        outer,
                    )
                    .await;
                }
                Permitted::Steps { command, steps } => (command, steps),
            };
            let deadline = Deadline::within(outer, command.timeout());
            for step in steps {
                let outcome = match **step.plan() {
                    Plan::Job(_) => self.report_on(step, deadline).await,
                    Plan::Steps { .. } => self.perform(step.open(), deadline).await,
                };
                if !outcome.succeeded {
                    return outcome;
                }
            }
            Ending::Done.into()
        })
    }

    async fn report_on(&mut self, step: Permit, outer: Option<Deadline>) -> Outcome {
        let command = step.plan().command().clone();
        let name = &command.name;
        let began = Instant::now();
        self.run.note(&format!("--- {name} ---"));
        let first_line = self.run.transcript().position().line;
        let outcome = match command.mode {
            Mode::Foreground => self.perform(step.open(), outer).await,
            Mode::Background | Mode::Repl => self.bring_up(step, outer).await,
        };
        let how = match &outcome.ending {
            Ending::Done => "ready".into(),
            ending => ending.to_string(),
        };
        self.report
            .push(format!("{name}: {how} ({})", elapsed(began.elapsed())));
        Outcome {
            failed_step: Some((name.clone(), first_line)),
            ..outcome
        }
    }

    async fn bring_up(&mut self, step: Permit, outer: Option<Deadline>) -> Outcome {
        let ready = step.plan().command().ready.clone();
        self.run.mark_launched();
        let server = self.runs.start_step(step);
        let deadline = Deadline::within(outer, Some(LONGEST_WAIT_FOR_STEP));
        let patience = if ready.is_some() {
            Duration::MAX
        } else {
            Run::LONGEST_WAIT_FOR_READY
        };
        let outcome = tokio::select! {
            _ = tokio::time::timeout(patience, server.ready(ready.as_ref())) => {
                server.outcome().map_or(Ending::Done.into(), Arc::unwrap_or_clone)
            }
            ending = interruption(deadline, &self.run.stop) => ending.into(),
        };
        let unshown = server.transcript().position().line;
        let view = server.transcript().view();
        let wanted = Wanted {
            status: outcome.status(),
            ..server.wanted(1, server.reply_bytes)
        };
        let output = compute(move || view.excerpt(wanted).into_text()).await;
        self.run.write(output.as_bytes());
        self.background.push(Background {
            run: server,
            place: self.report.len(),
            unshown,
        });
        outcome
    }

    /// When a test can't reach its server, the server's log usually says why.
    async fn show_background(&mut self) {
        let failed_step = self.report.len() - 1;
        for step in self
            .background
            .iter()
            .filter(|step| step.place < failed_step)
        {
            if let Some(outcome) = step.run.outcome() {
                self.report[step.place] += &format!(", then {}", outcome.ending);
            }
            let view = step.run.transcript().view();
            let first_line = step.unshown;
            if view.lines() >= first_line {
                let wanted = Wanted {
                    status: Status::Failed,
                    ..step.run.wanted(first_line, self.run.reply_bytes / 3)
                };
                let output = compute(move || view.excerpt(wanted).into_text()).await;
                self.run
                    .note(&format!("--- {}, meanwhile ---", step.run.tool));
                self.run.write(output.as_bytes());
            }
        }
    }
}

//! Running a plan's steps in order, into one transcript.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::supervise::{Deadline, interruption};
use super::{Ending, Outcome, Run, Runs};
use crate::config::Mode;
use crate::policy::Plan;
use crate::text::elapsed;

/// A step that never becomes ready must not hold the sequence for ever.
const LONGEST_WAIT_FOR_STEP: Duration = Duration::from_secs(10 * 60);

struct Sequence<'a> {
    runs: &'a Arc<Runs>,
    run: &'a Run,
    report: Vec<String>,
    background: Vec<Background>,
}

/// A step that stays up while later ones run.
struct Background {
    run: Arc<Run>,
    /// Its line in the report, and the first line of its output that the sequence hasn't shown.
    place: usize,
    unshown: u64,
}

impl Runs {
    pub(super) async fn run_plan(self: &Arc<Self>, run: &Run, plan: &Arc<Plan>) -> Outcome {
        if let Plan::Job(job) = &**plan {
            return self.run_job(run, job, None).await;
        }
        let mut sequence = Sequence {
            runs: self,
            run,
            report: Vec::new(),
            background: Vec::new(),
        };
        let outcome = sequence.perform(plan, None).await;
        if !outcome.succeeded {
            sequence.show_background();
        }
        let Sequence {
            mut report,
            mut background,
            ..
        } = sequence;
        background.retain(|step| step.run.release());
        for step in background {
            step.run.ended().await;
            self.forget_detached(&step.run);
        }
        let skipped = plan.jobs().into_iter().skip(report.len());
        report.extend(skipped.map(|job| format!("{}: not run", job.command.name)));
        Outcome {
            steps: report,
            ..outcome
        }
    }
}

impl Sequence<'_> {
    fn perform<'a>(
        &'a mut self,
        plan: &'a Arc<Plan>,
        outer: Option<Deadline>,
    ) -> Pin<Box<dyn Future<Output = Outcome> + Send + 'a>> {
        Box::pin(async move {
            let job = match &**plan {
                Plan::Job(job) => job,
                Plan::Steps { command, steps } => {
                    let deadline = Deadline::within(outer, command.timeout());
                    for step in steps {
                        let outcome = self.perform(step, deadline).await;
                        if !outcome.succeeded {
                            return outcome;
                        }
                    }
                    return Ending::Done.into();
                }
            };
            let (name, began) = (&job.command.name, Instant::now());
            self.run.transcript().note(&format!("--- {name} ---"));
            let first_line = self.run.transcript().position().line;
            let outcome = match job.command.mode {
                Mode::Foreground => self.runs.run_job(self.run, job, outer).await,
                Mode::Background | Mode::Repl => self.bring_up(plan, outer).await,
            };
            let how = if outcome.ending == Ending::Done {
                "ready".into()
            } else {
                outcome.ending.to_string()
            };
            self.report
                .push(format!("{name}: {how} ({})", elapsed(began.elapsed())));
            Outcome {
                failed_step: Some((name.clone(), first_line)),
                ..outcome
            }
        })
    }

    async fn bring_up(&mut self, plan: &Arc<Plan>, outer: Option<Deadline>) -> Outcome {
        let ready = plan.command().ready.as_ref();
        // A second copy of a dev server that is already up would fight it for its port.
        let background = match self.runs.rejoin(plan).await {
            Some(live) => live,
            None => {
                self.runs.stop_outdated(plan).await;
                self.runs.start_plan(plan, &self.run.secrets, |_| {})
            }
        };
        self.runs.detach(plan, &background);
        background.hold();
        let deadline = Deadline::within(outer, Some(LONGEST_WAIT_FOR_STEP));
        let patience = if ready.is_some() {
            Duration::MAX
        } else {
            Run::LONGEST_WAIT_FOR_READY
        };
        let outcome = tokio::select! {
            _ = tokio::time::timeout(patience, background.ready(ready)) => {
                background.outcome().map_or(Ending::Done.into(), Arc::unwrap_or_clone)
            }
            ending = interruption(deadline, &self.run.stop) => ending.into(),
        };
        let (output, _) =
            background
                .transcript()
                .view()
                .excerpt(1, background.reply_bytes, !outcome.succeeded);
        self.run.write(output.as_bytes());
        let unshown = background.transcript().position().line;
        self.background.push(Background {
            run: background,
            place: self.report.len(),
            unshown,
        });
        outcome
    }

    /// When a test can't reach its server, the server's log usually says why.
    fn show_background(&mut self) {
        let failed_step = self.report.len() - 1;
        for Background {
            run,
            place,
            unshown,
        } in self
            .background
            .iter()
            .filter(|step| step.place < failed_step)
        {
            if let Some(outcome) = run.outcome() {
                self.report[*place] += &format!(", then {}", outcome.ending);
            }
            let view = run.transcript().view();
            if view.lines() >= *unshown {
                self.run
                    .transcript()
                    .note(&format!("--- {}, meanwhile ---", run.tool));
                self.run.write(
                    view.excerpt(*unshown, self.run.reply_bytes / 3, true)
                        .0
                        .as_bytes(),
                );
            }
        }
    }
}

//! `mcp-cli smoke`

mod case;
mod report;

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use tokio::sync::Semaphore;

use self::case::{Case, Verdict};
use self::report::Report;
use super::error::CUT_SHORT;
use super::project::Project;
use super::session::{Consent, Session};
use super::{Error, Outcome, terminal};
use crate::sync::off_thread;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Run just these commands, whether or not they have a case
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// How many cases to run at once
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// Also write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Keep each case's output in this folder
    #[arg(long, value_name = "DIR")]
    logs: Option<PathBuf>,
    /// Print a JSON report; the lines for people go to stderr
    #[arg(long)]
    json: bool,
    /// Have Gemini explain each failure
    #[arg(long)]
    explain: bool,
    /// Run `confirm` and `dangerous` commands without asking
    #[arg(short, long)]
    yes: bool,
}

pub async fn run(options: Options, config: Option<PathBuf>) -> Outcome {
    let project = Project::find(config)?;
    let session = Arc::new(Session::new(
        &project,
        project.load()?,
        "mcp-cli smoke",
        Consent::of_flag(options.yes),
    ));
    let outcome = run_cases(&session, &options).await;
    // Unlike a list, a run that was cut short is no success.
    session
        .finish(if matches!(outcome, Err(Error::ClosedPipe)) {
            Ok(CUT_SHORT)
        } else {
            outcome
        })
        .await
}

async fn run_cases(session: &Arc<Session>, options: &Options) -> Outcome {
    let named = options
        .names
        .iter()
        .map(|name| Ok(&session.command(name)?.name));
    let named = named.collect::<Result<Vec<_>, Error>>()?;
    let commands = session.snapshot.commands.iter();
    let chosen = commands.filter(|command| {
        if named.is_empty() {
            !command.smoke.is_empty()
        } else {
            named.contains(&&command.name)
        }
    });
    let cases: Vec<Case> = chosen.flat_map(Case::all_of).collect();
    if cases.is_empty() {
        return Err(
            r#"there are no smoke cases. Add "smoke": true to a command, or name one: mcp-cli smoke NAME"#.into()
        );
    }
    let junit = options.junit.as_deref().map(report::create).transpose()?;
    if let Some(folder) = &options.logs {
        std::fs::create_dir_all(folder)
            .map_err(|error| format!("can't write {}: {error}", folder.display()))?;
    }
    // Every question comes first, so that nobody has to wait around for one.
    let mut admitted = Vec::new();
    for case in cases {
        admitted.push((case.admit(session).await, case));
    }
    let (began, total, mut report) = (
        Instant::now(),
        admitted.len(),
        Report::new(session.snapshot.clone(), options),
    );
    let stream = crate::stderr::is_verbose()
        .then(|| report.stream(session.interrupter()))
        .transpose()?;
    let places = Arc::new(Semaphore::new(options.jobs.get().min(total)));
    let mut running = VecDeque::new();
    for (permit, mut case) in admitted {
        case.stream = stream.clone();
        let (session, places, explain, label) = (
            session.clone(),
            places.clone(),
            options.explain.then_some(crate::config::Explain::OnFailure),
            case.label.clone(),
        );
        let judged = tokio::spawn(async move {
            let _place = places.acquire().await;
            case.judge(&session, permit, explain).await
        });
        running.push_back((label, judged));
        // The task takes its place in the line before the next one starts.
        tokio::task::yield_now().await;
    }
    let spinner = terminal::spinner("");
    for (index, (label, judged)) in running.into_iter().enumerate() {
        spinner.set_message(format!("{}/{total} {label}", index + 1));
        let verdict: Verdict = judged
            .await
            .map_err(|error| Error::Failed(error.to_string()))?;
        // Other cases go on meanwhile, also if nobody reads the report.
        let spinner = spinner.clone();
        report =
            off_thread(move || spinner.suspend(|| report.add(verdict)).map(|()| report)).await?;
    }
    drop(spinner);
    report.finish(began.elapsed(), junit)
}

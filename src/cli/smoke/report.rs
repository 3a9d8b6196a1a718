//! Smoke results for people, GitHub Actions, JUnit and JSON. Output stays text in each.

use std::fmt::Write;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde_json::json;

use super::case::Verdict;
use crate::cli::terminal::{self, FAILURE, FAINT, STRONG, SUCCESS};
use crate::cli::{Error, Outcome};
use crate::config::Snapshot;
use crate::text::{elapsed, random_id};

pub struct Report {
    snapshot: Arc<Snapshot>,
    verdicts: Vec<Verdict>,
    json: bool,
    on_github: bool,
}

/// Made before any case runs, so that a wrong path costs no time.
pub fn create(path: &Path) -> Result<File, Error> {
    let created = path
        .parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| File::create(path));
    Ok(created.map_err(|error| format!("can't write {}: {error}", path.display()))?)
}

impl Report {
    pub fn new(snapshot: Arc<Snapshot>, json: bool) -> Self {
        Self {
            snapshot,
            verdicts: Vec::new(),
            json,
            on_github: std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true"),
        }
    }

    fn say(&self, text: &str) -> Result<(), Error> {
        if self.json {
            terminal::note(text.trim_end_matches('\n'));
            return Ok(());
        }
        terminal::print(text)
    }

    pub fn add(&mut self, verdict: Verdict) -> Result<(), Error> {
        let (style, word) = if verdict.failure.is_some() {
            (FAILURE, "FAIL")
        } else {
            (SUCCESS, "PASS")
        };
        let mut text = format!(
            "{style}{word}{style:#} {FAINT}[{:>7}]{FAINT:#} {STRONG}{}{STRONG:#}",
            elapsed(verdict.duration),
            verdict.label
        );
        if let Some(failure) = &verdict.failure {
            let _ = write!(text, ": {failure}");
            verdict
                .output
                .lines()
                .for_each(|line| text.extend(["\n    ", line]));
        }
        if self.on_github && verdict.failure.is_some() {
            // Between these two lines the runner takes nothing for a workflow command.
            let token = random_id::<16>();
            text = format!("::stop-commands::{token}\n{text}\n::{token}::");
        }
        self.verdicts.push(verdict);
        self.say(&(text + "\n"))
    }

    pub fn finish(self, duration: Duration, junit: Option<File>) -> Outcome {
        let failed: Vec<_> = self
            .verdicts
            .iter()
            .filter(|verdict| verdict.failure.is_some())
            .collect();
        let passed = self.verdicts.len() - failed.len();
        if let Some(file) = junit {
            self.junit(duration)
                .serialize(file)
                .map_err(|error| format!("can't write the JUnit report: {error}"))?;
        }
        if self.on_github && !failed.is_empty() {
            self.say(&self.annotations(&failed))?;
        }
        let style = if failed.is_empty() { SUCCESS } else { FAILURE };
        self.say(&format!(
            "\n{style}{passed} passed, {} failed{style:#} in {}\n",
            failed.len(),
            elapsed(duration)
        ))?;
        if self.json {
            let cases = self.verdicts.iter().map(|verdict| {
                json!({
                    "name": verdict.label, "command": verdict.command.name, "passed": verdict.failure.is_none(),
                    "exitCode": verdict.exit_code, "durationMs": verdict.duration.as_millis() as u64,
                    "failure": verdict.failure, "output": verdict.failure.as_ref().map(|_| &verdict.output),
                })
            });
            let cases: Vec<_> = cases.collect();
            terminal::print_json(format_args!(
                "{:#}",
                json!({ "passed": passed, "failed": failed.len(), "durationMs": duration.as_millis() as u64, "cases": cases })
            ))?;
        }
        Ok(u8::from(!failed.is_empty()))
    }

    fn annotations(&self, failed: &[&Verdict]) -> String {
        let data = |text: &str| {
            text.replace('%', "%25")
                .replace('\r', "%0D")
                .replace('\n', "%0A")
        };
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let annotate = |verdict: &&Verdict| {
            let source = self.snapshot.source.file_of(&verdict.command.place);
            let root = crate::repository::repository_root(&source.path)
                .and_then(|root| source.path.strip_prefix(root).ok());
            let file = property(
                &root.map_or_else(|| source.shown_path(), |path| path.to_string_lossy().into()),
            );
            let line = source.line_of(&verdict.command.place);
            let message = format!(
                "{}\n{}",
                verdict.failure.as_deref().unwrap_or_default(),
                verdict.output
            );
            format!(
                "::error file={file},line={line},title={}::{}\n",
                property(&format!("smoke {}", verdict.label)),
                data(message.trim_end())
            )
        };
        failed.iter().map(annotate).collect()
    }

    fn junit(&self, duration: Duration) -> quick_junit::Report {
        // XML has no way to write these two.
        let xml = |text: &str| text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
        let mut suite = TestSuite::new("smoke");
        for verdict in &self.verdicts {
            let mut status = TestCaseStatus::success();
            if let Some(failure) = &verdict.failure {
                status = TestCaseStatus::non_success(NonSuccessKind::Failure);
                status
                    .set_message(xml(failure))
                    .set_description(xml(&verdict.output));
            }
            let mut case = TestCase::new(&verdict.label, status);
            case.set_classname("mcp-cli").set_time(verdict.duration);
            suite.add_test_case(case);
        }
        let mut report = quick_junit::Report::new("mcp-cli");
        report.set_time(duration).add_test_suite(suite);
        report
    }
}

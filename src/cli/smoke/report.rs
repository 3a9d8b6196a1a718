//! Smoke results for people, GitHub Actions, JUnit and JSON. Output stays text in each.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde_json::json;

use super::Options;
use super::case::Verdict;
use crate::cli::live_output::stdout_outlet;
use crate::cli::terminal::{self, FAILURE, FAINT, STRONG, SUCCESS};
use crate::cli::{Error, Outcome};
use crate::config::Snapshot;
use crate::outlet::Outlet;
use crate::output::{Masked, View};
use crate::text::{elapsed, random_id};

pub struct Report {
    snapshot: Arc<Snapshot>,
    verdicts: Vec<Verdict>,
    json: bool,
    on_github: bool,
    /// There, nobody can run the case again to see more.
    in_ci: bool,
    is_streaming: bool,
    logs: Option<PathBuf>,
    has_junit: bool,
    /// Until this is printed, GitHub's runner takes nothing for a workflow command.
    resume_token: Option<String>,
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
    pub fn new(snapshot: Arc<Snapshot>, options: &Options) -> Self {
        Self {
            snapshot,
            verdicts: Vec::new(),
            json: options.json,
            in_ci: std::env::var_os("CI")
                .is_some_and(|value| !value.is_empty() && value != "false"),
            is_streaming: false,
            logs: options.logs.clone(),
            has_junit: options.junit.is_some(),
            resume_token: None,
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

    /// For output as it comes, in the same stream as the results.
    pub fn stream(
        &mut self,
        on_failure: impl FnOnce(u8) + Send + 'static,
    ) -> Result<Arc<Outlet>, Error> {
        self.is_streaming = true;
        self.stop_workflow_commands()?;
        Ok(if self.json {
            Arc::new(Outlet::new(|text| {
                drop(std::io::stderr().write_all(text.as_bytes()))
            }))
        } else {
            stdout_outlet(on_failure)
        })
    }

    fn stop_workflow_commands(&mut self) -> Result<(), Error> {
        if !self.on_github || self.resume_token.is_some() {
            return Ok(());
        }
        let token = self.resume_token.insert(random_id::<16>()).clone();
        self.say(&format!("::stop-commands::{token}\n"))
    }

    fn say_indented(&self, parts: impl Iterator<Item = Masked>) -> Result<(), Error> {
        let mut rest = String::new();
        for part in parts {
            rest += &part;
            let lines: String = rest
                .drain(..rest.rfind('\n').map_or(0, |end| end + 1))
                .collect();
            if !lines.is_empty() {
                self.say(
                    &lines
                        .lines()
                        .flat_map(|line| ["    ", line, "\n"])
                        .collect::<String>(),
                )?;
            }
        }
        if rest.is_empty() {
            Ok(())
        } else {
            self.say(&format!("    {rest}\n"))
        }
    }

    fn write_log(&self, verdict: &Verdict) -> Result<(), Error> {
        let Some(folder) = &self.logs else {
            return Ok(());
        };
        let path = folder.join(format!("{}.log", verdict.label.replace(" #", ".")));
        let mut file = create(&path)?;
        let written = verdict
            .whole
            .iter()
            .flat_map(View::parts)
            .try_for_each(|part| file.write_all(part.as_bytes()));
        written.map_err(|error| Error::Failed(format!("can't write {}: {error}", path.display())))
    }

    pub fn add(&mut self, mut verdict: Verdict) -> Result<(), Error> {
        self.write_log(&verdict)?;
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
            self.stop_workflow_commands()?;
            text += &format!(": {failure}");
        }
        self.say(&(text + "\n"))?;
        match verdict
            .whole
            .as_ref()
            .filter(|_| self.in_ci && !self.is_streaming && verdict.failure.is_some())
        {
            Some(whole) => {
                self.say_indented(whole.parts())?;
                self.say_indented([verdict.advice.clone()].into_iter())?;
            }
            None => self.say_indented([verdict.output.clone()].into_iter())?,
        }
        verdict
            .whole
            .take_if(|_| !self.has_junit || verdict.failure.is_none());
        self.verdicts.push(verdict);
        Ok(())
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
        if let Some(token) = &self.resume_token {
            self.say(&format!("::{token}::\n"))?;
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
            if let Some(whole) = &verdict.whole {
                case.set_system_out(whole.parts().map(|part| xml(&part)).collect::<String>());
            }
            suite.add_test_case(case);
        }
        let mut report = quick_junit::Report::new("mcp-cli");
        report.set_time(duration).add_test_suite(suite);
        report
    }
}

//! Finds the reports in an output: each failed test, error or warning, with the lines that belong to it.

use std::ops::Range;

use super::role::Role;
use crate::output::show::line::Line;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Failure,
    Error,
    Warning,
    /// What a test printed as it ran. It may be the message of a failure that is named later.
    Printed,
}

impl Kind {
    pub fn is_diagnostic(self) -> bool {
        matches!(self, Self::Error | Self::Warning)
    }
}

pub(super) struct Report {
    pub kind: Kind,
    pub lines: Range<usize>,
    /// The line that names the test, or states the error.
    pub header: usize,
    /// How many tests it speaks for.
    pub tests: usize,
    /// Equal for reports with no progress or summary between them.
    pub stretch: usize,
}

pub(super) fn find(lines: &[Line], roles: &mut [Role]) -> Vec<Report> {
    let mut finder = Finder {
        lines,
        roles,
        reports: Vec::new(),
        open: None,
        unclaimed_from: 0,
        stretch: 0,
    };
    for index in 0..lines.len() {
        finder.read(index);
    }
    finder.close(lines.len());
    finder.reports
}

struct Finder<'a> {
    lines: &'a [Line<'a>],
    roles: &'a mut [Role],
    reports: Vec<Report>,
    open: Option<Report>,
    /// The first of the latest lines that are in no report and have no part between reports.
    unclaimed_from: usize,
    stretch: usize,
}

impl Finder<'_> {
    fn read(&mut self, index: usize) {
        let follows_on = index == 0 || self.lines[index - 1].number + 1 == self.lines[index].number;
        if !follows_on {
            self.close(index);
        }
        let open_kind = self.open.as_ref().map(|report| report.kind);
        match (self.roles[index], open_kind) {
            (role, _) if role.is_between_reports() => {
                self.close(index);
                self.unclaimed_from = index + 1;
                self.stretch += usize::from(role != Role::Title);
            }
            (Role::Start, _) => self.begin(Kind::Printed, index),
            (Role::Failure, Some(Kind::Printed)) if self.names_the_started_test(index) => {
                self.turn_into_failure(index);
            }
            (Role::Failure, _) => self.begin(Kind::Failure, index),
            (Role::SharedFailure, _) => self.read_shared_failure(index),
            (Role::LateFailure, _) => self.read_late_failure(index),
            // A test may fail with a compiler's words.
            (Role::Error | Role::Warning, Some(Kind::Failure)) => self.roles[index] = Role::Unknown,
            (Role::Error, _) => self.begin(Kind::Error, index),
            (Role::Warning, _) => self.begin(Kind::Warning, index),
            (_, Some(Kind::Error | Kind::Warning)) if self.ends_diagnostic(index) => {
                self.close(index);
            }
            _ => {}
        }
    }

    fn begin(&mut self, kind: Kind, header: usize) {
        self.close(header);
        self.open = Some(Report {
            kind,
            lines: header..header,
            header,
            tests: 1,
            stretch: self.stretch,
        });
    }

    fn close(&mut self, end: usize) {
        if let Some(mut report) = self.open.take() {
            report.lines.end = end;
            self.reports.push(report);
        }
        self.unclaimed_from = end;
    }

    fn ends_diagnostic(&self, index: usize) -> bool {
        match self.roles[index] {
            Role::Blank => true,
            Role::Unknown => self.lines[index].indent() == 0,
            _ => false,
        }
    }

    fn names_the_started_test(&self, index: usize) -> bool {
        let started = self.open.as_ref().map(|report| self.lines[report.header]);
        let name = started.and_then(|line| line.text.split_ascii_whitespace().last());
        let mut words = self.lines[index].text.split_ascii_whitespace();
        words.any(|word| Some(word) == name)
    }

    fn turn_into_failure(&mut self, header: usize) {
        if let Some(report) = &mut self.open {
            report.kind = Kind::Failure;
            report.header = header;
        }
    }

    fn read_shared_failure(&mut self, index: usize) {
        match &mut self.open {
            Some(report) if report.header + report.tests == index => {
                report.tests += 1;
                self.roles[index] = Role::Noise;
            }
            _ => self.begin(Kind::Failure, index),
        }
    }

    fn read_late_failure(&mut self, index: usize) {
        let is_started = |report: &Report| report.kind == Kind::Printed;
        if !self.open.as_ref().is_some_and(is_started) {
            let first = self.open.as_ref().map_or(self.unclaimed_from, |_| index);
            self.begin(Kind::Failure, first);
        }
        self.turn_into_failure(index);
        self.close(index + 1);
    }
}

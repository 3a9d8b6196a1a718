//! Folds the output of a build or a test run down to its causes.
//!
//! Each line gets a role, from what is known of the tool that wrote it. The lines are grouped into
//! reports, and the reports into causes. A line is folded only if it is known to be routine or a
//! repeat: one that no pattern explains is kept, and makes its report differ from those that lack it.

mod causes;
mod choice;
mod context;
mod fingerprint;
mod recognise;
mod report;
mod role;
mod tools;

use causes::Novelty;
use fingerprint::Fingerprint;
pub(super) use recognise::Patterns;
use recognise::Reading;
use report::Report;
use role::Role;

use super::line::{Line, Status};

pub(super) struct Analysis<'a> {
    lines: &'a [Line<'a>],
    status: Status,
    roles: Vec<Role>,
    readings: Vec<Reading>,
    reports: Vec<Report>,
    novelties: Vec<Novelty>,
}

impl<'a> Analysis<'a> {
    /// `None` for a text that only quotes a tool here and there, as a manual or a source file may.
    pub fn of(lines: &'a [Line<'a>], patterns: &Patterns, status: Status) -> Option<Self> {
        let readings = patterns.read(lines);
        let mut roles: Vec<Role> = readings.iter().map(|reading| reading.role).collect();
        context::settle(lines, &readings, &mut roles);
        if status == Status::Passed && is_mostly_unknown(&roles) {
            return None;
        }
        let reports = report::find(lines, &mut roles);
        let prints: Vec<_> = reports
            .iter()
            .map(|report| Fingerprint::of(report, lines, &roles))
            .collect();
        let novelties = causes::judge(&reports, &prints);
        Some(Self {
            lines,
            status,
            roles,
            readings,
            reports,
            novelties,
        })
    }
}

fn is_mostly_unknown(roles: &[Role]) -> bool {
    let count = |wanted| roles.iter().filter(|role| **role == wanted).count();
    count(Role::Unknown) * 4 > (roles.len() - count(Role::Blank)) * 3
}

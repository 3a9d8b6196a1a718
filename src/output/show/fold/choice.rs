//! Chooses the lines to show, given the reports and what each adds.

use foldhash::{HashMap, HashSet};

use super::Analysis;
use super::causes::Novelty;
use super::fingerprint::{hash_of, innermost_frame, without_numbers};
use super::recognise::PatternIndex;
use super::report::{Kind, Report};
use super::role::Role;
use crate::output::rules;
use crate::output::show::line::{Selection, Status};
use crate::text::count;

/// How often an unknown line is shown before it counts as a repeat: as it is, and with other numbers.
const MOST_SAME_LINES: usize = 3;
const MOST_ALIKE_LINES: usize = 12;

/// How many titles may stand above one line.
const MOST_TITLES: usize = 3;

/// A run that has no summary among its last lines was cut short.
const ENDING_LINES: usize = 16;

/// How much is shown of reports that add little.
#[derive(Clone, Copy)]
struct Level {
    /// How many reports in one file are shown beside an example that they resemble.
    alike: usize,
    /// How many errors and warnings are shown with their source and notes.
    whole_diagnostics: usize,
}

/// Each is tried in turn, until the reply fits.
#[rustfmt::skip]
const LEVELS: [Level; 7] = [
    Level { alike: usize::MAX, whole_diagnostics: usize::MAX },
    Level { alike: usize::MAX, whole_diagnostics: 5 },
    Level { alike: 16, whole_diagnostics: 5 },
    Level { alike: 8, whole_diagnostics: 5 },
    Level { alike: 3, whole_diagnostics: 3 },
    Level { alike: 1, whole_diagnostics: 1 },
    Level { alike: 0, whole_diagnostics: 1 },
];

impl Analysis<'_> {
    /// Ways to fold the output, from the fullest to the shortest. There are none if the lines outside
    /// the reports are more than `room` by themselves.
    pub fn selections(&self, room: usize) -> impl Iterator<Item = Selection> {
        let loose = self.choose_loose_lines(room);
        let levels = LEVELS.into_iter();
        levels.map_while(move |level| Some(self.add_reports(loose.clone()?, level)))
    }

    /// The first report of each kind of error, for a reply that has no room for all that is unknown.
    pub fn first_examples(&self) -> impl Iterator<Item = Vec<usize>> {
        let reports = self.reports.iter().zip(&self.novelties);
        let errors = reports.filter(|(report, novelty)| {
            **novelty == Novelty::New && matches!(report.kind, Kind::Failure | Kind::Error)
        });
        errors.map(|(report, _)| self.lines_of_example(report, &mut HashSet::default()))
    }

    fn choose_loose_lines(&self, room: usize) -> Option<Vec<bool>> {
        let unreported = self.patterns_with_unreported_mentions();
        let mut shown = vec![false; self.lines.len()];
        let mut reports = self.reports.iter().peekable();
        let mut repeats = Repeats::default();
        let mut bytes = 0;
        for (index, line) in self.lines.iter().enumerate() {
            while reports
                .next_if(|report| report.lines.end <= index)
                .is_some()
            {}
            let is_in_report = reports.peek().is_some_and(|next| next.lines.start <= index);
            shown[index] = match self.roles[index] {
                Role::Summary => true,
                Role::Passed => self.status == Status::Passed,
                Role::Mention => unreported.contains(&self.readings[index].pattern),
                Role::Blank | Role::Noise | Role::Progress | Role::Title => false,
                _ => !is_in_report && repeats.is_worth_showing(line.text),
            };
            if shown[index] && self.roles[index] != Role::Mention {
                bytes += line.text.len();
                if bytes > room {
                    return None;
                }
            }
        }
        if let Some(last) = self.last_line_of_unfinished_run() {
            shown[last] = true;
        }
        Some(shown)
    }

    /// After a crash, a failed test's mention may be all that there is of it.
    fn patterns_with_unreported_mentions(&self) -> HashSet<PatternIndex> {
        let failures = self
            .reports
            .iter()
            .filter(|report| report.kind == Kind::Failure);
        let reported: usize = failures.map(|report| report.tests).sum();
        let mut mentions = HashMap::<PatternIndex, usize>::default();
        for (role, reading) in self.roles.iter().zip(&self.readings) {
            if *role == Role::Mention {
                *mentions.entry(reading.pattern).or_default() += 1;
            }
        }
        let unreported = mentions.into_iter().filter(|(_, count)| *count > reported);
        unreported.map(|(pattern, _)| pattern).collect()
    }

    /// It says how far the run got.
    fn last_line_of_unfinished_run(&self) -> Option<usize> {
        let mut ending = (0..self.lines.len())
            .rev()
            .filter(|&index| self.roles[index] != Role::Blank)
            .take(ENDING_LINES);
        let last = ending.clone().next()?;
        let has_summary = ending.any(|index| self.roles[index] == Role::Summary);
        let is_progress = matches!(self.roles[last], Role::Progress | Role::Title | Role::Start);
        (is_progress && !has_summary).then_some(last)
    }

    fn add_reports(&self, mut shown: Vec<bool>, level: Level) -> Selection {
        let has_errors = self.status == Status::Failed
            && self
                .reports
                .iter()
                .any(|report| matches!(report.kind, Kind::Failure | Kind::Error));
        let mut shown_details = HashSet::default();
        let mut folded_warnings = 0;
        let mut whole_diagnostics = 0;
        // For each report, the shown one that stands for it; and how many more each stands for.
        let mut stand_ins: Vec<usize> = (0..self.reports.len()).collect();
        let mut more = vec![0; self.reports.len()];
        let mut last_lines = vec![None; self.reports.len()];
        for (index, report) in self.reports.iter().enumerate() {
            let lines = match self.novelties[index] {
                Novelty::Nothing => continue,
                _ if report.kind == Kind::Warning && has_errors => {
                    folded_warnings += 1;
                    continue;
                }
                Novelty::Alike { example, rank } if rank > level.alike => {
                    stand_ins[index] = stand_ins[example];
                    more[stand_ins[index]] += report.tests;
                    continue;
                }
                Novelty::New | Novelty::Alike { .. }
                    if report.kind.is_diagnostic()
                        && whole_diagnostics >= level.whole_diagnostics =>
                {
                    self.header_and_place(report)
                }
                Novelty::New => {
                    whole_diagnostics += 1;
                    let mut details = HashSet::default();
                    let lines = self.lines_of_example(report, &mut details);
                    shown_details.extend(details);
                    lines
                }
                Novelty::Alike { .. } => {
                    whole_diagnostics += 1;
                    self.lines_of_example(report, &mut shown_details)
                }
                Novelty::Elsewhere { example } if level.alike > 1 && report.kind == Kind::Error => {
                    stand_ins[example] = index;
                    self.header_and_place(report)
                }
                Novelty::Elsewhere { example } | Novelty::Same { example } => {
                    stand_ins[index] = stand_ins[example];
                    more[stand_ins[index]] += report.tests;
                    continue;
                }
            };
            more[index] += report.tests - 1;
            last_lines[index] = lines.last().copied();
            for line in lines {
                shown[line] = true;
            }
        }
        self.add_titles(&mut shown);
        let counts = last_lines
            .into_iter()
            .zip(more)
            .filter(|(_, more)| *more > 0);
        let mut remarks: Vec<(usize, String)> = counts
            .filter_map(|(line, more)| Some((line?, format!("{more} more like this"))))
            .collect();
        if folded_warnings > 0 {
            let remark = format!("{} left out", count(folded_warnings, "warning"));
            remarks.push((self.lines.len(), remark));
        }
        Selection { shown, remarks }
    }

    fn header_and_place(&self, report: &Report) -> Vec<usize> {
        let frame = innermost_frame(report, &self.roles);
        [report.header].into_iter().chain(frame).collect()
    }

    /// A report's name, message and place, and those of its other lines that aren't in `seen`.
    fn lines_of_example(&self, report: &Report, seen: &mut HashSet<u64>) -> Vec<usize> {
        let place = innermost_frame(report, &self.roles);
        let mut printed = (report.kind == Kind::Printed).then(Repeats::default);
        let mut is_shown = |index: usize| {
            let text = self.lines[index].text;
            match self.roles[index] {
                Role::Blank | Role::Noise | Role::Mention => false,
                Role::Start => index == report.header,
                Role::Captured => {
                    printed.get_or_insert_default();
                    true
                }
                Role::Frame | Role::PythonFrame | Role::Detail => {
                    // Underlining and bare gutters only make sense beside their neighbours.
                    let has_words = text.bytes().any(|byte| byte.is_ascii_alphanumeric());
                    seen.insert(hash_of(text)) || !has_words || Some(index) == place
                }
                Role::Unknown => printed
                    .as_mut()
                    .is_none_or(|repeats| repeats.is_worth_showing(text)),
                _ => true,
            }
        };
        report
            .lines
            .clone()
            .filter(|&index| is_shown(index))
            .collect()
    }

    fn add_titles(&self, shown: &mut [bool]) {
        let mut titles_left = 0;
        for index in (0..shown.len()).rev() {
            match self.roles[index] {
                Role::Summary | Role::Passed => titles_left = 0,
                _ if shown[index] => titles_left = MOST_TITLES,
                Role::Title if titles_left > 0 => {
                    shown[index] = true;
                    titles_left -= 1;
                }
                Role::Blank | Role::Noise => {}
                _ => titles_left = 0,
            }
        }
    }
}

/// Counts lines that nothing is known of, to fold those that keep coming back.
#[derive(Default)]
struct Repeats {
    counts: HashMap<u64, usize>,
    /// For lines that differ only in their numbers, whether any numbers could make one an error or a place.
    could_matter: HashMap<u64, bool>,
}

impl Repeats {
    fn is_worth_showing(&mut self, text: &str) -> bool {
        let copies = self.note(hash_of(text));
        let words = without_numbers(0, text);
        if self.note(words) <= MOST_ALIKE_LINES {
            return copies <= MOST_SAME_LINES;
        }
        // The numbers in an error or a place are its point.
        let matters = |text: &str| rules::severity(text) >= rules::PLACE;
        let with_no_zero = || matters(&text.replace('0', "1"));
        copies == 1 && *self.could_matter.entry(words).or_insert_with(with_no_zero) && matters(text)
    }

    fn note(&mut self, hash: u64) -> usize {
        let count = self.counts.entry(hash).or_default();
        *count += 1;
        *count
    }
}

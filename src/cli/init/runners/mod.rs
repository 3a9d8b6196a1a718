//! A file for each task runner.

mod compose;
mod just;
mod make;
mod python;
mod rule;
mod task_tables;
mod vscode;

use super::group::Reader;

pub const RUNNERS: [Reader; 9] = [
    just::read,
    task_tables::taskfile,
    task_tables::mise,
    make::read,
    python::nox,
    python::tox,
    python::pre_commit,
    compose::read,
    vscode::read,
];

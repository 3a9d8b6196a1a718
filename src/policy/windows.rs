//! What cmd.exe, PowerShell and Windows' file names would make of a value.

use std::path::{Component, Path, PathBuf, Prefix};

use shell_words::quote;

use super::refusal::Hazard;
use crate::config::Command;
use crate::process::{Dialect, Environment, find_program, is_batch_file, is_shell_word};

/// cmd.exe acts on these after it has put a value into its line, and on the first three even in quotes.
const CMD_ACTS_ON: [char; 11] = ['"', '%', '!', '^', '&', '|', '<', '>', ')', '\r', '\n'];

/// They name a device in any folder, and with any ending.
const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];

/// A second reading that a command's values get on their way to its programs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rereading {
    None,
    ByCmd,
    /// Before version 7.3, PowerShell hands a program a value's quotes unescaped.
    ByWindowsPowerShell,
}

impl Rereading {
    pub fn of(command: &Command, environment: impl FnOnce() -> Environment) -> Self {
        let mut words = command.script().pipelines.iter().flatten().flatten();
        let dialect = command.dialect();
        if dialect == Dialect::Cmd
            || words.any(|word| is_batch_file(word) && !word.contains(['$', '*']))
            || cfg!(windows) && !batch_files_by_bare_name(command, &environment()).is_empty()
        {
            Self::ByCmd
        } else if cfg!(windows) && dialect == Dialect::PowerShell {
            Self::ByWindowsPowerShell
        } else {
            Self::None
        }
    }

    pub fn check(self, value: &str) -> Result<(), Hazard> {
        let hazard = match self {
            Self::None => None,
            Self::ByCmd => value
                .chars()
                .find(|c| CMD_ACTS_ON.contains(c))
                .map(Hazard::RunByCmd),
            Self::ByWindowsPowerShell => {
                let ends_in_escape = value.ends_with('\\') && value.contains(char::is_whitespace);
                (value.contains('"') || ends_in_escape).then_some(Hazard::SplitByPowerShell)
            }
        };
        hazard.map_or(Ok(()), Err)
    }
}

/// The command's text, with whatever its shell needs to find programs as Windows does.
pub(super) fn script_for(command: &Command, environment: &Environment) -> String {
    let needs_help = cfg!(windows)
        && command.dialect() == Dialect::Sh
        && starts_batch_file_by_bare_name(command, environment);
    let prefix = if needs_help { FIND_BATCH_FILES } else { "" };
    format!("{prefix}{}", command.text)
}

fn starts_batch_file_by_bare_name(command: &Command, environment: &Environment) -> bool {
    let is_sh = command.dialect() == Dialect::Sh;
    let stages = command.script().pipelines.iter().flatten();
    let programs = stages.filter_map(|words| words.first());
    programs
        .filter(|program| !is_shell_word(program) && !is_batch_file(program))
        .filter_map(|program| find_program(program, environment.get("PATH"), command.folder()))
        // sh prefers a script of the same name with no ending, as npm has.
        .any(|file| {
            is_batch_file(&file.to_string_lossy()) && !(is_sh && file.with_extension("").is_file())
        })
}

/// Git's sh writes `C:\work` as `/c/work`, and so may an agent that has read its output.
pub(super) fn with_drive_letter(path: &str) -> String {
    match path.as_bytes() {
        [b'/', drive] | [b'/', drive, b'/', ..] if cfg!(windows) && drive.is_ascii_alphabetic() => {
            let rest = path.get(3..).unwrap_or("");
            format!("{}:/{rest}", char::from(*drive).to_ascii_uppercase())
        }
        _ => path.into(),
    }
}

/// Merely looking at a path on another machine sends it the user's credentials.
pub(super) fn is_remote(path: &Path, homes: &[PathBuf]) -> bool {
    let is_off_the_disks = |part| match part {
        Component::Prefix(prefix) => {
            !matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_))
        }
        _ => false,
    };
    let first = path.components().next();
    first.is_some_and(is_off_the_disks)
        && homes.iter().all(|home| home.components().next() != first)
}

/// Whether Windows would take a name in the path for another: `.git.` and `GIT~1` for `.git`, or
/// `a::$DATA` for `a`.
pub(super) fn has_alias(path: &Path) -> bool {
    let is_relative_to_drive = path
        .components()
        .next()
        .is_some_and(|first| matches!(first, Component::Prefix(_)) && !path.has_root());
    let mut names = path.components().filter_map(|part| match part {
        Component::Normal(name) => name.to_str(),
        _ => None,
    });
    cfg!(windows) && (is_relative_to_drive || names.any(is_alias))
}

/// In a resolved path, the short name of a file that exists has given way to its long one.
pub(super) fn has_short_name(resolved: &Path) -> bool {
    let is_short_name = |name: &str| {
        let stem = name.split('.').next().unwrap_or(name);
        let number = stem.rsplit_once('~').map_or("", |(_, number)| number);
        stem.len() <= 8 && !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())
    };
    cfg!(windows)
        && resolved
            .iter()
            .filter_map(|name| name.to_str())
            .any(is_short_name)
}

fn is_alias(name: &str) -> bool {
    let stem = name
        .split('.')
        .next()
        .unwrap_or(name)
        .trim_end()
        .to_ascii_uppercase();
    let is_port = matches!(
        stem.as_bytes(),
        [b'C', b'O', b'M', b'1'..=b'9'] | [b'L', b'P', b'T', b'1'..=b'9']
    );
    // A colon after the file's own name, as in `test.py::case`, is a test runner's and names no stream.
    let names_own_data = name.to_ascii_uppercase().contains(":$");
    // Go's `./...` is no alias.
    let loses_its_end = name.ends_with(['.', ' ']) && name != "...";
    loses_its_end || names_own_data || is_port || DEVICES.contains(&stem.as_str())
}

//! What cmd.exe, PowerShell and Windows' file names would make of a value.

use std::path::{Component, Path, PathBuf, Prefix};

use shell_words::quote;

use super::refusal::Hazard;
use crate::config::Command;
use crate::process::{Dialect, Environment, find_program, is_batch_file, is_shell_word};

/// cmd.exe acts on these after it has put a value into its line, and on the first three even in quotes.
const CMD_ACTS_ON: [char; 11] = ['"', '%', '!', '^', '&', '|', '<', '>', ')', '\r', '\n'];

const ONLY_READ_FILES: [&str; 9] = [
    "cat", "echo", "git", "grep", "head", "ls", "rg", "tail", "wc",
];

/// They name a device in any folder, and with any ending.
const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];

/// A second reading that a command's values get on their way to its programs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rereading {
    None,
    ByCmd,
    /// Before version 7.3, PowerShell hands a program a value's quotes unescaped.
    ByWindowsPowerShell,
    /// It expands wildcards and `~` as it starts a program, even in the value of a variable.
    ByUnixPowerShell,
}

impl Rereading {
    pub fn of(command: &Command, environment: impl FnOnce() -> Environment) -> Self {
        let dialect = command.dialect();
        if dialect == Dialect::Cmd
            || starts_cmd(command)
            || cfg!(windows) && !batch_files_by_bare_name(command, &environment()).is_empty()
        {
            Self::ByCmd
        } else if dialect != Dialect::PowerShell {
            Self::None
        } else if cfg!(windows) {
            Self::ByWindowsPowerShell
        } else {
            Self::ByUnixPowerShell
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
            Self::ByUnixPowerShell => {
                let expands = value.starts_with('~') || value.contains(['*', '?', '[']);
                expands.then_some(Hazard::ExpandedByPowerShell)
            }
        };
        hazard.map_or(Ok(()), Err)
    }
}

/// A program behind a variable counts by its ending, as in `"$PWD/build.bat"`.
fn starts_cmd(command: &Command) -> bool {
    let is_cmd = |word: &String| {
        is_batch_file(word) || Dialect::of(Some(std::slice::from_ref(word))) == Dialect::Cmd
    };
    let mut stages = command.script().pipelines.iter().flatten();
    stages.any(|words| match &words[..] {
        [program, ..] if ONLY_READ_FILES.contains(&program.as_str()) => false,
        // Any other program may start one of its words, as `env` and `timeout` do.
        [program, rest @ ..] => {
            is_cmd(program)
                || rest
                    .iter()
                    .any(|word| is_batch_file(word) && !word.contains('*'))
        }
        [] => false,
    })
}

/// The command's text. Git's sh doesn't take `tool` for `tool.cmd`, as Windows' own shells do, so where
/// the text relies on that, sh is first told which file is meant.
pub(super) fn script_for(command: &Command, environment: &Environment) -> String {
    if !cfg!(windows) || command.dialect() != Dialect::Sh {
        return command.text.clone();
    }
    let case = |(name, file): (&str, PathBuf)| {
        let file = file.to_string_lossy().replace('\\', "/");
        format!(r#"{}) shift; exec {} "$@";; "#, quote(name), quote(&file))
    };
    let cases: String = batch_files_by_bare_name(command, environment)
        .into_iter()
        .map(case)
        .collect();
    if cases.is_empty() {
        return command.text.clone();
    }
    let otherwise = r#"echo "$1: command not found" >&2; exit 127"#;
    format!(
        "command_not_found_handle() {{ case $1 in {cases}esac; {otherwise}; }}; {}",
        command.text
    )
}

/// Each program that is named without an ending and is a batch file, with that file.
fn batch_files_by_bare_name<'a>(
    command: &'a Command,
    environment: &Environment,
) -> Vec<(&'a str, PathBuf)> {
    let find = |name: &'a String| {
        let file = find_program(name, environment.get("PATH"), command.folder())?;
        // sh prefers a script of the same name with no ending, as npm has.
        let has_script = command.dialect() == Dialect::Sh && file.with_extension("").is_file();
        (is_batch_file(&file.to_string_lossy()) && !has_script).then_some((name.as_str(), file))
    };
    let stages = command.script().pipelines.iter().flatten();
    stages
        .filter_map(|words| words.first())
        .filter(|program| !is_shell_word(program) && !is_batch_file(program))
        .filter_map(find)
        .collect()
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
pub(super) fn has_short_name(resolved: &Path, inside_project: &Path) -> bool {
    let is_short_name = |name: &str| {
        let stem = name.split('.').next().unwrap_or(name);
        let number = stem.rsplit_once('~').map_or("", |(_, number)| number);
        stem.len() <= 8 && !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())
    };
    let mut names = inside_project.iter().filter_map(|name| name.to_str());
    cfg!(windows) && names.any(is_short_name) && !resolved.exists()
}

fn is_alias(name: &str) -> bool {
    let stem = name
        .split(['.', ':'])
        .next()
        .unwrap_or(name)
        .trim_end()
        .to_ascii_uppercase();
    let number = stem
        .strip_prefix("COM")
        .or(stem.strip_prefix("LPT"))
        .unwrap_or("");
    let is_port = number.chars().count() == 1 && "123456789¹²³".contains(number);
    // A colon after the file's own name, as in `test.py::case`, is a test runner's and names no stream.
    let names_own_data = name.to_ascii_uppercase().contains(":$");
    // Go's `./...` is no alias.
    let loses_its_end = name.ends_with(['.', ' ']) && name != "...";
    loses_its_end || names_own_data || is_port || DEVICES.contains(&stem.as_str())
}

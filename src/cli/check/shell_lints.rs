//! Warnings about a command's own text.

use std::path::Path;

use crate::config::{Command, Mode, Problem, SHELLS, Snapshot};
use crate::process::{Dialect, default_shell, find_program, find_shell, is_shell_word};
use crate::text::quote;

type Words<'a> = Vec<&'a str>;

/// Their failure before a pipe says nothing about the project.
const TEXT_TOOLS: &str =
    "cat ls echo printf grep rg sort uniq find du head tail sed awk cut tr wc env ps yes seq";

pub fn check(snapshot: &Snapshot, command: &Command, warnings: &mut Vec<Problem>) {
    let (script, environment) = (command.script(), snapshot.environment(command));
    let is_installed =
        |program: &str| find_program(program, environment.get("PATH"), command.folder()).is_some();
    let shell = command.shell().cloned().unwrap_or_else(default_shell);
    let mut warn = |message: String, fix: &str| {
        warnings.push(Problem::at(
            format!("{}/command", command.place),
            message,
            fix,
        ))
    };
    if find_shell(&shell[0], environment.get("PATH"), command.folder()).is_none() {
        warn(
            format!("the shell {} is not on the PATH", quote(&shell[0])),
            if cfg!(windows) {
                "install Git for Windows, or set `shell` to PowerShell or cmd"
            } else {
                "install it, or correct `shell`"
            },
        );
    }
    // Another shell may run in a container, or speak another language.
    let is_local_sh = SHELLS.contains(&file_name(&shell[0]).trim_end_matches(".exe"));
    let pipelines: Vec<Vec<Words>> = script
        .pipelines
        .iter()
        .map(|stages| {
            stages
                .iter()
                .map(|words| words.iter().map(String::as_str).collect())
                .collect()
        })
        .collect();
    let stages = || pipelines.iter().flatten();
    let finds_own_programs = command.text.contains("PATH=")
        || stages().any(|words| {
            matches!(
                words[..],
                ["." | "source" | "eval" | "which" | "type", ..] | ["command", "-v", ..]
            )
        });
    let moves = stages().any(|words| matches!(words[..], ["cd" | "pushd", ..]));
    for &program in stages()
        .filter_map(|words| words.first())
        // On Windows, sh also has the programs that come with Git, which are on no PATH.
        .filter(|_| is_local_sh && !finds_own_programs && cfg!(unix))
    {
        let is_known =
            is_shell_word(program) || script.functions.iter().any(|function| function == program);
        // A program in a folder that isn't there yet is probably still to be built.
        let is_undecided = program.contains(['$', '`', '~', '*'])
            || program.contains('/')
                && (moves
                    || pipelines.len() > 1
                    || !command
                        .folder()
                        .join(program)
                        .parent()
                        .is_some_and(Path::is_dir));
        if !is_known && !is_undecided && !is_installed(program) {
            let message = if program.contains('/') {
                "is missing or not executable"
            } else {
                "is not on the PATH"
            };
            warn(
                format!("{} {message}", quote(program)),
                "install it, or add its folder to `extraPath`",
            );
        }
    }
    if let Some(program) = with_lost_backslashes(&command.text).filter(|_| is_local_sh) {
        warn(
            format!("sh drops the backslashes of {}", quote(program)),
            "write the path with `/`, which Windows takes too",
        );
    }
    if let Some(syntax) = script
        .bash_syntax
        .first()
        .filter(|_| matches!(file_name(&shell[0]), "sh" | "sh.exe" | "dash"))
    {
        warn(
            format!("`{syntax}` is bash's, and sh is not bash on Debian or Ubuntu"),
            r#"add "shell": ["bash", "-c"]"#,
        );
    }
    if let Some(words) = pipelines
        .iter()
        .filter_map(|stages| stages.first())
        .find(|words| reads_only_stdin(words))
        && command.mode != Mode::Repl
        && !command.text.contains(['<', '|'])
    {
        warn(
            format!(
                "{} reads stdin, and nothing is sent there",
                quote(&words.join(" "))
            ),
            r#"name a file, or add "repl": true"#,
        );
    }
    let has_pipefail =
        command.text.contains("pipefail") || shell.iter().any(|word| word == "pipefail");
    if let Some(last) = pipelines
        .iter()
        .filter(|stages| destructive(stages).is_none())
        .find_map(|stages| hides_failure(stages))
        .filter(|_| !has_pipefail)
    {
        warn(
            format!("the pipe into `{last}` hides a failure: the exit code is {last}'s"),
            "drop the pipe: long output becomes an excerpt, and all of it is kept",
        );
    }
    if let Some(what) = pipelines
        .iter()
        .find_map(|stages| destructive(stages))
        .filter(|_| !command.definition.facts.contains_key("risk"))
    {
        warn(
            format!("this {what}, and has no `risk`"),
            r#"add "risk": "confirm" or "dangerous""#,
        );
    }
    if let Some(words) = pipelines
        .iter()
        .filter_map(|stages| stages.first())
        .find(|words| is_interactive(words, &command.text))
        .filter(|_| command.mode != Mode::Repl)
    {
        warn(
            format!(
                "{} expects a person at a terminal, and gets none",
                quote(&words.join(" "))
            ),
            r#"use its non-interactive form, or add "repl": true"#,
        );
    }
    arguments(command, warnings);
}

fn arguments(command: &Command, warnings: &mut Vec<Problem>) {
    let script = command.script();
    for (index, argument) in command.arguments.iter().enumerate() {
        let (name, usage) = (&argument.name, script.use_of(argument));
        let written = match (command.dialect(), argument.list) {
            (Dialect::PowerShell, true) => "@args".into(),
            (Dialect::PowerShell, false) => format!("$env:{name}"),
            (Dialect::Cmd, true) => "%*".into(),
            (Dialect::Cmd, false) => format!(r#"\"%{name}%\""#),
            (_, true) => r#"\"$@\""#.into(),
            (_, false) => format!(r#"\"${name}\""#),
        };
        // A program may read the variable itself, as in `python -c "os.environ['NAME']"`.
        let is_named = !argument.list
            && command
                .text
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|word| word == name);
        let (message, fix) = if usage.code && command.risk >= crate::config::Risk::Confirm {
            continue;
        } else if usage.code && !argument.is_closed() && !argument.has_pattern() {
            (
                format!("`{name}` is run as code, so this tool refuses every call"),
                "give it a numeric `type`, an `enum` or a `pattern`".into(),
            )
        } else if !script.is_understood() {
            continue;
        } else if !script.mentions(argument) && !is_named {
            (
                format!("the argument `{name}` is unused in the command"),
                format!("write {written} where it belongs, outside single quotes"),
            )
        } else if usage.unquoted && !argument.is_closed() {
            (
                format!("`{name}` is unquoted, so its value is split at spaces"),
                format!("write {written}"),
            )
        } else {
            continue;
        };
        warnings.push(Problem::at(
            format!("{}/arguments/{index}", command.place),
            message,
            fix,
        ));
    }
}

/// The command's first word, if it is a Windows path such as `venv\Scripts\python`.
fn with_lost_backslashes(text: &str) -> Option<&str> {
    let program = text.split_whitespace().next()?;
    let is_path = program
        .chars()
        .all(|c| c.is_alphanumeric() || r"._-:\".contains(c));
    (is_path && program.trim_matches('\\').contains('\\')).then_some(program)
}

fn file_name(program: &str) -> &str {
    program.rsplit(['/', '\\']).next().unwrap_or(program)
}

fn without_sudo<'a>(words: &'a [&'a str]) -> &'a [&'a str] {
    words.strip_prefix(&["sudo"]).unwrap_or(words)
}

fn hides_failure<'a>(stages: &[Words<'a>]) -> Option<&'a str> {
    let (last, earlier) = stages.split_last()?;
    let only_reads = |words: &Words| match words[..] {
        ["git", "log" | "ls-files" | "status" | "branch", ..] => true,
        [program, ..] => TEXT_TOOLS.split(' ').any(|tool| tool == program),
        [] => false,
    };
    // A search that finds nothing fails, and so passes a failure on.
    let searches =
        matches!(last[..], ["grep" | "rg", ..]) && last.iter().any(|word| word.starts_with("-q"));
    (!earlier.iter().all(only_reads) && !searches)
        .then(|| last.first().copied().unwrap_or("a block"))
}

/// A filter that is given no file.
fn reads_only_stdin(words: &[&str]) -> bool {
    let operands = words
        .iter()
        .skip(1)
        .filter(|word| !word.starts_with('-') && word.parse::<u64>().is_err())
        .count();
    let has_option = |letters: &[char]| {
        words
            .iter()
            .any(|word| word.starts_with('-') && word.contains(letters))
    };
    match words.first().copied().unwrap_or_default() {
        _ if words
            .iter()
            .any(|word| matches!(*word, "--version" | "--help")) =>
        {
            false
        }
        "read" | "xargs" | "tr" | "tee" => true,
        "cat" | "sort" | "uniq" | "wc" | "head" | "tail" => operands == 0,
        "grep" => operands <= 1 && !has_option(&['r', 'R']),
        "jq" => operands <= 1 && !has_option(&['n']),
        "sed" => operands <= 1,
        "awk" => operands <= 1 && !words.iter().any(|word| word.contains("BEGIN")),
        _ => false,
    }
}

fn destructive(stages: &[Words]) -> Option<&'static str> {
    let programs: Vec<_> = stages
        .iter()
        .filter_map(|words| without_sudo(words).first())
        .map(|program| file_name(program))
        .collect();
    if programs
        .first()
        .is_some_and(|first| matches!(*first, "curl" | "wget"))
        && programs[1..].iter().any(|later| SHELLS.contains(later))
    {
        return Some("runs a download");
    }
    stages.iter().find_map(|words| {
        let [program, rest @ ..] = without_sudo(words) else {
            return None;
        };
        let is_recursive = rest
            .iter()
            .any(|word| word.starts_with('-') && word.contains(['r', 'R']));
        let is_everything = |word: &&str| {
            !word.is_empty()
                && matches!(
                    word.trim_end_matches(['/', '*']),
                    "" | "~" | "$HOME" | "${HOME}"
                )
        };
        match file_name(program) {
            "rm" if is_recursive && rest.iter().any(is_everything) => {
                Some("deletes a whole tree of files")
            }
            "dd" if rest.iter().any(|word| {
                word.starts_with("of=/dev/") && !matches!(&word[8..], "null" | "stdout" | "stderr")
            }) =>
            {
                Some("overwrites a device")
            }
            program if program.starts_with("mkfs") || program == "wipefs" => Some("formats a disk"),
            _ => None,
        }
    })
}

fn is_interactive(words: &[&str], text: &str) -> bool {
    let has = |flags: &[&str]| {
        words
            .iter()
            .any(|word| flags.contains(&word.split('=').next().unwrap_or(word)))
    };
    match words {
        [
            "vi" | "vim" | "nvim" | "nano" | "emacs" | "top" | "htop" | "watch",
            ..,
        ] => !has(&["-b", "-bn1", "--batch", "--headless", "-es", "--version"]),
        ["less" | "more", ..] => true,
        ["python" | "python3" | "node" | "irb" | "psql" | "mysql" | "sqlite3" | "bash" | "sh"] => {
            !text.contains('<')
        }
        ["git", "rebase" | "add", ..] => has(&["-i", "--interactive", "-p", "--patch"]),
        ["git", "commit", rest @ ..] => {
            !has(&["--message", "--file", "--no-edit", "--fixup"])
                && !rest.iter().any(|word| {
                    !word.starts_with("--")
                        && word.starts_with('-')
                        && word.contains(['m', 'F', 'C'])
                })
        }
        ["docker" | "podman" | "kubectl", ..] => has(&["-it", "-ti"]),
        _ => false,
    }
}

//! The rules that a schema can't state.

use foldhash::{HashMap, HashSet};
use regex::Regex;

use super::problem::{Place, Problem, pointer};
use super::raw::{self, Backend, Kind, Settings, ShortOr, Timeout, ToolSet};
use super::{Argument, Command, output_pattern};
use crate::process::variable_key;
use crate::text::{closest, quote};

/// Variables that decide what a shell, the loader or a common runtime goes on to run.
const STEERING: &str = "PATH IFS ENV BASH_ENV CDPATH SHELL SHELLOPTS BASHOPTS GLOBIGNORE PS1 PS2 PS3 PS4 \
    PROMPT_COMMAND OPTIND HOME PWD ZDOTDIR GCONV_PATH NODE_OPTIONS NODE_PATH PYTHONPATH PYTHONHOME PYTHONSTARTUP \
    PERL5OPT PERL5LIB RUBYOPT RUBYLIB JAVA_TOOL_OPTIONS GIT_SSH GIT_SSH_COMMAND GIT_EXEC_PATH GIT_EXTERNAL_DIFF \
    GIT_ASKPASS GIT_EDITOR GIT_PAGER XDG_STATE_HOME XDG_CONFIG_HOME _";
/// Those that do so on Windows, or that Git's sh rewrites there.
const STEERING_ON_WINDOWS: &str = "COMSPEC PATHEXT MSYS MSYSTEM MSYS_NO_PATHCONV MSYS2_ARG_CONV_EXCL \
    MSYS2_ENV_CONV_EXCL MSYS2_PATH_TYPE CYGWIN SYSTEMROOT SYSTEMDRIVE WINDIR USERPROFILE HOMEDRIVE HOMEPATH APPDATA \
    LOCALAPPDATA PROGRAMFILES PROGRAMDATA PSMODULEPATH TEMP TMP TMPDIR NODEFAULTCURRENTDIRECTORYINEXEPATH";
const STEERING_PREFIXES: [&str; 5] = ["LD_", "DYLD_", "BASH_", "GIT_CONFIG", "MCP_CLI_"];

pub fn settings(settings: &Settings, place: &str, problems: &mut Vec<Problem>) {
    timeout(settings.timeout.as_ref(), place, problems);
    for (name, value) in settings.env_vars.iter().flatten() {
        let at = || pointer(&format!("{place}/envVars"), name);
        if name.is_empty() || name.contains(['=', '\0']) {
            let message = format!("{} can't name a variable", quote(name));
            problems.push(Problem::new(
                Place::Key(at()),
                message,
                r#"write "NAME": "value""#,
            ));
        } else if value
            .as_ref()
            .is_some_and(|value| value.text().contains('\0'))
        {
            problems.push(Problem::at(
                at(),
                "a variable can't hold a NUL",
                "remove it",
            ));
        }
    }
    for (index, folder) in settings.extra_path.iter().flatten().enumerate() {
        if std::env::join_paths([folder]).is_err() {
            let at = format!("{place}/extraPath/{index}");
            problems.push(Problem::at(
                at,
                "this is more than one folder",
                "give each folder an item of its own",
            ));
        }
    }
}

fn timeout(timeout: Option<&Timeout>, place: &str, problems: &mut Vec<Problem>) {
    if timeout.is_some_and(|timeout| timeout.duration().is_none()) {
        let fix =
            r#"write "90s", "30m", "2h" or a number of seconds, above zero and at most a year"#;
        problems.push(Problem::at(
            format!("{place}/timeout"),
            "`timeout` is not a length of time",
            fix,
        ));
    }
}

pub fn command(command: &raw::Command, place: &str, problems: &mut Vec<Problem>) {
    let mut report = |key: &str, message: &str, fix: &str| {
        problems.push(Problem::new(Place::Key(pointer(place, key)), message, fix))
    };
    match (&command.command, &command.steps) {
        (None, None) => report(
            "command",
            "this entry has no `command`",
            "add `command`, or `steps`",
        ),
        (Some(_), Some(_)) => report(
            "steps",
            "`steps` takes the place of `command`",
            "remove one of the two",
        ),
        (Some(text), _) if text.trim().is_empty() => report(
            "command",
            "the command is empty",
            "fill it in, or remove it",
        ),
        (Some(text), _) if text.contains('\0') => {
            report("command", "a command can't hold a NUL", "remove it")
        }
        _ => {}
    }
    let stays_up = command.background == Some(true) || command.repl == Some(true);
    if command.ready.is_some() && !stays_up {
        report(
            "ready",
            "`ready` is for a command that stays up",
            r#"add "background": true"#,
        );
    }
    if command.lock.is_some() && stays_up {
        report(
            "lock",
            "a command that stays up would never give its lock back",
            "remove `lock`",
        );
    }
    let own = &command.settings;
    let for_processes = [
        (
            "arguments",
            command
                .arguments
                .as_ref()
                .is_some_and(|arguments| !arguments.is_empty()),
        ),
        ("background", command.background == Some(true)),
        ("repl", command.repl == Some(true)),
        ("lock", command.lock.is_some()),
        ("okExitCodes", command.ok_exit_codes.is_some()),
        ("workingDirectory", own.working_directory.is_some()),
        ("envVars", own.env_vars.is_some()),
        ("envFile", own.env_file.is_some()),
        ("extraPath", own.extra_path.is_some()),
        ("shell", own.shell.is_some()),
        ("sandbox", own.sandbox.is_some()),
    ];
    for (key, _) in for_processes
        .iter()
        .filter(|(_, present)| *present && command.command.is_none() && command.steps.is_some())
    {
        report(
            key,
            &format!("`{key}` has no effect beside `steps`"),
            "put it on the commands that the steps name",
        );
    }
}

pub fn pattern(pattern: &str, place: String, problems: &mut Vec<Problem>) -> Option<Regex> {
    let report = |error: regex::Error| {
        let reason = error.to_string();
        let reason = reason.rsplit("error: ").next().unwrap_or_default();
        problems.push(Problem::at(
            place,
            format!("not a regular expression: {reason}"),
            r"write \\ before a character to match it literally",
        ));
    };
    output_pattern(pattern).map_err(report).ok()
}

pub fn arguments(
    written: Option<Vec<ShortOr<String, raw::Argument>>>,
    place: &str,
    problems: &mut Vec<Problem>,
) -> Vec<Argument> {
    let (mut arguments, mut names, mut has_list) = (Vec::new(), HashSet::default(), false);
    for (index, argument) in written.into_iter().flatten().enumerate() {
        let argument = match argument {
            ShortOr::Short(name) => raw::Argument {
                name,
                ..Default::default()
            },
            ShortOr::Object(argument) => argument,
        };
        let mut report = |key: &str, message: String, fix: &str| {
            problems.push(Problem::at(
                format!("{place}/arguments/{index}/{key}"),
                message,
                fix,
            ));
        };
        let (name, kind) = (quote(&argument.name), argument.kind.unwrap_or_default());
        if !is_variable_name(&argument.name) {
            report(
                "name",
                format!("{name} is not a shell variable name"),
                "use letters, digits and `_`, with no digit first",
            );
        } else if steers(&argument.name) {
            report(
                "name",
                format!("{name} decides what gets run, so it can't be an argument"),
                "choose another name, such as TARGET or FILE",
            );
        } else if !names.insert(variable_key(&argument.name).into_owned()) {
            report(
                "name",
                format!("the argument {name} is declared twice"),
                "remove one of the two",
            );
        }
        let (is_numeric, is_list) = (
            matches!(kind, Kind::Integer | Kind::Number),
            argument.list == Some(true),
        );
        let misplaced = [
            (
                "minimum",
                argument.minimum.is_some() && !is_numeric,
                r#"add "type": "integer" or "number""#,
            ),
            (
                "maximum",
                argument.maximum.is_some() && !is_numeric,
                r#"add "type": "integer" or "number""#,
            ),
            (
                "pattern",
                argument.pattern.is_some() && !matches!(kind, Kind::String | Kind::Path),
                "it is for strings and paths",
            ),
            (
                "flag",
                argument.flag.is_some() && (kind != Kind::Boolean || is_list),
                r#"it is for a single "type": "boolean""#,
            ),
            (
                "list",
                is_list && has_list,
                r#"a command has one "$@", so only one argument can be a list"#,
            ),
            (
                "maximum",
                argument
                    .minimum
                    .zip(argument.maximum)
                    .is_some_and(|(low, high)| low > high),
                "it is below `minimum`",
            ),
        ];
        for (key, _, fix) in misplaced.iter().filter(|(_, wrong, _)| *wrong) {
            report(key, format!("`{key}` doesn't fit the argument {name}"), fix);
        }
        has_list |= is_list;
        match Argument::new(argument) {
            Ok(argument) => arguments.push(argument),
            Err((key, reason)) => report(
                key,
                format!("`{key}` {reason}"),
                "correct it, or the argument's type and constraints",
            ),
        }
    }
    arguments
}

fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn steers(name: &str) -> bool {
    let key = variable_key(name);
    let name = key.to_string_lossy();
    let is_in = |names: &str| names.split(' ').any(|steering| steering == name);
    is_in(STEERING)
        || cfg!(windows) && is_in(STEERING_ON_WINDOWS)
        || STEERING_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
}

pub fn smoke(command: &Command, problems: &mut Vec<Problem>) {
    for (index, case) in command.smoke.iter().enumerate() {
        let place = format!(
            "{}/smoke{}",
            command.place,
            if command.smoke.len() > 1 {
                format!("/{index}")
            } else {
                String::new()
            }
        );
        if let Some(expected) = &case.output_contains {
            pattern(
                &regex::escape(expected),
                format!("{place}/outputContains"),
                problems,
            );
        }
        if let Some(expected) = &case.output_matches {
            pattern(expected, format!("{place}/outputMatches"), problems);
        }
    }
}

pub fn gemini(gemini: &raw::Gemini, names: &HashMap<String, usize>, problems: &mut Vec<Problem>) {
    timeout(gemini.timeout.as_ref(), "/gemini", problems);
    for (index, set) in gemini.tools.iter().enumerate() {
        if gemini.backend == Some(Backend::Cli) && *set != ToolSet::Research {
            let fix = r#"set "backend": "api", or remove this tool set"#;
            problems.push(Problem::at(
                format!("/gemini/tools/{index}"),
                "this tool set needs the `api` back end",
                fix,
            ));
        }
    }
    for (index, name) in gemini.ask_commands.iter().flatten().enumerate() {
        if !names.contains_key(name) {
            problems.push(unknown_command(
                name,
                format!("/gemini/askCommands/{index}"),
                names,
                problems.len(),
            ));
        }
    }
}

pub fn unknown_command(
    name: &str,
    place: String,
    names: &HashMap<String, usize>,
    reported: usize,
) -> Problem {
    // Each suggestion reads every name.
    let likely = (reported < 50)
        .then(|| closest(name, names.keys().map(String::as_str)))
        .flatten();
    let fix = likely.map_or(
        "use the `name` of a command in this file".into(),
        |likely| format!("did you mean `{likely}`?"),
    );
    Problem::at(place, format!("no command is named {}", quote(name)), fix)
}

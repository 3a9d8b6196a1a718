//! Turns the agent's values into text that can only be data to the command.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value};

use crate::config::{Argument, Command, Kind, Snapshot};
use crate::paths::{collapse, resolve};
use crate::text::{list, quote, suggestion};

const GLOB_CHARACTERS: [char; 4] = ['*', '?', '[', '\\'];

/// The text of each argument that is present: one item, unless it is a list.
pub type Values = BTreeMap<String, Vec<String>>;

/// Checks names, types and constraints. An error lists everything that is wrong.
pub fn accept(command: &Command, given: &Map<String, Value>) -> Result<Values, String> {
    let names = || {
        command
            .arguments
            .iter()
            .map(|argument| argument.name.as_str())
    };
    let undeclared = given
        .keys()
        .filter(|name| !names().any(|declared| declared == *name));
    let mut errors: Vec<String> = (undeclared.take(5))
        .map(|name| match list(names()) {
            none if none.is_empty() => format!(
                "unknown argument {}: `{}` takes none.",
                quote(name),
                command.name
            ),
            all => format!(
                "unknown argument {}: `{}` takes {all}.{}",
                quote(name),
                command.name,
                suggestion(name, names())
            ),
        })
        .collect();
    let mut values = Values::new();
    for argument in &command.arguments {
        let is_absent = |value: &&Value| value.is_null() || *value == "" && !argument.is_required();
        match given
            .get(&argument.name)
            .filter(|value| !is_absent(value))
            .or(argument.default.as_ref())
        {
            Some(value) => match argument.accept_all(value) {
                Ok(texts) => drop(values.insert(argument.name.clone(), texts)),
                Err(reason) => errors.push(format!("argument `{}` {reason}", argument.name)),
            },
            None if argument.optional => {}
            None => errors.push(format!(
                "missing argument `{}`. Pass a value for it.",
                argument.name
            )),
        }
    }
    if errors.is_empty() {
        Ok(values)
    } else {
        Err(errors.join("\n"))
    }
}

/// Checks accepted values against what this command does with them.
pub fn guard(snapshot: &Snapshot, command: &Command, values: &Values) -> Result<(), String> {
    command.arguments.iter().try_for_each(|argument| {
        let refusal = |reason: String| format!("argument `{}` {reason}", argument.name);
        let usage = command.script().use_of(argument);
        if usage.code && !argument.is_closed() && !argument.has_pattern() {
            let why = if command.script().may_run_anything() {
                format!(
                    "may be run as code by `{}`, which is too intricate to check",
                    command.name
                )
            } else {
                format!(
                    "is run as code by `{}`, so any value could run anything",
                    command.name
                )
            };
            return Err(refusal(format!(
                "{why}. The config must give it a numeric `type`, an `enum` or a `pattern`."
            )));
        }
        let defaults = argument
            .default
            .as_ref()
            .and_then(|default| argument.accept_all(default).ok());
        let texts = values.get(&argument.name).map_or(&[][..], Vec::as_slice);
        texts.iter().try_for_each(|text| {
            let is_authors = argument.is_closed()
                || defaults
                    .as_ref()
                    .is_some_and(|defaults| defaults.contains(text));
            let digits = text.strip_prefix('-').unwrap_or(text);
            let is_integer = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
            if usage.arithmetic && !is_integer && argument.kind != Kind::Boolean {
                return Err(refusal(format!(
                    "is used in arithmetic, so it must be an integer, not {}.",
                    argument.quote(text)
                )));
            }
            if !is_authors {
                stays_one_operand(argument, text, usage.unquoted).map_err(refusal)?;
            }
            if argument.kind == Kind::Path {
                let folder = command.shell_folder();
                let path = folder.join(text);
                // The system follows a symlink before the `..` after it; `cd` and many libraries don't.
                let mut readings = vec![collapse(&path), path];
                readings.dedup();
                for path in readings {
                    stays_in_project(snapshot, &folder, &path, text).map_err(refusal)?;
                }
            }
            Ok(())
        })
    })
}

fn stays_one_operand(argument: &Argument, text: &str, unquoted: bool) -> Result<(), String> {
    const UNQUOTED: &str =
        "The command uses it without quotes; a person can mend that in the config.";
    let is_option = |word: &str| {
        !argument.allow_leading_dash
            && word.starts_with('-')
            && !word.trim_start_matches('-').starts_with(' ')
    };
    if is_option(text) {
        let fix = if argument.kind == Kind::Path {
            "Put `./` before it"
        } else {
            "Pass a value without it"
        };
        return Err(format!(
            "begins with `-`, so it would be read as an option. {fix}, or have a person set `allowLeadingDash`."
        ));
    }
    if !unquoted {
        return Ok(());
    }
    if argument.kind == Kind::Path
        && (text.contains(char::is_whitespace) || text.contains(GLOB_CHARACTERS))
    {
        return Err(format!("can't hold spaces or any of `*?[\\`. {UNQUOTED}"));
    }
    match text
        .split_whitespace()
        .find(|word| is_option(word) || word.starts_with(GLOB_CHARACTERS))
    {
        Some(word) => Err(format!(
            "can't hold the word {}, which could become an option. {UNQUOTED}",
            argument.quote(word)
        )),
        None => Ok(()),
    }
}

fn stays_in_project(
    snapshot: &Snapshot,
    folder: &Path,
    path: &Path,
    text: &str,
) -> Result<(), String> {
    if text.is_empty() {
        return Err("is empty. Pass a path, such as `.`.".into());
    }
    let path = resolve(path).ok_or("leads through a loop of symlinks.")?;
    let homes = [snapshot.root(), folder].into_iter().filter_map(resolve);
    let inside = homes
        .filter_map(|home| path.strip_prefix(home).ok())
        .min_by_key(|rest| rest.as_os_str().len());
    let Some(inside) = inside else {
        return Err(format!(
            "leads outside the project: {}. Pass a path inside {}.",
            quote(text),
            snapshot.root().display()
        ));
    };
    // Case is ignored because macOS and Windows ignore it.
    let is_own_file = snapshot
        .own_files()
        .filter_map(resolve)
        .any(|own| own.as_os_str().eq_ignore_ascii_case(&path));
    if is_own_file || inside.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
        return Err(format!(
            "can't be {}: `.git`, the config and its `envFile` are off limits.",
            quote(text)
        ));
    }
    Ok(())
}

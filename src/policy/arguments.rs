//! Turns the agent's values into text that can only be data to the command.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::refusal::{ArgumentFault, Hazard};
use super::{Refusal, Request};
use crate::config::{Argument, Command, Kind};
use crate::output::Quoted;
use crate::paths::{collapse, resolve};
use crate::text::suggestion;

const GLOB_CHARACTERS: [char; 4] = ['*', '?', '[', '\\'];

/// A refusal that listed more would hide the arguments that are missing.
const MOST_UNKNOWN_NAMED: usize = 5;

/// The text of each argument that is present: one item, unless it is a list.
pub type Values = BTreeMap<String, Vec<String>>;

/// Checks names, types and constraints. A refusal lists everything that is wrong.
pub fn accept(request: &Request, command: &Command) -> Result<Values, Refusal> {
    let names = || {
        command
            .arguments
            .iter()
            .map(|argument| argument.name.as_str())
    };
    let undeclared = request
        .arguments
        .keys()
        .filter(|name| !names().any(|declared| declared == *name));
    let unknown = |name: &String| ArgumentFault::Unknown {
        given: request.secrets.quote(name),
        tool: command.name.clone(),
        declared: names().map(String::from).collect(),
        suggestion: suggestion(name, names()),
    };
    let mut faults: Vec<_> = undeclared.take(MOST_UNKNOWN_NAMED).map(unknown).collect();
    let mut values = Values::new();
    for argument in &command.arguments {
        let name = argument.name.clone();
        let is_absent = |value: &&Value| value.is_null() || *value == "" && !argument.is_required();
        let given = request
            .arguments
            .get(&name)
            .filter(|value| !is_absent(value));
        match given.or(argument.default.as_ref()) {
            Some(value) => match argument.accept_all(value, &request.secrets) {
                Ok(texts) => drop(values.insert(name, texts)),
                Err(fault) => faults.push(ArgumentFault::Invalid { name, fault }),
            },
            None if argument.optional => {}
            None => faults.push(ArgumentFault::Missing(name)),
        }
    }
    if faults.is_empty() {
        Ok(values)
    } else {
        Err(Refusal::Arguments(faults))
    }
}

/// Checks accepted values against what this command does with them.
pub fn guard(request: &Request, command: &Command, values: &Values) -> Result<(), Refusal> {
    for argument in &command.arguments {
        let texts = values.get(&argument.name).map_or(&[][..], Vec::as_slice);
        let guard = Guard {
            request,
            command,
            argument,
        };
        if let Err(hazard) = guard.check(texts) {
            let name = argument.name.clone();
            return Err(ArgumentFault::Unsafe { name, hazard }.into());
        }
    }
    Ok(())
}

struct Guard<'a> {
    request: &'a Request,
    command: &'a Command,
    argument: &'a Argument,
}

impl Guard<'_> {
    fn check(&self, texts: &[String]) -> Result<(), Hazard> {
        let Self {
            command, argument, ..
        } = self;
        let usage = command.script().use_of(argument);
        if usage.code && !argument.is_closed() && !argument.has_pattern() {
            let hazard = if command.script().may_run_anything() {
                Hazard::MaybeCode
            } else {
                Hazard::Code
            };
            return Err(hazard(command.name.clone()));
        }
        let defaults = argument.default_texts();
        for text in texts {
            let digits = text.strip_prefix('-').unwrap_or(text);
            let is_integer = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
            if usage.arithmetic && !is_integer && argument.kind != Kind::Boolean {
                return Err(Hazard::Arithmetic(self.quote(text)));
            }
            let is_authors = argument.is_closed() || defaults.contains(text);
            if !is_authors {
                self.is_no_option(text)?;
            }
            if !is_authors && usage.unquoted {
                self.survives_splitting(text)?;
            }
            if argument.kind == Kind::Path {
                self.stays_in_project(text)?;
            }
        }
        Ok(())
    }

    fn quote(&self, text: &str) -> Quoted {
        self.argument.quote(text, &self.request.secrets)
    }

    fn is_option(&self, word: &str) -> bool {
        !self.argument.allow_leading_dash
            && word.starts_with('-')
            && !word.trim_start_matches('-').starts_with(' ')
    }

    fn is_no_option(&self, text: &str) -> Result<(), Hazard> {
        match self.argument.kind {
            _ if !self.is_option(text) => Ok(()),
            Kind::Path => Err(Hazard::PathAsOption),
            _ => Err(Hazard::Option),
        }
    }

    fn survives_splitting(&self, text: &str) -> Result<(), Hazard> {
        if self.argument.kind == Kind::Path
            && (text.contains(char::is_whitespace) || text.contains(GLOB_CHARACTERS))
        {
            return Err(Hazard::UnquotedPath);
        }
        match text
            .split_whitespace()
            .find(|word| self.is_option(word) || word.starts_with(GLOB_CHARACTERS))
        {
            Some(word) => Err(Hazard::UnquotedWord(self.quote(word))),
            None => Ok(()),
        }
    }

    fn stays_in_project(&self, text: &str) -> Result<(), Hazard> {
        if text.is_empty() {
            return Err(Hazard::EmptyPath);
        }
        let folder = self.command.shell_folder();
        let path = folder.join(text);
        // The system follows a symlink before the `..` after it; `cd` and many libraries don't.
        let mut readings = vec![collapse(&path), path];
        readings.dedup();
        readings
            .iter()
            .try_for_each(|path| self.leads_into_project(&folder, path, text))
    }

    fn leads_into_project(&self, folder: &Path, path: &Path, text: &str) -> Result<(), Hazard> {
        let snapshot = &self.request.snapshot;
        let path = resolve(path).ok_or(Hazard::LinkLoop)?;
        let homes = [snapshot.root(), folder].into_iter().filter_map(resolve);
        let inside = homes
            .filter_map(|home| path.strip_prefix(home).ok())
            .min_by_key(|rest| rest.as_os_str().len());
        let Some(inside) = inside else {
            return Err(Hazard::Outside {
                given: self.quote(text),
                root: snapshot.root().into(),
            });
        };
        // Case is ignored because macOS and Windows ignore it.
        let is_own_file = snapshot
            .own_files()
            .filter_map(resolve)
            .any(|own| own.as_os_str().eq_ignore_ascii_case(&path));
        if is_own_file || inside.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
            return Err(Hazard::OffLimits(self.quote(text)));
        }
        Ok(())
    }
}

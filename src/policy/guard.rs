//! Checks accepted values against what a command does with them. It is a first line of defence:
//! the sandbox is the boundary.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::arguments::Values;
use super::credentials::{self, Store};
use super::refusal::{ArgumentFault, Hazard};
use super::windows::{Rereading, has_alias, has_short_name, is_remote, with_drive_letter};
use super::{Refusal, Request};
use crate::config::{Argument, Command, Kind, Risk, Route, Site};
use crate::output::Quoted;
use crate::paths::{collapse, resolve};
use crate::process::Dialect;

const GLOB_CHARACTERS: [char; 4] = ['*', '?', '[', '\\'];

pub fn guard(request: &Request, command: &Command, values: &Values) -> Result<(), Refusal> {
    let called = request
        .snapshot
        .command(&request.tool)
        .map_or(command.risk, |called| called.risk);
    if command.arguments.is_empty() {
        return Ok(());
    }
    let rereading = Rereading::of(command, || request.snapshot.environment(command));
    for argument in &command.arguments {
        let guard = Guard {
            rereading,
            request,
            command,
            argument,
            values,
            is_confirmed: called >= Risk::Confirm,
            sites: command.script().sites_of(argument),
            surroundings: OnceCell::new(),
        };
        if let Err(hazard) = guard.check() {
            return Err(ArgumentFault::Unsafe {
                name: argument.name.clone(),
                hazard,
            }
            .into());
        }
    }
    Ok(())
}

struct Guard<'a> {
    request: &'a Request,
    command: &'a Command,
    argument: &'a Argument,
    values: &'a Values,
    /// A person sees the value before it runs.
    is_confirmed: bool,
    rereading: Rereading,
    sites: Vec<&'a Site>,
    surroundings: OnceCell<Surroundings>,
}

/// What a value that names a file is judged against. It is looked up once for a whole list.
struct Surroundings {
    /// Every folder that the command may use the value from.
    starts: Vec<PathBuf>,
    /// It also changes to a folder that its text doesn't show.
    has_unknown_start: bool,
    /// The project root and the command's folder, resolved.
    homes: Vec<PathBuf>,
    own_files: Vec<PathBuf>,
    stores: OnceCell<Vec<Store>>,
}

impl Guard<'_> {
    fn check(&self) -> Result<(), Hazard> {
        let Self {
            command, argument, ..
        } = self;
        let usage = command.script().use_of(argument);
        if usage.code && !argument.is_closed() && !argument.has_pattern() && !self.is_confirmed {
            let hazard = if command.script().may_run_anything() {
                Hazard::MaybeCode
            } else {
                Hazard::Code
            };
            return Err(hazard(command.name.clone()));
        }
        let defaults = argument.default_texts();
        for text in self.values.get(&argument.name).into_iter().flatten() {
            let digits = text.strip_prefix('-').unwrap_or(text);
            let is_integer = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
            if usage.arithmetic && !is_integer && argument.kind != Kind::Boolean {
                return Err(Hazard::Arithmetic(self.quote(text)));
            }
            let is_authors = argument.is_closed() || defaults.contains(text);
            if !is_authors {
                self.is_no_option(text)?;
            }
            let is_confirmed_code = usage.code && self.is_confirmed;
            if !is_authors && !is_confirmed_code {
                self.rereading.check(text)?;
            }
            // A person who confirms a shell line means its options and globs.
            if !is_authors && usage.unquoted && !is_confirmed_code {
                self.survives_splitting(text)?;
            }
            if !is_authors {
                self.stays_data(text)?;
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
        if !self.is_option(text) {
            return Ok(());
        }
        match self.argument.kind {
            Kind::Path => Err(Hazard::PathAsOption),
            _ => Err(Hazard::Option),
        }
    }

    fn survives_splitting(&self, text: &str) -> Result<(), Hazard> {
        let is_separator = |c: char| c == '\\' && self.command.dialect() == Dialect::Cmd;
        let has_glob = text.contains(|c| GLOB_CHARACTERS.contains(&c) && !is_separator(c));
        if self.argument.kind == Kind::Path && (text.contains(char::is_whitespace) || has_glob) {
            return Err(Hazard::UnquotedPath);
        }
        for word in text.split_whitespace() {
            // xargs takes the quotes off.
            let bare = word.replace(['"', '\''], "");
            if self.is_option(&bare) || bare.starts_with(GLOB_CHARACTERS) {
                return Err(Hazard::UnquotedWord(self.quote(word)));
            }
            self.stays_data(&bare)?;
        }
        Ok(())
    }

    fn stays_data(&self, word: &str) -> Result<(), Hazard> {
        if let Some(file) = word.strip_prefix('@')
            && self
                .surroundings()
                .starts
                .iter()
                .any(|start| self.is_remote(file) || start.join(file).is_file())
        {
            return Err(Hazard::OptionsFile(self.quote(word)));
        }
        if self.is_confirmed {
            return Ok(());
        }
        let script = self.command.script();
        let in_words = self
            .sites
            .iter()
            .flat_map(|site| site.meanings.iter().copied());
        if let Some((part, outcome)) = in_words
            .chain(script.meanings_of_environment())
            .find_map(|meaning| meaning.objection(word))
        {
            return Err(Hazard::Meaning {
                part: crate::text::quote(part),
                outcome,
            });
        }
        let is_whole_word =
            self.sites.iter().any(|site| site.is_whole_word) || !script.is_understood();
        if self.argument.is_unspecified() && is_whole_word && !word.is_empty() {
            if self.is_remote(word) {
                return Err(Hazard::NamesOutside(self.quote(word)));
            }
            let path = with_drive_letter(word);
            let mut existing = self
                .readings(&path)
                .filter(|path| path.exists())
                .filter_map(|path| resolve(&path));
            if existing
                .any(|path| self.part_inside_project(&path).is_none() || self.is_in_store(&path))
            {
                return Err(Hazard::NamesOutside(self.quote(word)));
            }
        }
        Ok(())
    }

    fn stays_in_project(&self, text: &str) -> Result<(), Hazard> {
        if text.is_empty() {
            return Err(Hazard::EmptyPath);
        }
        let surroundings = self.surroundings();
        let outside = || Hazard::Outside {
            given: self.quote(text),
            root: self.request.snapshot.root().into(),
        };
        if surroundings.has_unknown_start && Path::new(text).iter().any(|part| part == "..") {
            return Err(outside());
        }
        if self.is_remote(text) {
            return Err(outside());
        }
        if has_alias(Path::new(text)) {
            return Err(Hazard::Alias(self.quote(text)));
        }
        for path in self.readings(text) {
            let path = resolve(&path).ok_or(Hazard::LinkLoop)?;
            let inside = self.part_inside_project(&path).ok_or_else(outside)?;
            if has_short_name(&path, inside) {
                return Err(Hazard::Alias(self.quote(text)));
            }
            if self.is_in_store(&path) {
                return Err(Hazard::Credentials(self.quote(text)));
            }
            // Case is ignored because macOS and Windows ignore it.
            let is_own_file = surroundings
                .own_files
                .iter()
                .any(|own| own.as_os_str().eq_ignore_ascii_case(&path));
            if is_own_file || inside.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
                return Err(Hazard::OffLimits(self.quote(text)));
            }
        }
        Ok(())
    }

    fn is_remote(&self, text: &str) -> bool {
        cfg!(windows) && is_remote(Path::new(text), &self.surroundings().homes)
    }

    /// The system follows a symlink before the `..` after it; `cd` and many libraries don't.
    fn readings(&self, text: &str) -> impl Iterator<Item = PathBuf> {
        self.surroundings().starts.iter().flat_map(move |start| {
            let path = start.join(text);
            let mut readings = vec![collapse(&path), path];
            readings.dedup();
            readings
        })
    }

    fn part_inside_project<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let parts = self
            .surroundings()
            .homes
            .iter()
            .filter_map(|home| path.strip_prefix(home).ok());
        parts.min_by_key(|part| part.as_os_str().len())
    }

    /// A project may itself lie in a store, as in `~/.codex/worktrees`.
    fn is_in_store(&self, path: &Path) -> bool {
        let Surroundings { stores, homes, .. } = self.surroundings();
        let stores = stores.get_or_init(credentials::stores);
        stores.iter().any(|store| {
            store.holds(path)
                && !homes
                    .iter()
                    .any(|home| store.holds(home) && path.starts_with(home))
        })
    }

    fn surroundings(&self) -> &Surroundings {
        self.surroundings.get_or_init(|| {
            let snapshot = &self.request.snapshot;
            let folder = self.command.shell_folder();
            let routes = self.sites.iter().flat_map(|site| &site.routes);
            let ends: Vec<_> = routes.map(|route| self.follow(&folder, route)).collect();
            let mut starts: Vec<_> = ends
                .iter()
                .map(|end| end.clone().unwrap_or_else(|| folder.clone()))
                .collect();
            if starts.is_empty() {
                starts.push(folder.clone());
            }
            starts.sort();
            starts.dedup();
            let may_name_config = self.command.risk == Risk::ReadOnly
                || self.command.sandbox().is_some()
                || !self.sites.is_empty() && self.sites.iter().all(|site| site.only_reads());
            let own_files = snapshot
                .guarded_files()
                .filter(|file| !(may_name_config && snapshot.is_config(file)));
            Surroundings {
                starts,
                has_unknown_start: ends.contains(&None),
                homes: [snapshot.root(), &folder]
                    .into_iter()
                    .filter_map(resolve)
                    .collect(),
                own_files: own_files.filter_map(|file| resolve(&file)).collect(),
                stores: OnceCell::new(),
            }
        })
    }

    /// Where a route leads, if that can be told.
    fn follow(&self, start: &Path, route: &Route) -> Option<PathBuf> {
        route.iter().try_fold(start.to_owned(), |folder, step| {
            let name = step
                .strip_prefix('$')
                .map(|name| name.trim_matches(['{', '}']));
            let step = match name.and_then(|name| self.values.get(name)) {
                Some(value) => value.first()?,
                None if step.contains(['$', '`', '*', '~']) || step == "-" => return None,
                None => step,
            };
            // A `cd` that fails leaves the shell where it was.
            Some(
                Some(folder.join(step))
                    .filter(|next| next.is_dir())
                    .unwrap_or(folder),
            )
        })
    }
}

//! From a path to a `Snapshot`, or to everything that is wrong with the file.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde_json::Value;

use super::definition::INHERITED;
use super::env_file::{Context, EnvFiles};
use super::load_error::{Fault, LoadError};
use super::problem::{Place, Problem, pointer};
use super::raw::{self, Explain, Settings, Smoke};
use super::seen::Seen;
use super::{Command, Definition, Layer, Mode, Snapshot, Source, rules, schema, steps};
use crate::output::Secrets;
use crate::text::quote;

/// Far past what any client can list.
const MOST_COMMANDS: usize = 10_000;

/// `path` is absolute. `launch_folder` is where commands run unless the config says otherwise.
pub fn load(path: &Path, launch_folder: &Path) -> Result<Snapshot, LoadError> {
    load_knowing(Arc::default(), path, launch_folder)
}

/// For a reload, after which the earlier secrets are still masked.
pub(super) fn load_knowing(
    secrets: Arc<Secrets>,
    path: &Path,
    launch_folder: &Path,
) -> Result<Snapshot, LoadError> {
    let mut loader = Loader::new(path, launch_folder, secrets);
    let text = Seen::read(path, &mut loader.files);
    let fault = match text.map(|text| Source {
        path: path.into(),
        text,
    }) {
        Ok(source) => match loader.load(source) {
            Ok(snapshot) => {
                snapshot.teach_secrets();
                return Ok(snapshot);
            }
            Err(source) => Fault::Invalid {
                source,
                problems: loader.problems,
            },
        },
        Err(error) => Fault::Unreadable {
            path: path.into(),
            error,
        },
    };
    Err(LoadError {
        fault,
        files: loader.files,
    })
}

impl Snapshot {
    /// No commands and no settings.
    pub fn empty(path: &Path, launch_folder: &Path) -> Self {
        let source = Source {
            path: path.into(),
            text: String::new(),
        };
        let snapshot = Loader::new(path, launch_folder, Arc::default())
            .build(source, serde_json::json!({ "commands": [] }));
        snapshot.teach_secrets();
        snapshot
    }
}

struct Loader {
    config_folder: PathBuf,
    launch_folder: PathBuf,
    problems: Vec<Problem>,
    files: Vec<Seen>,
    env_files: BTreeMap<Vec<PathBuf>, Arc<EnvFiles>>,
    secrets: Arc<Secrets>,
}

impl Loader {
    fn new(path: &Path, launch_folder: &Path, secrets: Arc<Secrets>) -> Self {
        Self {
            secrets,
            config_folder: path.parent().unwrap_or(path).into(),
            launch_folder: usual_root(path, launch_folder).into(),
            problems: Vec::new(),
            files: Vec::new(),
            env_files: BTreeMap::new(),
        }
    }

    /// Hands the source back if there are problems.
    fn load(&mut self, source: Source) -> Result<Snapshot, Source> {
        let Some(written) = source.parse(&mut self.problems) else {
            return Err(source);
        };
        if written["commands"]
            .as_array()
            .is_some_and(|commands| commands.len() > MOST_COMMANDS)
        {
            let message = format!("more than the limit of {MOST_COMMANDS} commands");
            self.problems.push(Problem::new(
                Place::Key("/commands".into()),
                message,
                "split them between configs",
            ));
            return Err(source);
        }
        schema::validate(&written, &mut self.problems);
        let snapshot = self.build(source, written);
        if self.problems.is_empty() {
            Ok(snapshot)
        } else {
            Err(snapshot.source)
        }
    }

    /// Goes on past what the schema rejected, so that one report holds every problem.
    fn build(&mut self, source: Source, mut written: Value) -> Snapshot {
        let rejected = self.rejected_parts();
        let entries = written
            .get_mut("commands")
            .and_then(Value::as_array_mut)
            .map(std::mem::take);
        let mut accepted = written.as_object().cloned().unwrap_or_default();
        accepted.retain(|key, _| !rejected.contains(&format!("/{key}")));
        accepted.insert("commands".into(), Value::Array(Vec::new()));
        let file: raw::File = self.deserialize(&accepted.into(), "").unwrap_or_default();
        let top = Arc::new(self.layer(file.settings, &self.config_folder.clone(), "", None));
        let base = if top.settings.working_directory.is_some() {
            top.folder.clone()
        } else {
            self.config_folder.clone()
        };

        let (mut commands, mut names) = (Vec::new(), HashMap::new());
        for (index, entry) in entries.iter().flatten().enumerate() {
            let (place, name) = (format!("/commands/{index}"), tool_name(entry, index));
            if let Some(first) = names.insert(name.clone(), index) {
                let message = format!("command {} is also named {}", first + 1, quote(&name));
                self.problems.push(Problem::at(
                    format!("{place}/name"),
                    message,
                    "give each command a name of its own",
                ));
            } else if !rejected.contains(&place) {
                commands.extend(self.command(entry, name, place, &top, &base));
            } else if let Some(mut fields) = entry.as_object().cloned() {
                fields.retain(|key, _| !rejected.contains(&pointer(&place, key)));
                self.check_remains(&fields.into(), &place);
            }
        }
        steps::link(&mut commands, &names, &mut self.problems);
        for command in &commands {
            rules::smoke(command, &mut self.problems);
        }
        if let Some(gemini) = &file.gemini {
            rules::gemini(gemini, &names, &mut self.problems);
        }
        let keys = INHERITED.iter().chain(&["gemini"]);
        Snapshot {
            source,
            uses_gemini: file.gemini.is_some()
                || commands
                    .iter()
                    .any(|command| command.explain() != Explain::Never),
            gemini: file.gemini.unwrap_or_default(),
            trouble: None,
            files: self.files.clone(),
            by_name: commands
                .iter()
                .enumerate()
                .map(|(index, command)| (command.name.clone(), index))
                .collect(),
            settings: keys
                .map(|key| Definition::of_setting(key, &written, top.env_files.as_deref()))
                .collect(),
            commands: commands.into_iter().map(Arc::new).collect(),
            top,
            secrets: self.secrets.clone(),
        }
    }

    /// The pointers of the top-level keys, the commands and the commands' keys that have a problem.
    fn rejected_parts(&self) -> HashSet<String> {
        let pointers = self
            .problems
            .iter()
            .filter_map(|problem| match &problem.place {
                Place::Value(pointer) | Place::Key(pointer) => Some(pointer),
                Place::Bytes(_) => None,
            });
        let start =
            |pointer: &str, depth| pointer.split('/').take(depth).collect::<Vec<_>>().join("/");
        pointers
            .flat_map(|pointer| [2, 3, 4].map(|depth| start(pointer, depth)))
            .collect()
    }

    /// Checks each key that is left of a rejected command. How they go together can't be judged yet.
    fn check_remains(&mut self, entry: &Value, place: &str) {
        let Ok(written) = raw::Command::deserialize(entry) else {
            return;
        };
        rules::settings(&written.settings, place, &mut self.problems);
        rules::arguments(written.arguments, place, &mut self.problems);
        if let Some(ready) = written.ready {
            rules::pattern(&ready, format!("{place}/ready"), &mut self.problems);
        }
    }

    fn deserialize<'a, T: Deserialize<'a>>(
        &mut self,
        written: &'a Value,
        place: &str,
    ) -> Option<T> {
        let report = |error: serde_json::Error| {
            self.problems
                .push(Problem::at(place, error.to_string(), "correct the value"))
        };
        T::deserialize(written).map_err(report).ok()
    }

    fn layer(
        &mut self,
        settings: Settings,
        base: &Path,
        place: &str,
        top: Option<&Layer>,
    ) -> Layer {
        rules::settings(&settings, place, &mut self.problems);
        let usual_folder = top.map_or(&self.launch_folder, |top| &top.folder);
        let folder = settings
            .working_directory
            .as_ref()
            .map_or(usual_folder.clone(), |own| base.join(own));
        let env_files = settings
            .env_file
            .as_ref()
            .map(|names| self.env_files(names.items(), place, top));
        Layer {
            settings,
            folder: folder.components().collect(),
            env_files,
        }
    }

    fn env_files(&mut self, names: &[String], place: &str, top: Option<&Layer>) -> Arc<EnvFiles> {
        let context = Context {
            top: top.and_then(|top| top.env_files.as_deref()),
            secrets: &self.secrets,
        };
        let paths = names
            .iter()
            .map(|name| self.config_folder.join(name))
            .collect();
        let files = self
            .env_files
            .entry(paths)
            .or_insert_with_key(|paths| Arc::new(EnvFiles::read(paths, &context, &mut self.files)));
        for (path, error) in &files.unreadable {
            let message = format!("can't read {}: {error}", quote(&path.to_string_lossy()));
            self.problems.push(Problem::at(
                format!("{place}/envFile"),
                message,
                "name a dotenv file that you can read",
            ));
        }
        files.clone()
    }

    fn command(
        &mut self,
        entry: &Value,
        name: String,
        place: String,
        top: &Arc<Layer>,
        base: &Path,
    ) -> Option<Command> {
        let written = match entry.as_str() {
            Some(text) => raw::Command {
                command: Some(text.into()),
                ..Default::default()
            },
            None => self.deserialize(entry, &place)?,
        };
        rules::command(&written, &place, &mut self.problems);
        let own = self.layer(written.settings, base, &place, Some(top));
        let text = written.command.unwrap_or_default();
        let steps: Vec<_> = written
            .steps
            .iter()
            .flatten()
            .map(|step| served_name(step))
            .collect();
        Some(Command {
            definition: Definition::of_command(&name, entry, own.env_files.as_deref()),
            has_own_description: written.description.is_some(),
            description: written.description.unwrap_or_else(|| match &steps[..] {
                [] => default_description(&text),
                steps => format!("Run these commands in order: {}", steps.join(", ")),
            }),
            arguments: rules::arguments(written.arguments, &place, &mut self.problems),
            risk: written.risk.unwrap_or_default(),
            mode: match (written.repl, written.background) {
                (Some(true), _) => Mode::Repl,
                (_, Some(true)) => Mode::Background,
                _ => Mode::Foreground,
            },
            ready: written.ready.and_then(|ready| {
                rules::pattern(&ready, format!("{place}/ready"), &mut self.problems)
            }),
            lock: written.lock,
            ok_exit_codes: written.ok_exit_codes.unwrap_or_else(|| vec![0]),
            smoke: match written.smoke {
                None | Some(Smoke::Plain(false)) => Vec::new(),
                Some(Smoke::Plain(true)) => vec![Default::default()],
                Some(Smoke::One(case)) => vec![case],
                Some(Smoke::Many(cases)) => cases,
            },
            top: top.clone(),
            script: OnceLock::new(),
            name,
            place,
            text,
            steps,
            own,
        })
    }
}

/// Some clients show a description as Markdown, where a person must see the command as it is.
fn default_description(command: &str) -> String {
    let plain = format!("Execute the shell command: {command}");
    if crate::text::is_literal_in_markdown(&plain) {
        return plain;
    }
    let block: String = crate::text::with_newlines(command)
        .lines()
        .flat_map(|line| ["\n    ", line])
        .collect();
    format!("Execute the shell command:\n{block}")
}

/// Desktop apps start servers in `/` or the home folder, which is no project.
fn usual_root<'a>(config: &'a Path, launch_folder: &'a Path) -> &'a Path {
    let holds_home = || {
        let real = crate::paths::resolve(launch_folder).zip(crate::paths::real_home());
        real.is_some_and(|(launch_folder, home)| home.starts_with(launch_folder))
    };
    if launch_folder.parent().is_some() && !holds_home() {
        return launch_folder;
    }
    super::search::project_folder(config)
}

fn tool_name(entry: &Value, index: usize) -> String {
    entry["name"]
        .as_str()
        .map_or_else(|| format!("execute_command_{}", index + 1), served_name)
}

/// Clients take no other characters in a tool's name.
pub fn served_name(written: &str) -> String {
    written.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

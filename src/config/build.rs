//! From parsed configs to commands. It goes on past what the schema rejected, so that one report
//! holds every problem.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde_json::Value;

use super::env_file::{Context, EnvFiles};
use super::problem::{Place, Problem, pointer};
use super::raw::{self, Explain, Settings, Smoke};
use super::seen::Seen;
use super::{Command, Definition, Layer, Mode, SETTINGS, Snapshot, Source, rules, steps};
use crate::output::Secrets;
use crate::repository::Checkout;
use crate::text::quote;

/// One parsed file.
pub(super) struct Document {
    pub path: PathBuf,
    /// As `include` names it.
    pub name: String,
    /// What its pointers begin with.
    pub file: String,
    pub written: Value,
}

pub(super) struct Builder {
    pub problems: Vec<Problem>,
    pub files: Vec<Seen>,
    pub includes: Vec<PathBuf>,
    launch_folder: PathBuf,
    env_files: BTreeMap<Vec<PathBuf>, Arc<EnvFiles>>,
    secrets: Arc<Secrets>,
    /// The pointers of the top-level keys, the commands and the commands' keys that have a problem.
    rejected: HashSet<String>,
    commands: Vec<Command>,
    /// Every name, also of commands that failed to load, with its number among the entries.
    names: HashMap<String, usize>,
    entries: usize,
}

/// What the commands of one file are built on.
struct Surroundings<'a> {
    document: &'a Document,
    top: &'a Arc<Layer>,
    included: Option<Arc<Layer>>,
    /// Where a command's own `workingDirectory` starts.
    base: &'a Path,
}

impl Document {
    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

impl Builder {
    pub fn new(launch_folder: &Path, secrets: Arc<Secrets>) -> Self {
        Self {
            problems: Vec::new(),
            files: Vec::new(),
            includes: Vec::new(),
            launch_folder: launch_folder.into(),
            env_files: BTreeMap::new(),
            secrets,
            rejected: HashSet::default(),
            commands: Vec::new(),
            names: HashMap::default(),
            entries: 0,
        }
    }

    pub fn build(&mut self, source: Source, main: Document, included: Vec<Document>) -> Snapshot {
        self.note_rejected_parts();
        let mut file = self.top_level(&main);
        let top = Arc::new(self.layer(file.settings, &main, main.folder(), "", None));
        let base = if top.settings.working_directory.is_some() {
            &top.folder
        } else {
            main.folder()
        };
        self.add_commands(&Surroundings {
            document: &main,
            top: &top,
            included: None,
            base,
        });
        for document in &included {
            let settings = self.top_level(document).settings;
            let layer =
                Arc::new(self.layer(settings, document, &top.folder, &document.file, Some(&top)));
            self.add_commands(&Surroundings {
                document,
                top: &top,
                included: Some(layer.clone()),
                base: &layer.folder,
            });
        }
        let mut commands = std::mem::take(&mut self.commands);
        steps::link(&mut commands, &self.names, &mut self.problems);
        for command in &commands {
            rules::smoke(command, &mut self.problems);
        }
        if let Some(gemini) = &mut file.gemini {
            for name in gemini.ask_commands.iter_mut().flatten() {
                *name = served_name(name);
            }
            rules::gemini(gemini, &self.names, &mut self.problems);
        }
        let checkout = Checkout::around(&top.folder);
        let list = checkout.as_ref().map(Checkout::list_of_worktrees);
        Snapshot {
            source,
            uses_gemini: file.gemini.is_some()
                || commands
                    .iter()
                    .any(|command| command.explain() != Explain::Never),
            gemini: file.gemini.unwrap_or_default(),
            trouble: None,
            checkout,
            worktree_list: list.as_deref().map(Seen::folder).into_iter().collect(),
            has_other_worktrees: list.is_some_and(|list| {
                list.read_dir()
                    .is_ok_and(|mut entries| entries.next().is_some())
            }),
            moved_to: None,
            files: self.files.clone(),
            includes: self.includes.clone(),
            by_name: commands
                .iter()
                .enumerate()
                .map(|(index, command)| (command.name.clone(), index))
                .collect(),
            settings: SETTINGS
                .map(|key| Definition::of_setting(key, &main.written, top.env_files.as_deref()))
                .into(),
            commands: commands.into_iter().map(Arc::new).collect(),
            top,
            secrets: self.secrets.clone(),
        }
    }

    fn note_rejected_parts(&mut self) {
        let pointers = self
            .problems
            .iter()
            .filter_map(|problem| match &problem.place {
                Place::Value(pointer) | Place::Key(pointer) => Some(pointer),
                Place::Bytes(..) => None,
            });
        let start =
            |pointer: &str, depth| pointer.split('/').take(depth).collect::<Vec<_>>().join("/");
        self.rejected = pointers
            .flat_map(|pointer| [2, 3, 4].map(|depth| start(pointer, depth)))
            .collect();
    }

    /// Without its commands, which are read one by one so that each can fail alone.
    fn top_level(&mut self, document: &Document) -> raw::File {
        let fields = document.written.as_object().into_iter().flatten();
        let accepted = fields.filter(|(key, _)| {
            *key != "commands" && !self.rejected.contains(&pointer(&document.file, key))
        });
        let mut accepted: Value = accepted
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect();
        accepted["commands"] = Value::Array(Vec::new());
        self.deserialize(&accepted, &document.file)
            .unwrap_or_default()
    }

    fn add_commands(&mut self, around: &Surroundings) {
        let Document { file, written, .. } = around.document;
        let first_entry = self.entries;
        for (index, entry) in written["commands"]
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
        {
            let place = format!("{file}/commands/{index}");
            let name = tool_name(entry, self.entries);
            let earlier = self.names.insert(name.clone(), self.entries);
            self.entries += 1;
            if let Some(twin) = earlier.and_then(|earlier| earlier.checked_sub(first_entry)) {
                let message = format!("command {} is also named {}", twin + 1, quote(&name));
                self.problems.push(Problem::at(
                    format!("{place}/name"),
                    message,
                    "give each command a name of its own",
                ));
            } else if self.rejected.contains(&place) {
                self.check_remains(entry, &place);
            } else if let Some(command) = self.command(entry, name, place, around) {
                let replaced = earlier.and_then(|_| {
                    self.commands
                        .iter_mut()
                        .find(|known| known.name == command.name)
                });
                match replaced {
                    Some(replaced) => *replaced = command,
                    None => self.commands.push(command),
                }
            }
        }
    }

    /// Checks each key that is left of a rejected command. How they go together can't be judged yet.
    fn check_remains(&mut self, entry: &Value, place: &str) {
        let mut fields = entry.as_object().cloned().unwrap_or_default();
        fields.retain(|key, _| !self.rejected.contains(&pointer(place, key)));
        let Ok(written) = raw::Command::deserialize(&Value::Object(fields)) else {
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
        document: &Document,
        base: &Path,
        place: &str,
        outer: Option<&Layer>,
    ) -> Layer {
        rules::settings(&settings, place, &mut self.problems);
        let folder = match &settings.working_directory {
            Some(own) => base.join(own),
            None => outer
                .map_or(&self.launch_folder, |outer| &outer.folder)
                .clone(),
        };
        let env_files = settings.env_file.as_ref().map(|names| {
            let paths = names
                .items()
                .iter()
                .map(|name| document.folder().join(name));
            self.env_files(paths.collect(), place, outer)
        });
        Layer {
            settings: Arc::new(settings),
            folder: folder.components().collect(),
            env_files,
        }
    }

    fn env_files(
        &mut self,
        paths: Vec<PathBuf>,
        place: &str,
        outer: Option<&Layer>,
    ) -> Arc<EnvFiles> {
        let context = Context {
            top: outer.and_then(|outer| outer.env_files.as_deref()),
            secrets: &self.secrets,
        };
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
        around: &Surroundings,
    ) -> Option<Command> {
        let written = match entry.as_str() {
            Some(text) => raw::Command {
                command: Some(text.into()),
                ..Default::default()
            },
            None => self.deserialize(entry, &place)?,
        };
        rules::command(&written, &place, &mut self.problems);
        let outer = around.included.as_ref().unwrap_or(around.top);
        let own = self.layer(
            written.settings,
            around.document,
            around.base,
            &place,
            Some(outer),
        );
        let mut definition = Definition::of_command(&name, entry, own.env_files.as_deref());
        if let Some(included) = &around.included {
            definition = definition.included_from(
                &around.document.name,
                &around.document.written,
                included.env_files.as_deref(),
            );
        }
        let text = written.command.unwrap_or_default();
        let steps: Vec<_> = written
            .steps
            .iter()
            .flatten()
            .map(|step| served_name(step))
            .collect();
        Some(Command {
            definition,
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
            top: around.top.clone(),
            included: around.included.clone(),
            script: Arc::default(),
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

fn tool_name(entry: &Value, index: usize) -> String {
    entry["name"]
        .as_str()
        .map_or_else(|| format!("execute_command_{}", index + 1), served_name)
}

/// Clients take no other characters in a tool's name.
pub fn served_name(written: &str) -> String {
    written.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

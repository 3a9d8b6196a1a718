//! The whole config at one moment. It never changes; each call holds the one that it began with.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::definition::INHERITED;
use super::dotenv_watch::DotenvWatch;
use super::raw::{Explain, Gemini};
use super::seen::Seen;
use super::{Command, Definition, Layer, Source, Subject};
use crate::output::{Secrets, secret_arguments};
use crate::paths::resolve;
use crate::process::Environment;
use crate::repository::Checkout;

#[derive(Clone)]
pub struct Snapshot {
    pub source: Source,
    pub commands: Vec<Arc<Command>>,
    pub top: Arc<Layer>,
    pub gemini: Gemini,
    /// Whether anything in the config asks for Gemini.
    pub uses_gemini: bool,
    /// Why this is served in place of the file as it is now.
    pub trouble: Option<String>,
    /// The checkout that the project root lies in, as the server has it.
    pub checkout: Option<Checkout>,
    pub has_other_worktrees: bool,
    /// The top of the worktree that one call has moved the folders to.
    pub moved_to: Option<PathBuf>,
    pub(super) files: Vec<Seen>,
    /// Git's list of worktrees, which decides whether tools show the `worktree` argument.
    pub(super) worktree_list: Vec<Seen>,
    /// The paths that `include` names, whether or not they exist.
    pub(super) includes: Vec<PathBuf>,
    pub(super) by_name: HashMap<String, usize>,
    /// One for each of `INHERITED`, then Gemini's.
    pub(super) settings: Vec<Definition>,
    pub(super) secrets: Arc<Secrets>,
}

impl Snapshot {
    pub fn command(&self, name: &str) -> Option<&Arc<Command>> {
        self.by_name.get(name).map(|&index| &self.commands[index])
    }

    /// Where a command with no `workingDirectory` of its own runs.
    pub fn root(&self) -> &Path {
        &self.top.folder
    }

    /// Whether its files are still as they were read.
    pub fn is_current(&self) -> bool {
        !self.files.clone().iter_mut().any(Seen::has_changed)
    }

    /// Where a call runs, if there is more than one place that it could.
    pub fn checkout_to_name(&self) -> Option<&Path> {
        if !self.has_other_worktrees {
            return None;
        }
        let own = self.checkout.as_ref()?;
        Some(self.moved_to.as_ref().unwrap_or(&own.top))
    }

    /// The same commands and variables, with each folder of this checkout replaced by the worktree's.
    pub fn in_worktree(&self, worktree: &Checkout) -> Self {
        let mut moved = Self {
            moved_to: Some(worktree.top.clone()),
            ..self.clone()
        };
        let move_layer = |layer: &Layer| Layer {
            folder: moved
                .counterpart(&layer.folder)
                .unwrap_or_else(|| layer.folder.clone()),
            ..layer.clone()
        };
        let top = Arc::new(move_layer(&self.top));
        let move_command = |command: &Arc<Command>| {
            Arc::new(Command {
                own: move_layer(&command.own),
                top: top.clone(),
                ..Command::clone(command)
            })
        };
        let commands = self.commands.iter().map(move_command).collect();
        moved.commands = commands;
        moved.top = top;
        moved
    }

    fn counterpart(&self, path: &Path) -> Option<PathBuf> {
        let inside = resolve(path)?
            .strip_prefix(&self.checkout.as_ref()?.top)
            .ok()?
            .to_owned();
        Some(self.moved_to.as_ref()?.join(inside).components().collect())
    }

    /// Its own files, and their copies in the worktree that it has moved to.
    pub fn guarded_files(&self) -> impl Iterator<Item = PathBuf> {
        let mut files: Vec<_> = self.own_files().map(PathBuf::from).collect();
        if self.moved_to.is_some() {
            files.extend(self.own_files().filter_map(|file| self.counterpart(file)));
        }
        files.into_iter()
    }

    /// The config, what it includes, and their `envFile`s.
    pub fn own_files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    /// Whether one of its own files is a config, and not an `envFile`.
    pub fn is_config(&self, file: &Path) -> bool {
        let mut configs = self.includes.iter().chain([&self.source.path]);
        configs.any(|config| {
            config == file
                || self.moved_to.is_some() && self.counterpart(config).as_deref() == Some(file)
        })
    }

    /// Everything that can be approved.
    pub fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.settings
            .iter()
            .chain(self.commands.iter().map(|command| &command.definition))
    }

    /// What must be approved for `command` itself to run. Its steps are commands too.
    pub fn definitions_behind<'a>(
        &'a self,
        command: &'a Command,
    ) -> impl Iterator<Item = &'a Definition> {
        let inherited = INHERITED
            .iter()
            .zip(&self.settings)
            .filter(|(key, _)| command.definition.inherits(key));
        let gemini = match command.explain() {
            Explain::Never => None,
            Explain::OnFailure | Explain::Always => self.settings.get(INHERITED.len()),
        };
        inherited
            .map(|(_, setting)| setting)
            .chain(gemini)
            .chain([&command.definition])
    }

    /// What decides which files Gemini's tools can send, and with whose key.
    pub fn definitions_behind_gemini(&self) -> impl Iterator<Item = &Definition> {
        let matters = |setting: &&Definition| matches!(&setting.subject, Subject::Setting(key) if ["workingDirectory", "envFile", "gemini"].contains(&key.as_str()));
        self.settings.iter().filter(matters)
    }

    /// Every secret that the server has known, of any command: one command can print another's.
    pub fn secrets(&self) -> &Arc<Secrets> {
        &self.secrets
    }

    /// Learns the secrets that the config holds, and begins to follow those in the project's files.
    pub(super) fn teach_secrets(&self) {
        let inherited = Environment::default();
        let inherited = inherited
            .iter()
            .filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)));
        let variables = self
            .layers()
            .flat_map(Layer::variables)
            .filter_map(|(name, value)| Some((name, value?)));
        let arguments = self.commands.iter().flat_map(|command| {
            let defaults = command
                .arguments
                .iter()
                .filter_map(|argument| Some((&argument.name, argument.default.as_ref()?)));
            defaults.chain(command.smoke.iter().flat_map(|case| &case.arguments))
        });
        let written: Vec<_> = variables.chain(secret_arguments(arguments)).collect();
        self.secrets
            .learn(inherited.chain(written.iter().map(|(name, value)| (*name, &**value))));
        self.follow_dotenv_files(&self.secrets);
    }

    pub fn follow_dotenv_files(&self, secrets: &Secrets) {
        let folders: BTreeSet<_> = self
            .commands
            .iter()
            .map(|command| command.folder())
            .chain([self.root()])
            .collect();
        let env_files = self.guarded_files().filter(|file| !self.is_config(file));
        secrets.follow(Box::new(DotenvWatch::new(
            folders.into_iter().map(PathBuf::from),
            env_files.collect(),
        )));
    }

    fn layers(&self) -> impl Iterator<Item = &Layer> {
        self.commands
            .iter()
            .flat_map(|command| command.layers().skip(1))
            .chain([&*self.top])
    }

    /// A path from the config: under the home folder with `~`, and otherwise from the project root.
    pub fn expand(&self, path: &str) -> PathBuf {
        let in_home = Path::new(path)
            .strip_prefix("~")
            .ok()
            .and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        in_home.unwrap_or_else(|| self.root().join(path))
    }
}

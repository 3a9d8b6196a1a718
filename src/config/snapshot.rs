//! The whole config at one moment. It never changes; each call holds the one that it began with.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::definition::INHERITED;
use super::dotenv_watch::DotenvWatch;
use super::raw::{Explain, Gemini};
use super::seen::Seen;
use super::{Command, Definition, Layer, Source};
use crate::output::{Secrets, secret_arguments};
use crate::process::Environment;

/// Holds the tool's name, and tells an mcp-cli started by a command that an agent is behind it.
pub const TOOL_MARKER: &str = "MCP_CLI_TOOL";

pub const TOKEN_NAME: &str = "MCP_CLI_TOKEN";

/// Google's names, the winner first.
pub const GEMINI_KEY_NAMES: [&str; 2] = ["GOOGLE_API_KEY", "GEMINI_API_KEY"];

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
    pub(super) files: Vec<Seen>,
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

    /// The config and its `envFile`s.
    pub fn own_files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    /// Whether one of its own files is a config, and not an `envFile`.
    pub fn is_config(&self, file: &Path) -> bool {
        file == self.source.path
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
        let gemini = self
            .settings
            .last()
            .filter(|_| command.explain() != Explain::Never);
        inherited
            .map(|(_, setting)| setting)
            .chain(gemini)
            .chain([&command.definition])
    }

    /// What decides which files Gemini's tools can send, and with whose key.
    pub fn definitions_behind_gemini(&self) -> impl Iterator<Item = &Definition> {
        let matters = |setting: &&Definition| {
            ["(workingDirectory)", "(envFile)", "(gemini)"].contains(&setting.subject.as_str())
        };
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
        let folders: BTreeSet<_> = self.layers().map(|layer| &layer.folder).collect();
        let env_files = self
            .own_files()
            .filter(|file| *file != self.source.path)
            .map(PathBuf::from);
        self.secrets.follow(Box::new(DotenvWatch::new(
            folders.into_iter().cloned(),
            env_files.collect(),
        )));
    }

    fn layers(&self) -> impl Iterator<Item = &Layer> {
        self.commands
            .iter()
            .map(|command| &command.own)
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

//! One entry of the allowlist, with the top-level settings behind it.

use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use regex::{Regex, RegexBuilder};
use serde_json::{Map, Value, json};

use super::env_file::EnvFiles;
use super::raw::{Explain, Output, Risk, SandboxRules, Settings, ShortOr, SmokeCase};
use super::{Argument, Definition, Script};
use crate::output::Folding;
use crate::process::{Dialect, variable_key};

/// Keeps a hung command from holding its place for ever.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10 * 60);

/// The largest reply that every client shows inline.
const DEFAULT_REPLY_BYTES: usize = 8000;

/// Every command takes this, unless it declares an argument of the same name.
pub const WORKTREE_ARGUMENT: &str = "worktree";

/// The settings of a file's top level or of one command, and the files that they name.
#[derive(Clone)]
pub struct Layer {
    pub settings: Arc<Settings>,
    pub folder: PathBuf,
    pub env_files: Option<Arc<EnvFiles>>,
}

impl Layer {
    pub fn variables(&self) -> impl Iterator<Item = (&str, Option<std::borrow::Cow<'_, str>>)> {
        let variables = self.settings.env_vars.iter().flatten();
        variables.map(|(name, value)| (name.as_str(), value.as_ref().map(|value| value.text())))
    }

    pub fn file_variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.env_files.iter().flat_map(|file| file.values())
    }

    pub fn reply_bytes(&self) -> usize {
        self.settings
            .max_output_bytes
            .unwrap_or(DEFAULT_REPLY_BYTES)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Foreground,
    Background,
    Repl,
}

#[derive(Clone)]
pub struct Command {
    /// Its JSON pointer in the config.
    pub place: String,
    pub name: String,
    pub description: String,
    pub has_own_description: bool,
    /// The shell command; empty where there are steps.
    pub text: String,
    pub steps: Vec<String>,
    /// With those of its steps.
    pub arguments: Vec<Argument>,
    /// At least that of its riskiest step.
    pub risk: Risk,
    pub mode: Mode,
    pub ready: Option<Regex>,
    pub lock: Option<String>,
    pub ok_exit_codes: Vec<i32>,
    pub smoke: Vec<SmokeCase>,
    pub definition: Definition,
    pub own: Layer,
    /// The settings of the included file that it comes from, if it does.
    pub included: Option<Arc<Layer>>,
    pub top: Arc<Layer>,
    pub(super) script: Arc<OnceLock<Script>>,
}

impl Command {
    /// A later one wins.
    pub fn layers(&self) -> impl DoubleEndedIterator<Item = &Layer> {
        [Some(&*self.top), self.included.as_deref(), Some(&self.own)]
            .into_iter()
            .flatten()
    }

    fn setting<T>(&self, pick: impl Fn(&Settings) -> &Option<T>) -> Option<&T> {
        self.layers()
            .rev()
            .find_map(|layer| pick(&layer.settings).as_ref())
    }

    pub fn takes_worktree(&self) -> bool {
        self.arguments
            .iter()
            .all(|argument| argument.name != WORKTREE_ARGUMENT)
    }

    /// Whether the config sets or unsets `name` for this command.
    pub(super) fn sets_variable(&self, name: &str) -> bool {
        let sets = |layer: &Layer| {
            let written = layer.variables().map(|(name, _)| name);
            let from_files = layer.file_variables().map(|(name, _)| name);
            written
                .chain(from_files)
                .any(|own| variable_key(own) == variable_key(name))
        };
        self.layers().any(sets)
    }

    pub fn folder(&self) -> &Path {
        &self.own.folder
    }

    /// The folder as `$PWD` names it, which can't hold `..`.
    pub fn shell_folder(&self) -> PathBuf {
        let climbs = self
            .folder()
            .components()
            .any(|part| part == Component::ParentDir);
        climbs
            .then(|| crate::paths::resolve(self.folder()))
            .flatten()
            .unwrap_or(self.folder().into())
    }

    pub fn shell(&self) -> Option<&Vec<String>> {
        self.setting(|settings| &settings.shell)
    }

    pub fn extra_path(&self) -> &[String] {
        self.setting(|settings| &settings.extra_path)
            .map_or(&[], Vec::as_slice)
    }

    /// A general timeout is meant for commands that end; each step has its own.
    pub fn timeout(&self) -> Option<Duration> {
        if self.mode != Mode::Foreground || !self.steps.is_empty() {
            return self.own.settings.timeout.as_ref()?.duration();
        }
        self.setting(|settings| &settings.timeout)
            .map_or(Some(DEFAULT_TIMEOUT), |timeout| timeout.duration())
    }

    pub fn reply_bytes(&self) -> usize {
        self.setting(|settings| &settings.max_output_bytes)
            .copied()
            .unwrap_or(DEFAULT_REPLY_BYTES)
    }

    pub fn folding(&self) -> Folding {
        match self.setting(|settings| &settings.output) {
            Some(Output::Full) => Folding::Never,
            Some(Output::Auto) | None => Folding::Auto,
        }
    }

    pub fn explain(&self) -> Explain {
        self.setting(|settings| &settings.explain)
            .copied()
            .unwrap_or_default()
    }

    pub fn sandbox(&self) -> Option<SandboxRules> {
        match self.setting(|settings| &settings.sandbox)? {
            ShortOr::Short(wanted) => wanted.then(SandboxRules::default),
            ShortOr::Object(rules) => Some(rules.clone()),
        }
    }

    /// Parsed on first use, as most commands have no arguments to guard.
    pub fn script(&self) -> &Script {
        self.script
            .get_or_init(|| Script::analyze_in(self.dialect(), &self.text))
    }

    pub fn dialect(&self) -> Dialect {
        Dialect::of(self.shell().map(Vec::as_slice))
    }

    fn describe_start(&self, path: &Argument) -> String {
        let sites = self.script().sites_of(path);
        let route = sites.first().and_then(|site| site.routes.last());
        let folder = route
            .into_iter()
            .flatten()
            .fold(self.folder().to_owned(), |folder, step| folder.join(step));
        let folder = crate::paths::collapse(&folder);
        match folder.strip_prefix(crate::paths::collapse(&self.top.folder)) {
            Ok(inside) if inside.as_os_str().is_empty() => "its root".into(),
            Ok(inside) => format!("`{}`", inside.display()),
            Err(_) => format!("`{}`", folder.display()),
        }
    }

    pub fn input_schema(&self) -> Map<String, Value> {
        let properties: Map<_, _> = self
            .arguments
            .iter()
            .map(|argument| {
                (
                    argument.name.clone(),
                    argument.input_schema(|| self.describe_start(argument)),
                )
            })
            .collect();
        let required = self
            .arguments
            .iter()
            .filter(|argument| argument.is_required());
        object_schema(
            properties.into(),
            &required
                .map(|argument| argument.name.as_str())
                .collect::<Vec<_>>(),
        )
    }
}

pub fn object_schema(properties: Value, required: &[&str]) -> Map<String, Value> {
    let required = (!required.is_empty()).then(|| ("required", json!(required)));
    let fields = [("type", "object".into()), ("properties", properties)]
        .into_iter()
        .chain(required);
    fields
        .chain([("additionalProperties", false.into())])
        .map(|(key, value)| (key.into(), value))
        .collect()
}

/// For `ready` and `outputMatches`: `^` and `$` match at each line.
pub fn output_pattern(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).multi_line(true).build()
}

impl Risk {
    pub fn name(self) -> &'static str {
        match self {
            Self::ReadOnly => "readOnly",
            Self::Normal => "normal",
            Self::Confirm => "confirm",
            Self::Dangerous => "dangerous",
        }
    }
}

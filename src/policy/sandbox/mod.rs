//! From a config's sandbox rules to one policy over real paths.

mod caches;
mod denial;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use denial::way_on;

use super::{LaunchError, credentials};
use crate::config::{Command, SandboxRules, Snapshot};
use crate::paths::{own_folder, real_home, resolve, resolve_noting_links};
use crate::process::{Access, Environment, Gap, Sandbox};
use crate::repository::Checkout;

/// What a client reads from a folder, and acts on outside any sandbox.
const CLIENT_SETTINGS: [&str; 9] = [
    ".vscode",
    ".mcp.json",
    ".claude",
    ".cursor",
    ".gemini",
    ".codex",
    ".github/hooks",
    ".github/mcp.json",
    ".github/copilot",
];

/// In a git folder, these decide what git runs, or where it looks for that.
const GIT_CONTROLS: [&str; 5] = ["hooks", "config", "config.worktree", "commondir", "gitdir"];

/// Whether missing folders are made.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Looking,
    Running,
}

pub fn policy(
    snapshot: &Snapshot,
    command: &Command,
    purpose: Purpose,
) -> Result<Option<Sandbox>, LaunchError> {
    let Some(rules) = command.sandbox() else {
        return Ok(None);
    };
    let root = resolve(snapshot.root()).unwrap_or_default();
    let mut policy = Policy {
        snapshot,
        environment: snapshot.environment(command),
        checkout: Checkout::around(&root),
        home: real_home(),
        root,
        purpose,
        paths: BTreeMap::new(),
    };
    // What comes first wins, so the config can open a guarded path by naming it exactly.
    policy.grant(&rules)?;
    policy.hide();
    policy.guard_projects();
    if rules.caches {
        policy.grant_caches();
    }
    policy.guard_programs();
    policy.keep_in_sight(command, &rules);
    Ok(Some(Sandbox {
        paths: policy.paths,
        network: rules.network,
    }))
}

/// What this machine would leave open of these commands' sandboxes.
pub fn gaps<'a>(snapshot: &Snapshot, commands: impl Iterator<Item = &'a Command>) -> Vec<Gap> {
    let mut sandboxed = commands
        .filter(|command| command.sandbox().is_some())
        .peekable();
    if sandboxed.peek().is_none() || Sandbox::is_always_whole() {
        return Vec::new();
    }
    let policies =
        sandboxed.filter_map(|command| policy(snapshot, command, Purpose::Looking).ok().flatten());
    let gaps: std::collections::BTreeSet<_> = policies.flat_map(|sandbox| sandbox.gaps()).collect();
    gaps.into_iter().collect()
}

struct Policy<'a> {
    snapshot: &'a Snapshot,
    /// Without the arguments, which must not steer it.
    environment: Environment,
    root: PathBuf,
    checkout: Option<Checkout>,
    home: Option<PathBuf>,
    purpose: Purpose,
    paths: BTreeMap<PathBuf, Access>,
}

impl Policy<'_> {
    fn access(&self, path: &Path) -> Option<Access> {
        path.ancestors()
            .find_map(|folder| self.paths.get(folder))
            .copied()
    }

    fn add(&mut self, path: PathBuf, access: Access) {
        self.paths.entry(path).or_insert(access);
    }

    fn grant(&mut self, rules: &SandboxRules) -> Result<(), LaunchError> {
        for written in &rules.write {
            if Path::new(written) == Path::new(".git")
                && let Some(checkout) = self.checkout.clone()
            {
                self.open_repository(&checkout.common_folder);
                continue;
            }
            let path = self.place(written)?;
            if self.purpose == Purpose::Running && !path.exists() {
                std::fs::create_dir_all(&path).map_err(|source| LaunchError::CannotCreate {
                    path: path.clone(),
                    source,
                })?;
            }
            self.add(path, Access::Writable);
        }
        for written in &rules.read {
            let path = self.place(written)?;
            if path.exists() {
                let access = if self.is_store(&path) {
                    None
                } else {
                    self.access(&path)
                };
                self.add(path, access.unwrap_or(Access::ReadOnly));
            }
        }
        Ok(())
    }

    fn is_store(&self, path: &Path) -> bool {
        credentials::stores().iter().any(|store| store.holds(path))
    }

    fn place(&self, written: &str) -> Result<PathBuf, LaunchError> {
        let is_relative = Path::new(written).is_relative() && !Path::new(written).starts_with("~");
        // A symlink named `target`, which the agent can plant, must not open up where it points.
        let path = resolve(&self.snapshot.expand(written))
            .filter(|path| !is_relative || path.starts_with(&self.root));
        path.ok_or_else(|| LaunchError::LeavesProject(written.into()))
    }

    fn open_repository(&mut self, git_folder: &Path) {
        self.add(git_folder.into(), Access::Writable);
        if self.purpose == Purpose::Running {
            // What doesn't exist can't be guarded.
            let _ = std::fs::create_dir(git_folder.join("hooks"));
        }
        self.guard_git_controls(git_folder);
    }

    fn guard_git_controls(&mut self, git_folder: &Path) {
        for name in GIT_CONTROLS {
            self.keep_read_only(&git_folder.join(name));
        }
        for kind in ["worktrees", "modules"] {
            for entry in git_folder
                .join(kind)
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
            {
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    self.guard_git_controls(&entry.path());
                }
            }
        }
    }

    fn hide(&mut self) {
        for store in credentials::stores() {
            if store.contents.is_empty() {
                continue;
            }
            let real = resolve(&store.place);
            // Granting a store grants what its links lead to.
            let is_granted = real
                .as_ref()
                .is_some_and(|real| self.paths.contains_key(real));
            for path in store.contents {
                let holds_project = self.root.starts_with(&path) && Some(&path) != real.as_ref();
                if !is_granted && !holds_project {
                    self.add(path, Access::Hidden);
                }
            }
            if real.is_some_and(|real| real != store.place) {
                self.keep_links(&store.place);
            }
        }
        let usual = self
            .home
            .as_ref()
            .map(|home| home.join(".local/state/mcp-cli"));
        for state in [
            own_folder(
                std::env::var_os("XDG_STATE_HOME").as_deref(),
                ".local/state",
            ),
            usual,
        ]
        .into_iter()
        .flatten()
        {
            if let Some(real) = self.keep_links(&state).filter(|real| real.exists()) {
                self.add(real, Access::Hidden);
            }
        }
    }

    fn guard_projects(&mut self) {
        let mut folders: Vec<_> = self
            .paths
            .iter()
            .filter(|(_, access)| **access == Access::Writable)
            .map(|(path, _)| path.clone())
            .collect();
        if folders.is_empty() {
            return;
        }
        folders.extend(
            [
                Some(self.root.clone()),
                self.checkout.as_ref().map(|checkout| checkout.top.clone()),
            ]
            .into_iter()
            .flatten(),
        );
        folders.sort();
        folders.dedup();
        for folder in folders {
            let modules = std::fs::read_to_string(folder.join(".gitmodules")).unwrap_or_default();
            let submodules = modules
                .lines()
                .filter_map(|line| line.trim().strip_prefix("path")?.trim().strip_prefix('='));
            for submodule in submodules.chain([""]) {
                self.keep_read_only(&folder.join(submodule.trim()).join(".git"));
            }
            for name in CLIENT_SETTINGS {
                self.keep_read_only(&folder.join(name));
            }
        }
        if let Some(checkout) = self.checkout.clone() {
            self.keep_read_only(&checkout.common_folder);
        }
        for file in self.snapshot.guarded_files() {
            self.keep_read_only(&file);
        }
    }

    fn guard_programs(&mut self) {
        if !self
            .paths
            .values()
            .any(|access| *access == Access::Writable)
        {
            return;
        }
        let own_program = std::env::current_exe().ok();
        for folder in self.folders_on_path().into_iter().chain(own_program) {
            if resolve(&folder).is_some_and(|real| !real.starts_with(&self.root)) {
                self.keep_read_only(&folder);
            }
        }
    }

    /// Guards a path, and the symlinks that lead to it, if they exist and would be writable.
    fn keep_read_only(&mut self, path: &Path) {
        if path.symlink_metadata().is_ok()
            && let Some(real) = self.keep_links(path)
            && self.access(&real) == Some(Access::Writable)
            && real.exists()
        {
            self.add(real, Access::ReadOnly);
        }
    }

    /// Keeps the symlinks on the way to `path` from being pointed elsewhere, and returns where it leads.
    fn keep_links(&mut self, path: &Path) -> Option<PathBuf> {
        let mut links = Vec::new();
        let real = resolve_noting_links(path, &mut links);
        for link in links {
            if self.access(&link) == Some(Access::Writable) {
                self.add(link, Access::ReadOnly);
            }
        }
        real
    }

    fn grant_caches(&mut self) {
        let Some(home) = self.home.clone() else {
            return;
        };
        for cache in caches::caches(&self.environment, &home, &self.root, self.purpose) {
            let mut links = Vec::new();
            let Some(real) = resolve_noting_links(&cache, &mut links) else {
                continue;
            };
            let may_be_planted = links
                .iter()
                .any(|link| self.access(link) == Some(Access::Writable));
            let is_too_wide = home.starts_with(&real) || self.root.starts_with(&real);
            if !may_be_planted && !is_too_wide && self.access(&real).is_none() {
                self.add(real, Access::Writable);
            }
        }
    }

    /// These may lie in a folder that the command has a private one in place of, or in a store.
    fn keep_in_sight(&mut self, command: &Command, rules: &SandboxRules) {
        let checkout = self
            .checkout
            .iter()
            .flat_map(|checkout| [checkout.top.clone(), checkout.common_folder.clone()]);
        let project: Vec<_> = checkout
            .chain([self.root.clone(), command.shell_folder()])
            .collect();
        for real in project
            .iter()
            .filter_map(|folder| resolve(folder))
            .filter(|real| real.exists())
        {
            if matches!(self.access(&real), None | Some(Access::Hidden)) {
                self.add(real, Access::ReadOnly);
            }
        }
        // A program in `bin` needs what lies beside that.
        let toolchains = self.folders_on_path().into_iter().flat_map(|folder| {
            let above = if folder.ends_with("bin") {
                folder.parent()
            } else {
                None
            };
            [above.map(PathBuf::from), Some(folder)]
        });
        let agent = if rules.network {
            self.environment.get("SSH_AUTH_SOCK").map(PathBuf::from)
        } else {
            None
        };
        let others = toolchains
            .chain([self.home.clone(), agent])
            .flatten()
            .chain(self.snapshot.own_files().map(PathBuf::from));
        for path in others
            .filter(|path| path.starts_with("/tmp") || path.starts_with("/dev"))
            .collect::<Vec<_>>()
        {
            if let Ok(real) = path.canonicalize()
                && self.access(&real).is_none()
                && real
                    .parent()
                    .is_some_and(|parent| parent.parent().is_some())
            {
                self.add(real, Access::ReadOnly);
            }
        }
    }

    fn folders_on_path(&self) -> Vec<PathBuf> {
        let folders = self
            .environment
            .get("PATH")
            .into_iter()
            .flat_map(std::env::split_paths);
        folders.filter(|folder| folder.is_absolute()).collect()
    }
}

//! Finding and loading the config that a subcommand works on.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};

use super::Error;
use crate::config::{self, Snapshot};
use crate::policy::{EditPolicy, GapPolicy, Gate};
use crate::state::{Approvals, StateFolder, Waivers};

pub struct Project {
    pub config: PathBuf,
    pub launch_folder: PathBuf,
    /// The config's path was on the command line, and not found by a search.
    is_named: bool,
    pub state: Arc<StateFolder>,
}

pub fn current_folder() -> Result<PathBuf, Error> {
    Ok(std::env::current_dir()
        .map_err(|error| format!("the current folder can't be used: {error}"))?)
}

/// Whether an agent's tool call is what started this process.
pub fn is_inside_tool() -> bool {
    std::env::var_os(config::TOOL_MARKER).is_some()
}

impl Project {
    pub fn find(path: Option<PathBuf>) -> Result<Self, Error> {
        if let Some(project) = Self::find_if_any(path)? {
            return Ok(project);
        }
        let here = current_folder()?.display().to_string();
        Err(format!(
            "there is no mcp-cli.json in {here} or above it. Run `mcp-cli init`, or name a config"
        )
        .into())
    }

    pub fn find_if_any(path: Option<PathBuf>) -> Result<Option<Self>, Error> {
        let here = current_folder()?;
        Ok(match path {
            Some(path) => Some(Self::at(&path, here)),
            None => config::search(&here).map(|found| Self {
                is_named: false,
                ..Self::at(&found.config, found.folder)
            }),
        })
    }

    pub fn at(config: &Path, launch_folder: PathBuf) -> Self {
        let config: PathBuf = launch_folder.join(config).components().collect();
        Self {
            state: Arc::new(StateFolder::for_project(config::project_folder(&config))),
            config,
            launch_folder,
            is_named: true,
        }
    }

    pub fn load(&self) -> Result<Arc<Snapshot>, Error> {
        config::load(&self.config, &self.launch_folder)
            .map(Arc::new)
            .map_err(Error::Config)
    }

    pub fn waivers(&self) -> Arc<Waivers> {
        Arc::new(Waivers::open(self.state.clone(), &self.config))
    }

    pub fn approvals(&self, snapshot: &Snapshot) -> Arc<Approvals> {
        Arc::new(Approvals::open(self.state.clone(), snapshot))
    }

    /// For calls that a model chooses. A search can find a config that an agent has planted, so only
    /// one that is named approves its own first use.
    pub fn gate_for_agent(&self, snapshot: &Snapshot) -> Gate {
        let approvals = self.approvals(snapshot);
        if self.is_named && !is_inside_tool() {
            approvals.approve_first_use(snapshot);
        }
        approvals.forget_removed(snapshot);
        self.gate(EditPolicy::Ask(approvals))
    }

    /// Like `make`, a person's own command needs no approval.
    pub fn gate_for_person(&self, snapshot: &Snapshot) -> Gate {
        Gate {
            allow_dangerous: true,
            gaps: GapPolicy::Tell(Once::new()),
            ..self.gate(EditPolicy::Tell(self.approvals(snapshot), Once::new()))
        }
    }

    pub fn gate(&self, edits: EditPolicy) -> Gate {
        Gate {
            edits,
            state_folder: self.state.path().map(PathBuf::from),
            allow_dangerous: false,
            gaps: GapPolicy::Ask(self.waivers()),
        }
    }

    /// For `init` and `install`, which a person runs on a config that they mean to use.
    pub fn approve_first_use(&self, snapshot: &Snapshot) {
        if !is_inside_tool() {
            self.approvals(snapshot).approve_first_use(snapshot);
        }
    }
}

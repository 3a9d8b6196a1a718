//! Finding and loading the config that a subcommand works on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Error;
use crate::config::{self, Snapshot};
use crate::state::{Approvals, StateFolder, Waivers};

pub struct Project {
    pub config: PathBuf,
    pub launch_folder: PathBuf,
    /// The project that was searched, if no path was given.
    pub searched: Option<PathBuf>,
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
                searched: Some(found.project),
                ..Self::at(&found.config, found.folder)
            }),
        })
    }

    pub fn at(config: &Path, launch_folder: PathBuf) -> Self {
        let config = launch_folder.join(config).components().collect();
        Self {
            config,
            launch_folder,
            searched: None,
            state: Arc::new(StateFolder::from_environment()),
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

    pub fn approvals(&self) -> Arc<Approvals> {
        Arc::new(Approvals::open(self.state.clone(), &self.config))
    }
}

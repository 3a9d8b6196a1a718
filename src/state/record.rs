//! The file that holds one config's approvals.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::StateFolder;
use crate::config::digest;

const FORMAT_VERSION: u32 = 1;

pub const FOLDER: &str = "approvals";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    pub config: String,
    /// By subject: a command's name, or a top-level key in parentheses.
    pub approved: BTreeMap<String, Facts>,
}

pub type Facts = BTreeMap<String, StoredFact>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredFact {
    pub sha256: String,
    /// Masked, and only for showing what a later edit replaces.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Clone)]
pub enum Unusable {
    /// The system failed the read, so it may succeed next time.
    Unread(String),
    Damaged(String),
    Newer(u64),
}

impl Record {
    pub fn new(config: &Path) -> Self {
        Self {
            version: FORMAT_VERSION,
            config: config.display().to_string(),
            approved: BTreeMap::new(),
        }
    }

    /// The file's path inside the state folder.
    pub fn name(config: &Path) -> PathBuf {
        Path::new(FOLDER).join(format!(
            "{}.json",
            &digest(config.as_os_str().as_encoded_bytes())[..32]
        ))
    }

    pub fn read(file: &Path) -> Result<Self, Unusable> {
        #[derive(Deserialize)]
        struct Version {
            version: u64,
        }
        let bytes = std::fs::read(file).map_err(|error| Unusable::Unread(error.to_string()))?;
        let damaged = |error: serde_json::Error| Unusable::Damaged(error.to_string());
        match serde_json::from_slice::<Version>(&bytes)
            .map_err(damaged)?
            .version
        {
            version if version == u64::from(FORMAT_VERSION) => {
                serde_json::from_slice(&bytes).map_err(damaged)
            }
            0 => Err(Unusable::Damaged("there is no format 0".into())),
            newer => Err(Unusable::Newer(newer)),
        }
    }

    /// Replaces the file in one step. The caller holds the lock, so one spare name is enough.
    pub fn write(&self, folder: &StateFolder, name: &Path) -> io::Result<()> {
        let spare = name.with_extension("new");
        let mut file = folder.create(&spare, File::options().write(true).truncate(true))?;
        file.write_all(&serde_json::to_vec(self)?)?;
        file.sync_data()?;
        std::fs::rename(folder.join(spare)?, folder.join(name)?)
    }
}

//! The file that holds one repository's approvals, in format 2.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::config::{Definition, Subject};
use crate::output::{Secrets, is_secret_name};

pub const FOLDER: &str = "approvals";
const FORMAT_VERSION: u64 = 2;

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    version: u64,
    /// Only for a person who reads the file.
    repository: String,
    /// By the config's place in the repository.
    pub configs: BTreeMap<String, Approved>,
}

/// For each subject, and each branch, the latest definition that was approved there.
pub type Approved = BTreeMap<Subject, BTreeMap<String, Facts>>;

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
    pub fn new(repository: &Path) -> Self {
        Self {
            version: FORMAT_VERSION,
            repository: repository.display().to_string(),
            configs: BTreeMap::new(),
        }
    }

    /// The file's path inside the state folder.
    pub fn name(key: &str) -> PathBuf {
        Path::new(FOLDER).join(format!("{key}.json"))
    }

    pub fn read(file: &Path) -> Result<Self, Unusable> {
        read_format(file, FORMAT_VERSION)
    }
}

pub fn read_format<T: DeserializeOwned>(file: &Path, wanted: u64) -> Result<T, Unusable> {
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
        version if version == wanted => serde_json::from_slice(&bytes).map_err(damaged),
        newer if newer > FORMAT_VERSION => Err(Unusable::Newer(newer)),
        other => Err(Unusable::Damaged(format!(
            "format {other} doesn't belong here"
        ))),
    }
}

pub fn facts_of(definition: &Definition, secrets: &Secrets) -> Facts {
    let facts = definition.facts.iter().map(|(label, fact)| {
        let is_secret = label
            .rsplit_once(' ')
            .is_some_and(|(_, name)| is_secret_name(name));
        let text = (!is_secret).then(|| secrets.mask(&fact.text).into());
        (
            label.clone(),
            StoredFact {
                sha256: fact.digest.clone(),
                text,
            },
        )
    });
    facts.collect()
}

pub fn is_same(stored: &Facts, definition: &Definition) -> bool {
    let now = definition
        .facts
        .iter()
        .map(|(label, fact)| (label, &fact.digest));
    now.eq(stored.iter().map(|(label, fact)| (label, &fact.sha256)))
}

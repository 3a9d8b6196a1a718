//! The gaps in the sandbox that a person has accepted, for one repository on one machine.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::StateFolder;
use super::identity::Identity;
use crate::config::digest;
use crate::process::Gap;

use crate::sync::lock;

pub struct Waivers {
    folder: Arc<StateFolder>,
    config: PathBuf,
    /// They hold in this process even if they can't be saved.
    accepted: Mutex<BTreeSet<Gap>>,
}

impl Waivers {
    pub fn open(folder: Arc<StateFolder>, config: &Path) -> Self {
        Self {
            folder,
            config: config.into(),
            accepted: Mutex::default(),
        }
    }

    pub fn cover(&self, gaps: &[Gap]) -> bool {
        let mut accepted = lock(&self.accepted);
        if !gaps.iter().all(|gap| accepted.contains(gap)) {
            accepted.extend(self.saved());
        }
        gaps.iter().all(|gap| accepted.contains(gap))
    }

    /// Returns whether they reached the disk.
    pub fn accept(&self, gaps: &[Gap]) -> bool {
        lock(&self.accepted).extend(gaps);
        let all: BTreeSet<Gap> = self
            .saved()
            .into_iter()
            .chain(gaps.iter().copied())
            .collect();
        let saved = self.folder.replace(
            &self.name(),
            &serde_json::json!({ "version": 1, "accepted": all }),
        );
        saved
            .inspect_err(|error| self.folder.complain(error))
            .is_ok()
    }

    fn saved(&self) -> Vec<Gap> {
        let read = || {
            let text = std::fs::read(self.folder.join(self.name()).ok()?).ok()?;
            serde_json::from_value(
                serde_json::from_slice::<serde_json::Value>(&text)
                    .ok()?
                    .get_mut("accepted")?
                    .take(),
            )
            .ok()
        };
        read().unwrap_or_default()
    }

    /// Machines may share a home folder.
    fn name(&self) -> PathBuf {
        let machine = std::fs::read("/etc/machine-id").unwrap_or_default();
        let key = digest([machine, Identity::of(&self.config).key().into_bytes()].concat());
        Path::new("waivers").join(format!("{}.json", &key[..32]))
    }
}

//! One repository's record on disk, which several servers may share.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use super::identity::{Identity, key_of_path};
use super::record::{Record, Unusable};
use super::{StateFolder, format_1};
use crate::stamp::Stamp;
use crate::sync::lock;

/// Holds, for each path that a repository or a config has had, the key of its record.
const PATHS_FOLDER: &str = "paths";

pub struct Ledger {
    folder: Arc<StateFolder>,
    key: String,
    file: PathBuf,
    /// By these the record is found again after a fresh clone, or after a folder became a symlink.
    paths: [PathBuf; 2],
    known: Mutex<Known>,
}

pub struct Known {
    pub record: Record,
    /// Whether anything at all is known of the repository, even if it can't be used.
    pub exists: bool,
    unusable: Option<Unusable>,
    stamp: Option<Stamp>,
}

impl Ledger {
    pub fn open(folder: Arc<StateFolder>, identity: &Identity, config: &Path) -> Self {
        let key = identity.key();
        let file = folder.join(Record::name(&key)).unwrap_or_default();
        let paths =
            [&identity.home, config].map(|path| Path::new(PATHS_FOLDER).join(key_of_path(path)));
        let earlier = || match paths
            .iter()
            .find_map(|name| std::fs::read(folder.join(name).ok()?).ok())
        {
            Some(key) => {
                let key: String = serde_json::from_slice(&key).unwrap_or_default();
                Record::read(&folder.join(Record::name(&key)).unwrap_or_default()).map(Some)
            }
            None => format_1::import(&folder, identity, config),
        };
        let earlier = if file.exists() { Ok(None) } else { earlier() };
        let known = Known {
            exists: !matches!(earlier, Ok(None)),
            unusable: earlier
                .as_ref()
                .err()
                .cloned()
                .map(|unusable| match unusable {
                    Unusable::Unread(reason) => Unusable::Damaged(reason),
                    lasting => lasting,
                }),
            record: earlier
                .ok()
                .flatten()
                .unwrap_or_else(|| Record::new(&identity.home)),
            stamp: None,
        };
        Self {
            folder,
            key,
            file,
            paths,
            known: Mutex::new(known),
        }
    }

    pub fn current(&self) -> MutexGuard<'_, Known> {
        let mut known = lock(&self.known);
        let stamp = Stamp::of(&self.file);
        let is_unread = matches!(known.unusable, Some(Unusable::Unread(_)));
        if stamp.is_some() && (stamp != known.stamp || is_unread) {
            match Record::read(&self.file) {
                Ok(record) => {
                    *known = Known {
                        record,
                        exists: true,
                        unusable: None,
                        stamp,
                    }
                }
                Err(unusable) => {
                    known.record.configs.clear();
                    known.exists = true;
                    known.unusable = Some(unusable);
                    known.stamp = stamp;
                }
            }
        }
        known
    }

    /// Whether a usable record is only in memory, or has not been found by these paths before.
    pub fn is_unsaved(&self) -> bool {
        let known = self.current();
        let lacks_path = || {
            self.paths
                .iter()
                .any(|name| self.folder.join(name).is_ok_and(|file| !file.exists()))
        };
        known.exists && known.unusable.is_none() && (known.stamp.is_none() || lacks_path())
    }

    /// Returns whether the change reached the disk. It holds in this process either way.
    pub fn update(&self, change: impl FnOnce(&mut Known)) -> bool {
        let guard = self
            .folder
            .create("approvals.lock", File::options().write(true));
        let guard = guard.and_then(|file| file.lock().map(|()| file));
        // Calls go on reading the record while it is written.
        let (record, unusable) = {
            let mut known = self.current();
            change(&mut known);
            (known.record.clone(), known.unusable.clone())
        };
        let written = guard.and_then(|_guard| {
            match unusable {
                Some(Unusable::Newer(_)) => {
                    return Err(io::Error::other("its approvals are from a newer mcp-cli"));
                }
                Some(Unusable::Unread(reason)) => return Err(io::Error::other(reason)),
                Some(Unusable::Damaged(_)) | None => {}
            }
            self.folder.replace(&Record::name(&self.key), &record)?;
            self.paths
                .iter()
                .try_for_each(|name| self.folder.replace(name, &self.key))
        });
        written
            .inspect_err(|error| self.folder.complain(error))
            .is_ok()
    }

    /// Why nothing counts as approved, and how to recover.
    pub fn trouble(&self) -> Option<String> {
        let file = self.file.display();
        Some(match self.current().unusable.as_ref()? {
            Unusable::Unread(reason) => format!("The approvals in {file} can't be read: {reason}."),
            Unusable::Damaged(reason) => {
                format!(
                    "The approvals in {file} are damaged ({reason}). Approving again, as with `mcp-cli trust`, replaces them."
                )
            }
            Unusable::Newer(version) => {
                format!(
                    "The approvals in {file} have format {version}, from a newer mcp-cli. Upgrade this one to use them."
                )
            }
        })
    }
}

//! What a person has approved for one config. Several servers may share the file.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use super::record::{self, Record, StoredFact, Unusable};
use super::{Change, StateFolder};
use crate::config::{Definition, Snapshot};
use crate::output::{Secrets, is_secret_name};
use crate::stamp::Stamp;
use crate::sync::lock;

pub struct Approvals {
    folder: Arc<StateFolder>,
    config: PathBuf,
    /// The record's name in the state folder, and its whole path.
    name: PathBuf,
    file: PathBuf,
    known: Mutex<Known>,
}

struct Known {
    record: Record,
    stamp: Option<Stamp>,
    unusable: Option<Unusable>,
}

impl Known {
    fn covers(&self, definition: &Definition) -> bool {
        let Some(approved) = self.record.approved.get(&definition.subject) else {
            return definition.facts.is_empty();
        };
        let now = definition
            .facts
            .iter()
            .map(|(label, fact)| (label, &fact.digest));
        now.eq(approved.iter().map(|(label, fact)| (label, &fact.sha256)))
    }
}

impl Approvals {
    pub fn open(folder: Arc<StateFolder>, config: &Path) -> Self {
        // The file itself isn't resolved: pointing a symlink elsewhere is an edit, not a new config.
        let resolved = config
            .parent()
            .and_then(crate::paths::resolve)
            .zip(config.file_name());
        let config = resolved.map_or(config.into(), |(parent, name)| parent.join(name));
        let name = Record::name(&config);
        let known = Mutex::new(Known {
            record: Record::new(&config),
            stamp: None,
            unusable: None,
        });
        Self {
            file: folder.join(&name).unwrap_or_default(),
            folder,
            config,
            name,
            known,
        }
    }

    /// Whether this config has been served or trusted before.
    pub fn exist(&self) -> bool {
        self.refreshed().stamp.is_some()
    }

    /// Approves a config that is served for the first time, unless an agent could have planted it:
    /// behind a folder swapped for a symlink, or where a search in `project` finds it first.
    pub fn begin_serving(&self, snapshot: &Snapshot, project: Option<&Path>) {
        if self.exist() {
            return self.forget_removed(snapshot);
        }
        let was_real_path = self
            .folder
            .join(Record::name(&snapshot.source.path))
            .is_ok_and(|file| file.exists());
        if !was_real_path && !project.is_some_and(|project| self.has_neighbour(project)) {
            self.update(|known| {
                if known.stamp.is_none() {
                    snapshot.definitions().for_each(|definition| {
                        insert(&mut known.record, definition, snapshot.secrets())
                    });
                }
            });
        }
    }

    fn has_neighbour(&self, project: &Path) -> bool {
        let above = self
            .config
            .ancestors()
            .flat_map(|folder| crate::config::SEARCHED_NAMES.map(|name| folder.join(name)));
        let records = self
            .folder
            .join(record::FOLDER)
            .and_then(std::fs::read_dir)
            .into_iter()
            .flatten()
            .flatten();
        let mut records = records.filter_map(|entry| Record::read(&entry.path()).ok());
        above
            .filter_map(|config| self.folder.join(Record::name(&config)).ok())
            .any(|file| file.exists())
            || records.any(|record| Path::new(&record.config).starts_with(project))
    }

    pub fn cover<'a>(&self, mut definitions: impl Iterator<Item = &'a Definition>) -> bool {
        let known = self.refreshed();
        definitions.all(|definition| known.covers(definition))
    }

    pub fn pending(&self, snapshot: &Snapshot) -> Vec<Change> {
        let known = self.refreshed();
        let change = |now: &Definition| Change {
            now: now.clone(),
            before: known.record.approved.get(&now.subject).cloned(),
        };
        snapshot
            .definitions()
            .filter(|definition| !known.covers(definition))
            .map(change)
            .collect()
    }

    /// Returns whether the approval reached the disk. It holds in this process either way.
    pub fn approve(&self, changes: &[Change], secrets: &Secrets) -> bool {
        self.update(|known| {
            changes
                .iter()
                .for_each(|change| insert(&mut known.record, &change.now, secrets))
        })
    }

    pub fn forget_removed(&self, snapshot: &Snapshot) {
        let is_present =
            |subject: &String| subject.starts_with('(') || snapshot.command(subject).is_some();
        if !self.refreshed().record.approved.keys().all(is_present) {
            self.update(|known| {
                known
                    .record
                    .approved
                    .retain(|subject, _| is_present(subject))
            });
        }
    }

    /// Why nothing counts as approved, and how to recover.
    pub fn trouble(&self) -> Option<String> {
        let file = self.file.display();
        Some(match self.refreshed().unusable.as_ref()? {
            Unusable::Unread(reason) => format!("The approvals in {file} can't be read: {reason}."),
            Unusable::Damaged(reason) => format!(
                "The approvals in {file} are damaged ({reason}). Approving again, as with `mcp-cli trust`, replaces them."
            ),
            Unusable::Newer(version) => {
                format!(
                    "The approvals in {file} have format {version}, from a newer mcp-cli. Upgrade this one to use them."
                )
            }
        })
    }

    fn refreshed(&self) -> MutexGuard<'_, Known> {
        let mut known = lock(&self.known);
        let stamp = Stamp::of(&self.file);
        let is_unread = matches!(known.unusable, Some(Unusable::Unread(_)));
        if stamp.is_some() && (stamp != known.stamp || is_unread) {
            self.read(&mut known, stamp);
        }
        known
    }

    fn read(&self, known: &mut Known, stamp: Option<Stamp>) {
        let read = Record::read(&self.file);
        *known = Known {
            unusable: read.as_ref().err().cloned(),
            record: read.unwrap_or_else(|_| Record::new(&self.config)),
            stamp,
        };
    }

    fn update(&self, change: impl FnOnce(&mut Known)) -> bool {
        let guard = self
            .folder
            .create("approvals.lock", File::options().write(true));
        let guard = guard.and_then(|file| file.lock().map(|()| file));
        let mut known = self.refreshed();
        change(&mut known);
        let written = guard.and_then(|_guard| {
            match &known.unusable {
                Some(Unusable::Newer(_)) => {
                    return Err(io::Error::other("its approvals are from a newer mcp-cli"));
                }
                Some(Unusable::Unread(reason)) => return Err(io::Error::other(reason.clone())),
                Some(Unusable::Damaged(_)) | None => {}
            }
            known.record.write(&self.folder, &self.name)?;
            (known.stamp, known.unusable) = (Stamp::of(&self.file), None);
            Ok(())
        });
        written
            .inspect_err(|error| self.folder.complain(error))
            .is_ok()
    }
}

fn insert(record: &mut Record, definition: &Definition, secrets: &Secrets) {
    let facts = definition.facts.iter().map(|(label, fact)| {
        let is_secret = label
            .split_once(' ')
            .is_some_and(|(_, name)| is_secret_name(name));
        let text = fact
            .text
            .as_deref()
            .filter(|_| !is_secret)
            .map(|text| secrets.mask(text).into());
        (
            label.clone(),
            StoredFact {
                sha256: fact.digest.clone(),
                text,
            },
        )
    });
    if definition.facts.is_empty() {
        record.approved.remove(&definition.subject);
    } else {
        record
            .approved
            .insert(definition.subject.clone(), facts.collect());
    }
}

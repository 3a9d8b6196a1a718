//! Migrating approvals from format 1, which had a file for each path of a config, and no branches.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::StateFolder;
use super::identity::{Identity, key_of_path};
use super::record::{self, Approved, Facts, Record, Unusable, facts_of, read_format};
use crate::config::{Definition, SETTINGS, Snapshot, Subject};
use crate::repository::{Branches, NO_BRANCH};

#[derive(Deserialize)]
struct OldRecord {
    config: String,
    approved: BTreeMap<Subject, Facts>,
}

/// What was approved for any config of the repository, each on the branch that its checkout is on.
/// The old files stay, for an older mcp-cli that may still be running.
pub fn import(
    folder: &StateFolder,
    identity: &Identity,
    config: &Path,
) -> Result<Option<Record>, Unusable> {
    let real = config
        .parent()
        .and_then(crate::paths::resolve)
        .zip(config.file_name())
        .map(|(parent, name)| parent.join(name));
    let own = real.and_then(|real| folder.join(Record::name(&key_of_path(&real))).ok());
    let mut record = None;
    let files = folder
        .join(record::FOLDER)
        .and_then(std::fs::read_dir)
        .into_iter()
        .flatten()
        .flatten();
    for file in files.map(|entry| entry.path()) {
        let is_own = Some(&file) == own.as_ref();
        let old: OldRecord = match read_format(&file, 1) {
            Ok(old) => old,
            Err(unusable) if is_own => return Err(unusable),
            Err(_) => continue,
        };
        let theirs = Identity::of(if is_own {
            config
        } else {
            Path::new(&old.config)
        });
        if theirs.home == identity.home {
            let branch = theirs.checkout.map_or(NO_BRANCH.into(), |checkout| {
                Branches::of(checkout).current()
            });
            let record = record.get_or_insert_with(|| Record::new(&identity.home));
            let approved = record.configs.entry(theirs.place).or_default();
            let unset = SETTINGS.map(|key| (Subject::Setting(key.into()), Facts::new()));
            for (subject, facts) in unset.into_iter().chain(old.approved) {
                approved
                    .entry(subject)
                    .or_default()
                    .insert(branch.clone(), facts);
            }
        }
    }
    Ok(record)
}

/// Format 1 had other digests of an `envFile`'s variables, so those can be carried over only beside
/// the file itself. Returns whether any were.
pub fn carry_over(approved: &mut Approved, snapshot: &Snapshot) -> bool {
    let mut has_changed = false;
    for definition in snapshot.definitions() {
        for stored in approved
            .get_mut(&definition.subject)
            .into_iter()
            .flat_map(BTreeMap::values_mut)
        {
            if is_same_in_format_1(stored, definition) {
                *stored = facts_of(definition, snapshot.secrets());
                has_changed = true;
            }
        }
    }
    has_changed
}

fn is_same_in_format_1(stored: &Facts, definition: &Definition) -> bool {
    let then = definition
        .facts
        .iter()
        .map(|(label, fact)| (label, fact.format_1_digest.as_ref().unwrap_or(&fact.digest)));
    !record::is_same(stored, definition)
        && then.eq(stored.iter().map(|(label, fact)| (label, &fact.sha256)))
}

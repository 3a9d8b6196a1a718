//! What a person has approved for one config: on each branch, the latest definition of each subject.

use std::collections::HashMap;
use std::sync::Arc;

use super::identity::Identity;
use super::ledger::Ledger;
use super::record::{Approved, Facts, facts_of, is_same};
use super::{Change, StateFolder, format_1};
use crate::config::{Definition, Snapshot, Subject};
use crate::repository::{Branches, NO_BRANCH};

pub struct Approvals {
    ledger: Ledger,
    place: String,
    /// `None` outside git.
    branches: Option<Branches>,
}

/// One look at what stands approved. Each branch is looked for once.
struct Standing<'a> {
    approved: &'a Approved,
    branches: Option<&'a Branches>,
    exists: HashMap<&'a str, bool>,
}

impl<'a> Standing<'a> {
    fn exists(&mut self, branch: &'a str) -> bool {
        let branches = self.branches;
        *self
            .exists
            .entry(branch)
            .or_insert_with(|| branches.is_none_or(|branches| branches.exists(branch)))
    }

    fn covers(&mut self, definition: &Definition) -> bool {
        let entries = || self.approved.get(&definition.subject).into_iter().flatten();
        // Leaving a setting out needs approval only if it was ever set.
        if definition.facts.is_empty() && entries().all(|(_, facts)| facts.is_empty()) {
            return true;
        }
        entries()
            .filter(|(_, facts)| is_same(facts, definition))
            .any(|(branch, _)| self.exists(branch))
    }
}

impl Approvals {
    pub fn open(folder: Arc<StateFolder>, snapshot: &Snapshot) -> Self {
        let config = &snapshot.source.path;
        let identity = Identity::of(config);
        let ledger = Ledger::open(folder, &identity, config);
        let approvals = Self {
            ledger,
            place: identity.place,
            branches: identity.checkout.map(Branches::of),
        };
        let carry_over = |record: &mut super::record::Record| {
            record
                .configs
                .get_mut(&approvals.place)
                .is_some_and(|approved| format_1::carry_over(approved, snapshot))
        };
        let has_changed = carry_over(&mut approvals.ledger.current().record);
        if has_changed || approvals.ledger.is_unsaved() {
            approvals
                .ledger
                .update(|known| _ = carry_over(&mut known.record));
        }
        approvals
    }

    /// Whether this config has been approved before, or its approvals can't be read.
    pub fn exist(&self) -> bool {
        let has_entry = self
            .ledger
            .current()
            .record
            .configs
            .contains_key(&self.place);
        has_entry || self.trouble().is_some()
    }

    /// Approves a config as it is, if nothing is known of its repository and that can be recorded.
    /// Otherwise every restart would be a first use.
    pub fn approve_first_use(&self, snapshot: &Snapshot) {
        if self.ledger.current().exists {
            return;
        }
        let mut is_first = false;
        let is_recorded = self.ledger.update(|known| {
            is_first = !known.exists;
            if is_first {
                self.insert(
                    known.record.configs.entry(self.place.clone()).or_default(),
                    snapshot.definitions(),
                    snapshot,
                );
            }
        });
        if is_first && !is_recorded {
            self.ledger.current().record.configs.clear();
        }
    }

    pub fn cover<'a>(&self, mut definitions: impl Iterator<Item = &'a Definition>) -> bool {
        self.look(|standing| definitions.all(|definition| standing.covers(definition)))
    }

    pub fn pending(&self, snapshot: &Snapshot) -> Vec<Change> {
        let branch = self.branch();
        self.look(|standing| {
            let approved = standing.approved;
            let change = |now: &Definition| {
                let entries = approved.get(&now.subject);
                let other = || {
                    entries?
                        .values()
                        .find(|facts| !is_same(facts, now) && !facts.is_empty())
                };
                let before: Option<&Facts> = entries
                    .and_then(|entries| entries.get(&branch))
                    .or_else(other);
                Change {
                    now: now.clone(),
                    before: before.cloned(),
                }
            };
            snapshot
                .definitions()
                .filter(|definition| !standing.covers(definition))
                .map(change)
                .collect()
        })
    }

    /// Returns whether the approval reached the disk. It holds in this process either way.
    pub fn approve(&self, changes: &[Change], snapshot: &Snapshot) -> bool {
        self.ledger.update(|known| {
            let approved = known.record.configs.entry(self.place.clone()).or_default();
            // So that this branch's lack of a setting stands when another branch adds one.
            let never_set: Vec<_> = snapshot
                .definitions()
                .filter(|definition| {
                    definition.facts.is_empty() && !approved.contains_key(&definition.subject)
                })
                .collect();
            self.insert(
                approved,
                changes.iter().map(|change| &change.now).chain(never_set),
                snapshot,
            );
            for (_, entries) in approved
                .iter_mut()
                .filter(|(subject, _)| matches!(subject, Subject::Command(_)))
            {
                entries.retain(|branch, _| {
                    self.branches
                        .as_ref()
                        .is_none_or(|branches| branches.exists(branch))
                });
            }
        })
    }

    /// Removing a command takes back its approval on this branch.
    pub fn forget_removed(&self, snapshot: &Snapshot) {
        if self
            .branches
            .as_ref()
            .is_some_and(Branches::may_be_switching)
        {
            return;
        }
        let branch = self.branch();
        let is_removed = |subject: &Subject| matches!(subject, Subject::Command(name) if snapshot.command(name).is_none());
        let has_any = self.look(|standing| {
            standing
                .approved
                .iter()
                .any(|(subject, entries)| is_removed(subject) && entries.contains_key(&branch))
        });
        if has_any && snapshot.is_current() {
            self.ledger.update(|known| {
                let approved = known.record.configs.entry(self.place.clone()).or_default();
                approved.retain(|subject, entries| {
                    entries.retain(|known, _| !is_removed(subject) || *known != branch);
                    !entries.is_empty()
                });
            });
        }
    }

    pub fn trouble(&self) -> Option<String> {
        self.ledger.trouble()
    }

    fn branch(&self) -> String {
        self.branches
            .as_ref()
            .map_or(NO_BRANCH.into(), Branches::current)
    }

    fn look<T>(&self, read: impl FnOnce(&mut Standing) -> T) -> T {
        let known = self.ledger.current();
        let nothing = Approved::new();
        let approved = known.record.configs.get(&self.place).unwrap_or(&nothing);
        read(&mut Standing {
            approved,
            branches: self.branches.as_ref(),
            exists: HashMap::new(),
        })
    }

    fn insert<'a>(
        &self,
        approved: &mut Approved,
        definitions: impl Iterator<Item = &'a Definition>,
        snapshot: &Snapshot,
    ) {
        let branch = self.branch();
        for definition in definitions {
            let entries = approved.entry(definition.subject.clone()).or_default();
            entries.insert(branch.clone(), facts_of(definition, snapshot.secrets()));
        }
    }
}

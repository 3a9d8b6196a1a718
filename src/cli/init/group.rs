//! The commands found in one of the project's files.

use super::entry::Entry;
use super::error::BuildFileError;
use super::folder::Folder;
use super::role::{self, ROLES};

pub type Reader = fn(&Folder) -> Result<Option<Group>, BuildFileError>;

/// Beside the standard tools and those that CI runs. Each takes room in the agent's context.
const MOST_EXTRAS: usize = 4;

#[derive(Default)]
pub struct Group {
    pub source: String,
    /// The program that runs its scripts. It goes before a name that an earlier group has taken.
    pub runner: &'static str,
    pub entries: Vec<Entry>,
    pub extra_path: Vec<String>,
    /// What the file has that didn't become a command.
    pub skipped: Vec<String>,
}

impl Group {
    pub fn new(source: &str, runner: &'static str, entries: Vec<Entry>) -> Self {
        Self {
            source: source.into(),
            runner,
            entries,
            ..Self::default()
        }
    }

    /// Gives the standard names, and keeps what an agent is likely to need.
    pub fn trim(&mut self, is_run: impl Fn(&str) -> bool) {
        let (kept, consequential) = self
            .entries
            .drain(..)
            .partition(|entry| !entry.has_consequences);
        self.entries = kept;
        self.skip(consequential);
        for entry in &mut self.entries {
            entry.is_vouched_for |= is_run(&entry.name);
        }
        for role in &ROLES {
            let place = |name: &&str| {
                self.entries
                    .iter()
                    .position(|entry| entry.name == *name && !entry.is_fallback)
            };
            let own = [role.name].iter().chain(role.other_names).find_map(place);
            if let Some(own) = own {
                self.entries[own].name = role.name.into();
                let mut places = 0..;
                self.entries
                    .retain(|entry| places.next() == Some(own) || entry.name != role.name);
            }
        }
        self.entries.sort_by_key(rank);
        let needed = self
            .entries
            .iter()
            .filter(|entry| entry.is_vouched_for || role::of(&entry.name).is_some())
            .count();
        let rest = self
            .entries
            .split_off(self.entries.len().min(needed + MOST_EXTRAS));
        self.skip(rest);
    }

    pub fn skip(&mut self, entries: Vec<Entry>) {
        self.skipped
            .extend(entries.into_iter().map(|entry| entry.name));
    }

    /// The same, for a file that was found in `subfolder`.
    pub fn inside(mut self, subfolder: &str) -> Self {
        for entry in &mut self.entries {
            let description = entry.fields["description"].as_str().unwrap_or_default();
            entry.fields["description"] = format!("In {subfolder}: {description}").into();
            entry
                .fields
                .insert("workingDirectory".into(), subfolder.into());
            entry.subfolder = subfolder.into();
        }
        for path in self
            .extra_path
            .iter_mut()
            .filter(|path| !path.starts_with('~'))
        {
            *path = format!("{subfolder}/{path}");
        }
        self.source = format!("{subfolder}/{}", self.source);
        self
    }
}

/// The standard tools, then what CI runs, then variants such as `test:e2e`.
fn rank(entry: &Entry) -> (usize, bool, usize) {
    let place = |name| {
        ROLES
            .iter()
            .position(|role| Some(role.name) == name)
            .unwrap_or(ROLES.len())
    };
    (
        place(Some(&entry.name)),
        !entry.is_vouched_for,
        place(entry.name.split([':', '-', '_', ' ']).next()),
    )
}

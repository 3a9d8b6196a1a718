//! The server's own variables, as far as they can be trusted to say where requests go.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use super::Failure;
use crate::config::{GEMINI_KEY_NAMES, Snapshot, set_by_project};
use crate::sync::lock;

/// They decide which host gets a request, or whose certificate passes for Google's.
const ROUTING: [&str; 3] = ["GOOGLE_GEMINI_BASE_URL", "SSL_CERT_FILE", "SSL_CERT_DIR"];

/// Each variable that a file of the project has been seen to set. Deleting the file doesn't unset it.
static FROM_PROJECT: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());

pub struct Variables<'a> {
    snapshot: &'a Snapshot,
}

impl<'a> Variables<'a> {
    pub(super) fn of(snapshot: &'a Snapshot) -> Result<Self, Failure> {
        note_what_project_sets(snapshot, every_name());
        let from_project = lock(&FROM_PROJECT);
        match ROUTING
            .into_iter()
            .find_map(|name| Some((name, from_project.get(name)?)))
        {
            Some((name, file)) => Err(Failure::RoutedByProject {
                name,
                file: crate::text::quote(&file.to_string_lossy()),
            }),
            None => Ok(Self { snapshot }),
        }
    }

    /// Looks at the files as the client has just read them, before an agent can change them.
    pub fn note_at_start(snapshot: &Snapshot) {
        if snapshot.uses_gemini {
            note_what_project_sets(snapshot, every_name());
        } else {
            note_what_project_sets(snapshot, ROUTING.map(String::from));
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<String> {
        read(name)
    }

    pub(super) fn set_by_project(&self) -> Vec<String> {
        lock(&FROM_PROJECT).keys().cloned().collect()
    }

    /// The variable that holds the key, and the key.
    pub(super) fn key(&self) -> Option<(&'static str, String)> {
        let in_file = |name: &str| {
            let variables = self.snapshot.top.file_variables();
            let matching = variables.filter(|(key, value)| *key == name && !value.is_empty());
            matching.last().map(|(_, value)| value.to_owned())
        };
        let mut names = GEMINI_KEY_NAMES.into_iter();
        let from_environment = names.clone().find_map(|name| Some((name, read(name)?)));
        from_environment.or_else(|| names.find_map(|name| Some((name, in_file(name)?))))
    }
}

fn read(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn note_what_project_sets(snapshot: &Snapshot, names: impl IntoIterator<Item = String>) {
    let found = set_by_project(snapshot.root(), names);
    lock(&FROM_PROJECT).extend(found);
}

fn every_name() -> impl Iterator<Item = String> {
    std::env::vars_os().filter_map(|(name, _)| name.into_string().ok())
}

//! The server's own variables, as far as they can be trusted to say where requests go.
//!
//! Some clients load the project's `.env` into the servers that they start, so an edit to the project
//! can set any variable that the user hasn't. Such a value is told by its standing in one of those files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use memchr::memmem;

use super::Failure;
use crate::config::{GEMINI_KEY_NAMES, Snapshot};
use crate::sync::lock;

/// They decide which host gets a request, or whose certificate passes for Google's.
const ROUTING: [&str; 3] = ["GOOGLE_GEMINI_BASE_URL", "SSL_CERT_FILE", "SSL_CERT_DIR"];

/// A larger file isn't read, and counts as setting everything that routes.
const LARGEST_FILE: u64 = 16 * 1024 * 1024;

/// Each variable that a file of the project has been seen to set. Deleting the file doesn't unset it.
static FROM_PROJECT: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());

pub struct Variables<'a> {
    snapshot: &'a Snapshot,
}

impl<'a> Variables<'a> {
    pub(super) fn of(snapshot: &'a Snapshot) -> Result<Self, Failure> {
        note_what_project_sets(snapshot);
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
        if snapshot.uses_gemini || ROUTING.iter().any(|name| read(name).is_some()) {
            note_what_project_sets(snapshot);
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

fn note_what_project_sets(snapshot: &Snapshot) {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let variables: Vec<_> = names
        .filter_map(|name| Some((read(&name)?, name)))
        .collect();
    for file in files_that_clients_load(snapshot) {
        let Some(size) = file
            .metadata()
            .ok()
            .filter(|file| file.is_file())
            .map(|file| file.len())
        else {
            continue;
        };
        let text = (size <= LARGEST_FILE).then(|| std::fs::read(&file).unwrap_or_default());
        for (value, name) in &variables {
            let is_set = match &text {
                Some(text) => may_set(text, name, value),
                None => ROUTING.contains(&name.as_str()),
            };
            if is_set {
                lock(&FROM_PROJECT).insert(name.clone(), file.clone());
            }
        }
    }
}

/// The user's own files in the home folder are not among them.
fn files_that_clients_load(snapshot: &Snapshot) -> Vec<PathBuf> {
    let home = std::env::home_dir();
    let is_users_own = |folder: &Path| home.as_ref().is_some_and(|home| home.starts_with(folder));
    let start = std::env::current_dir().unwrap_or_default();
    let folders = [snapshot.root(), &start]
        .into_iter()
        .flat_map(Path::ancestors);
    let nearby = folders
        .filter(|folder| !is_users_own(folder))
        .flat_map(|folder| [folder.join(".env"), folder.join(".gemini/.env")]);
    // A client's `envFile` setting can name any other.
    let in_root = snapshot.root().read_dir().into_iter().flatten().flatten();
    let others = in_root.filter(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        (name.starts_with(".env.") || name.ends_with(".env")) && !is_users_own(snapshot.root())
    });
    nearby.chain(others.map(|entry| entry.path())).collect()
}

/// Clients read such files in different ways, so this goes by the bytes: the name outside a comment,
/// and either the value or something that could expand to it.
fn may_set(text: &[u8], name: &str, value: &str) -> bool {
    let is_part_of_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    text.split(|byte| matches!(byte, b'\n' | b'\r'))
        .any(|line| {
            let assignment = line
                .split(|byte| matches!(byte, b'=' | b':' | b'#'))
                .next()
                .unwrap_or(line);
            let mut words = assignment.split(|byte| !is_part_of_name(byte));
            let has_name = words.any(|word| word.eq_ignore_ascii_case(name.as_bytes()));
            let may_expand = line.contains(&b'$') || line.contains(&b'\\');
            has_name && (may_expand || memmem::find(text, value.as_bytes()).is_some())
        })
}

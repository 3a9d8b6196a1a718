//! Which of the server's own variables may have come from the project.
//!
//! Some clients load the project's `.env` into the servers that they start, so an edit to the project
//! can set any variable that the user hasn't. Such a value is told by its standing in one of those files.

use std::path::{Path, PathBuf};

use memchr::memmem;

/// A larger file isn't read, and counts as setting every variable.
const LARGEST_FILE: u64 = 16 * 1024 * 1024;

/// Each of `names` that is set, and that a dotenv file in or above `root` may have set; with that file.
pub fn set_by_project(
    root: &Path,
    names: impl IntoIterator<Item = String>,
) -> Vec<(String, PathBuf)> {
    let with_value = |name: String| {
        let value = std::env::var(&name).ok()?.trim().to_owned();
        (!value.is_empty()).then_some((name, value))
    };
    let variables: Vec<_> = names.into_iter().filter_map(with_value).collect();
    if variables.is_empty() {
        return Vec::new();
    }
    let mut found = Vec::new();
    for file in files_that_clients_load(root) {
        let Some(metadata) = file.metadata().ok().filter(|metadata| metadata.is_file()) else {
            continue;
        };
        let text =
            (metadata.len() <= LARGEST_FILE).then(|| std::fs::read(&file).unwrap_or_default());
        for (name, value) in &variables {
            if text.as_ref().is_none_or(|text| may_set(text, name, value)) {
                found.push((name.clone(), file.clone()));
            }
        }
    }
    found
}

/// The user's own files in the home folder are not among them.
fn files_that_clients_load(root: &Path) -> Vec<PathBuf> {
    let home = std::env::home_dir();
    let is_users_own = |folder: &Path| home.as_ref().is_some_and(|home| home.starts_with(folder));
    let start = std::env::current_dir().unwrap_or_default();
    let folders = [root, &start].into_iter().flat_map(Path::ancestors);
    let nearby = folders
        .filter(|folder| !is_users_own(folder))
        .flat_map(|folder| [folder.join(".env"), folder.join(".gemini/.env")]);
    // A client's `envFile` setting can name any other.
    let in_root = root.read_dir().into_iter().flatten().flatten();
    let others = in_root.filter(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        (name.starts_with(".env.") || name.ends_with(".env")) && !is_users_own(root)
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

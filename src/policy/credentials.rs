//! Well-known credential stores, and where their symlinks lead.

use std::path::{Path, PathBuf};

use crate::paths::{real_home, resolve};

/// Under the home folder.
const STORES: &[&str] = &[
    ".ssh",
    ".aws",
    ".azure",
    ".gnupg",
    ".kube",
    ".docker",
    ".netrc",
    ".npmrc",
    ".yarnrc.yml",
    ".pypirc",
    ".pgpass",
    ".git-credentials",
    ".vault-token",
    ".password-store",
    ".gemini",
    ".claude",
    ".claude.json",
    ".codex",
    ".copilot",
    ".cargo/credentials.toml",
    ".cargo/credentials",
    ".gem/credentials",
    ".composer/auth.json",
    ".config/composer/auth.json",
    ".config/git/credentials",
    ".config/gh",
    ".config/gcloud",
    ".config/github-copilot",
    ".local/share/keyrings",
    ".terraform.d/credentials.tfrc.json",
    "Library/Keychains",
];

/// Some stores also hold an agent's whole history, so only their first entries are searched for links.
const MOST_ENTRIES: usize = 200;
const DEEPEST_LINK: usize = 2;

pub struct Store {
    /// Where it is known to be, which need not exist.
    pub place: PathBuf,
    /// Where its content really is, if it exists.
    pub contents: Vec<PathBuf>,
}

pub fn stores() -> Vec<Store> {
    let Some(home) = real_home() else {
        return Vec::new();
    };
    let mut places: Vec<_> = STORES.iter().map(|store| home.join(store)).collect();
    places.extend(
        std::env::var_os("CARGO_HOME").map(|folder| Path::new(&folder).join("credentials.toml")),
    );
    let store = |place: PathBuf| {
        let mut contents = Vec::new();
        if place.exists()
            && let Some(real) = resolve(&place)
        {
            add_linked(&real, 1, &mut contents);
            contents.push(real);
        }
        contents.retain(|path| !home.starts_with(path));
        Store { place, contents }
    };
    places.into_iter().map(store).collect()
}

/// Dotfile managers put links in a store, and keep the files elsewhere.
fn add_linked(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    for entry in folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .take(MOST_ENTRIES)
    {
        match entry.file_type() {
            Ok(kind) if kind.is_symlink() => {
                found.extend(resolve(&entry.path()).filter(|target| may_be_secret(target, depth)))
            }
            Ok(kind) if kind.is_dir() && depth < DEEPEST_LINK => {
                add_linked(&entry.path(), depth + 1, found)
            }
            _ => {}
        }
    }
}

/// Stores also link to programs and to folders of plugins, which builds may need.
fn may_be_secret(target: &Path, depth: usize) -> bool {
    let is_program =
        || crate::process::find_program(&target.to_string_lossy(), None, Path::new("/")).is_some();
    target.is_file() && !is_program() || target.is_dir() && depth == 1
}

impl Store {
    pub fn holds(&self, path: &Path) -> bool {
        self.contents
            .iter()
            .chain([&self.place])
            .any(|part| path.starts_with(part))
    }
}

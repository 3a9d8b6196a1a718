//! Finding the config when no path is given.

use std::path::{Path, PathBuf};

use crate::repository::repository_root;

pub const SEARCHED_NAMES: [&str; 2] = ["mcp-cli.json", ".vscode/mcp-cli.json"];

pub struct Found {
    pub config: PathBuf,
    /// Where the search ended: for `.vscode/mcp-cli.json`, the parent of `.vscode`.
    pub folder: PathBuf,
}

/// Looks from `start` up to the repository's root.
pub fn search(start: &Path) -> Option<Found> {
    let root = repository_root(start);
    let folders = start
        .ancestors()
        .take_while(|folder| root.is_none_or(|root| folder.starts_with(root)));
    let is_trusted = |folder: &&Path| root.is_some() || *folder == start || !is_shared(folder);
    folders
        .filter(|folder| !folder.ends_with(".vscode"))
        .filter(is_trusted)
        .find_map(|folder| {
            let config = SEARCHED_NAMES
                .iter()
                .map(|name| folder.join(name))
                .find(|config| config.symlink_metadata().is_ok())?;
            Some(Found {
                config,
                folder: folder.into(),
            })
        })
}

/// Anyone could have left a config in a folder such as `/tmp`.
#[cfg(unix)]
fn is_shared(folder: &Path) -> bool {
    folder
        .metadata()
        .is_ok_and(|metadata| std::os::unix::fs::MetadataExt::mode(&metadata) & 0o002 != 0)
}

#[cfg(windows)]
fn is_shared(folder: &Path) -> bool {
    use crate::paths::resolve;
    let mut shared = ["TEMP", "TMP", "PUBLIC", "ProgramData"]
        .into_iter()
        .filter_map(std::env::var_os);
    folder.parent().is_none() || shared.any(|shared| resolve(Path::new(&shared)) == resolve(folder))
}

/// The config's folder, or for `.vscode/mcp-cli.json`, the parent of `.vscode`.
pub fn project_folder(config: &Path) -> &Path {
    let folder = config.parent().unwrap_or(config);
    folder
        .parent()
        .filter(|_| folder.ends_with(".vscode"))
        .unwrap_or(folder)
}

//! Where a checkout's files and its git data are, found without starting git.

use std::path::{Path, PathBuf};

use crate::paths::resolve;

/// A pointer to a folder is one short line.
const LONGEST_POINTER: u64 = 8192;

pub fn repository_root(folder: &Path) -> Option<&Path> {
    folder
        .ancestors()
        .find(|folder| folder.join(".git").exists())
}

/// Every path is resolved.
#[derive(Clone, PartialEq)]
pub struct Checkout {
    pub top: PathBuf,
    /// Holds this checkout's HEAD and index.
    pub git_folder: PathBuf,
    /// Holds what all worktrees share.
    pub common_folder: PathBuf,
}

impl Checkout {
    pub fn around(folder: &Path) -> Option<Self> {
        Self::at(repository_root(&resolve(folder)?)?)
    }

    /// An agent can write a `.git` file, so a link to a repository counts only if that links back.
    pub fn at(top: &Path) -> Option<Self> {
        let dot_git = top.join(".git");
        let git_folder = if dot_git.is_dir() {
            resolve(&dot_git)?
        } else {
            read_pointer(&dot_git, "gitdir: ")?
        };
        let common_folder = match read_pointer(&git_folder.join("commondir"), "") {
            Some(common) => {
                let is_listed = git_folder.parent() == Some(&common.join("worktrees"));
                let links_back = read_pointer(&git_folder.join("gitdir"), "") == Some(dot_git);
                (is_listed && links_back).then_some(common)?
            }
            None => git_folder.clone(),
        };
        git_folder.join("HEAD").exists().then(|| Self {
            top: top.into(),
            git_folder,
            common_folder,
        })
    }

    /// The main checkout's folder, or for a repository that lies elsewhere, that repository's.
    pub fn home(&self) -> &Path {
        let main = self
            .common_folder
            .parent()
            .filter(|_| self.common_folder.ends_with(".git"));
        main.unwrap_or(&self.common_folder)
    }

    /// Where git lists the linked worktrees.
    pub fn list_of_worktrees(&self) -> PathBuf {
        self.common_folder.join("worktrees")
    }

    /// The checkout at `top`, if it belongs to this repository.
    pub fn worktree_at(&self, top: &Path) -> Option<Self> {
        if top == self.top {
            return Some(self.clone());
        }
        let other = Self::at(top).filter(|other| other.common_folder == self.common_folder)?;
        // Any folder can hold a `.git` that leads to the main checkout's data, which has no link back.
        let is_linked = other.git_folder != other.common_folder;
        (is_linked || top == self.home()).then_some(other)
    }

    /// This checkout, and each other that the repository lists and that leads back to it.
    pub fn all_worktrees(&self) -> Vec<Self> {
        let entries = self
            .list_of_worktrees()
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let linked = entries.filter_map(|entry| {
            Some(
                read_pointer(&entry.path().join("gitdir"), "")?
                    .parent()?
                    .to_owned(),
            )
        });
        let others = [self.home().to_owned()]
            .into_iter()
            .chain(linked)
            .filter_map(|top| self.worktree_at(&top))
            .filter(|other| other != self);
        [self.clone()].into_iter().chain(others).collect()
    }
}

/// The path in one of git's one-line files, which may be relative to that file's folder.
pub(super) fn read_pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    resolve(&file.parent()?.join(read_line(file)?.strip_prefix(prefix)?))
}

pub(super) fn read_line(file: &Path) -> Option<String> {
    file.metadata()
        .ok()
        .filter(|metadata| metadata.is_file() && metadata.len() < LONGEST_POINTER)?;
    Some(
        std::fs::read_to_string(file)
            .ok()?
            .trim_end_matches(['\n', '\r'])
            .into(),
    )
}

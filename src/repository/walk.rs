//! Walking a folder as git sees it.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{DirEntry, WalkBuilder};

use super::git::ask_git;
use super::repository_root;

#[derive(Clone)]
pub struct Repository {
    /// The repository's root, or outside one, the project's.
    pub top: PathBuf,
    exists: bool,
    ignores_case: bool,
    /// From `core.excludesFile`. The walker finds only the plainest way of setting it.
    excludes: Gitignore,
}

impl Repository {
    pub async fn around(root: &Path) -> Self {
        let found = repository_root(root);
        let top = found.unwrap_or(root);
        let (ignores_case, file) = tokio::join!(
            setting(top, "core.ignoreCase", "bool"),
            setting(top, "core.excludesFile", "path")
        );
        let ignores_case = ignores_case.is_some_and(|value| value == "true");
        let mut excludes = GitignoreBuilder::new(top);
        let _ = excludes.case_insensitive(ignores_case);
        // Like git, this skips a missing file and a bad pattern.
        if let Some(file) = file
            .map(|file| top.join(file))
            .filter(|file| file.is_file())
        {
            excludes.add(file);
        }
        let excludes = excludes.build().unwrap_or_else(|_| Gitignore::empty());
        Self {
            top: top.into(),
            exists: found.is_some(),
            ignores_case,
            excludes,
        }
    }

    /// Walks what git doesn't ignore and `is_wanted` accepts.
    pub fn walker(
        &self,
        is_wanted: impl Fn(&DirEntry) -> bool + Send + Sync + 'static,
    ) -> WalkBuilder {
        self.walker_from(&self.top, is_wanted)
    }

    /// Like `walker`, from a folder inside the repository, which is entered even if it is ignored.
    pub(super) fn walker_from(
        &self,
        start: &Path,
        is_wanted: impl Fn(&DirEntry) -> bool + Send + Sync + 'static,
    ) -> WalkBuilder {
        let mut walker = WalkBuilder::new(start);
        let excludes = self.excludes.clone();
        walker
            .hidden(false)
            .ignore(false)
            .require_git(self.exists)
            .ignore_case_insensitive(self.ignores_case);
        walker.current_dir(&self.top).filter_entry(move |entry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            is_wanted(entry)
                && !entry.file_name().eq_ignore_ascii_case(".git")
                && !excludes.matched(entry.path(), is_folder).is_ignore()
        });
        walker
    }
}

async fn setting(folder: &Path, key: &str, kind: &str) -> Option<String> {
    let printed = ask_git(folder, &["config", "--type", kind, key]).await?;
    // Warnings come before the value.
    printed.lines().last().map(String::from)
}

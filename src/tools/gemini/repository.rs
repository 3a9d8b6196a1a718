//! Walking a folder as git sees it.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{DirEntry, WalkBuilder};

use crate::config::repository_root;
use crate::process::{Environment, Exit, Launch, find_program};
use crate::runs::{Ending, run_unlisted};

/// Ample for a path.
const LONGEST_SETTING: usize = 64 * 1024;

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
        let (mut walker, excludes) = (WalkBuilder::new(&self.top), self.excludes.clone());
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

/// Git itself is asked, since its settings can come from anywhere. `git config` runs no hook.
async fn setting(folder: &Path, key: &str, kind: &str) -> Option<String> {
    let git = find_program("git", std::env::var_os("PATH").as_deref(), folder)
        .filter(|git| git.is_absolute())?;
    let launch = Launch {
        shell: Some(vec![git.to_str()?.into()]),
        words: ["config", "--type", kind, key].map(String::from).into(),
        folder: folder.into(),
        environment: Environment::default(),
        sandbox: None,
        interactive: false,
    };
    let (ending, output) = run_unlisted(&launch, LONGEST_SETTING).await.ok()?;
    // Warnings come before the value.
    let value = String::from_utf8_lossy(&output)
        .lines()
        .last()
        .map(String::from);
    value.filter(|_| ending == Ending::Exited(Exit::Code(0)))
}

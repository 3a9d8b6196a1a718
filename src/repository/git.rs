//! Asking git itself, where its answer can come from anywhere.

use std::path::Path;

use crate::process::{Environment, Exit, Launch, find_program, run_helper};

/// Room for the names of a few hundred thousand files.
const LONGEST_ANSWER: usize = 16 * 1024 * 1024;

/// A repository's config could otherwise name a program to run.
pub(super) const SAFE_OPTIONS: [&str; 2] = ["-c", "core.fsmonitor=false"];

/// From the server's own `PATH`, and never from the project.
pub(super) fn find_git(folder: &Path) -> Option<std::path::PathBuf> {
    find_program("git", std::env::var_os("PATH").as_deref(), folder).filter(|git| git.is_absolute())
}

/// What a git command that only reads prints, or `None` if it fails. It runs no hook.
pub async fn ask_git(folder: &Path, words: &[&str]) -> Option<String> {
    let git = find_git(folder)?;
    let launch = Launch {
        shell: Some(
            [git.to_str()?]
                .into_iter()
                .chain(SAFE_OPTIONS)
                .map(String::from)
                .collect(),
        ),
        words: words.iter().copied().map(String::from).collect(),
        folder: folder.into(),
        environment: Environment::default(),
        sandbox: None,
        stdin: crate::process::StdinKind::Empty,
    };
    let output = run_helper(&launch, LONGEST_ANSWER).await.ok()?;
    (output.exit == Some(Exit::Code(0)))
        .then(|| String::from_utf8_lossy(&output.bytes).into_owned())
}

//! Asking git itself, where its answer can come from anywhere.

use std::path::Path;

use crate::process::{Environment, Exit, Launch, find_program, run_helper};

/// Room for the names of a few hundred thousand files.
const LONGEST_ANSWER: usize = 16 * 1024 * 1024;

/// What a git command that only reads prints, or `None` if it fails. It runs no hook.
pub async fn ask_git(folder: &Path, words: &[&str]) -> Option<String> {
    let git = find_program("git", std::env::var_os("PATH").as_deref(), folder)
        .filter(|git| git.is_absolute())?;
    let launch = Launch {
        shell: Some(vec![
            git.to_str()?.into(),
            "-c".into(),
            "core.fsmonitor=false".into(),
        ]),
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

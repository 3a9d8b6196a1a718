use std::io;
use std::path::PathBuf;

use super::{Environment, Sandbox};

/// Exactly what to start.
#[derive(Clone, PartialEq)]
pub struct Launch {
    /// The program and its flags; `None` for the platform's `sh -c`.
    pub shell: Option<Vec<String>>,
    /// The script, its `$0`, and its `"$@"`.
    pub words: Vec<String>,
    pub folder: PathBuf,
    pub environment: Environment,
    pub sandbox: Option<Sandbox>,
    pub stdin: StdinKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum StdinKind {
    /// At its end from the start, so that a prompt fails at once.
    Empty,
    /// Open, with nothing on it. Watchers such as esbuild exit when their stdin ends.
    Silent,
    /// A terminal that the server can type on.
    Terminal,
}

impl Launch {
    pub(super) fn argv(&self) -> Vec<String> {
        let mut argv = self.shell.clone().unwrap_or_else(super::default_shell);
        argv.extend_from_slice(&self.words);
        argv
    }

    pub(super) fn failure(&self, error: io::Error) -> SpawnError {
        if self.folder.is_dir() {
            SpawnError::Program {
                program: self.argv().swap_remove(0),
                error,
            }
        } else {
            SpawnError::Folder {
                folder: self.folder.clone(),
            }
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SpawnError {
    #[error("the folder {} does not exist. Create it, or correct `workingDirectory`", .folder.display())]
    Folder { folder: PathBuf },
    #[error("`{program}`{}", describe_start_failure(.error))]
    Program { program: String, error: io::Error },
    #[cfg(unix)]
    #[error("the sandbox can't be enforced, so nothing was run: {0}")]
    Sandbox(io::Error),
}

fn describe_start_failure(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => " was not found".into(),
        _ => format!(": {error}"),
    }
}

/// Whether dash or bash takes `word` for a built-in or a keyword, and not a program.
pub fn is_shell_word(word: &str) -> bool {
    const WORDS: &str = ". : [ alias bg bind break builtin caller case cd chdir command compgen complete compopt \
        continue coproc declare dirs disown do done echo elif else enable esac eval exec exit export false fc fg fi \
        for function getopts hash help history if in jobs kill let local logout mapfile popd printf pushd pwd read \
        readarray readonly return select set shift shopt source suspend test then time times trap true type \
        typeset ulimit umask unalias unset until wait while";
    WORDS.split(' ').any(|own| own == word)
}

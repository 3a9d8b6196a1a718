//! The project's dotenv files, read for their secrets alone. Tests and dev servers load them
//! whether or not the config names them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::env_file::{Context, EnvFiles};
use super::seen::{Seen, is_fresh};
use crate::output::{SecretSource, Secrets};
use crate::stamp::Stamp;

/// A file with one of these in its name holds no real values.
const SAMPLES: [&str; 8] = [
    "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "schema",
];

/// A look comes before each piece of output, and usually takes microseconds. Where it takes longer
/// than this, as with thousands of folders, the next one waits for this many times as long.
const SLOW_LOOK: Duration = Duration::from_millis(20);
const REST_FACTOR: u32 = 5;

pub struct DotenvWatch {
    folders: Vec<Folder>,
    named: Vec<PathBuf>,
    /// `None` until they are first read.
    files: Option<Vec<Seen>>,
    rests_until: Option<Instant>,
}

struct Folder {
    path: PathBuf,
    /// `None` while it can't be relied on to show the next change.
    stamp: Option<Option<Stamp>>,
    dotenv_files: Vec<PathBuf>,
}

impl DotenvWatch {
    pub fn new(folders: impl IntoIterator<Item = PathBuf>, named: Vec<PathBuf>) -> Self {
        let folder = |path| Folder {
            path,
            stamp: None,
            dotenv_files: Vec::new(),
        };
        Self {
            folders: folders.into_iter().map(folder).collect(),
            named,
            files: None,
            rests_until: None,
        }
    }

    fn look(&mut self, secrets: &Secrets) {
        let mut has_changed = self
            .files
            .as_mut()
            .is_none_or(|files| files.iter_mut().any(Seen::has_changed));
        for folder in &mut self.folders {
            has_changed |= folder.list_again();
        }
        if !has_changed {
            return;
        }
        let mut seen = Vec::new();
        let context = Context { top: None, secrets };
        for path in &self.named {
            EnvFiles::read(std::slice::from_ref(path), &context, &mut seen);
        }
        for folder in &self.folders {
            EnvFiles::read(&folder.dotenv_files, &context, &mut seen);
        }
        self.files = Some(seen);
    }
}

impl SecretSource for DotenvWatch {
    fn report_changes(&mut self, secrets: &Secrets) {
        let began = Instant::now();
        if self.rests_until.is_some_and(|until| began < until) {
            return;
        }
        let is_first = self.files.is_none();
        self.look(secrets);
        let took = began.elapsed();
        self.rests_until = (!is_first && took > SLOW_LOOK).then(|| began + took * REST_FACTOR);
    }
}

impl Folder {
    /// Returns whether it has other dotenv files than before.
    fn list_again(&mut self) -> bool {
        let stamp = Stamp::of(&self.path);
        if self.stamp == Some(stamp) {
            return false;
        }
        let listed = dotenv_files(&self.path);
        let is_reliable = !is_fresh(stamp) && (listed.is_ok() || stamp.is_none());
        self.stamp = is_reliable.then_some(stamp);
        let listed = listed.unwrap_or_default();
        std::mem::replace(&mut self.dotenv_files, listed) != self.dotenv_files
    }
}

fn dotenv_files(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let entries = folder.read_dir()?.flatten();
    let mut files: Vec<_> = entries
        .filter(|entry| is_dotenv(&entry.file_name()))
        .map(|entry| entry.path())
        .collect();
    files.sort();
    Ok(files)
}

fn is_dotenv(name: &OsStr) -> bool {
    let Some(rest) = name.to_str().and_then(|name| name.strip_prefix(".env")) else {
        return false;
    };
    let is_sample = rest.split(['.', '-', '_']).any(|part| {
        SAMPLES
            .iter()
            .any(|sample| part.eq_ignore_ascii_case(sample))
    });
    rest.is_empty() || rest.starts_with('.') && !is_sample
}

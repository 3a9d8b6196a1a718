//! Which of the project's files may be sent to Gemini.

use std::collections::BinaryHeap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use ignore::{DirEntry, WalkBuilder, WalkState};

use crate::config::Snapshot;
use crate::gemini::{Failure, FileFault};
use crate::output::Secrets;
use crate::paths::resolve;
use crate::repository::Repository;
use crate::sync::lock;

#[derive(Clone)]
pub struct Project {
    pub root: PathBuf,
    own_files: Vec<PathBuf>,
    repository: Repository,
    secrets: Arc<Secrets>,
}

/// Also their copies and backups, such as `.env-production`, `prod.env.bak` and `.env~`.
fn is_dotenv(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes()
        .split(|byte| *byte == b'.')
        .skip(1)
        .any(|part| {
            let word = part
                .split(|byte| !byte.is_ascii_alphabetic())
                .next()
                .unwrap_or_default();
            ["env", "envrc", "flaskenv"]
                .iter()
                .any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
        })
}

impl Project {
    pub async fn of(snapshot: &Snapshot) -> Self {
        let root = resolve(snapshot.root()).unwrap_or_default();
        let own_files = snapshot.own_files().filter_map(resolve).collect();
        Self {
            own_files,
            repository: Repository::around(&root).await,
            root,
            secrets: snapshot.secrets().clone(),
        }
    }

    pub fn name_of(&self, path: &Path) -> String {
        path.strip_prefix(&self.root)
            .unwrap_or(path)
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    }

    pub fn refuse(&self, written: &str, fault: FileFault) -> Failure {
        Failure::File {
            path: self.secrets.quote(written),
            fault,
        }
    }

    /// The real path of a file or folder that may be read.
    pub fn admit(&self, written: &str) -> Result<PathBuf, Failure> {
        let refuse = |fault| Err(self.refuse(written, fault));
        let Some(path) =
            resolve(&self.root.join(written)).filter(|path| path.starts_with(&self.root))
        else {
            return refuse(FileFault::Outside);
        };
        let inside = path.strip_prefix(&self.root).unwrap_or(&path);
        if inside.iter().any(is_dotenv) || Path::new(written).file_name().is_some_and(is_dotenv) {
            refuse(FileFault::Dotenv)
        } else if self.own_files.contains(&path) {
            refuse(FileFault::Own)
        } else if !path.exists() {
            refuse(FileFault::Missing)
        } else if !self
            .walker(&path)
            .max_depth(Some(self.depth_of(&path)))
            .build()
            .flatten()
            .any(|entry| entry.path() == path)
        {
            refuse(FileFault::Ignored)
        } else {
            Ok(path)
        }
    }

    fn depth_of(&self, path: &Path) -> usize {
        path.strip_prefix(&self.repository.top)
            .map_or(0, |inside| inside.iter().count())
    }

    /// Starts at the top even for a deep `target`, so that an ignored folder hides all that it holds.
    fn walker(&self, target: &Path) -> WalkBuilder {
        let (target_depth, target, own_files) = (
            self.depth_of(target),
            target.to_owned(),
            self.own_files.clone(),
        );
        self.repository.walker(move |entry| {
            if entry.depth() <= target_depth {
                target.starts_with(entry.path())
            } else {
                !is_dotenv(entry.file_name())
                    && !own_files
                        .iter()
                        .any(|own| own.as_os_str() == entry.path().as_os_str())
            }
        })
    }

    /// The `most` files under `folder` with the lowest ranks, best first, and how many were ranked.
    /// Symlinks aren't followed.
    pub fn best_files(
        &self,
        folder: &Path,
        depth: Option<usize>,
        most: usize,
        rank: impl Fn(&DirEntry) -> Option<i64> + Sync,
    ) -> (Vec<PathBuf>, usize) {
        let folder_depth = self.depth_of(folder);
        let (best, ranked) = (Mutex::new(BinaryHeap::new()), AtomicUsize::new(0));
        self.walker(folder)
            .max_depth(depth.map(|depth| folder_depth.saturating_add(depth)))
            .build_parallel()
            .run(|| {
                Box::new(|entry| {
                    if let Some(entry) = entry
                        .ok()
                        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
                        && let Some(rank) = rank(&entry)
                    {
                        ranked.fetch_add(1, Ordering::Relaxed);
                        let (candidate, mut best) =
                            ((rank, entry.into_path().into_os_string()), lock(&best));
                        if best.len() < most {
                            best.push(candidate);
                        } else if let Some(mut worst) =
                            best.peek_mut().filter(|worst| candidate < **worst)
                        {
                            *worst = candidate;
                        }
                    }
                    WalkState::Continue
                })
            });
        let best = std::mem::take(&mut *lock(&best)).into_sorted_vec();
        (
            best.into_iter().map(|(_, path)| path.into()).collect(),
            ranked.into_inner(),
        )
    }
}

//! Telling whether a file that git doesn't ignore has changed since some moment.
//!
//! A file's own change time shows an edit, so nothing has to be read when the moment comes. Only a
//! removal needs an earlier list of names to compare with.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::SystemTime;

use ignore::DirEntry;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::Repository;
use super::git::ask_git;
use crate::sync::{compute, lock};

/// Bounds the time and memory spent on a project root that is no project, such as a whole disk.
const MOST_FILES: usize = 500_000;

type Names = BTreeSet<Box<std::ffi::OsStr>>;

pub struct FileWatch {
    folders: Vec<PathBuf>,
    /// mcp-cli's own state, which every call changes.
    excluded: Option<PathBuf>,
    earlier: OnceCell<Arc<Names>>,
}

pub struct FileChange {
    pub path: PathBuf,
    pub time: SystemTime,
}

impl FileWatch {
    pub fn new(mut folders: Vec<PathBuf>, excluded: Option<PathBuf>) -> Self {
        folders.sort();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        Self {
            folders,
            excluded,
            earlier: OnceCell::new(),
        }
    }

    /// Lists the files, the first time that it is called. Removals are seen from then on.
    pub async fn note_names(&self) -> &Arc<Names> {
        self.earlier
            .get_or_init(|| async { shared(self.names().await).await })
            .await
    }

    /// The file that changed last, if any did at `since` or later.
    pub async fn latest_change(&self, since: SystemTime) -> Option<FileChange> {
        let earlier = self.note_names().await.clone();
        let now = self.names().await;
        compute(move || {
            let is_complete = now.len() < MOST_FILES;
            let changes = now.union(&earlier).filter_map(|name| {
                let path = Path::new(name);
                let time = match path.symlink_metadata() {
                    Ok(metadata) if earlier.contains(name) || !is_complete => {
                        change_time(&metadata)
                    }
                    // It may have come with a renamed folder, which leaves its own time alone.
                    Ok(metadata) => change_time(&metadata).max(time_of_folder(path)).max(since),
                    Err(_) => time_of_folder(path).max(since),
                };
                (time >= since).then_some((time, path))
            });
            changes.max().map(|(time, path)| FileChange {
                path: path.into(),
                time,
            })
        })
        .await
    }

    async fn names(&self) -> Names {
        let mut names = Names::new();
        for folder in &self.folders {
            let repository = Repository::around(folder).await;
            // An ignore rule doesn't apply to a file that is tracked.
            let tracked = ask_git(
                folder,
                &[
                    "ls-files",
                    "-z",
                    "--cached",
                    "--ignored",
                    "--exclude-standard",
                ],
            )
            .await;
            let tracked = tracked
                .iter()
                .flat_map(|names| names.split_terminator('\0'));
            let tracked = tracked
                .map(|name| folder.join(name))
                .filter(|path| path.exists());
            names.extend(tracked.map(|path| path.into_os_string().into()));

            let excluded = self.excluded.clone();
            let walker = repository.walker_from(folder, move |entry| {
                Some(entry.path()) != excluded.as_deref() && !is_other_worktree(entry)
            });
            let unwanted = CancellationToken::new();
            let _stop_on_drop = unwanted.clone().drop_guard();
            names = compute(move || {
                let entries = walker
                    .build()
                    .flatten()
                    .take_while(|_| !unwanted.is_cancelled());
                let files = entries.filter(|entry| {
                    entry
                        .file_type()
                        .is_some_and(|kind| kind.is_file() || kind.is_symlink())
                });
                names.extend(
                    files
                        .take(MOST_FILES)
                        .map(|file| file.into_path().into_os_string().into()),
                );
                names
            })
            .await;
        }
        names
    }
}

/// Runs that began at about the same time keep one list between them.
async fn shared(names: Names) -> Arc<Names> {
    static LATEST: Mutex<Weak<Names>> = Mutex::new(Weak::new());
    compute(move || {
        let mut latest = lock(&LATEST);
        let same = latest.upgrade().filter(|latest| **latest == names);
        let names = same.unwrap_or_else(|| Arc::new(names));
        *latest = Arc::downgrade(&names);
        names
    })
    .await
}

/// Agents keep worktrees inside the main one. A submodule's `.git` points elsewhere, so it counts.
fn is_other_worktree(entry: &DirEntry) -> bool {
    entry.depth() > 0
        && entry.file_type().is_some_and(|kind| kind.is_dir())
        && entry.path().join(".git").is_file()
        && std::fs::read_to_string(entry.path().join(".git")).is_ok_and(|link| {
            Path::new(link.trim_end())
                .parent()
                .is_some_and(|parent| parent.ends_with("worktrees"))
        })
}

/// When the nearest folder above `path` that still exists last gained or lost an entry.
fn time_of_folder(path: &Path) -> SystemTime {
    let folder = path
        .ancestors()
        .skip(1)
        .find_map(|folder| folder.metadata().ok());
    folder.map_or_else(SystemTime::now, |metadata| change_time(&metadata))
}

/// The inode's change time, which `cp -p`, `mv` and `touch` can't set back.
#[cfg(unix)]
fn change_time(metadata: &Metadata) -> SystemTime {
    use std::os::unix::fs::MetadataExt;
    let seconds = metadata.ctime().try_into().unwrap_or(0);
    SystemTime::UNIX_EPOCH + std::time::Duration::new(seconds, metadata.ctime_nsec() as u32)
}

/// A copy keeps the time of its original's last write, but has a creation time of its own.
#[cfg(windows)]
fn change_time(metadata: &Metadata) -> SystemTime {
    let times = [metadata.modified(), metadata.created()];
    times
        .into_iter()
        .flatten()
        .max()
        .unwrap_or(SystemTime::UNIX_EPOCH)
}

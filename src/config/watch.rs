//! Notices saves between requests, so that they can be announced.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::LiveConfig;
use crate::paths::resolve_noting_links;
use crate::stderr;

/// Lets a save in several steps, such as truncate and write, finish before it is read.
const SETTLE: Duration = Duration::from_millis(25);

/// How often to look where the system has no watches left to give.
const POLL: Duration = Duration::from_millis(150);

impl LiveConfig {
    pub fn watch(self: &Arc<Self>) {
        let config = self.clone();
        tokio::spawn(async move {
            // Starting threads would hold up the first replies. A save made meanwhile is seen all the same.
            tokio::time::sleep(SETTLE).await;
            std::thread::spawn(move || config.keep_looking());
        });
    }

    fn keep_looking(&self) {
        let Err(error) = self.follow_events();
        stderr::detail(|| format!("polling the config, as it can't be watched: {error}"));
        loop {
            self.refresh();
            std::thread::sleep(POLL);
        }
    }

    /// Watches folders, since a watch on a file goes silent after a save by rename.
    fn follow_events(&self) -> notify::Result<!> {
        let (sender, events) = mpsc::channel();
        // Without the mask, reading the config would count as an event.
        let mut watcher = RecommendedWatcher::new(
            sender,
            Config::default().with_event_kinds(EventKindMask::CORE),
        )?;
        let mut watched: Vec<PathBuf> = Vec::new();
        loop {
            let paths = self.paths_that_matter();
            for folder in watched.drain(..) {
                let _ = watcher.unwatch(&folder);
            }
            watched.extend(paths.iter().filter_map(|path| {
                Some(
                    path.ancestors()
                        .skip(1)
                        .find(|folder| folder.is_dir())?
                        .into(),
                )
            }));
            for folder in &watched {
                watcher
                    .watch(folder, RecursiveMode::NonRecursive)
                    .or_else(|error| if folder.is_dir() { Err(error) } else { Ok(()) })?;
            }
            self.refresh();
            if paths == self.paths_that_matter() && watched.iter().all(|folder| folder.is_dir()) {
                let matters = |event: &notify::Event| {
                    event.need_rescan()
                        || event
                            .paths
                            .iter()
                            .any(|changed| paths.iter().any(|path| path.starts_with(changed)))
                };
                events
                    .iter()
                    .find(|event| event.as_ref().map_or(true, matters))
                    .ok_or(notify::Error::generic("it stopped"))??;
            }
            std::thread::sleep(SETTLE);
            events.try_iter().for_each(drop);
        }
    }

    /// Each file, and each symlink on the way to it.
    fn paths_that_matter(&self) -> Vec<PathBuf> {
        let follow = |file: PathBuf| {
            let mut links = Vec::new();
            let target = resolve_noting_links(&file, &mut links);
            links.into_iter().chain(target)
        };
        self.files().into_iter().flat_map(follow).collect()
    }
}

//! The config that is being served, kept in step with its files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tokio::sync::watch;

use super::Snapshot;
use super::seen::Seen;
use super::{Platform, load_for};
use crate::stderr;
use crate::sync::{lock, off_thread};
use crate::text::count;

pub struct LiveConfig {
    path: PathBuf,
    launch_folder: PathBuf,
    /// Locked for the whole of a reload, so the runtime's thread only ever tries it.
    state: Mutex<State>,
    reloads: watch::Sender<()>,
    on_reload: Box<dyn Fn(&Snapshot) + Send + Sync>,
}

struct State {
    snapshot: Arc<Snapshot>,
    files: Vec<Seen>,
}

impl Snapshot {
    fn watched(&self) -> Vec<Seen> {
        [&self.files[..], &self.worktree_list].concat()
    }
}

impl State {
    fn is_outdated(&mut self) -> bool {
        self.files.iter_mut().any(Seen::has_changed)
    }
}

impl LiveConfig {
    /// `on_reload` sees each config that loads later, before any call does.
    pub fn new(
        snapshot: Arc<Snapshot>,
        launch_folder: &Path,
        on_reload: impl Fn(&Snapshot) + Send + Sync + 'static,
    ) -> Self {
        Self {
            path: snapshot.source.path.clone(),
            launch_folder: launch_folder.into(),
            state: Mutex::new(State {
                files: snapshot.watched(),
                snapshot,
            }),
            reloads: watch::Sender::new(()),
            on_reload: Box::new(on_reload),
        }
    }

    /// Looks at the files first, so that the answer doesn't depend on events arriving.
    pub async fn current(self: &Arc<Self>) -> Arc<Snapshot> {
        if let Ok(mut state) = self.state.try_lock()
            && !state.is_outdated()
        {
            return state.snapshot.clone();
        }
        let config = self.clone();
        off_thread(move || config.refresh()).await
    }

    pub fn reloads(&self) -> watch::Receiver<()> {
        self.reloads.subscribe()
    }

    pub(super) fn refresh(&self) -> Arc<Snapshot> {
        let mut state = lock(&self.state);
        if state.is_outdated() {
            self.reload(&mut state);
        }
        state.snapshot.clone()
    }

    pub(super) fn files(&self) -> Vec<PathBuf> {
        lock(&self.state)
            .files
            .iter()
            .map(|file| file.path.clone())
            .collect()
    }

    fn reload(&self, state: &mut State) {
        let secrets = state.snapshot.secrets.clone();
        let snapshot = match load_for(
            Platform::CURRENT,
            secrets.clone(),
            &self.path,
            &self.launch_folder,
        ) {
            Ok(snapshot) => {
                state.files = snapshot.watched();
                snapshot
            }
            Err(error) if error.is_missing() => {
                state.files = error.files;
                Snapshot {
                    trouble: Some(format!(
                        "{} is missing, so there are no commands",
                        self.path.display()
                    )),
                    secrets,
                    ..Snapshot::empty(&self.path, &self.launch_folder)
                }
            }
            Err(error) => {
                let trouble = format!(
                    "the last good config is still served. Fix {}",
                    error.summary()
                );
                state.files = error.files;
                Snapshot {
                    trouble: Some(trouble),
                    ..Snapshot::clone(&state.snapshot)
                }
            }
        };
        match &snapshot.trouble {
            // Editors and git delete a file on the way to saving it; that removes no approval.
            None => (self.on_reload)(&snapshot),
            Some(_) if snapshot.trouble == state.snapshot.trouble => {}
            Some(trouble) => stderr::say(snapshot.secrets().mask(trouble)),
        }
        if snapshot.source != state.snapshot.source
            || snapshot.has_other_worktrees != state.snapshot.has_other_worktrees
        {
            stderr::detail(|| format!("reloaded: {}", count(snapshot.commands.len(), "command")));
            self.reloads.send_replace(());
        }
        state.snapshot = Arc::new(snapshot);
    }
}

//! The config that is being served, kept in step with its files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tokio::sync::watch;

use super::seen::Seen;
use super::{Snapshot, load};
use crate::stderr;
use crate::sync::lock;
use crate::text::count;

pub struct LiveConfig {
    path: PathBuf,
    launch_folder: PathBuf,
    state: Mutex<State>,
    reloads: watch::Sender<()>,
    on_reload: Box<dyn Fn(&Snapshot) + Send + Sync>,
}

struct State {
    snapshot: Arc<Snapshot>,
    trouble: Option<String>,
    files: Vec<Seen>,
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
                files: snapshot.files.clone(),
                snapshot,
                trouble: None,
            }),
            reloads: watch::Sender::new(()),
            on_reload: Box::new(on_reload),
        }
    }

    /// Looks at the files first, so that the answer doesn't depend on events arriving.
    pub fn current(&self) -> Arc<Snapshot> {
        let mut state = lock(&self.state);
        if state.files.iter_mut().any(Seen::has_changed) {
            self.reload(&mut state);
        }
        state.snapshot.clone()
    }

    /// Why the file, as last looked at, isn't being served.
    pub fn trouble(&self) -> Option<String> {
        lock(&self.state).trouble.clone()
    }

    pub fn reloads(&self) -> watch::Receiver<()> {
        self.reloads.subscribe()
    }

    pub(super) fn files(&self) -> Vec<PathBuf> {
        lock(&self.state)
            .files
            .iter()
            .map(|file| file.path.clone())
            .collect()
    }

    fn reload(&self, state: &mut State) {
        let loaded = load(&self.path, &self.launch_folder);
        state.files = loaded.as_ref().map_or_else(
            |error| error.files.clone(),
            |snapshot| snapshot.files.clone(),
        );
        let (snapshot, trouble) = match loaded {
            Ok(snapshot) => (snapshot, None),
            Err(error) if error.is_missing() => {
                let trouble = format!(
                    "{} is missing, so there are no commands",
                    self.path.display()
                );
                (
                    Snapshot::empty(&self.path, &self.launch_folder),
                    Some(trouble),
                )
            }
            Err(error) => {
                let trouble = format!(
                    "the last good config is still served. Mend {}",
                    error.summary()
                );
                (
                    state.snapshot.masking_newer_secrets(&mut state.files),
                    Some(trouble),
                )
            }
        };
        match &trouble {
            // Editors and git delete a file on the way to saving it; that removes no approval.
            None => (self.on_reload)(&snapshot),
            Some(trouble) if state.trouble.as_ref() != Some(trouble) => {
                stderr::say(snapshot.secrets().mask(trouble))
            }
            Some(_) => {}
        }
        if snapshot.source.text != state.snapshot.source.text {
            stderr::detail(|| format!("reloaded: {}", count(snapshot.commands.len(), "command")));
            self.reloads.send_replace(());
        }
        (state.snapshot, state.trouble) = (Arc::new(snapshot), trouble);
    }
}

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Once;

use crate::{paths, stderr};

/// A folder private to the user, made when it is first written to.
pub struct StateFolder {
    path: Option<PathBuf>,
    complained: Once,
}

impl StateFolder {
    /// A new folder has no approvals, and so would let any config start afresh. The project can't choose one.
    pub fn for_project(root: &Path) -> Self {
        const NAME: &str = "XDG_STATE_HOME";
        let is_users_choice = crate::config::set_by_project(root, [NAME.into()]).is_empty();
        let chosen = if is_users_choice {
            std::env::var_os(NAME)
        } else {
            None
        };
        Self {
            path: paths::own_folder(chosen.as_deref(), ".local/state"),
            complained: Once::new(),
        }
    }

    pub fn at(path: PathBuf) -> Self {
        Self {
            path: Some(path),
            complained: Once::new(),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn join(&self, name: impl AsRef<Path>) -> io::Result<PathBuf> {
        self.path
            .as_ref()
            .map(|path| path.join(name))
            .ok_or_else(|| io::Error::other("there is no home folder"))
    }

    /// Opens a file in the folder, creating both so that only the user can read them.
    pub fn create(&self, name: impl AsRef<Path>, options: &mut OpenOptions) -> io::Result<File> {
        let path = self.join(name)?;
        paths::create_private_folder(path.parent().unwrap_or(&path))?;
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
        options.create(true).open(path)
    }

    /// Replaces a file of JSON in one step.
    pub fn replace(&self, name: &Path, content: &impl serde::Serialize) -> io::Result<()> {
        let spare = name.with_extension(format!("{}.new", std::process::id()));
        let mut file = self.create(&spare, File::options().write(true).truncate(true))?;
        io::Write::write_all(&mut file, &serde_json::to_vec(content)?)?;
        file.sync_data()?;
        std::fs::rename(self.join(spare)?, self.join(name)?)
    }

    pub fn complain(&self, error: &io::Error) {
        self.complained.call_once(|| {
            let path = self.path.as_deref().unwrap_or("the state folder".as_ref()).display();
            stderr::say(format_args!(
                "can't write to {path}: {error}. Approvals last only until this process ends, and calls may go \
                 unlogged. Set XDG_STATE_HOME to a folder that you can write to"
            ));
        });
    }
}

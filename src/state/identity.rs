//! Whose approvals are whose: which repository a config belongs to, and where in it.

use std::path::{Path, PathBuf};

use crate::config::{digest, project_folder};
use crate::paths::resolve;
use crate::repository::Checkout;

pub struct Identity {
    pub checkout: Option<Checkout>,
    /// The repository's main folder, or outside git, the config's.
    pub home: PathBuf,
    /// The config's path from the top of its checkout or folder.
    pub place: String,
}

impl Identity {
    /// Only the project's folder is resolved. Pointing a symlink below it elsewhere is an edit.
    pub fn of(config: &Path) -> Self {
        let written = project_folder(config);
        let folder = resolve(written).unwrap_or_else(|| written.into());
        let checkout = Checkout::around(&folder);
        let top = checkout.as_ref().map_or(&folder, |checkout| &checkout.top);
        let config = folder.join(config.strip_prefix(written).unwrap_or(config));
        let place = config
            .strip_prefix(top)
            .unwrap_or(&config)
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
        let home = checkout
            .as_ref()
            .map_or(&*folder, Checkout::home)
            .to_owned();
        Self {
            checkout,
            home,
            place,
        }
    }

    /// Stays the same when the repository is renamed, and nothing inside it can change it.
    pub fn key(&self) -> String {
        let metadata = self.home.metadata().ok();
        let born = metadata
            .as_ref()
            .and_then(|metadata| metadata.created().ok());
        // A device's number can change at a reboot, so it is used only where there is no birth time.
        #[cfg(unix)]
        let node = metadata.map(|metadata| {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), born.is_none().then(|| metadata.dev()))
        });
        #[cfg(windows)]
        let node = winapi_util::Handle::from_path_any(&self.home)
            .and_then(winapi_util::file::information)
            .ok()
            .map(|file| {
                (
                    file.file_index(),
                    born.is_none().then(|| file.volume_serial_number()),
                )
            });
        let born = born.and_then(|born| born.duration_since(std::time::UNIX_EPOCH).ok());
        match (
            node.unwrap_or_default(),
            born.unwrap_or_default().as_nanos(),
        ) {
            ((0, _), 0) => key_of_path(&self.home),
            ((node, device), born) => {
                digest(format!("folder {node} {} {born}", device.unwrap_or(0)))[..32].into()
            }
        }
    }
}

pub fn key_of_path(path: &Path) -> String {
    digest(path.as_os_str().as_encoded_bytes())[..32].into()
}

//! The part of a named lock that holds between one user's processes.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::sync::Once;
use std::time::Duration;

use crate::config::digest;
use crate::paths::{create_private_folder, resolve};
use crate::process::Environment;
use crate::repository::repository_root;
use crate::stderr;

/// Lists the locks that a command runs under, so that an mcp-cli which it starts doesn't wait for them.
const HELD_LOCKS: &str = "MCP_CLI_LOCKS";

/// A wait in the kernel couldn't be cancelled, so the lock is tried this often.
const RETRY: Duration = Duration::from_millis(20);

/// A lock's name, in one checkout.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct LockKey(String);

pub(super) struct LockFile(File);

impl LockKey {
    pub fn new(project_root: &Path, name: &str) -> Self {
        let root = resolve(project_root).unwrap_or_else(|| project_root.into());
        let checkout = repository_root(&root).unwrap_or(&root);
        Self(
            digest(
                [
                    checkout.as_os_str().as_encoded_bytes(),
                    b"\0",
                    name.as_bytes(),
                ]
                .concat(),
            )[..32]
                .into(),
        )
    }

    pub fn lend_to(&self, environment: &mut Environment) {
        environment.set(
            HELD_LOCKS,
            format!("{} {}", inherited_locks(), self.0).trim_start(),
        );
    }

    /// `None` if an ancestor holds the lock, or if there can be no file for it.
    pub async fn acquire(&self) -> Option<LockFile> {
        if inherited_locks().contains(&self.0) {
            return None;
        }
        static COMPLAINED: Once = Once::new();
        let complain = |error: &io::Error| {
            COMPLAINED.call_once(|| {
                stderr::say(format_args!("locks hold only within this process, as ~/.local/state/mcp-cli/locks can't be used: {error}"));
            });
        };
        self.wait_for_file().await.inspect_err(complain).ok()
    }

    async fn wait_for_file(&self) -> io::Result<LockFile> {
        // Not under XDG_STATE_HOME, which a terminal may set and a client not pass on.
        let folder = std::env::home_dir()
            .ok_or(io::ErrorKind::NotFound)?
            .join(".local/state/mcp-cli/locks");
        create_private_folder(&folder)?;
        let file = File::options()
            .create(true)
            .append(true)
            .open(folder.join(&self.0))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(LockFile(file)),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(RETRY).await,
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }
}

impl Drop for LockFile {
    /// Closing is not enough while a child that is being started has a copy of the descriptor.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

fn inherited_locks() -> String {
    std::env::var(HELD_LOCKS).unwrap_or_default()
}

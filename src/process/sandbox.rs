//! What a confined command may touch. The platform files enforce it.

use std::path::PathBuf;

#[derive(Clone, PartialEq)]
pub struct Sandbox {
    /// All paths are absolute, with symlinks resolved.
    pub write: Vec<PathBuf>,
    /// Readable even where `hidden` says otherwise.
    pub read: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    pub network: bool,
}

impl Sandbox {
    /// Well-known credential stores, under the home folder.
    pub const CREDENTIAL_STORES: [&str; 25] = [
        ".ssh",
        ".aws",
        ".azure",
        ".gnupg",
        ".kube",
        ".docker",
        ".netrc",
        ".npmrc",
        ".pypirc",
        ".pgpass",
        ".git-credentials",
        ".vault-token",
        ".password-store",
        ".gemini",
        ".claude",
        ".claude.json",
        ".codex",
        ".copilot",
        ".cargo/credentials.toml",
        ".cargo/credentials",
        ".config/git/credentials",
        ".config/gh",
        ".config/gcloud",
        ".local/share/keyrings",
        "Library/Keychains",
    ];

    #[cfg(unix)]
    pub(super) fn hides(&self, path: &std::path::Path) -> bool {
        self.hidden.iter().any(|hidden| path.starts_with(hidden))
    }

    /// Why no sandbox can be enforced on this machine, if that is so.
    pub fn obstacle() -> Option<String> {
        super::platform::sandbox_obstacle()
    }
}

use std::path::PathBuf;

use thiserror::Error;

use super::Refusal;
use crate::text::quote;

const UNENFORCEABLE: &str = "the sandbox can't be enforced, so nothing was run";

/// Why a call that was permitted can't be started after all.
#[derive(Debug, Error)]
pub enum LaunchError {
    /// The files that its arguments name have changed since it was permitted.
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("{UNENFORCEABLE}: can't make {}: {source}", .path.display())]
    CannotCreate {
        path: PathBuf,
        source: std::io::Error,
    },
    #[error("{UNENFORCEABLE}: {} leads outside the project. If that is meant, write it as an absolute path", quote(.0))]
    LeavesProject(String),
    #[error(
        "{UNENFORCEABLE}: it would now be weaker than what the user accepted. Call again, so that they are asked"
    )]
    WeakerSandbox,
}

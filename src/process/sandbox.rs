//! What a confined command may touch. Each platform turns this one policy into its own rules.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// Whatever no entry covers can be read, and not written.
#[derive(Clone, PartialEq)]
pub struct Sandbox {
    /// An entry holds for all below it, except where a deeper one says otherwise. Parents come first.
    /// Paths are absolute and exist, and only a read-only one may end in a symlink.
    pub paths: BTreeMap<PathBuf, Access>,
    pub network: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Hidden,
    ReadOnly,
    Writable,
}

/// A protection that this machine can't give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Gap {
    Everything,
    InsideWritable,
    Network,
    Loopback,
    Temporary,
    Signals,
    Daemons,
    Metadata,
}

/// What this machine enforces, in words.
pub struct Enforcement {
    pub means: String,
    /// How to get the rest, if anything is missing.
    pub remedy: Option<&'static str>,
}

impl Sandbox {
    pub fn access(&self, path: &Path) -> Access {
        let nearest = path.ancestors().find_map(|folder| self.paths.get(folder));
        nearest.copied().unwrap_or(Access::ReadOnly)
    }

    pub fn with_access(&self, wanted: Access) -> impl Iterator<Item = &Path> {
        self.paths
            .iter()
            .filter(move |(_, access)| **access == wanted)
            .map(|(path, _)| path.as_path())
    }

    /// The entries that take away the right to write, inside a folder that has it.
    pub fn guarded(&self) -> impl Iterator<Item = &Path> {
        let is_in_writable = |path: &Path| {
            path.parent()
                .is_some_and(|parent| self.access(parent) == Access::Writable)
        };
        let guarded = self
            .paths
            .iter()
            .filter(move |(path, access)| **access != Access::Writable && is_in_writable(path));
        guarded.map(|(path, _)| path.as_path())
    }

    /// The writable folders on the way to a guarded path. Renaming one would make room for a fake.
    #[cfg(unix)]
    pub(super) fn pinned(&self) -> std::collections::BTreeSet<&Path> {
        let above = self.guarded().flat_map(|path| path.ancestors().skip(1));
        above
            .filter(|folder| self.access(folder) == Access::Writable)
            .collect()
    }

    /// What would be left open here.
    pub fn gaps(&self) -> Vec<Gap> {
        super::platform::gaps(self)
    }

    /// Whether this machine enforces every policy whole.
    pub fn is_always_whole() -> bool {
        Self::enforcement().remedy.is_none()
    }

    pub fn enforcement() -> Enforcement {
        super::platform::enforcement()
    }
}

/// Completes "the command could ...".
impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Everything => "do all that you can, with no sandbox at all",
            Self::InsideWritable => {
                "change .git, the config and the clients' settings, where it may write"
            }
            Self::Network => "reach the network, and services on this machine",
            Self::Loopback => "reach servers on this machine's loopback",
            Self::Temporary => "change other programs' temporary files",
            Self::Signals => "signal your other processes",
            Self::Daemons => "leave a daemon running",
            Self::Metadata => "change the mode or times of any file of yours",
        })
    }
}

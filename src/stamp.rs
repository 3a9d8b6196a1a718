use std::path::Path;
use std::time::SystemTime;

/// Differs once a file has been written or replaced, and costs one system call to take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub modified: SystemTime,
    length: u64,
    /// The inode and its change time, which `cp -p` and `touch` can't set back.
    #[cfg(unix)]
    identity: (u64, i64, i64),
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let metadata = path.metadata().ok()?;
        Some(Self {
            modified: metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH),
            length: metadata.len(),
            #[cfg(unix)]
            identity: (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

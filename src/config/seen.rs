//! Reading a text file, and telling later whether it has changed.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::stamp::Stamp;

/// Keeps a wrong path, to a log or a disk image, from filling memory.
const LARGEST_FILE: u64 = 4 * 1024 * 1024;

/// Two saves this close together can carry the same time: where times are whole seconds, and elsewhere.
const COARSE_TICK: Duration = Duration::from_secs(2);
const FINE_TICK: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(super) struct Seen {
    pub path: PathBuf,
    stamp: Option<Stamp>,
    /// Kept while the stamp is too fresh to be relied on.
    text: Option<Arc<str>>,
    /// The system failed the read, as when descriptors run out, so it may succeed next time.
    is_unread: bool,
}

/// A file's text, with U+FFFD for whatever was not text.
pub(super) struct Decoded {
    pub text: String,
    pub is_utf16: bool,
    is_malformed: bool,
}

impl Seen {
    pub fn read(path: &Path, seen: &mut Vec<Self>) -> io::Result<String> {
        Self::read_leniently(path, seen)?.whole()
    }

    /// Changes when the folder gains or loses an entry.
    pub fn folder(path: &Path) -> Self {
        Self {
            path: path.into(),
            stamp: Stamp::of(path),
            text: None,
            is_unread: false,
        }
    }

    pub fn read_leniently(path: &Path, seen: &mut Vec<Self>) -> io::Result<Decoded> {
        let stamp = Stamp::of(path);
        let is_fresh = is_fresh(stamp);
        let decoded = decode(path);
        seen.push(Self {
            path: path.into(),
            stamp,
            text: decoded
                .as_ref()
                .ok()
                .filter(|_| is_fresh)
                .map(|decoded| decoded.text.as_str().into()),
            is_unread: stamp.is_some() && is_system_failure(&decoded),
        });
        decoded
    }

    pub fn has_changed(&mut self) -> bool {
        let has_settled = self.text.is_some() && !is_fresh(self.stamp);
        let differs = |text: &str| !decode(&self.path).is_ok_and(|now| now.text == text);
        let has_changed = Stamp::of(&self.path) != self.stamp
            || self.is_unread && !is_system_failure(&decode(&self.path))
            || self.text.as_deref().is_some_and(differs);
        if has_settled && !has_changed {
            self.text = None;
        }
        has_changed
    }
}

fn is_system_failure(read: &io::Result<Decoded>) -> bool {
    read.as_ref()
        .is_err_and(|error| error.raw_os_error().is_some())
}

pub(super) fn is_fresh(stamp: Option<Stamp>) -> bool {
    let Some(Stamp { modified, .. }) = stamp else {
        return false;
    };
    let age = SystemTime::now()
        .duration_since(modified)
        .unwrap_or_else(|ahead| ahead.duration());
    let is_fine = modified
        .duration_since(UNIX_EPOCH)
        .is_ok_and(|time| time.subsec_nanos() > 0);
    age < if is_fine { FINE_TICK } else { COARSE_TICK }
}

/// Reads UTF-8, or UTF-16 with a byte order mark.
pub fn read_text(path: &Path) -> io::Result<String> {
    decode(path)?.whole()
}

fn decode(path: &Path) -> io::Result<Decoded> {
    // Opening a named pipe would wait for a writer.
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::with_capacity(metadata.len().min(LARGEST_FILE) as usize + 1);
    File::open(path)?
        .take(LARGEST_FILE + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(io::Error::other("it is over the limit of 4 MiB"));
    }
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    Ok(Decoded {
        text: text.into_owned(),
        is_utf16: encoding != encoding_rs::UTF_8,
        is_malformed,
    })
}

impl Decoded {
    fn whole(self) -> io::Result<String> {
        let is_no_text = |c| c == '\0' || self.is_malformed && c == char::REPLACEMENT_CHARACTER;
        let Some(at) = self.text.find(is_no_text) else {
            return Ok(self.text);
        };
        let line = self.text[..at].split('\n').count();
        Err(io::Error::other(format!(
            "line {line} is not UTF-8 text. Save the file as UTF-8"
        )))
    }
}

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

impl Seen {
    pub fn read(path: &Path, seen: &mut Vec<Self>) -> io::Result<String> {
        let stamp = Stamp::of(path);
        let fresh = is_fresh(stamp);
        let text = read_text(path);
        seen.push(Self {
            path: path.into(),
            stamp,
            text: text.as_deref().ok().filter(|_| fresh).map(Arc::from),
            is_unread: stamp.is_some()
                && text
                    .as_ref()
                    .is_err_and(|error| error.raw_os_error().is_some()),
        });
        text
    }

    pub fn has_changed(&mut self) -> bool {
        let settled = self.text.is_some() && !is_fresh(self.stamp);
        let changed = self.is_unread
            && read_text(&self.path)
                .err()
                .is_none_or(|error| error.raw_os_error().is_none())
            || Stamp::of(&self.path) != self.stamp
            || self
                .text
                .as_deref()
                .is_some_and(|text| read_text(&self.path).map_or(true, |now| now != text));
        if settled && !changed {
            self.text = None;
        }
        changed
    }
}

fn is_fresh(stamp: Option<Stamp>) -> bool {
    let age = |stamp: Stamp| {
        SystemTime::now()
            .duration_since(stamp.modified)
            .unwrap_or_else(|ahead| ahead.duration())
    };
    let is_fine = |stamp: Stamp| {
        stamp
            .modified
            .duration_since(UNIX_EPOCH)
            .is_ok_and(|time| time.subsec_nanos() > 0)
    };
    stamp.is_some_and(|stamp| {
        age(stamp)
            < if is_fine(stamp) {
                FINE_TICK
            } else {
                COARSE_TICK
            }
    })
}

/// Reads UTF-8, or UTF-16 with a byte order mark.
pub fn read_text(path: &Path) -> io::Result<String> {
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
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    match text.find(|c| c == '\0' || malformed && c == char::REPLACEMENT_CHARACTER) {
        Some(at) => {
            let line = text[..at].split('\n').count();
            Err(io::Error::other(format!(
                "line {line} is not UTF-8 text. Save the file as UTF-8"
            )))
        }
        None => Ok(text.into_owned()),
    }
}

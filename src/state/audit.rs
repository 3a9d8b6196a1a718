//! Appending to the audit log, which has a capped size and any number of writers.

use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};

use super::audit_entry::is_expendable;
use super::{Entry, StateFolder};
use crate::sync::off_thread;

pub(super) const CURRENT: &str = "audit.jsonl";
pub(super) const PREVIOUS: &str = "audit.1.jsonl";
const SPARE: &str = "audit.new";

/// Past this, the log is thinned or becomes the previous one.
const LARGEST_LOG: u64 = 8 * 1024 * 1024;

/// How much of the latest refusals and questions outlasts a thinning.
const KEPT_EXPENDABLE: u64 = 1024 * 1024;

/// Writers hold the lock for microseconds. Whoever holds it for this long is not waited for again.
const LONGEST_WAIT_FOR_LOCK: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_millis(1);

pub struct Audit {
    folder: Arc<StateFolder>,
    writer: Mutex<Writer>,
}

#[derive(Default)]
struct Writer {
    file: Option<File>,
    /// The log's length after this process last wrote to it.
    length: u64,
    is_lock_stuck: bool,
}

impl Audit {
    pub fn new(folder: Arc<StateFolder>) -> Self {
        Self {
            folder,
            writer: Mutex::default(),
        }
    }

    pub async fn write(&self, entry: &Entry) {
        let mut writer = self.writer.lock().await;
        if let Err(error) = self.append(&mut writer, &entry.line()).await {
            self.folder.complain(&error);
        }
    }

    /// On an error the file is closed, which also releases its lock.
    async fn append(&self, writer: &mut Writer, line: &[u8]) -> io::Result<()> {
        loop {
            let mut file = match writer.file.take() {
                Some(file) => file,
                None => self
                    .folder
                    .create(CURRENT, File::options().read(true).append(true))?,
            };
            let patience = if writer.is_lock_stuck {
                Duration::ZERO
            } else {
                LONGEST_WAIT_FOR_LOCK
            };
            writer.is_lock_stuck = match lock_within(&file, patience).await {
                Ok(()) => false,
                Err(TryLockError::WouldBlock) => true,
                Err(TryLockError::Error(error)) => return Err(error),
            };
            if writer.is_lock_stuck {
                // One write in append mode can't mix with another. Only tidying needs the lock.
                return file.write_all(line);
            }
            let metadata = file.metadata()?;
            #[cfg(unix)]
            if std::os::unix::fs::MetadataExt::nlink(&metadata) == 0 {
                continue;
            }
            let mut length = metadata.len();
            if length >= LARGEST_LOG {
                let folder = self.folder.clone();
                off_thread(move || make_room(&folder, &file)).await?;
                continue;
            }
            if length != writer.length {
                length = self.remove_torn_line(&mut file, length)?;
            }
            file.write_all(line)
                .inspect_err(|_| drop(self.shorten(length)))?;
            file.unlock()?;
            writer.file = Some(file);
            writer.length = length + line.len() as u64;
            return Ok(());
        }
    }

    /// Removes the start of a line whose writer was killed, and returns the new length.
    fn remove_torn_line(&self, file: &mut File, length: u64) -> io::Result<u64> {
        let mut end = length;
        let mut buffer = [0; 512];
        while end > 0 {
            let start = end.saturating_sub(buffer.len() as u64);
            let part = &mut buffer[..(end - start) as usize];
            file.seek(SeekFrom::Start(start))?;
            file.read_exact(part)?;
            let newline = memchr::memrchr(b'\n', part);
            end = start + newline.map_or(0, |at| at as u64 + 1);
            if newline.is_some() {
                break;
            }
        }
        if end != length {
            self.shorten(end)?;
        }
        Ok(end)
    }

    /// Windows can't shorten a file through a handle that appends.
    fn shorten(&self, length: u64) -> io::Result<()> {
        File::options()
            .write(true)
            .open(self.folder.join(CURRENT)?)?
            .set_len(length)
    }
}

async fn lock_within(file: &File, patience: Duration) -> Result<(), TryLockError> {
    let deadline = Instant::now() + patience;
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => sleep(RETRY).await,
            result => return result,
        }
    }
}

/// Old refusals and questions go first, so that no flood of them pushes out the record of what ran.
fn make_room(folder: &StateFolder, full: &File) -> io::Result<()> {
    let current = folder.join(CURRENT)?;
    let ours = full.metadata()?;
    let is_still_current = current
        .metadata()
        .is_ok_and(|now| now.len() == ours.len() && now.modified().ok() == ours.modified().ok());
    if !is_still_current {
        return Ok(());
    }
    let lines = || {
        Ok::<_, io::Error>(
            BufReader::new(File::open(&current)?)
                .split(b'\n')
                .map_while(Result::ok),
        )
    };
    let size = |line: &[u8]| line.len() as u64 + 1;
    let expendable: u64 = lines()?
        .filter(|line| is_expendable(line))
        .map(|line| size(&line))
        .sum();
    if expendable < 2 * KEPT_EXPENDABLE {
        return std::fs::rename(&current, folder.join(PREVIOUS)?);
    }
    let mut surplus = expendable - KEPT_EXPENDABLE;
    let mut thinned =
        BufWriter::new(folder.create(SPARE, File::options().write(true).truncate(true))?);
    for line in lines()? {
        if surplus > 0 && is_expendable(&line) {
            surplus = surplus.saturating_sub(size(&line));
        } else {
            thinned.write_all(&line)?;
            thinned.write_all(b"\n")?;
        }
    }
    thinned.into_inner()?.sync_data()?;
    std::fs::rename(folder.join(SPARE)?, current)
}

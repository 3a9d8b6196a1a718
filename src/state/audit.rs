//! One line of JSON for every call and refusal, in a log of capped size.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::StateFolder;
use super::folder::FORMAT_VERSION;
use crate::sync::lock;

const CURRENT: &str = "audit.jsonl";
const PREVIOUS: &str = "audit.1.jsonl";

/// Past this, the log becomes the previous one, so the two stay within about twice as much.
const LARGEST_LOG: u64 = 8 * 1024 * 1024;

/// Every text in it is masked.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub version: u32,
    pub time: String,
    pub config: String,
    pub client: String,
    pub tool: String,
    pub arguments: serde_json::Value,
    pub ending: String,
    pub ok: bool,
    #[serde(rename = "durationMs")]
    pub duration_ms: u64,
    /// Gemini's, where it was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
}

impl Entry {
    pub const VERSION: u32 = FORMAT_VERSION;

    pub fn timestamp(time: SystemTime) -> String {
        humantime::format_rfc3339_millis(time).to_string()
    }
}

pub struct Audit {
    folder: Arc<StateFolder>,
    /// The open log, and its length after this process last wrote to it.
    log: Mutex<Option<(File, u64)>>,
}

impl Audit {
    pub fn new(folder: Arc<StateFolder>) -> Self {
        Self {
            folder,
            log: Mutex::default(),
        }
    }

    pub fn write(&self, entry: &Entry) {
        let line = serde_json::to_vec(entry).map_err(io::Error::from);
        if let Err(error) = line.and_then(|mut line| {
            line.push(b'\n');
            self.append(&line)
        }) {
            self.folder.complain(&error);
        }
    }

    /// On an error the file is closed, which also releases its lock.
    fn append(&self, line: &[u8]) -> io::Result<()> {
        let mut log = lock(&self.log);
        loop {
            let open = || {
                Ok::<_, io::Error>((
                    self.folder
                        .create(CURRENT, File::options().read(true).write(true))?,
                    0,
                ))
            };
            let (mut file, expected) = log.take().map_or_else(open, Ok)?;
            file.lock()?;
            let metadata = file.metadata()?;
            #[cfg(unix)]
            if std::os::unix::fs::MetadataExt::nlink(&metadata) == 0 {
                continue;
            }
            let mut length = metadata.len();
            if length >= LARGEST_LOG {
                // Another server may have moved it already.
                let current = self.folder.join(CURRENT)?;
                if current.metadata().is_ok_and(|now| {
                    now.len() == length && now.modified().ok() == metadata.modified().ok()
                }) {
                    std::fs::rename(current, self.folder.join(PREVIOUS)?)?;
                }
                continue;
            }
            if length != expected {
                length = seek_past_whole_lines(&mut file, length)?;
            }
            file.write_all(line)
                .inspect_err(|_| drop(file.set_len(length)))?;
            file.unlock()?;
            *log = Some((file, length + line.len() as u64));
            return Ok(());
        }
    }

    /// Every line, oldest first.
    pub fn lines(&self) -> impl Iterator<Item = Vec<u8>> {
        let files = [PREVIOUS, CURRENT]
            .into_iter()
            .filter_map(|name| File::open(self.folder.join(name).ok()?).ok());
        files.flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok))
    }
}

/// Removes the start of a line whose writer was killed, and returns the new length.
fn seek_past_whole_lines(file: &mut File, length: u64) -> io::Result<u64> {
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
        file.set_len(end)?;
    }
    file.seek(SeekFrom::Start(end))
}

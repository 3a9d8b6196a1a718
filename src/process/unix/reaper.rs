//! A helper process that stops the live commands when the server dies without the chance to.
//!
//! It learns of each session through a pipe, and of the server's death by that pipe closing. A new
//! command announces itself before it execs, and holds the pipe open until then, so there is no
//! moment at which the server's death could leave it unknown.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, PipeWriter, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::{Mutex, Once, OnceLock};
use std::time::Duration;

use rustix::process::Pid;

use super::announce::tell;
use super::session::Stopping;
use super::spawn::{Spawn, Stdin};
use crate::process::Environment;
use crate::sync::lock;

const FLAG: &str = "--reap-after";

/// The helper rests this long after each read, so that a busy server seldom has to wake it.
const REST: Duration = Duration::from_millis(50);

static PIPE: OnceLock<PipeWriter> = OnceLock::new();

/// The way to the helper, which starts on first use. A start that fails is tried again next time.
pub fn pipe() -> Option<BorrowedFd<'static>> {
    static STARTING: Mutex<()> = Mutex::new(());
    static COMPLAINED: Once = Once::new();
    let _starting = lock(&STARTING);
    if PIPE.get().is_none() {
        match start_helper() {
            Ok(pipe) => drop(PIPE.set(pipe)),
            Err(error) => COMPLAINED.call_once(|| {
                crate::stderr::say(format_args!(
                    "commands would outlive a SIGKILL, as the helper didn't start: {error}"
                ));
            }),
        }
    }
    PIPE.get().map(AsFd::as_fd)
}

pub fn release(leader: Pid) {
    if let Some(pipe) = PIPE.get() {
        tell(pipe.as_fd(), -leader.as_raw_pid());
    }
}

fn start_helper() -> io::Result<PipeWriter> {
    let (reader, writer) = io::pipe()?;
    // This path still works after an upgrade has replaced the file.
    let program = if cfg!(target_os = "linux") {
        "/proc/self/exe".into()
    } else {
        std::env::current_exe()?
    };
    let null = File::options().write(true).open("/dev/null")?;
    let spawn = Spawn {
        program: &program,
        argv: &[
            "mcp-cli".into(),
            FLAG.into(),
            std::process::id().to_string(),
        ],
        folder: "/".as_ref(),
        environment: &Environment::default(),
        stdin: Stdin::Pipe(reader.as_fd()),
        output: null.as_fd(),
        reaper: None,
    };
    spawn.start()?;
    Ok(writer)
}

/// A private temporary folder, which the helper removes if the server can't.
pub fn scratch_folder() -> io::Result<tempfile::TempDir> {
    use std::os::unix::fs::PermissionsExt;
    tempfile::Builder::new()
        .prefix(&scratch_prefix(rustix::process::getpid()))
        .permissions(PermissionsExt::from_mode(0o700))
        .tempdir()
}

fn scratch_prefix(server: Pid) -> String {
    format!("mcp-cli-{}-", server.as_raw_pid())
}

/// The helper's whole work.
pub fn reap_after(server: u32) {
    let server = server.try_into().ok().and_then(Pid::from_raw);
    let live = follow_sessions();
    if let Some(server) = server
        && !live.is_empty()
    {
        Stopping::begin(live.into_iter().filter_map(Pid::from_raw)).complete();
        remove_scratch_folders(server);
    }
}

/// Returns the sessions that are live when the pipe closes.
fn follow_sessions() -> HashSet<i32> {
    let mut live = HashSet::new();
    let mut buffer = vec![0; 64 * 1024];
    while let Ok(length @ 1..) = io::stdin().read(&mut buffer) {
        for message in buffer[..length]
            .as_chunks()
            .0
            .iter()
            .map(|bytes| i32::from_ne_bytes(*bytes))
        {
            if message > 1 {
                live.insert(message);
            } else {
                live.remove(&message.wrapping_neg());
            }
        }
        std::thread::sleep(REST);
    }
    live
}

fn remove_scratch_folders(server: Pid) {
    let prefix = scratch_prefix(server);
    for entry in std::fs::read_dir(std::env::temp_dir())
        .into_iter()
        .flatten()
        .flatten()
    {
        // The prefix, then tempfile's six random characters.
        let name = entry.file_name();
        if name
            .to_str()
            .and_then(|name| name.strip_prefix(&prefix))
            .is_some_and(|rest| rest.len() == 6)
        {
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }
}

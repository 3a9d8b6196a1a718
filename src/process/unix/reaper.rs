//! A helper process that stops the live commands when the server dies without the chance to.
//! It learns of each session through a pipe, and of the server's death by that pipe closing.

use std::collections::HashSet;
use std::io::{self, PipeWriter, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::Duration;

use rustix::process::Pid;

use super::session::Stopping;

const FLAG: &str = "--reap-after";

/// The helper rests this long after each read, so that a busy server seldom has to wake it.
const REST: Duration = Duration::from_millis(50);

static PIPE: OnceLock<Option<PipeWriter>> = OnceLock::new();

pub fn watch(leader: Pid) {
    // The helper starts beside the first command and not before it, which would delay that command.
    let pipe = PIPE.get_or_init(|| {
        let complain = |error: &io::Error| {
            crate::stderr::say(format_args!(
                "commands would outlive a SIGKILL, as the helper didn't start: {error}"
            ));
        };
        spawn(leader).inspect_err(complain).ok()
    });
    tell(pipe.as_ref(), leader.as_raw_pid());
}

pub fn release(leader: Pid) {
    tell(PIPE.get().and_then(Option::as_ref), -leader.as_raw_pid());
}

fn spawn(first: Pid) -> io::Result<PipeWriter> {
    let (reader, writer) = io::pipe()?;
    tell(Some(&writer), first.as_raw_pid());
    // This path still works after an upgrade has replaced the file.
    let program = if cfg!(target_os = "linux") {
        "/proc/self/exe".into()
    } else {
        std::env::current_exe()?
    };
    let mut command = Command::new(program);
    command
        .arg0("mcp-cli")
        .args([FLAG, &std::process::id().to_string()])
        .process_group(0);
    command.env_clear().env("TMPDIR", std::env::temp_dir());
    command
        .stdin(reader)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    Ok(writer)
}

fn tell(pipe: Option<&PipeWriter>, message: i32) {
    if let Some(mut pipe) = pipe {
        let _ = pipe.write_all(&message.to_ne_bytes());
    }
}

/// How the names of a server's private temporary folders begin.
pub fn scratch_prefix(server: Pid) -> String {
    format!("mcp-cli-{}-", server.as_raw_pid())
}

/// Never returns if this process is the helper.
pub fn run_reaper_if_asked() {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next().is_none_or(|first| first != FLAG) {
        return;
    }
    let server = arguments
        .next()
        .and_then(|id| Pid::from_raw(id.to_str()?.parse::<u32>().ok()?.try_into().ok()?));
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
                live.insert(message)
            } else {
                live.remove(&message.wrapping_neg())
            };
        }
        std::thread::sleep(REST);
    }
    if let Some(server) = server.filter(|_| !live.is_empty()) {
        let mut stopping = Stopping::begin(live.into_iter().filter_map(Pid::from_raw));
        while let Some(pause) = stopping.advance() {
            std::thread::sleep(pause);
        }
        remove_scratch_folders(server);
    }
    std::process::exit(0);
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

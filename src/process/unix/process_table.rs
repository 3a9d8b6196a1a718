//! The machine's living processes.

use std::sync::Mutex;
use std::time::Instant;

use rustix::process::Pid;

use crate::sync::lock;

#[derive(Clone, Copy)]
pub struct Process {
    pub id: Pid,
    pub parent: i32,
    pub session: i32,
}

struct Reading {
    began: Instant,
    processes: Vec<Process>,
}

/// Hundreds of stops that read the table at once would leave the runtime's thread no core. So they
/// take turns, and each accepts any reading that began after it asked.
pub fn living() -> Vec<Process> {
    static LATEST: Mutex<Option<Reading>> = Mutex::new(None);
    let asked = Instant::now();
    let mut latest = lock(&LATEST);
    latest.take_if(|reading| reading.began <= asked);
    let reading = latest.get_or_insert_with(|| Reading {
        began: Instant::now(),
        processes: read_table(),
    });
    reading.processes.clone()
}

#[cfg(target_os = "linux")]
fn read_table() -> Vec<Process> {
    let read = |entry: std::fs::DirEntry| {
        let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        // Kernel threads, most of the table, have no session; asking is far cheaper than reading.
        // SAFETY: getsid takes a number and touches no memory.
        (unsafe { libc::getsid(id.as_raw_pid()) } > 0).then_some(())?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        fields.next().filter(|state| *state != "Z")?;
        Some(Process {
            id,
            parent: fields.next()?.parse().ok()?,
            session: fields.nth(1)?.parse().ok()?,
        })
    };
    std::fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(read)
        .collect()
}

#[cfg(target_os = "macos")]
fn read_table() -> Vec<Process> {
    let mut ids = vec![0; 64 * 1024];
    // SAFETY: the size passed is the buffer's, in bytes.
    let count =
        unsafe { libc::proc_listallpids(ids.as_mut_ptr().cast(), size_of_val(&ids[..]) as i32) };
    let read = |&id: &i32| {
        let size = size_of::<libc::proc_bsdinfo>() as i32;
        // SAFETY: the struct is plain data, and the size passed is its own.
        let (info, filled, session) = unsafe {
            let mut info: libc::proc_bsdinfo = std::mem::zeroed();
            let filled =
                libc::proc_pidinfo(id, libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size);
            (info, filled, libc::getsid(id))
        };
        (filled == size && info.pbi_status != libc::SZOMB && session > 0).then_some(())?;
        Some(Process {
            id: Pid::from_raw(id)?,
            parent: info.pbi_ppid as i32,
            session,
        })
    };
    ids.iter()
        .take(count.max(0) as usize)
        .filter_map(read)
        .collect()
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command, Stdio};

    use super::*;

    /// The child lives until it is waited for, which closes its input.
    fn start_in_own_session() -> Child {
        let mut command = Command::new("cat");
        // SAFETY: `setsid` is one system call, which is safe between a fork and an exec.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        command.stdin(Stdio::piped()).spawn().unwrap()
    }

    #[test]
    fn no_reading_is_older_than_its_question() {
        let is_living = |id| living().iter().any(|process| process.id == id);
        let start_and_end = || {
            for _ in 0..10 {
                let mut child = start_in_own_session();
                let id = Pid::from_child(&child);
                assert!(is_living(id));
                child.wait().unwrap();
                assert!(!is_living(id));
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(start_and_end);
            }
        });
    }
}

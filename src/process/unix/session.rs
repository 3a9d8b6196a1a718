//! Ending everything in a session, and in the sessions that its members have started.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::sync::lock;

/// How long a process gets to tidy up between TERM and KILL.
const STOP_GRACE: Duration = Duration::from_secs(2);

struct Process {
    id: Pid,
    parent: i32,
    session: i32,
}

/// Whether anything that `leader` started is still alive.
pub fn has_members(leader: Pid) -> bool {
    let leader = leader.as_raw_pid();
    living_in_turn()
        .iter()
        .any(|process| process.session == leader)
}

/// A stop in progress. It reads the table of processes and sleeps, so it has a thread of its own.
pub struct Stopping {
    /// Outermost first, so that a shell is signalled before it can see its child die and go on.
    sessions: Vec<i32>,
    began: Instant,
}

impl Stopping {
    pub fn begin(leaders: impl IntoIterator<Item = Pid>) -> Self {
        let sessions = leaders.into_iter().map(Pid::as_raw_pid).collect();
        let mut stopping = Self {
            sessions,
            began: Instant::now(),
        };
        let members = stopping.members();
        stopping.signal(&members, Signal::TERM);
        // A stopped process acts on TERM only once it runs again.
        stopping.signal(&members, Signal::CONT);
        // The grace runs from the signal, however long the table took to read.
        stopping.began = Instant::now();
        stopping
    }

    /// Returns once everything has gone.
    pub fn complete(mut self) {
        while let Some(pause) = self.advance() {
            std::thread::sleep(pause);
        }
    }

    /// How long to pause before asking again; `None` when all is over.
    fn advance(&mut self) -> Option<Duration> {
        let members = self.members();
        let waited = self.began.elapsed();
        if members.is_empty() || waited >= STOP_GRACE {
            self.signal(&members, Signal::KILL);
        }
        // What outlasts KILL is stuck in the kernel or belongs to another user.
        let over = members.is_empty() || waited > STOP_GRACE + Duration::from_secs(1);
        (!over).then(|| (waited / 4).clamp(Duration::from_millis(1), Duration::from_millis(50)))
    }

    fn signal(&self, members: &[Process], signal: Signal) {
        // A signal to the group also reaches a child forked since the members were listed.
        for leader in self
            .sessions
            .iter()
            .filter_map(|&session| Pid::from_raw(session))
        {
            let _ = kill_process_group(leader, signal);
        }
        let in_own_group = |member: &&Process| {
            rustix::process::getpgid(Some(member.id))
                .is_ok_and(|group| group.as_raw_pid() != member.session)
        };
        for member in members.iter().filter(in_own_group) {
            let _ = kill_process(member.id, signal);
        }
    }

    fn members(&mut self) -> Vec<Process> {
        let mut members = Vec::new();
        let mut others = living_in_turn();
        loop {
            let ids: HashSet<i32> = members
                .iter()
                .map(|member: &Process| member.id.as_raw_pid())
                .collect();
            let belongs = |process: &mut Process| {
                self.sessions.contains(&process.session) || ids.contains(&process.parent)
            };
            members.extend(others.extract_if(.., belongs));
            if members.len() == ids.len() {
                return members;
            }
            for member in &members {
                if !self.sessions.contains(&member.session) {
                    self.sessions.push(member.session);
                }
            }
        }
    }
}

/// Hundreds of stops that read the table at once would leave the runtime's thread no core.
fn living_in_turn() -> Vec<Process> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = lock(&TURN);
    living()
}

#[cfg(target_os = "linux")]
fn living() -> Vec<Process> {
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
fn living() -> Vec<Process> {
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

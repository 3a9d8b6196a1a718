//! Ending everything in a session, and in the sessions that its members have started.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::process_table::{Process, living};

/// How long a process gets to tidy up between TERM and KILL.
const STOP_GRACE: Duration = Duration::from_secs(2);

/// Whether anything that `leader` started is still alive.
pub fn has_members(leader: Pid) -> bool {
    let leader = leader.as_raw_pid();
    living().iter().any(|process| process.session == leader)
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
        let mut others = living();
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

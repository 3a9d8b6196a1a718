//! One command: its turn, its process, and what it leaves behind.

use std::io::ErrorKind;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::deadline::{Deadline, interruption};
use super::hints::{hints, where_it_looked};
use super::outcome::NotStarted;
use super::queue::Queue;
use super::tasks::Tasks;
use super::{Ending, Outcome, Run};
use crate::config::Mode;
use crate::policy::{JobPermit, way_on};
use crate::process::{Child, Exit, Launch, Pump, SpawnError, remedy_for_missing_shell};
use crate::sync::{lock, take_turn};

/// How much of the end of a failure's output is searched for what its sandbox denied.
const LINES_READ_FOR_DENIALS: u64 = 2000;
const BYTES_READ_FOR_DENIALS: usize = 1024 * 1024;

pub(super) async fn perform(
    tasks: &Tasks,
    queue: &Queue,
    run: &Run,
    permit: JobPermit,
    outer: Option<Deadline>,
) -> Outcome {
    let command = permit.job().command.clone();
    let snapshot = permit.job().snapshot().clone();
    let deadline = Deadline::within(outer, command.timeout());
    let began = Instant::now();
    let turn = match queue.wait(permit.job(), deadline, &run.stop).await {
        Ok(turn) => turn,
        Err(ending) => return ending.into(),
    };
    let waited = began.elapsed();
    // A launch holds the runtime's thread for a millisecond, and dozens may be asked for at once.
    take_turn().await;
    let mut launch = match permit.into_launch().await {
        Ok(_) if run.stop.is_cancelled() => return Ending::Stopped.into(),
        Ok(launch) => launch,
        Err(error) => return Ending::from(NotStarted::from(error)).into(),
    };
    turn.lend_to(&mut launch.environment);
    run.mark_launched();
    let child = match Child::spawn(&launch).await {
        Ok(child) => child,
        Err(error) => return not_started(error, &launch),
    };
    *lock(&run.input) = child.input();
    let mut pump = Pump::new(child);
    let ending = match pump.follow(interruption(deadline, &run.stop), run).await {
        Ok(exit) => Ending::Exited(exit),
        Err(interrupted) => interrupted,
    };
    run.transcript().flush();
    *lock(&run.input) = None;
    let leftovers = Leftovers {
        pump,
        mode: command.mode,
        deadline,
        stop: run.stop.clone(),
        shutdown: tasks.shutdown.clone(),
    };
    tasks.see_through(run.leftovers.track_future(leftovers.look_after()));

    let succeeded =
        matches!(ending, Ending::Exited(Exit::Code(code)) if command.ok_exit_codes.contains(&code));
    if let Ending::Exited(exit) = ending
        && succeeded
        && command
            .ready
            .as_ref()
            .is_some_and(|ready| !run.transcript().has_seen(ready))
    {
        return Ending::NeverReady(exit).into();
    }
    let mut hints = if succeeded {
        Vec::new()
    } else {
        hints(&ending, &launch, waited)
    };
    let has_failed = !succeeded && !matches!(ending, Ending::Stopped);
    if has_failed && let Some(sandbox) = launch.sandbox {
        let view = run.transcript().view();
        let read = move || {
            let first = view.lines().saturating_sub(LINES_READ_FOR_DENIALS).max(1);
            let end = view.page(first..=u64::MAX, 0, BYTES_READ_FOR_DENIALS);
            way_on(&snapshot, &sandbox, &launch.folder, &end.text)
        };
        hints.push(crate::sync::compute(read).await);
    }
    Outcome {
        succeeded,
        hints,
        ..ending.into()
    }
}

fn not_started(error: SpawnError, launch: &Launch) -> Outcome {
    let mut hints = Vec::new();
    if let SpawnError::Program { error, .. } = &error
        && matches!(
            error.kind(),
            ErrorKind::NotFound | ErrorKind::PermissionDenied
        )
    {
        hints.push(where_it_looked(
            launch,
            remedy_for_missing_shell(launch.shell.as_deref()),
        ));
    }
    Outcome {
        hints,
        ..Ending::from(NotStarted::from(error)).into()
    }
}

/// Whatever outlives a command's main process.
struct Leftovers {
    pump: Pump,
    mode: Mode,
    deadline: Option<Deadline>,
    stop: CancellationToken,
    shutdown: CancellationToken,
}

impl Leftovers {
    async fn look_after(mut self) {
        // The reply goes out first.
        tokio::task::yield_now().await;
        self.pump
            .outlast_writers(interruption(self.deadline, &self.stop))
            .await;
        // A daemon outlives the server. But one that a background command began is still that
        // run's, and a stop by name ends it.
        if self.mode != Mode::Foreground {
            tokio::select! {
                biased;
                () = self.shutdown.cancelled() => {}
                () = self.stop.cancelled() => self.pump.stop().await,
                () = self.pump.deserted() => {}
            }
        }
        self.pump.clean_up().await;
    }
}

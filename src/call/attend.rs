//! Waiting on a run, and replying with its result or with the way to get it later.

use std::sync::Arc;
use std::time::Duration;

use super::explain::explain;
use super::reply::Stage;
use super::{
    Body, Caller, Finding, Host, Reply, Showing, Staleness, Waited, Waiter, Work, built_in_name,
};
use crate::config::Mode;
use crate::paths::resolve;
use crate::policy::{Plan, Request};
use crate::repository::FileWatch;
use crate::runs::{Arrival, HandBack, Hold, Outcome, Run};
use crate::text::elapsed;

/// A run that lasts this long may be handed back, so the project's files are listed. Shorter runs
/// don't pay for that.
const LISTING_DELAY: Duration = Duration::from_secs(1);

pub async fn attend(
    host: &Arc<Host>,
    request: &Request,
    caller: &Caller,
    hold: Hold,
    work: Work,
    waiter: &impl Waiter,
) -> Reply {
    let run = Arc::clone(&hold);
    let arrival = hold.arrival;
    let mut files = None;
    let waited = tokio::select! {
        biased;
        waited = caller.wait(&run, caller.hand_back(), waiter.wait(&run, &work)) => waited,
        never = watch_files(host, caller, &run, &work, &mut files) => never,
    };
    let mut reply = match waited {
        Waited::Done(Finding::Up) => leave_running(host, request, caller, hold, &work, State::Up),
        Waited::Done(Finding::NotReady) => {
            leave_running(host, request, caller, hold, &work, State::Unfinished)
        }
        Waited::Done(verdict) => return conclude(host, caller, &hold, &work, verdict).await,
        Waited::OutOfTime => {
            hand_back(host, &run, &work, files);
            leave_running(host, request, caller, hold, &work, State::Unfinished)
        }
        Waited::Cancelled => {
            hold.release().await;
            let tokens = run.outcome().map_or(0, |outcome| outcome.tokens);
            Reply {
                tokens,
                ..Reply::failure("cancelled".into())
            }
        }
    };
    match arrival {
        Arrival::Started if !run.stop_signal().is_cancelled() => {
            reply.stage = Stage::LeftRunning;
            record_end_later(host, request, caller, run);
        }
        Arrival::Started => {}
        Arrival::Joined => Box::pin(warn_if_stale(&run, &mut reply)).await,
    }
    reply
}

/// The result of a handed-back run that has ended, as its call would have had it.
pub async fn result_of(host: &Host, caller: &Caller, run: &Arc<Run>, outcome: &Outcome) -> Reply {
    let Some(HandBack::Command { plan, .. }) = run.hand_back.get() else {
        return Reply {
            tokens: 0,
            ..Reply::finished(run, outcome, Showing::Start)
        };
    };
    let mut reply = Reply::finished(run, outcome, Showing::Excerpt);
    explain(host, plan, caller, &mut reply).await;
    reply
}

async fn conclude(
    host: &Host,
    caller: &Caller,
    hold: &Hold,
    work: &Work,
    verdict: Finding,
) -> Reply {
    let outcome = hold.ended().await;
    host.runs.detached.forget(hold);
    let mut reply = Reply::finished(hold, &outcome, work.showing());
    match verdict {
        Finding::Passed => reply.is_error = false,
        Finding::Failed(reason) => {
            reply.is_error = true;
            reply.ending = reason;
        }
        _ if work.mode() != Mode::Foreground && outcome.succeeded => {
            reply
                .heading
                .push(format!("{} has ended: {}", hold.tool, outcome.headline()));
        }
        _ if hold.arrival == Arrival::Joined => {
            let age = elapsed(hold.started.elapsed());
            reply
                .footer
                .push(format!("This is the result of the call made {age} ago."));
        }
        _ => {}
    }
    if let Work::Command(plan) = work {
        explain(host, plan, caller, &mut reply).await;
    }
    if hold.arrival == Arrival::Joined {
        Box::pin(warn_if_stale(hold, &mut reply)).await;
    }
    reply
}

async fn warn_if_stale(run: &Run, reply: &mut Reply) {
    if let Some(staleness) = Staleness::of(run).await {
        reply.is_error = true;
        reply.ending = format!("{}, out of date", reply.ending);
        reply.heading.insert(0, staleness.warning());
    }
}

/// Lists the project's files in good time, if this call might hand the run back.
async fn watch_files(
    host: &Host,
    caller: &Caller,
    run: &Run,
    work: &Work,
    files: &mut Option<FileWatch>,
) -> ! {
    if let Work::Command(plan) = work
        && work.mode() == Mode::Foreground
        && caller.patience.is_some()
        && run.hand_back.get().is_none()
    {
        tokio::time::sleep(LISTING_DELAY).await;
        run.until_launched().await;
        Box::pin(files.insert(file_watch(host, plan)).note_names()).await;
    }
    std::future::pending().await
}

fn file_watch(host: &Host, plan: &Plan) -> FileWatch {
    let jobs = plan.jobs();
    let folders = jobs
        .iter()
        .map(|job| job.command.folder())
        .chain([plan.request().snapshot.root()]);
    FileWatch::new(
        folders.filter_map(resolve).collect(),
        host.state.path().and_then(resolve),
    )
}

/// Lets `read_output`, or the same call made again, give the run's result.
fn hand_back(host: &Host, run: &Arc<Run>, work: &Work, files: Option<FileWatch>) {
    match work {
        Work::Command(_) if work.mode() != Mode::Foreground => {}
        Work::Command(plan) => {
            host.runs.detached.add(plan, run);
            run.hand_back.get_or_init(|| HandBack::Command {
                plan: plan.clone(),
                files: files.unwrap_or_else(|| file_watch(host, plan)),
            });
        }
        Work::Answer => drop(run.hand_back.set(HandBack::Answer)),
    }
}

enum State {
    Up,
    Unfinished,
}

fn leave_running(
    host: &Host,
    request: &Request,
    caller: &Caller,
    hold: Hold,
    work: &Work,
    state: State,
) -> Reply {
    let [read, stop, send] = ["read_output", "stop_run", "send_input"]
        .map(|name| built_in_name(&request.snapshot, name));
    let state = match (work.mode(), state, hold.arrival) {
        (Mode::Foreground, ..) => "still running",
        (_, State::Unfinished, _) => "still running, and not ready yet",
        (_, State::Up, Arrival::Started) => "running in the background",
        (_, State::Up, Arrival::Joined) => "already running",
    };
    let next = match work.mode() {
        Mode::Foreground => {
            let wait = caller.patience.unwrap_or_default().as_secs();
            format!("Call {read} with wait={wait} to get the result, or {stop} to end it.")
        }
        Mode::Background => format!("{read} shows what is new, and {stop} ends it."),
        Mode::Repl => format!("{send} types into it, and {stop} ends it."),
    };
    let id = host.runs.names.assign(&hold);
    let age = elapsed(hold.started.elapsed());
    let heading = format!("{state}: run={id} (started {age} ago). {next}");
    let reply = Reply::success(state, vec![heading], Body::take_news(&hold));
    hold.leave_running();
    reply
}

fn record_end_later(host: &Arc<Host>, request: &Request, caller: &Caller, run: Arc<Run>) {
    let owned_host = host.clone();
    let request = request.clone();
    let client = caller.client.clone();
    host.runs.tasks.see_through(async move {
        let outcome = run.ended().await;
        let reply = Reply::finished(&run, &outcome, Showing::Excerpt);
        owned_host
            .journal
            .ended(&request, &client, &reply, outcome.duration)
            .await;
    });
}

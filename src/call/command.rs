//! Calling a command from the config: rejoining its run, or starting one.

use std::sync::Arc;

use super::{Caller, Host, Reply, Staleness, Waiter, Work, attend};
use crate::config::{Command, Mode};
use crate::policy::{Draft, Halt, Permit, Plan, Request};
use crate::runs::{Arrival, Hold, Run};

/// What the same call left behind, last time.
enum Earlier {
    Nothing,
    Joinable(Hold),
    /// It can't answer this call. The note says why a new run is needed.
    Superseded {
        run: Arc<Run>,
        note: String,
    },
}

pub async fn call_command(
    host: &Arc<Host>,
    request: Request,
    command: &Arc<Command>,
    caller: &Caller,
    waiter: &impl Waiter,
) -> Result<Reply, Halt> {
    let draft = Draft::prepare(request, command.clone()).await?;
    let checkout = draft
        .request
        .snapshot
        .checkout_to_name()
        .map(|top| format!("checkout: {}", top.display()));
    let mut reply = join_or_run(host, draft, caller, waiter).await?;
    reply.footer.splice(..0, checkout);
    Ok(reply)
}

async fn join_or_run(
    host: &Arc<Host>,
    draft: Draft,
    caller: &Caller,
    waiter: &impl Waiter,
) -> Result<Reply, Halt> {
    let superseded = match earlier(host, &draft.plan).await {
        // Rejoining starts nothing, so nobody is asked again.
        Earlier::Joinable(hold) => {
            let work = Work::Command(draft.plan);
            return Ok(Box::pin(attend(host, &draft.request, caller, hold, work, waiter)).await);
        }
        Earlier::Superseded { run, note } => Some((run, note)),
        Earlier::Nothing => None,
    };
    let permit = host.gate.admit(draft)?;
    if let Some((run, _)) = &superseded {
        host.runs.detached.forget(run);
    }
    let mut reply = run_command(host, permit, caller, waiter).await;
    reply.heading.extend(superseded.map(|(_, note)| note));
    Ok(reply)
}

pub async fn run_command(
    host: &Arc<Host>,
    permit: Permit,
    caller: &Caller,
    waiter: &impl Waiter,
) -> Reply {
    let request = permit.request().clone();
    let work = Work::Command(permit.plan().clone());
    host.journal.started(&request, &caller.client).await;
    let hold = match waiter.observers() {
        Some(observers) => host.runs.start(permit, observers),
        None => host.runs.start_or_join(permit),
    };
    attend(host, &request, caller, hold, work, waiter).await
}

async fn earlier(host: &Host, plan: &Plan) -> Earlier {
    let Some(run) = host.runs.detached.find(plan) else {
        return Earlier::Nothing;
    };
    match (plan.command().mode, run.outcome()) {
        (Mode::Foreground, None) => Earlier::Joinable(Hold::take_over(run)),
        (Mode::Foreground, Some(_)) => match Box::pin(Staleness::of(&run)).await {
            Some(staleness) if staleness.is_after_end() => Earlier::Superseded {
                run,
                note: staleness.reason_for_new_run(),
            },
            _ => Earlier::Joinable(Hold::take_over(run)),
        },
        (Mode::Background | Mode::Repl, None) => Earlier::Joinable(Hold::new(run, Arrival::Joined)),
        (Mode::Background | Mode::Repl, Some(outcome)) => {
            // Not as `run=ID`, which would then be ambiguous.
            let id = host.runs.names.assign(&run);
            let note = format!("The previous run, {id}, had ended: {}.", outcome.headline());
            Earlier::Superseded { run, note }
        }
    }
}

//! Finding the run that a built-in is asked about, and saying how it stands.

use std::sync::Arc;

use super::input::Input;
use crate::call::Host;
use crate::policy::{Refusal, Request};
use crate::runs::Run;
use crate::text::elapsed;

pub fn find_run(host: &Host, request: &Request, input: &Input) -> Result<Arc<Run>, Refusal> {
    let id = input.required("run").trim().trim_start_matches("run=");
    host.runs
        .names
        .find(id)
        .ok_or_else(|| Refusal::NoSuchRun(request.secrets.quote(id)))
}

/// Once the agent has been told how a run ended, the same call starts a new one.
pub fn tell_status(host: &Host, run: &Arc<Run>) -> String {
    let Some(outcome) = run.outcome() else {
        return format!(
            "{} is still running ({})",
            run.tool,
            elapsed(run.started.elapsed())
        );
    };
    host.runs.detached.forget(run);
    format!("{} has ended: {}", run.tool, outcome.headline())
}

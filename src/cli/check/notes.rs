//! What is worth knowing about this machine, and is no fault of the config.

use crate::config::Snapshot;
use crate::policy::{describe_gaps, gaps};
use crate::process::Sandbox;

pub fn notes(snapshot: &Snapshot, approvals: &crate::state::Approvals) -> Vec<String> {
    let first_use = "nobody has approved this config yet, so its first call may ask. `mcp-cli trust` approves it now";
    let first_use = (!approvals.exist()).then(|| first_use.to_owned());
    first_use.into_iter().chain(sandbox(snapshot)).collect()
}

fn sandbox(snapshot: &Snapshot) -> Option<String> {
    let commands = || snapshot.commands.iter().map(|command| &**command);
    commands().find(|command| command.sandbox().is_some())?;
    let enforcement = Sandbox::enforcement();
    let means = enforcement.means;
    Some(match &gaps(snapshot, commands())[..] {
        [] => format!("this machine enforces the whole sandbox, with {means}"),
        gaps => format!(
            "the sandbox has {means}.\n{}\n  {}",
            describe_gaps(gaps, "  "),
            enforcement.remedy.unwrap_or_default()
        ),
    })
}

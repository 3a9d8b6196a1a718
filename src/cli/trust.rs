//! `mcp-cli trust`

use std::path::PathBuf;

use super::project::{Project, is_inside_tool};
use super::terminal::{self, FAILURE, PLAIN, SUCCESS};
use super::{Error, Outcome};
use crate::call::{Body, Caller, Journal, Reply};
use crate::policy::Request;
use crate::state::Change;
use crate::text::{count, list};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Approve without asking
    #[arg(short, long)]
    yes: bool,
    /// Store the approval in this folder, for a server that was started with another XDG_STATE_HOME
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
}

pub async fn run(options: &Options, config: Option<PathBuf>) -> Outcome {
    if is_inside_tool() {
        return Err(
            "`trust` is for a person, and this was started by a tool call (MCP_CLI_TOOL is set). Run it in a terminal"
                .into(),
        );
    }
    let mut project = Project::find(config)?;
    if let Some(folder) = &options.state {
        project.state = crate::state::StateFolder::at(folder.clone()).into();
    }
    let snapshot = project.load()?;
    let approvals = project.approvals(&snapshot);
    approvals.forget_removed(&snapshot);
    let (changes, path) = (approvals.pending(&snapshot), snapshot.source.shown_path());
    if let Some(trouble) = approvals.trouble() {
        terminal::note(trouble);
    }
    let waivers = project.waivers();
    let mut gaps = crate::policy::gaps(
        &snapshot,
        snapshot.commands.iter().map(|command| &**command),
    );
    if waivers.cover(&gaps) {
        gaps.clear();
    }
    if changes.is_empty() && gaps.is_empty() && approvals.trouble().is_none() {
        return terminal::print(format_args!("Everything in {path} is approved.\n")).map(|()| 0);
    }
    let colour = |line: &str| {
        let style = if line.starts_with("      +") {
            SUCCESS
        } else if line.starts_with("      -") {
            FAILURE
        } else {
            PLAIN
        };
        format!("{style}{line}{style:#}\n")
    };
    let shown: String = Change::describe(&changes).lines().map(colour).collect();
    if !changes.is_empty() {
        terminal::print(format_args!("Changes to {path}:\n\n{shown}\n"))?;
    }
    if !gaps.is_empty() {
        terminal::print(format_args!(
            "{}\n\n",
            crate::policy::describe_gaps(&gaps, "")
        ))?;
    }
    if !options.yes && !terminal::can_ask() {
        return Err(
            "nothing was approved, as there is no terminal to ask on. Pass --yes to approve these changes".into()
        );
    }
    if !options.yes && !terminal::is_yes(terminal::prompt("Approve them? [y/N] ").as_deref()) {
        return Err(Error::Failed("nothing was approved".into()));
    }
    if !approvals.approve(&changes, &snapshot) || !gaps.is_empty() && !waivers.accept(&gaps) {
        return Err(Error::Failed(
            "nothing was approved, as the approval could not be saved".into(),
        ));
    }
    let request = Request::new(snapshot, "trust", Default::default());
    let caller = Caller::patient("mcp-cli trust", Default::default());
    let journal = Journal::new(project.state.clone());
    let sandbox = (!gaps.is_empty()).then(|| "a weaker sandbox".to_owned());
    let with_sandbox = |edits: String| {
        let has_edits = !changes.is_empty();
        list(
            has_edits
                .then_some(edits)
                .into_iter()
                .chain(sandbox.clone()),
        )
    };
    journal
        .approved(
            &request,
            &caller.client,
            &with_sandbox(Change::summarize(&changes)),
        )
        .await;
    journal
        .close(
            request,
            &caller,
            Reply::success("done", Vec::new(), Body::None),
        )
        .await;
    terminal::print(format_args!(
        "Approved {}.\n",
        with_sandbox(count(changes.len(), "change"))
    ))
    .map(|()| 0)
}

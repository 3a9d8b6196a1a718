//! `mcp-cli init`

mod ecosystems;
mod entry;
mod error;
mod evidence;
mod folder;
mod general;
mod group;
mod judge;
mod proposal;
mod render;
mod role;
mod runners;
mod survey;
mod test_runners;
mod update;
mod versions;

use std::io::Write as _;
use std::path::{Path, PathBuf};

use self::folder::Folder;
use self::proposal::Proposal;
use super::project::{Project, current_folder};
use super::terminal::{self, CAUTION, SUCCESS};
use super::{Error, Outcome};
use crate::config::{self, SEARCHED_NAMES};
use crate::text::{count, escape, list};

/// Beside the config, and so committed with it: many projects have git ignore `.vscode`.
const SCHEMA_FILE: &str = "mcp-cli.schema.json";

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Add the commands that an existing config lacks, and change nothing else
    #[arg(long)]
    update: bool,
    /// Print the config, and write nothing
    #[arg(long)]
    print: bool,
}

pub fn run(options: &Options, config: Option<PathBuf>) -> Outcome {
    if options.update {
        return update(&Project::find(config)?, options);
    }
    let folder = Folder::new(current_folder()?);
    if options.print {
        let proposal = propose(&folder)?;
        terminal::print_json(render::config(&proposal, None).trim_end())?;
        account_for(&proposal);
        return Ok(0);
    }
    let path = config.unwrap_or_else(|| {
        folder
            .first(&SEARCHED_NAMES)
            .unwrap_or(SEARCHED_NAMES[0])
            .into()
    });
    write_new(&folder, &path)
}

fn propose(folder: &Folder) -> Result<Proposal, Error> {
    Ok(Proposal::of(folder).map_err(|reason| {
        format!("nothing was written, as a project file can't be read. Fix {reason}")
    })?)
}

fn write_new(folder: &Folder, path: &Path) -> Outcome {
    let shown = escape(&path.to_string_lossy());
    if path.symlink_metadata().is_ok() {
        return Err(format!(
            "{shown} exists already, and was left as it is. To add what it lacks, pass --update"
        )
        .into());
    }
    let shadowed = config::search(&folder.path).filter(|found| found.folder != folder.path);
    let proposal = propose(folder)?;
    create(path, &render::config(&proposal, Some(SCHEMA_FILE)))
        .map_err(|error| Error::Failed(format!("can't write {shown}: {error}")))?;
    let project = Project::at(path, folder.path.clone());
    let snapshot = project.load()?;
    project.approve_first_use(&snapshot);
    let names = snapshot.commands.iter().map(|command| &command.name);
    terminal::print(format_args!(
        "{SUCCESS}Wrote{SUCCESS:#} {shown}, with {}: {}\n",
        count(names.len(), "command"),
        list(names)
    ))?;
    // Completion is a convenience: a file that is there already stops nothing.
    if create(&path.with_file_name(SCHEMA_FILE), &config::schema_text()).is_ok() {
        terminal::print(format_args!(
            "{SUCCESS}Wrote{SUCCESS:#} {SCHEMA_FILE}, for completion in editors. Commit both.\n"
        ))?;
    }
    account_for(&proposal);
    if let Some(found) = shadowed {
        let outer = escape(&found.config.to_string_lossy());
        terminal::note(format_args!(
            "In this folder, it takes the place of {outer}."
        ));
    }
    terminal::print(
        "\nRead the config over, as an agent may run whatever it lists. Then:\n  mcp-cli install copilot --exclusive   or vscode, claude, cursor, gemini, codex\n",
    )?;
    if snapshot
        .commands
        .iter()
        .any(|command| !command.smoke.is_empty())
    {
        terminal::print("  mcp-cli smoke                         to see the commands work\n")?;
    }
    Ok(0)
}

fn update(project: &Project, options: &Options) -> Outcome {
    let snapshot = project.load()?;
    let proposal = propose(&Folder::new(snapshot.root().into()))?;
    let shown = escape(&snapshot.source.shown_path());
    let (text, added) = update::add_missing(&snapshot, &proposal)
        .map_err(|reason| format!("{shown} was left as it is: {reason}"))?;
    if options.print {
        terminal::print_json(text.trim_end())?;
    } else if added.is_empty() {
        terminal::print(format_args!(
            "{shown} lacks nothing, and was left as it is.\n"
        ))?;
    } else {
        super::documents::replace(&project.config, &text)
            .map_err(|error| Error::Failed(format!("can't write {shown}: {error}")))?;
        terminal::print(format_args!(
            "{SUCCESS}Added{SUCCESS:#} to {shown}: {}\nRead them over, then approve them with `mcp-cli trust`.\n",
            list(added)
        ))?;
    }
    account_for(&proposal);
    Ok(0)
}

/// Says what was seen and not used.
fn account_for(proposal: &Proposal) {
    for group in proposal
        .groups
        .iter()
        .filter(|group| !group.skipped.is_empty())
    {
        terminal::note(escape(&format!(
            "Not listed from {}: {}",
            group.source,
            list(&group.skipped)
        )));
    }
    if !proposal.unused_files.is_empty() {
        terminal::note(escape(&format!(
            "Not used: {}",
            list(&proposal.unused_files)
        )));
    }
    if !proposal.has_test {
        terminal::note(format_args!(
            "{CAUTION}warning{CAUTION:#}: no way to run tests was found. Add a `test` command yourself"
        ));
    }
}

fn create(path: &Path, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::File::create_new(path)?
        .write_all(text.as_bytes())
        .inspect_err(|_| drop(std::fs::remove_file(path)))
}

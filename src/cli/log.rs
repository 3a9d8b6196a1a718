//! `mcp-cli log`

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use std::time::Duration;

use super::Outcome;
use super::project::Project;
use super::terminal::{self, FAILURE, FAINT, PLAIN, STRONG};
use crate::state::{LoggedCall, StateFolder, read_calls};
use crate::text::{clip, count, elapsed, escape};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Show only the latest N calls
    #[arg(short = 'n', long, value_name = "N")]
    last: Option<usize>,
    /// Show every config's calls, not just this project's
    #[arg(long)]
    all: bool,
    /// Print the entries as JSON Lines, with every field
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options, config: Option<PathBuf>) -> Outcome {
    let config = Project::find_if_any(config)?
        .filter(|_| !options.all)
        .and_then(|project| crate::paths::resolve(&project.config));
    let mut log = read_calls(&StateFolder::for_project(&super::project::current_folder()?));
    if log.unreadable_lines > 0 {
        terminal::note(format_args!(
            "skipped {} that could not be read",
            count(log.unreadable_lines, "line")
        ));
    }
    let mut is_ours = HashMap::new();
    let is_same_file =
        |path: &String| config.is_none() || crate::paths::resolve(Path::new(path)) == config;
    log.calls.retain(|call| {
        *is_ours
            .entry(call.config.clone())
            .or_insert_with_key(is_same_file)
    });
    let calls = &log.calls[log
        .calls
        .len()
        .saturating_sub(options.last.unwrap_or(usize::MAX))..];
    if options.json {
        calls
            .iter()
            .try_for_each(|call| terminal::print_json(serde_json::json!(call)))?;
    } else if calls.is_empty() {
        terminal::note("No calls have been logged.");
    } else {
        let rows = calls.iter().map(row).collect();
        terminal::print(terminal::table(
            ["TIME (UTC)", "CLIENT", "CALL", "TOOK", "ENDING"],
            rows,
        ))?;
    }
    Ok(0)
}

fn row(entry: &LoggedCall) -> [(anstyle::Style, String); 5] {
    let arguments = entry.arguments.as_object().into_iter().flatten();
    let call: String = arguments
        .map(|(name, value)| format!(" {name}={value}"))
        .collect();
    let approved = entry
        .approved
        .as_ref()
        .map_or(String::new(), |what| format!("; approved: {what}"));
    let tokens = entry.tokens.map_or(String::new(), |tokens| {
        format!(", {}", count(tokens, "Gemini token"))
    });
    [
        (
            FAINT,
            escape(
                &entry
                    .time
                    .chars()
                    .take(19)
                    .collect::<String>()
                    .replace('T', " "),
            ),
        ),
        (PLAIN, escape(&clip(&entry.client, 30))),
        (STRONG, escape(&clip(&format!("{}{call}", entry.tool), 80))),
        (PLAIN, elapsed(Duration::from_millis(entry.duration_ms))),
        (
            if entry.ok { PLAIN } else { FAILURE },
            escape(&format!("{}{tokens}{approved}", entry.ending)),
        ),
    ]
}

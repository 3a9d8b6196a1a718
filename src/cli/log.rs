//! `mcp-cli log`

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::Outcome;
use super::project::Project;
use super::terminal::{self, FAILURE, FAINT, PLAIN, STRONG};
use crate::state::{Audit, Entry, StateFolder};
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
    let mut is_ours = std::collections::HashMap::new();
    let (mut entries, mut damaged) = (VecDeque::new(), 0);
    for line in Audit::new(Arc::new(StateFolder::from_environment())).lines() {
        let Ok(entry) = serde_json::from_slice::<Entry>(&line) else {
            damaged += 1;
            continue;
        };
        let same_file =
            |path: &String| config.is_none() || crate::paths::resolve(Path::new(path)) == config;
        if *is_ours
            .entry(entry.config.clone())
            .or_insert_with_key(same_file)
        {
            entries.push_back((String::from_utf8_lossy(&line).into_owned(), entry));
            entries.drain(
                ..entries
                    .len()
                    .saturating_sub(options.last.unwrap_or(usize::MAX)),
            );
        }
    }
    if damaged > 0 {
        terminal::note(format_args!(
            "skipped {} that could not be read",
            count(damaged, "line")
        ));
    }
    if options.json {
        entries
            .iter()
            .try_for_each(|(line, _)| terminal::print_json(line))?;
    } else if entries.is_empty() {
        terminal::note("No calls have been logged.");
    } else {
        let rows = entries.iter().map(|(_, entry)| row(entry)).collect();
        terminal::print(terminal::table(
            ["TIME (UTC)", "CLIENT", "CALL", "TOOK", "ENDING"],
            rows,
        ))?;
    }
    Ok(0)
}

fn row(entry: &Entry) -> [(anstyle::Style, String); 5] {
    let arguments = entry.arguments.as_object().into_iter().flatten();
    let call: String = arguments
        .map(|(name, value)| format!(" {name}={value}"))
        .collect();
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
            escape(&format!("{}{tokens}", entry.ending)),
        ),
    ]
}

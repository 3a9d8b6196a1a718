//! `mcp-cli init`

mod entry;
mod languages;
mod node;
mod runners;
mod tasks;

use std::collections::HashSet;
use std::fmt::Write as _;
use std::io::{ErrorKind, Write as _};
use std::path::{Path, PathBuf};

use self::entry::{Entry, Group};
use super::project::current_folder;
use super::terminal::{self, SUCCESS};
use super::{Error, Outcome};
use crate::config::{self, SEARCHED_NAMES, read_text};
use crate::text::{count, escape, list};

const SCHEMA_FILE: &str = ".vscode/mcp-cli.schema.json";

/// From one file. Each tool takes room in the agent's context; the rest are named in a comment.
const MOST_FROM_ONE_FILE: usize = 12;

type Reader = fn(&Folder) -> Result<Option<Group>, String>;

/// The first to use a name, such as `test`, keeps it.
const READERS: [Reader; 11] = [
    languages::cargo,
    node::package,
    languages::python,
    languages::go,
    languages::maven,
    languages::gradle,
    runners::just,
    runners::make,
    runners::compose,
    tasks::vscode,
    runners::git,
];

/// The project's folder, read and never run.
struct Folder(PathBuf);

impl Folder {
    fn has(&self, name: &str) -> bool {
        self.0.join(name).exists()
    }

    /// The first of `names` that exists, and its text.
    fn read(&self, names: &[&'static str]) -> Result<Option<(&'static str, String)>, String> {
        let read = |&name: &&'static str| {
            read_text(&self.0.join(name)).map(|text| (name, text)).map_err(|error| format!("{name}: {error}"))
        };
        names.iter().find(|name| self.has(name)).map(read).transpose()
    }

    fn json(&self, name: &'static str) -> Result<Option<serde_json::Value>, String> {
        let parse = |(_, text)| {
            let (source, mut problems) = (config::Source { path: self.0.join(name), text }, Vec::new());
            source.parse(&mut problems).filter(|_| problems.is_empty()).ok_or_else(|| source.summarize(&problems))
        };
        self.read(&[name])?.map(parse).transpose()
    }

    fn toml(&self, name: &'static str) -> Result<Option<toml_edit::DocumentMut>, String> {
        self.read(&[name])?
            .map(|(_, text)| super::install::parse_toml(&text).map_err(|reason| format!("{name}: {reason}")))
            .transpose()
    }
}

pub fn run(config: Option<PathBuf>) -> Outcome {
    let folder = Folder(current_folder()?);
    let path = config
        .or_else(|| SEARCHED_NAMES.into_iter().find(|name| folder.has(name)).map(PathBuf::from))
        .unwrap_or(SEARCHED_NAMES[0].into());
    let shown = escape(&path.to_string_lossy());
    let exists =
        || Error::Usage(format!("{shown} exists already, and was left as it is. To start over, delete it first"));
    if path.symlink_metadata().is_ok() {
        return Err(exists());
    }
    let groups = READERS.iter().filter_map(|read| read(&folder).transpose()).collect::<Result<Vec<_>, _>>();
    let mut groups =
        groups.map_err(|reason| format!("nothing was written, as a project file can't be read. Mend {reason}"))?;
    groups.retain(|group| !group.entries.is_empty());
    if groups.is_empty() {
        let list_files = Entry::new("list_files", "List the project's files", "ls -lA").risk("readOnly");
        groups.push(Group::new("a first example", "", vec![list_files]));
    }
    if !groups.iter().flat_map(|group| &group.entries).any(Entry::has_smoke)
        && let Some(harmless) =
            groups.iter_mut().flat_map(|group| &mut group.entries).find(|entry| entry.is_read_only())
    {
        harmless.add_smoke();
    }
    let (text, commands) = render(&mut groups, &schema_reference(&path, &folder.0));
    let failed = |error: std::io::Error| {
        if error.kind() == ErrorKind::AlreadyExists {
            exists()
        } else {
            Error::Failed(format!("can't write {shown}: {error}"))
        }
    };
    create(&path, &text).map_err(failed)?;
    // Completion is a convenience: a file that is there already, or a folder that can't be written, stops nothing.
    let schema = create(SCHEMA_FILE.as_ref(), &config::schema_text())
        .map_or(String::new(), |()| format!("{SUCCESS}Wrote{SUCCESS:#} {SCHEMA_FILE}, for completion in editors\n"));
    terminal::print(format_args!(
        "{SUCCESS}Wrote{SUCCESS:#} {shown}: {}, from {}\n{schema}\nRead it over, as an agent may run whatever it lists. Then:\n  \
         mcp-cli install copilot   or vscode, claude, cursor, gemini, codex\n  mcp-cli smoke             to see the commands work\n",
        count(commands, "command"),
        list(groups.iter().map(|group| group.source)),
    ))?;
    Ok(0)
}

fn create(path: &Path, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::File::create_new(path)?.write_all(text.as_bytes()).inspect_err(|_| drop(std::fs::remove_file(path)))
}

fn schema_reference(config: &Path, folder: &Path) -> String {
    match folder.join(config).strip_prefix(folder).map_or(0, |inside| inside.components().count()) {
        0 | 1 => format!("./{SCHEMA_FILE}"),
        depth => format!("{}{SCHEMA_FILE}", "../".repeat(depth - 1)),
    }
}

/// The config's text, and how many commands it has.
fn render(groups: &mut [Group], schema: &str) -> (String, usize) {
    let mut text = format!(
        "// Each command is a tool that a coding agent can run. Hover over a key to see what it does.\n{{\n  \"$schema\": {},\n",
        serde_json::json!(schema)
    );
    let extra_path: Vec<_> = groups.iter().flat_map(|group| &group.extra_path).collect();
    if !extra_path.is_empty() {
        let _ = writeln!(
            text,
            "  // Editors started from the desktop often lack these on their PATH.\n  \"extraPath\": {},",
            entry::inline(&serde_json::json!(extra_path))
        );
    }
    let (mut names, mut commands, mut items) = (HashSet::new(), HashSet::new(), Vec::new());
    for group in groups {
        group.entries.retain(|entry| commands.insert(entry.identity()));
        group.entries.sort_by_key(Entry::rank);
        let rest = group.entries.split_off(group.entries.len().min(MOST_FROM_ONE_FILE));
        let skipped = rest.iter().map(|entry| entry.name.clone()).chain(group.skipped.drain(..)).collect::<Vec<_>>();
        let skipped =
            if skipped.is_empty() { String::new() } else { format!(". Not listed: {}", escape(&list(skipped))) };
        let mut comment = format!("    // From {}{skipped}\n", group.source);
        for entry in &mut group.entries {
            entry.take_free_name(group.prefix, &mut names);
            items.push(std::mem::take(&mut comment) + &entry.render());
        }
    }
    (format!("{text}  \"commands\": [\n{}\n  ]\n}}\n", items.join(",\n")), items.len())
}

//! `mcp-cli init`

mod entry;
mod judge;
mod languages;
mod node;
mod runners;
mod tasks;

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write as _;
use std::io::{ErrorKind, Write as _};
use std::path::{Path, PathBuf};

use self::entry::{Entry, Group};
use super::project::{Project, current_folder};
use super::terminal::{self, SUCCESS};
use super::{Error, Outcome};
use crate::config::{self, SEARCHED_NAMES, read_text};
use crate::paths::collapse;
use crate::text::{count, escape, list, with_newlines};

const SCHEMA_FILE: &str = ".vscode/mcp-cli.schema.json";

/// From one file. Each tool takes room in the agent's context; the rest are named in a comment.
const MOST_FROM_ONE_FILE: usize = 12;

type Reader = fn(&Folder) -> Result<Option<Group>, String>;

/// The first to use a name, such as `test`, keeps it.
const LANGUAGES: [Reader; 6] = [
    languages::cargo,
    node::package,
    languages::python,
    languages::go,
    languages::maven,
    languages::gradle,
];
const RUNNERS: [Reader; 5] = [
    runners::just,
    runners::make,
    runners::compose,
    tasks::vscode,
    runners::git,
];

/// In a monorepo, how many parts get commands.
const MOST_SUBFOLDERS: usize = 8;

/// The project's folder, read and never run.
struct Folder(PathBuf);

impl Folder {
    fn groups(&self, readers: &[Reader]) -> Result<Vec<Group>, String> {
        let groups = readers.iter().filter_map(|read| read(self).transpose());
        groups
            .filter(|group| !group.as_ref().is_ok_and(|group| group.entries.is_empty()))
            .collect()
    }

    /// Where no language's file is at the top, as with `frontend` and `backend`, the folders just below are read.
    fn all_groups(&self) -> Result<Vec<Group>, String> {
        let mut groups = self.groups(&LANGUAGES)?;
        if groups.is_empty() {
            let below = ignore::WalkBuilder::new(&self.0)
                .max_depth(Some(1))
                .sort_by_file_name(Ord::cmp)
                .build();
            for entry in below
                .flatten()
                .filter(|entry| entry.depth() == 1 && entry.path().is_dir())
            {
                let name = entry.file_name().to_string_lossy();
                if groups.len() < MOST_SUBFOLDERS
                    && !matches!(&*name, "docs" | "vendor" | "node_modules")
                {
                    let found = Self(entry.path().into())
                        .groups(&LANGUAGES)
                        .map_err(|reason| format!("{reason} (in {name})"))?;
                    groups.extend(found.into_iter().map(|group| group.inside(&name)));
                }
            }
        }
        groups.extend(self.groups(&RUNNERS)?);
        Ok(groups)
    }

    fn has(&self, name: &str) -> bool {
        self.0.join(name).exists()
    }

    /// The first of `names` that exists, and its text.
    fn read(&self, names: &[&'static str]) -> Result<Option<(&'static str, String)>, String> {
        let read = |&name: &&'static str| {
            read_text(&self.0.join(name))
                .map(|text| (name, with_newlines(&text)))
                .map_err(|error| format!("{name}: {error}"))
        };
        names
            .iter()
            .find(|name| self.has(name))
            .map(read)
            .transpose()
    }

    fn json(&self, name: &'static str) -> Result<Option<serde_json::Value>, String> {
        let parse = |(_, text)| {
            let (source, mut problems) = (config::Source::new(self.0.join(name), text), Vec::new());
            source
                .parse(&mut problems)
                .ok_or_else(|| source.summarize(&problems))
        };
        self.read(&[name])?
            .filter(|(_, text)| !text.trim().is_empty())
            .map(parse)
            .transpose()
    }

    fn toml(&self, name: &'static str) -> Result<Option<toml_edit::DocumentMut>, String> {
        self.read(&[name])?
            .map(|(_, text)| {
                super::install::parse_toml(&text).map_err(|reason| format!("{name}: {reason}"))
            })
            .transpose()
    }
}

pub fn run(config: Option<PathBuf>) -> Outcome {
    let folder = Folder(current_folder()?);
    let path = config
        .or_else(|| {
            SEARCHED_NAMES
                .into_iter()
                .find(|name| folder.has(name))
                .map(PathBuf::from)
        })
        .unwrap_or(SEARCHED_NAMES[0].into());
    let shown = escape(&path.to_string_lossy());
    let exists = || {
        Error::Usage(format!(
            "{shown} exists already, and was left as it is. To start over, delete it first"
        ))
    };
    if path.symlink_metadata().is_ok() {
        return Err(exists());
    }
    let shadowed = config::search(&folder.0).filter(|found| found.folder != folder.0);
    let mut groups = folder.all_groups().map_err(|reason| {
        format!("nothing was written, as a project file can't be read. Mend {reason}")
    })?;
    if groups.is_empty() {
        let list_files =
            Entry::new("list_files", "List the project's files", "ls -lA").risk("readOnly");
        groups.push(Group::new("a first example", "", vec![list_files]));
    }
    if !groups
        .iter()
        .flat_map(|group| &group.entries)
        .any(Entry::has_smoke)
        && let Some(harmless) = groups
            .iter_mut()
            .flat_map(|group| &mut group.entries)
            .find(|entry| entry.is_read_only())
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
    let project = Project::at(&path, folder.0.clone());
    project.approve_first_use(&*project.load()?);
    // Completion is a convenience: a file that is there already, or a folder that can't be written, stops nothing.
    let schema = create(SCHEMA_FILE.as_ref(), &config::schema_text()).map_or(String::new(), |()| {
        format!("{SUCCESS}Wrote{SUCCESS:#} {SCHEMA_FILE}, for completion in editors\n")
    });
    terminal::print(format_args!(
        "{SUCCESS}Wrote{SUCCESS:#} {shown}: {}, from {}\n{schema}\nRead it over, as an agent may run whatever it lists. Then:\n  \
         mcp-cli install copilot   or vscode, claude, cursor, gemini, codex\n  mcp-cli smoke             to see the commands work\n",
        count(commands, "command"),
        list(groups.iter().map(|group| escape(&group.source))),
    ))?;
    if let Some(found) = shadowed {
        let outer = escape(&found.config.to_string_lossy());
        terminal::note(format_args!(
            "In this folder, it takes the place of {outer}."
        ));
    }
    Ok(0)
}

fn create(path: &Path, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::File::create_new(path)?
        .write_all(text.as_bytes())
        .inspect_err(|_| drop(std::fs::remove_file(path)))
}

fn schema_reference(config: &Path, folder: &Path) -> String {
    match collapse(&folder.join(config))
        .strip_prefix(folder)
        .map(|inside| inside.components().count())
    {
        Ok(0 | 1) => format!("./{SCHEMA_FILE}"),
        Ok(depth) => format!("{}{SCHEMA_FILE}", "../".repeat(depth - 1)),
        Err(_) => folder.join(SCHEMA_FILE).display().to_string(),
    }
}

/// The config's text, and how many commands it has.
fn render(groups: &mut [Group], schema: &str) -> (String, usize) {
    let mut text = format!(
        "// Each command is a tool that a coding agent can run. Hover over a key to see what it does.\n{{\n  \"$schema\": {},\n",
        serde_json::json!(schema)
    );
    let extra_path: BTreeSet<_> = groups.iter().flat_map(|group| &group.extra_path).collect();
    if !extra_path.is_empty() {
        let _ = writeln!(
            text,
            "  // Editors started from the desktop often lack these on their PATH.\n  \"extraPath\": {},",
            entry::inline(&serde_json::json!(extra_path))
        );
    }
    let (mut names, mut commands, mut items) = (HashSet::new(), HashSet::new(), Vec::new());
    for group in groups {
        group
            .entries
            .retain(|entry| commands.insert(entry.identity()));
        group.entries.sort_by_key(Entry::rank);
        let rest = group
            .entries
            .split_off(group.entries.len().min(MOST_FROM_ONE_FILE));
        let skipped = rest
            .iter()
            .map(|entry| entry.name.clone())
            .chain(group.skipped.drain(..))
            .collect::<Vec<_>>();
        let skipped = if skipped.is_empty() {
            String::new()
        } else {
            format!(". Not listed: {}", escape(&list(skipped)))
        };
        let mut comment = format!("    // From {}{skipped}\n", escape(&group.source));
        for entry in &mut group.entries {
            entry.take_free_name(group.prefix, &mut names);
            items.push(std::mem::take(&mut comment) + &entry.render());
        }
    }
    (
        format!("{text}  \"commands\": [\n{}\n  ]\n}}\n", items.join(",\n")),
        items.len(),
    )
}

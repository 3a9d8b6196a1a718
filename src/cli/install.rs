//! `mcp-cli install` and `uninstall`

mod client;
mod setting;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde_json::Value;

pub use self::client::Client;
use self::setting::{Kind, Setting};
use super::documents::DocumentError;
use super::project::{Project, current_folder, is_inside_tool};
use super::terminal::{self, CAUTION, SUCCESS};
use super::{Error, Outcome, documents};
use crate::config::read_text;
use crate::process::find_program;
use crate::text::list;

const NAME: &str = "mcp-cli";

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    client: Client,
    /// Also let the client call the tools without asking, and turn its own terminal off
    #[arg(long)]
    exclusive: bool,
    /// Only add the server, and don't ask
    #[arg(long, conflicts_with = "exclusive")]
    keep_shell: bool,
}

/// A file's text before and after. A missing file is empty.
struct Edit {
    file: &'static str,
    before: String,
    after: String,
}

pub fn install(options: &Options, config: Option<PathBuf>) -> Outcome {
    let (project, client) = (Project::find(config)?, options.client);
    let (snapshot, root) = (project.load()?, &project.launch_folder);
    let config = crate::paths::collapse(&project.config);
    let config = config.strip_prefix(root).map_err(|_| {
        format!("{} is outside this folder, so a file that names it couldn't be shared. Use -C to go to its project", project.config.display())
    })?;
    if let Some(reason) = client.objection(root) {
        return Err(untouched(client.place(root).0, reason));
    }
    let asks = || {
        let question =
            "Let the agent call these tools without asking, and turn its own terminal off? [y/N] ";
        !options.keep_shell
            && !is_terminal_off(client, root)
            && terminal::can_ask()
            && terminal::is_yes(terminal::prompt(question).as_deref())
    };
    let is_exclusive = options.exclusive || asks();
    let mut settings = vec![
        client.entry(
            root,
            &config
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/"),
        ),
    ];
    settings.extend(client.exclusive().into_iter().filter(|_| is_exclusive));
    let has_changed = save(root, &plan(root, &settings, add)?)?;
    project.approve_first_use(&snapshot);
    let name = client.name();
    let mut lines = vec![if has_changed {
        "Restart the client, so that it starts the server.".into()
    } else {
        format!("{name} already has {NAME}, and was left as it is.")
    }];
    lines.push(if is_terminal_off(client, root) {
        format!("The client's own terminal is off. {}", client.advice())
    } else {
        format!("The client keeps its own terminal, so the agent can still run any command there. To change that: mcp-cli install {name} --exclusive")
    });
    lines.extend((client == Client::Gemini).then(|| {
        "Gemini CLI can't show this server's questions, so `confirm` commands won't work in it."
            .into()
    }));
    terminal::print(lines.join("\n") + "\n")?;
    if find_program(NAME, std::env::var_os("PATH").as_deref(), root).is_none() {
        terminal::note(format_args!(
            "{CAUTION}warning{CAUTION:#}: {NAME} is not on the PATH, where the client will look for it"
        ));
    }
    Ok(0)
}

pub fn uninstall(client: Client, config: Option<PathBuf>) -> Outcome {
    if is_inside_tool() {
        return Err(
            "a tool call can't turn the client's terminal back on. Run this in a terminal".into(),
        );
    }
    let root = &Project::find_if_any(config)?
        .map_or_else(current_folder, |project| Ok(project.launch_folder))?;
    let settings_of = |client: Client| {
        client
            .exclusive()
            .into_iter()
            .rev()
            .chain([client.entry(root, "")])
            .collect::<Vec<_>>()
    };
    let edits = plan(root, &settings_of(client), remove)?;
    let shares = |other: &Client| {
        *other != client
            && is_set_up(*other, root)
            && settings_of(*other)
                .iter()
                .any(|setting| edits.iter().any(|edit| edit.file == setting.file))
    };
    let others: Vec<_> = Client::value_variants()
        .iter()
        .copied()
        .filter(shares)
        .map(Client::name)
        .collect();
    if !save(root, &edits)? {
        terminal::print(format_args!(
            "{} has nothing of {NAME}'s here.\n",
            client.name()
        ))?;
    } else if !others.is_empty() {
        terminal::print(format_args!(
            "This also changes {}, which shared these settings.\n",
            list(others)
        ))?;
    }
    Ok(0)
}

/// For `check`: whether each client that is set up still has its terminal.
pub fn notes(root: &Path) -> impl Iterator<Item = String> {
    Client::value_variants().iter().filter(|client| is_set_up(**client, root)).map(|&client| match client.name() {
        name if is_terminal_off(client, root) => format!("{name} has this server, and its own terminal is off"),
        name => format!("{name} has this server, and its own terminal is still on. `mcp-cli install {name} --exclusive` turns it off"),
    })
}

fn is_set_up(client: Client, root: &Path) -> bool {
    is_in_place(&client.entry(root, ""), root)
}

fn is_terminal_off(client: Client, root: &Path) -> bool {
    client
        .exclusive()
        .last()
        .is_some_and(|setting| is_in_place(setting, root))
}

fn is_in_place(setting: &Setting, root: &Path) -> bool {
    setting.kind.is_in(&data_of(root, setting.file))
}

/// `null` for a file that is missing or can't be parsed.
fn data_of(root: &Path, file: &str) -> Value {
    let document = read_text(&root.join(file))
        .ok()
        .and_then(|text| documents::open(file, &text).ok());
    document.map(|document| document.data()).unwrap_or_default()
}

fn untouched(file: &str, reason: &str) -> Error {
    Error::Usage(format!(
        "{file} was left as it is: {}. Fix it, and try again",
        reason.trim_end()
    ))
}

/// Works out every edit first, so that a file that is refused leaves the others alone too.
fn plan(
    root: &Path,
    settings: &[Setting],
    apply: fn(&Setting, &str) -> Result<String, DocumentError>,
) -> Result<Vec<Edit>, Error> {
    let mut edits = Vec::<Edit>::new();
    for setting @ Setting { file, .. } in settings {
        if !edits.iter().any(|edit| edit.file == *file) {
            let before = match read_text(&root.join(file)) {
                Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
                read => read.map_err(|error| untouched(file, &error.to_string()))?,
            };
            edits.push(Edit {
                file,
                after: before.clone(),
                before,
            });
        }
        for edit in edits.iter_mut().filter(|edit| edit.file == *file) {
            edit.after = apply(setting, &edit.after)
                .map_err(|reason| untouched(file, &reason.to_string()))?;
        }
    }
    edits.retain(|edit| edit.after != edit.before);
    Ok(edits)
}

fn add(setting: &Setting, text: &str) -> Result<String, DocumentError> {
    if let Kind::File(whole) = &setting.kind {
        return Ok(if text.trim().is_empty() {
            whole.clone()
        } else {
            text.into()
        });
    }
    let mut document = documents::open(setting.file, text)?;
    setting.kind.add_to(&mut *document)?;
    Ok(document.text())
}

fn remove(setting: &Setting, text: &str) -> Result<String, DocumentError> {
    if matches!(setting.kind, Kind::File(_)) {
        return Ok(String::new());
    }
    let mut document = documents::open(setting.file, text)?;
    let data = document.data();
    // Other hooks need their file's version.
    let is_needed = matches!(&setting.kind, Kind::Value(path, _) if path == &["version"])
        && data.get("hooks").is_some();
    if is_needed || !setting.kind.is_in(&data) {
        return Ok(text.into());
    }
    setting.kind.remove_from(&mut *document);
    let text = document.text();
    Ok(
        if text.chars().all(|c| c.is_whitespace() || "{}".contains(c)) {
            String::new()
        } else {
            text
        },
    )
}

/// Returns whether there was anything to save.
fn save(root: &Path, edits: &[Edit]) -> Result<bool, Error> {
    for Edit {
        file,
        before,
        after,
    } in edits
    {
        let path = root.join(file);
        let (verb, saved) = match (before.is_empty(), after.is_empty()) {
            (_, true) => ("Removed", std::fs::remove_file(&path)),
            (true, _) => ("Wrote", documents::replace(&path, after)),
            _ => ("Changed", documents::replace(&path, after)),
        };
        saved.map_err(|error| Error::Failed(format!("can't write {file}: {error}")))?;
        // Only empty folders go.
        path.ancestors()
            .skip(1)
            .take_while(|folder| *folder != root)
            .for_each(|folder| drop(std::fs::remove_dir(folder)));
        terminal::print(format_args!("{SUCCESS}{verb}{SUCCESS:#} {file}\n"))?;
    }
    Ok(!edits.is_empty())
}

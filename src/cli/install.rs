//! `mcp-cli install`

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstInputValue, CstRootNode};
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::project::Project;
use super::terminal::{self, CAUTION, SUCCESS};
use super::{Error, Outcome};
use crate::config::{JSONC, SEARCHED_NAMES, read_text};
use crate::process::find_program;

const NAME: &str = "mcp-cli";

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    client: Client,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Client {
    /// VS Code's own agent: .vscode/mcp.json
    Vscode,
    /// Copilot CLI, and Copilot in VS Code: .mcp.json
    Copilot,
    /// Claude Code: .mcp.json
    Claude,
    /// Cursor: .cursor/mcp.json
    Cursor,
    /// Gemini CLI: .gemini/settings.json
    Gemini,
    /// Codex: .codex/config.toml
    Codex,
}

impl Client {
    /// The file, and the key in it that holds the servers.
    fn place(self) -> (&'static str, &'static str) {
        match self {
            Self::Vscode => (".vscode/mcp.json", "servers"),
            Self::Copilot | Self::Claude => (".mcp.json", "mcpServers"),
            Self::Cursor => (".cursor/mcp.json", "mcpServers"),
            Self::Gemini => (".gemini/settings.json", "mcpServers"),
            Self::Codex => (".codex/config.toml", "mcp_servers"),
        }
    }

    fn arguments(self, config: &str) -> Vec<String> {
        match self {
            Self::Vscode => vec![format!("${{workspaceFolder}}/{config}")],
            // Cursor starts servers in no fixed folder.
            Self::Cursor => vec!["-C".into(), "${workspaceFolder}".into(), config.into()],
            // These expand nothing and may start in a subfolder, where only a search finds the config.
            _ if SEARCHED_NAMES.contains(&config) => Vec::new(),
            _ => vec![config.into()],
        }
    }
}

pub fn run(options: &Options, config: Option<PathBuf>) -> Outcome {
    let project = Project::find(config)?;
    project.approve_first_use(&*project.load()?);
    let config = crate::paths::collapse(&project.config);
    let config = config.strip_prefix(&project.launch_folder).map_err(|_| {
        format!(
            "{} is outside this folder, so a file that names it couldn't be shared. Use -C to go to its project",
            project.config.display()
        )
    })?;
    let arguments = options.client.arguments(
        &config
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/"),
    );
    let (name, key) = options.client.place();
    let path = project.launch_folder.join(name);
    let untouched = |reason: String| {
        Error::Usage(format!(
            "{name} was left as it is: {}. Mend it, and try again",
            reason.trim_end()
        ))
    };
    let before = match read_text(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.map_err(|error| untouched(error.to_string()))?,
    };
    let add = if options.client == Client::Codex {
        add_to_toml
    } else {
        add_to_json
    };
    match add(&before, key, &arguments).map_err(untouched)? {
        Some(after) => {
            replace(&path, &after)
                .map_err(|error| Error::Failed(format!("can't write {name}: {error}")))?;
            terminal::print(format_args!(
                "{SUCCESS}Added{SUCCESS:#} {NAME} to {name}. Restart the client to pick it up.\n"
            ))?;
        }
        None => terminal::print(format_args!(
            "{name} already has {NAME}, and was left as it is.\n"
        ))?,
    }
    if find_program(
        NAME,
        std::env::var_os("PATH").as_deref(),
        &project.launch_folder,
    )
    .is_none()
    {
        terminal::note(format_args!(
            "{CAUTION}warning{CAUTION:#}: {NAME} is not on the PATH, where the client will look for it"
        ));
    }
    Ok(0)
}

/// `None` if the server is there already, perhaps with options of the user's own.
fn add_to_json(text: &str, key: &str, arguments: &[String]) -> Result<Option<String>, String> {
    let document = CstRootNode::parse(text, &JSONC).map_err(|error| error.to_string())?;
    let root = document
        .object_value_or_create()
        .ok_or("it doesn't hold a JSON object")?;
    let names = root
        .properties()
        .into_iter()
        .filter_map(|property| property.name()?.decoded_value().ok());
    if names.filter(|name| name == key).count() > 1 {
        return Err(format!("it has `{key}` twice"));
    }
    let servers = root
        .object_value_or_create(key)
        .ok_or_else(|| format!("its `{key}` is not an object"))?;
    if servers.get(NAME).is_some() {
        return Ok(None);
    }
    let arguments = CstInputValue::Array(
        arguments
            .iter()
            .cloned()
            .map(CstInputValue::String)
            .collect(),
    );
    let kind = (key == "servers").then(|| ("type".into(), "stdio".into()));
    servers.append(
        NAME,
        CstInputValue::Object(
            kind.into_iter()
                .chain([("command".into(), NAME.into()), ("args".into(), arguments)])
                .collect(),
        ),
    );
    Ok(Some(document.to_string()))
}

/// The parser's own error text quotes the line, which may hold a token.
pub fn parse_toml(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = &text[..text.floor_char_boundary(error.span().map_or(0, |span| span.start))];
        format!("line {}: {}", before.split('\n').count(), error.message())
    })
}

fn add_to_toml(text: &str, key: &str, arguments: &[String]) -> Result<Option<String>, String> {
    let mut document = parse_toml(text)?;
    let mut unwritten = Table::new();
    unwritten.set_implicit(true);
    let servers = document
        .entry(key)
        .or_insert(unwritten.into())
        .as_table_like_mut()
        .ok_or_else(|| format!("its `{key}` is not a table"))?;
    if servers.contains_key(NAME) {
        return Ok(None);
    }
    servers.insert(
        NAME,
        Item::Table(Table::from_iter([
            ("command", value(NAME)),
            ("args", value(Array::from_iter(arguments))),
        ])),
    );
    let edited = document.to_string();
    Ok(Some(if text.contains("\r\n") {
        edited.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        edited
    }))
}

/// In one step, through any symlink, and keeping the file's permissions.
pub fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let path = crate::paths::resolve(path).ok_or(ErrorKind::InvalidInput)?;
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
    std::fs::create_dir_all(folder)?;
    let mut spare =
        tempfile::Builder::new().make_in(folder, |spare| std::fs::File::create_new(spare))?;
    if let Ok(metadata) = path.metadata() {
        spare.as_file().set_permissions(metadata.permissions())?;
    }
    spare.write_all(text.as_bytes())?;
    spare.as_file().sync_data()?;
    spare.persist(path).map(drop).map_err(|error| error.error)
}

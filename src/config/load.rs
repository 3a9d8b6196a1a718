//! From a path to a `Snapshot`, or to everything that is wrong with its files.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::build::{Builder, Document};
use super::load_error::{Fault, LoadError};
use super::problem::{Place, Problem};
use super::seen::Seen;
use super::{Platform, Snapshot, Source, schema};
use crate::output::Secrets;
use crate::text::quote;

/// Far past what any client can list.
const MOST_COMMANDS: usize = 10_000;
const MOST_INCLUDES: usize = 64;

/// `path` is absolute. `launch_folder` is where commands run unless the config says otherwise.
pub fn load(path: &Path, launch_folder: &Path) -> Result<Snapshot, LoadError> {
    load_for(Platform::CURRENT, Arc::default(), path, launch_folder)
}

/// `secrets` are those known so far, which stay masked after a reload.
pub fn load_for(
    platform: Platform,
    secrets: Arc<Secrets>,
    path: &Path,
    launch_folder: &Path,
) -> Result<Snapshot, LoadError> {
    let mut builder = Builder::new(usual_root(path, launch_folder), secrets);
    let source = match Seen::read(path, &mut builder.files) {
        Ok(text) => Source {
            platform,
            ..Source::new(path.into(), text)
        },
        Err(error) => {
            return Err(LoadError {
                fault: Fault::Unreadable {
                    path: path.into(),
                    error,
                },
                files: builder.files,
            });
        }
    };
    let source = match read_all(source, &mut builder) {
        Ok(snapshot) if builder.problems.is_empty() => {
            snapshot.teach_secrets();
            return Ok(snapshot);
        }
        Ok(snapshot) => snapshot.source,
        Err(source) => source,
    };
    Err(LoadError {
        fault: Fault::Invalid {
            source: Box::new(source),
            problems: builder.problems,
        },
        files: builder.files,
    })
}

impl Snapshot {
    /// No commands and no settings.
    pub fn empty(path: &Path, launch_folder: &Path) -> Self {
        let main = Document {
            path: path.into(),
            name: String::new(),
            file: String::new(),
            written: json!({ "commands": [] }),
        };
        let snapshot = Builder::new(usual_root(path, launch_folder), Arc::default()).build(
            Source::new(path.into(), String::new()),
            main,
            Vec::new(),
        );
        snapshot.teach_secrets();
        snapshot
    }
}

/// Hands the source back if the main file can't even be parsed.
fn read_all(mut source: Source, builder: &mut Builder) -> Result<Snapshot, Source> {
    let Some(written) = parse(&source, "", &mut builder.problems) else {
        return Err(source);
    };
    let names = written["include"].as_array().map_or(&[][..], Vec::as_slice);
    if names.len() > MOST_INCLUDES {
        builder.problems.push(Problem::at(
            "/include",
            format!("more than the limit of {MOST_INCLUDES} files"),
            "merge some",
        ));
    }
    let mut included = Vec::new();
    for (index, name) in names.iter().take(MOST_INCLUDES).enumerate() {
        included.extend(
            name.as_str()
                .and_then(|name| include(name, index, &mut source, builder)),
        );
    }
    let main = Document {
        path: source.path.clone(),
        name: String::new(),
        file: String::new(),
        written,
    };
    Ok(builder.build(source, main, included))
}

fn include(name: &str, index: usize, main: &mut Source, builder: &mut Builder) -> Option<Document> {
    let in_home = Path::new(name)
        .strip_prefix("~")
        .ok()
        .and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let path: PathBuf = in_home
        .or_else(|| Some(main.path.parent()?.join(name)))?
        .components()
        .collect();
    builder.includes.push(path.clone());
    let text = match Seen::read(&path, &mut builder.files) {
        Ok(text) => text,
        Err(error) if error.kind() == ErrorKind::NotFound => return None,
        Err(error) => {
            let message = format!("can't read {}: {error}", quote(name));
            builder.problems.push(Problem::at(
                format!("/include/{index}"),
                message,
                "name a config that you can read",
            ));
            return None;
        }
    };
    let file = main.included.len().to_string();
    let source = Source {
        platform: main.platform,
        ..Source::new(path.clone(), text)
    };
    let written = parse(&source, &file, &mut builder.problems);
    main.included.push(source);
    let written = written?;
    for key in ["include", "gemini"]
        .into_iter()
        .filter(|key| !written[key].is_null())
    {
        let message = format!("an included config can't have `{key}`");
        builder.problems.push(Problem::new(
            Place::Key(format!("{file}/{key}")),
            message,
            "move it to the main config",
        ));
    }
    Some(Document {
        path,
        name: name.into(),
        file,
        written,
    })
}

/// One file, as the source's system reads it, checked against the schema.
fn parse(source: &Source, file: &str, problems: &mut Vec<Problem>) -> Option<Value> {
    let mut found = Vec::new();
    let written = source.parse(&mut found);
    problems.extend(found.into_iter().map(|problem| problem.in_file(file)));
    let mut written = written?;
    source.platform.apply(&mut written, file, problems);
    if written["commands"]
        .as_array()
        .is_some_and(|commands| commands.len() > MOST_COMMANDS)
    {
        let message = format!("more than the limit of {MOST_COMMANDS} commands");
        problems.push(Problem::new(
            Place::Key(format!("{file}/commands")),
            message,
            "split them between configs",
        ));
        return None;
    }

    schema::validate(&written, file, problems);
    Some(written)
}

/// Desktop apps start servers in `/` or the home folder, which is no project.
fn usual_root<'a>(config: &'a Path, launch_folder: &'a Path) -> &'a Path {
    let holds_home = || {
        let real = crate::paths::resolve(launch_folder).zip(crate::paths::real_home());
        real.is_some_and(|(launch_folder, home)| home.starts_with(launch_folder))
    };
    if launch_folder.parent().is_some() && !holds_home() {
        return launch_folder;
    }
    super::search::project_folder(config)
}

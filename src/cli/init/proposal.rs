//! Everything that `init` proposes for a project, and an account of what it left.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Map, Value, json};

use super::ecosystems::ECOSYSTEMS;
use super::entry::sandbox;
use super::folder::Folder;
use super::group::{Group, Reader};
use super::runners::RUNNERS;
use super::{general, role, versions};
use crate::cli::init::error::BuildFileError;

/// In a monorepo, how many parts get commands.
const MOST_SUBFOLDERS: usize = 8;

/// Named when they are at the top or just below it, and gave no command.
const BUILD_FILES: &str = "Cargo.toml package.json deno.json pyproject.toml setup.py go.mod pom.xml build.gradle build.gradle.kts \
    CMakeLists.txt CMakePresets.json meson.build composer.json Gemfile Rakefile Makefile justfile Taskfile.yml noxfile.py tox.ini \
    BUILD.bazel MODULE.bazel BUCK build.sbt build.xml build.zig mix.exs rebar.config Package.swift pubspec.yaml stack.yaml \
    .pre-commit-config.yaml cabal.project dune-project configure.ac SConstruct xmake.lua Earthfile Dockerfile flake.nix Pipfile pixi.toml magefile.go";

pub struct Proposal {
    pub groups: Vec<Group>,
    /// The config's top level, less its commands.
    pub settings: Map<String, Value>,
    pub unused_files: Vec<String>,
    pub has_test: bool,
}

impl Proposal {
    pub fn of(folder: &Folder) -> Result<Self, BuildFileError> {
        let mut groups = read(folder, &ECOSYSTEMS)?;
        if groups.is_empty() {
            groups = read_subfolders(folder)?;
        }
        groups.extend(read(folder, &RUNNERS)?);
        prefer_own_scripts(&mut groups);
        choose_smoke_cases(&mut groups, folder);
        let has_test = groups
            .iter()
            .flat_map(|group| &group.entries)
            .any(|entry| entry.name == "test");
        let mut unused_files = unused_files(folder, &groups);
        groups.extend(general::groups(folder));
        // The last groups have fixed names, so they choose first.
        let mut names = HashSet::from(["read_output", "stop_run", "send_input"].map(String::from));
        let (fixed, rest): (Vec<_>, Vec<_>) =
            groups.iter_mut().partition(|group| group.runner.is_empty());
        for group in fixed.into_iter().chain(rest) {
            group
                .entries
                .iter_mut()
                .for_each(|entry| entry.take_free_name(group.runner, &mut names));
        }
        let pins = versions::pins(folder);
        unused_files.extend(pins.unused);
        let mut settings = settings(pins.extra_path, &groups);
        if let Some(shell) = pins.shell {
            settings.extend(
                ["linux", "macos"].map(|system| (system.into(), json!({ "shell": shell }))),
            );
        }
        Ok(Self {
            groups,
            settings,
            unused_files,
            has_test,
        })
    }
}

fn read(folder: &Folder, readers: &[Reader]) -> Result<Vec<Group>, BuildFileError> {
    let mut groups = readers
        .iter()
        .filter_map(|read| read(folder).transpose())
        .collect::<Result<Vec<_>, _>>()?;
    for group in &mut groups {
        let runner = group.runner;
        group.trim(|task| folder.evidence.runs(runner, task));
    }
    groups.retain(|group| !group.entries.is_empty() || !group.skipped.is_empty());
    Ok(groups)
}

/// For a project such as `frontend` and `backend`, with no language's file at the top.
fn read_subfolders(folder: &Folder) -> Result<Vec<Group>, BuildFileError> {
    let names: BTreeSet<_> = folder
        .files(2)
        .filter_map(|file| Some(file.split_once('/')?.0.to_owned()))
        .collect();
    let mut groups = Vec::new();
    for name in names
        .iter()
        .filter(|name| !matches!(name.as_str(), "doc" | "docs" | "examples"))
    {
        if groups.len() < MOST_SUBFOLDERS {
            let found = read(&folder.below(name), &ECOSYSTEMS).map_err(|source| {
                BuildFileError::InSubfolder {
                    folder: name.clone(),
                    source: source.into(),
                }
            })?;
            groups.extend(found.into_iter().map(|group| group.inside(name)));
        }
    }
    Ok(groups)
}

/// Leaves one command for each standard name, and none twice.
fn prefer_own_scripts(groups: &mut [Group]) {
    let entries = groups.iter().flat_map(|group| &group.entries);
    let own: HashSet<_> = entries
        .filter(|entry| !entry.is_fallback)
        .map(|entry| (entry.subfolder.clone(), entry.name.clone()))
        .collect();
    let mut commands = HashSet::new();
    for group in groups {
        group.entries.retain(|entry| {
            let is_replaced =
                entry.is_fallback && own.contains(&(entry.subfolder.clone(), entry.name.clone()));
            !is_replaced
                && commands.insert((
                    entry.command().to_owned(),
                    entry.fields.get("workingDirectory").map(Value::to_string),
                ))
        });
    }
}

/// A linter alone gets no case, so that a green run means that something was built or tested.
fn choose_smoke_cases(groups: &mut [Group], folder: &Folder) {
    let mut seen = HashSet::new();
    let entries = groups
        .iter_mut()
        .flat_map(|group| &mut group.entries)
        .filter(|entry| role::of(&entry.name).is_some());
    let mut candidates = Vec::new();
    for entry in entries {
        if entry.name == "install" || entry.name == "test" && folder.evidence.names_service {
            *entry = entry.clone().online();
        }
        if seen.insert((entry.subfolder.clone(), entry.name.clone())) && entry.suits_smoke {
            candidates.push(entry);
        }
    }
    if candidates
        .iter()
        .any(|entry| matches!(&*entry.name, "build" | "test"))
    {
        for entry in candidates
            .into_iter()
            .filter(|entry| matches!(&*entry.name, "build" | "test" | "lint" | "typecheck"))
        {
            entry.fields.insert("smoke".into(), true.into());
        }
    }
}

fn unused_files(folder: &Folder, groups: &[Group]) -> Vec<String> {
    let is_unused = |file: &String| {
        let (subfolder, name) = file.rsplit_once('/').unwrap_or(("", file));
        // A file of the same name at the top has taken in the parts of a workspace.
        let is_used = |group: &Group| {
            group.source.split(", ").any(|source| {
                source == file || !subfolder.is_empty() && source == name && name != "package.json"
            })
        };
        BUILD_FILES.split_whitespace().any(|known| known == name) && !groups.iter().any(is_used)
    };
    let hidden = folder.first(&[".pre-commit-config.yaml"]).map(String::from);
    folder.files(2).chain(hidden).filter(is_unused).collect()
}

fn settings(mut extra_path: Vec<String>, groups: &[Group]) -> Map<String, Value> {
    let wanted: BTreeSet<_> = groups
        .iter()
        .flat_map(|group| group.extra_path.clone())
        .collect();
    // A project's own environment goes before the version managers, and the user's programs after them.
    let (of_user, of_project): (Vec<_>, Vec<_>) =
        wanted.into_iter().partition(|path| path.starts_with('~'));
    extra_path.splice(0..0, of_project);
    extra_path.extend(of_user);
    let mut settings = Map::from_iter([("sandbox".into(), sandbox())]);
    let on_windows: Vec<_> = extra_path
        .iter()
        .map(|path| path.replace("venv/bin", "venv/Scripts"))
        .collect();
    if !extra_path.is_empty() {
        settings.insert("extraPath".into(), json!(extra_path));
    }
    if on_windows != extra_path {
        settings.insert("windows".into(), json!({ "extraPath": on_windows }));
    }
    settings
}

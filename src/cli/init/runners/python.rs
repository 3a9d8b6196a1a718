//! nox's sessions, tox's environments and pre-commit's hooks. Each installs what it needs, so they get the network.

use serde_json::json;

use crate::cli::init::entry::Entry;
use crate::cli::init::error::BuildFileError;
use crate::cli::init::folder::{Folder, fields, pattern};
use crate::cli::init::group::Group;
use crate::cli::init::role::ROLES;

pub fn nox(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    let session = pattern(r"(?ms)^@(?:nox\.)?session\b(.*?)^def (\w+)");
    let (code, renamed) = (
        folder.code("noxfile.py"),
        pattern(r#"\bname\s*=\s*["']([\w-]+)"#),
    );
    let names = session.captures_iter(&code).map(|found| {
        renamed
            .captures(&found[1])
            .map_or(found[2].into(), |name| name[1].into())
    });
    Ok(folder
        .has("noxfile.py")
        .then(|| group(folder, "noxfile.py", "nox", "-s", names.collect())))
}

pub fn tox(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    let keys = |table| {
        fields(table)
            .map(|(name, _)| name.clone())
            .collect::<Vec<_>>()
    };
    let (ini, own, manifest) = (
        folder.code("tox.ini"),
        folder.data("tox.toml")?,
        folder.data("pyproject.toml")?,
    );
    let sections = pattern(r"(?m)^\[testenv:([\w.-]+)\]")
        .captures_iter(&ini)
        .map(|found| found[1].to_owned())
        .collect();
    let found = [
        ("tox.ini", sections),
        ("tox.toml", keys(&own["env"])),
        (
            "tox in pyproject.toml",
            keys(&manifest["tool"]["tox"]["env"]),
        ),
    ];
    Ok(found
        .into_iter()
        .find(|(_, names)| !names.is_empty())
        .map(|(file, names)| group(folder, file, "tox", "-e", names)))
}

/// Only where the project locks it, as otherwise it may not be installed.
pub fn pre_commit(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    let file = ".pre-commit-config.yaml";
    let program = ["pre-commit", "prek"]
        .into_iter()
        .find(|program| is_locked(folder, program))
        .filter(|_| folder.has(file));
    Ok(program.map(|program| {
        let lint = Entry::standard("lint", &format!("uv run {program} run --all-files"))
            .online()
            .no_smoke();
        Group::new(
            file,
            program,
            vec![with_own_hook_store(lint, ".venv").fallback()],
        )
    }))
}

fn is_locked(folder: &Folder, program: &str) -> bool {
    folder
        .code("uv.lock")
        .contains(&format!("name = \"{program}\""))
}

/// The usual store holds programs that git runs outside the sandbox. `ignored` is a folder that git ignores.
fn with_own_hook_store(entry: Entry, ignored: &str) -> Entry {
    entry.with("envVars", json!({ "PRE_COMMIT_HOME": format!("{ignored}/pre-commit"), "PREK_HOME": format!("{ignored}/prek") }))
}

/// Only the standard tools and what CI runs are kept: the rest is usually for maintainers.
fn group(
    folder: &Folder,
    file: &str,
    program: &'static str,
    option: &str,
    names: Vec<String>,
) -> Group {
    let launcher = if is_locked(folder, program) {
        "uv run "
    } else {
        ""
    };
    let is_wanted = |name: &String| {
        ROLES
            .iter()
            .any(|role| role.name == name || role.other_names.contains(&name.as_str()))
            || folder.evidence.runs(program, name)
    };
    let entry = |name: &String| {
        let command = format!("{launcher}{program} {option} {}", shell_words::quote(name));
        with_own_hook_store(
            Entry::script(name, None, &command, "").online(),
            &format!(".{program}"),
        )
        .online()
        .with(
            "envVars",
            json!({ "PRE_COMMIT_HOME": format!(".{program}/pre-commit") }),
        )
    };
    let (wanted, skipped): (Vec<_>, Vec<_>) = names.into_iter().partition(is_wanted);
    Group {
        skipped,
        ..Group::new(file, program, wanted.iter().map(entry).collect())
    }
}

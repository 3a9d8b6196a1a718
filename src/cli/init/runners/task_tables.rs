//! Taskfile and mise, which both keep a table of tasks.

use serde_json::Value;

use crate::cli::init::entry::Entry;
use crate::cli::init::error::BuildFileError;
use crate::cli::init::folder::{Folder, fields, strings};
use crate::cli::init::group::Group;
use crate::cli::init::judge::{Script, consequential};
use crate::cli::init::versions::MISE_FILES;

/// What each format calls the parts of a task.
struct Format {
    program: &'static str,
    run: &'static str,
    description: &'static str,
    body: &'static [&'static str],
    needs: &'static str,
    /// A task with one of these is private, asks a question or needs arguments.
    unusable: &'static [&'static str],
}

pub fn taskfile(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    let Some(file) = folder.first(&[
        "Taskfile.yml",
        "Taskfile.yaml",
        "taskfile.yml",
        "taskfile.yaml",
        "Taskfile.dist.yml",
        "Taskfile.dist.yaml",
    ]) else {
        return Ok(None);
    };
    let format = Format {
        program: "task",
        run: "task",
        description: "desc",
        body: &["cmds", "cmd"],
        needs: "deps",
        unusable: &["internal", "prompt", "requires"],
    };
    let data = folder.data(file)?;
    let mut group = group(file, &data["tasks"], &format);
    group
        .skipped
        .extend(fields(&data["includes"]).map(|(name, _)| format!("{name}:*")));
    Ok(Some(group))
}

pub fn mise(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    let format = Format {
        program: "mise",
        run: "mise run",
        description: "description",
        body: &["run"],
        needs: "depends",
        unusable: &["hide", "confirm", "usage"],
    };
    folder
        .first(&MISE_FILES)
        .map(|file| Ok(group(file, &folder.data(file)?["tasks"], &format)))
        .transpose()
}

fn group(file: &str, tasks: &Value, format: &Format) -> Group {
    let texts = |(name, task): (&String, &Value)| {
        let body = format
            .body
            .iter()
            .find_map(|key| task.get(key))
            .or(Some(task).filter(|task| !task.is_object()));
        let body = body.map(strings).unwrap_or_default().join("\n");
        // A step may be just the name of another task.
        let needs = [
            strings(&task[format.needs]).join(" "),
            body.lines()
                .filter(|line| !line.contains(' '))
                .collect::<Vec<_>>()
                .join(" "),
        ];
        (name.clone(), needs.join(" "), body)
    };
    let texts: Vec<_> = fields(tasks).map(texts).collect();
    let risky = consequential(
        texts
            .iter()
            .map(|(name, needs, body)| Script { name, needs, body }),
    );
    let mut group = Group::new(file, format.program, Vec::new());
    for (name, _, body) in texts.iter().filter(|(name, ..)| name != "default") {
        let task = &tasks[name];
        if name.contains('*')
            || format
                .unusable
                .iter()
                .any(|key| task.get(key).is_some_and(|value| *value != false))
        {
            group.skipped.push(name.clone());
            continue;
        }
        let mut entry = Entry::script(
            name,
            task[format.description].as_str(),
            &format!("{} {}", format.run, shell_words::quote(name)),
            body,
        );
        entry.has_consequences |= risky.contains(name.as_str());
        group.entries.push(entry);
    }
    group
}

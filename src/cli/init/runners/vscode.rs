//! The shell and process tasks in `.vscode/tasks.json`.

use serde_json::Value;

use crate::cli::init::entry::Entry;
use crate::cli::init::error::BuildFileError;
use crate::cli::init::folder::{Folder, fields, strings};
use crate::cli::init::group::Group;

const FILE: &str = ".vscode/tasks.json";

/// Tasks can depend on each other in a circle.
const DEEPEST_DEPENDENCY: usize = 4;

pub fn read(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    let file = for_this_system(&folder.data(FILE)?);
    let mut group = Group::new(FILE, "task", Vec::new());
    // Tasks of other types come from files that are read for themselves.
    let runs_command =
        |task: &&Value| matches!(task["type"].as_str(), None | Some("shell" | "process"));
    for task in file["tasks"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(runs_command)
    {
        let Some(label) = task["label"].as_str() else {
            continue;
        };
        match with_dependencies(label, &file, 0) {
            Some(entry) => group.entries.push(entry),
            None => group.skipped.push(label.into()),
        }
    }
    Ok(Some(group))
}

fn for_this_system(task: &Value) -> Value {
    let system = if cfg!(target_os = "macos") {
        "osx"
    } else {
        std::env::consts::OS
    };
    let mut merged = task.clone();
    merge(&mut merged, &task[system]);
    merged
}

/// As VS Code does, this merges `options` and its `env`, and replaces the rest.
fn merge(base: &mut Value, more: &Value) {
    for (key, value) in fields(more) {
        match base.get_mut(key).filter(|known| known.is_object()) {
            Some(known) => merge(known, value),
            None => base[key] = value.clone(),
        }
    }
}

/// What a task depends on goes before it, if that is plain shell text in the same folder.
fn with_dependencies(label: &str, file: &Value, depth: usize) -> Option<Entry> {
    let task = for_this_system(
        file["tasks"]
            .as_array()?
            .iter()
            .find(|task| task["label"] == label)?,
    );
    let own = match task.get("command") {
        Some(_) => Some(entry(label, &task, &file["options"])?),
        None => None,
    };
    let settings = |entry: &Entry| {
        ["workingDirectory", "envVars", "shell"].map(|key| entry.fields.get(key).cloned())
    };
    let mut parts = Vec::new();
    for needed in strings(&task["dependsOn"]) {
        let needed =
            (depth < DEEPEST_DEPENDENCY).then(|| with_dependencies(needed, file, depth + 1))??;
        parts.push(Some(needed).filter(|needed| !needed.fields.contains_key("background"))?);
    }
    if parts.is_empty() {
        return own;
    }
    parts.extend(own);
    let last = parts.last()?;
    let command: Vec<_> = parts
        .iter()
        .map(|part| format!("({})", part.command()))
        .collect();
    let mut whole = last.clone().with("command", command.join(" && "));
    if whole.name != label {
        whole = whole.with("description", format!("Run the task {label}"));
    }
    (whole.name, whole.has_consequences) =
        (label.into(), parts.iter().any(|part| part.has_consequences));
    parts
        .iter()
        .all(|part| settings(part) == settings(last))
        .then_some(whole)
}

/// `None` where the task needs the editor (a variable such as `${file}`), or holds a secret.
fn entry(label: &str, task: &Value, shared: &Value) -> Option<Entry> {
    let written = format!("{task}{shared}");
    if crate::output::Secrets::blank_out_in_json(&written) != written {
        return None;
    }
    let option = |name: &str| task["options"].get(name).or(shared.get(name));
    let from_root = |text: &str| {
        Some(text.replace("${workspaceFolder}", ".")).filter(|text| !text.contains("${"))
    };
    let folder = option("cwd")
        .and_then(Value::as_str)
        .map_or(Some(".".into()), from_root)?;
    let stays_at_root = folder == "."
        && !task["command"]
            .as_str()
            .is_some_and(|command| command.contains("cd "));
    let word = |value: &Value| {
        let text = value.as_str().or(value["value"].as_str())?;
        from_root(text).filter(|plain| stays_at_root || plain == text)
    };
    let is_process = task["type"] == "process";
    // VS Code quotes a shell task's argument only if it holds a space.
    let quote = |word: String| {
        if is_process || word.contains(' ') && !word.starts_with(['"', '\'']) {
            shell_words::quote(&word).into()
        } else {
            word
        }
    };
    let program = word(&task["command"]).filter(|program| !program.trim().is_empty())?;
    let arguments = task["args"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|argument| match argument["quoting"].as_str() {
            Some("weak") => word(argument).map(|word| format!("\"{}\"", word.replace('"', "\\\""))),
            Some(_) => word(argument).map(|word| shell_words::quote(&word).into()),
            None => word(argument).map(quote),
        });
    let command = [Some(if is_process { quote(program) } else { program })]
        .into_iter()
        .chain(arguments)
        .collect::<Option<Vec<_>>>()?
        .join(" ");
    let mut entry = Entry::script(label, task["detail"].as_str(), &command, &command);
    if folder != "." {
        entry = entry.with("workingDirectory", folder.trim_start_matches("./"));
    }
    if let Some(variables) = option("env") {
        entry = entry.with(
            "envVars",
            Some(variables)
                .filter(|variables| !variables.to_string().contains("${"))?
                .clone(),
        );
    }
    if let Some(shell) = option("shell").filter(|_| !is_process) {
        let flags = shell.get("args").map_or(vec!["-c"], strings);
        entry = entry.with(
            "shell",
            [vec![shell["executable"].as_str()?], flags].concat(),
        );
    }
    Some(if task["isBackground"] == true {
        entry.staying_up("")
    } else {
        entry
    })
}

//! The shell and process tasks in `.vscode/tasks.json`.

use serde_json::Value;

use super::Folder;
use super::entry::{Entry, Group};

const FILE: &str = ".vscode/tasks.json";

pub fn vscode(folder: &Folder) -> Result<Option<Group>, String> {
    let Some(file) = folder.json(FILE)? else {
        return Ok(None);
    };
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
        match entry(label, &for_this_system(task), &file["options"]) {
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
    [task, &task[system]]
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(Clone::clone)
        .collect()
}

/// `None` where the task needs the editor (a variable such as `${file}`, or other tasks first), or holds a secret.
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
    let program = word(&task["command"])
        .filter(|program| !program.trim().is_empty() && task.get("dependsOn").is_none())?;
    let arguments = task["args"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|argument| word(argument).map(quote));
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
    Some(if task["isBackground"] == true {
        entry.with("background", true).without("smoke")
    } else {
        entry
    })
}

//! The variables that a command gets, before its arguments.

use super::{Command, GEMINI_KEY_NAMES, Mode, Snapshot, TOKEN_NAME, TOOL_MARKER};
use crate::process::Environment;

/// Programs use the first of these that is set. Git's own would also beat `core.editor`.
const EDITORS: [&str; 4] = ["GIT_SEQUENCE_EDITOR", "GIT_EDITOR", "VISUAL", "EDITOR"];

const LOCALE_NAMES: [&str; 3] = ["LC_ALL", "LC_CTYPE", "LANG"];
const UTF8_LOCALE: &str = if cfg!(target_os = "macos") {
    "en_US.UTF-8"
} else {
    "C.UTF-8"
};

impl Snapshot {
    pub fn environment(&self, command: &Command) -> Environment {
        let mut environment = unattended(command);
        environment.unset(TOKEN_NAME);
        if self.uses_gemini {
            GEMINI_KEY_NAMES
                .iter()
                .for_each(|name| environment.unset(name));
        }

        for (name, value) in command.layers().flat_map(|layer| layer.file_variables()) {
            environment.set(name, value);
        }
        for (name, value) in command.layers().flat_map(|layer| layer.variables()) {
            match value {
                Some(value) => environment.set(name, &*value),
                None => environment.unset(name),
            }
        }
        if !command.extra_path().is_empty() {
            let extra = command
                .extra_path()
                .iter()
                .map(|folder| self.expand(folder));
            let usual = environment
                .get("PATH")
                .into_iter()
                .flat_map(std::env::split_paths);
            if let Ok(path) = std::env::join_paths(extra.chain(usual)) {
                environment.set("PATH", path);
            }
        }
        environment.set(TOOL_MARKER, &command.name);
        environment
    }
}

/// The server's own variables, changed so that programs run well with nobody at a terminal.
fn unattended(command: &Command) -> Environment {
    let mut environment = Environment::default();
    // Otherwise what Python has printed is lost when it is stopped.
    environment.set("PYTHONUNBUFFERED", "1");
    // VS Code sets this for its children, and an Electron app under test would start as Node.
    environment.unset("ELECTRON_RUN_AS_NODE");
    let chosen_editor = EDITORS.iter().position(|name| command.sets_variable(name));
    for name in EDITORS {
        environment.set(name, "true");
    }
    for outranking in &EDITORS[..chosen_editor.unwrap_or(0)] {
        environment.unset(outranking);
    }
    let has_locale = LOCALE_NAMES
        .iter()
        .any(|name| environment.get(name).is_some_and(|value| !value.is_empty()));
    if cfg!(unix) && !has_locale {
        environment.set("LANG", UTF8_LOCALE);
    }
    if command.mode == Mode::Repl {
        // Line editors then echo plainly, with no redrawing.
        environment.set("TERM", "dumb");
    }
    environment
}

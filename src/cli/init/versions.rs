//! Pinned tool versions. An editor started from the desktop doesn't load the shell hooks that apply them.

use super::folder::{Folder, pattern};
use crate::paths::real_home;
use crate::process::find_program;

pub const MISE_FILES: [&str; 3] = ["mise.toml", ".mise.toml", ".config/mise.toml"];

#[derive(Default)]
pub struct Pins {
    pub extra_path: Vec<String>,
    pub shell: Option<[&'static str; 5]>,
    pub unused: Vec<String>,
}

pub fn pins(folder: &Folder) -> Pins {
    let mut pins = Pins::default();
    if folder.first(&MISE_FILES).is_some() || folder.has(".tool-versions") {
        pins.extra_path.push("~/.local/share/mise/shims".into());
    }
    if folder.has(".tool-versions") {
        pins.extra_path.push("~/.asdf/shims".into());
    }
    if let Some(file) = folder.first(&[".nvmrc", ".node-version"]) {
        match nvm_version(folder.code(file).trim().trim_start_matches('v')) {
            Some(version) => pins
                .extra_path
                .push(format!("~/.nvm/versions/node/v{version}/bin")),
            None => pins
                .unused
                .push(format!("{file} (nvm has no such version here)")),
        }
    }
    if folder.has(".envrc") {
        match find_program("direnv", std::env::var_os("PATH").as_deref(), &folder.path) {
            Some(_) => pins.shell = Some(["direnv", "exec", ".", "sh", "-c"]),
            None => pins
                .unused
                .push(".envrc (direnv is not on the PATH)".into()),
        }
    }
    pins
}

/// The version as it is if it is whole, or else the newest installed one that it allows.
fn nvm_version(wanted: &str) -> Option<String> {
    if pattern(r"^\d+\.\d+\.\d+$").is_match(wanted) {
        return Some(wanted.into());
    }
    let installed = real_home()?
        .join(".nvm/versions/node")
        .read_dir()
        .ok()?
        .flatten();
    let versions = installed
        .filter_map(|entry| Some(entry.file_name().to_str()?.strip_prefix('v')?.to_owned()));
    versions
        .filter(|version| version.starts_with(&format!("{wanted}.")))
        .max_by_key(|version| {
            version
                .split('.')
                .map(|number| number.parse::<u32>().ok())
                .collect::<Vec<_>>()
        })
}

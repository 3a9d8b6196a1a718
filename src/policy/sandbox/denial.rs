//! What to do about a failure whose output shows that the sandbox denied something.

use std::path::{Path, PathBuf};

use crate::config::Snapshot;
use crate::paths::{real_home, resolve};
use crate::process::{Access, Sandbox};

/// The tool that `init` writes, which runs any line once a person has confirmed it.
const ESCAPE_HATCH: &str = "ask_to_run";

const NETWORK_SIGNS: [&str; 16] = [
    "connection refused",
    "econnrefused",
    "could not resolve",
    "couldn't resolve",
    "failure in name resolution",
    "name or service not known",
    "enotfound",
    "eai_again",
    "getaddrinfo",
    "unknownhost",
    "no such host",
    "dns error",
    "network is unreachable",
    "enetunreach",
    "failed to connect",
    "socket: permission denied",
];

const WRITE_SIGNS: [&str; 8] = [
    "read-only file system",
    "erofs",
    "permission denied",
    "eacces",
    "operation not permitted",
    "resource busy",
    "ebusy",
    "could not lock config",
];

/// `output` is the end of what the command printed, from `folder`.
pub fn way_on(snapshot: &Snapshot, sandbox: &Sandbox, folder: &Path, output: &str) -> String {
    let has_sign = |line: &str, signs: &[&str]| {
        let line = line.to_ascii_lowercase();
        signs.iter().any(|sign| line.contains(sign))
    };
    let mut ways = Vec::new();
    if !sandbox.network && output.lines().any(|line| has_sign(line, &NETWORK_SIGNS)) {
        ways.push(
            r#"It has no network: if the command needs one, add "network": true to its `sandbox`."#
                .to_owned(),
        );
    }
    let mut hidden = sandbox.with_access(Access::Hidden);
    if let Some(store) = hidden.find(|store| output.contains(&*store.to_string_lossy())) {
        ways.push(format!(
            r#"It hides {0}: to read that, add "read": ["{0}"] to its `sandbox`."#,
            shown(snapshot, store)
        ));
    }
    let mut denials = output
        .lines()
        .filter(|line| has_sign(line, &WRITE_SIGNS))
        .peekable();
    let is_denied = denials.peek().is_some();
    let unwritable = denials
        .flat_map(|line| paths_in(line, folder))
        .find(|path| sandbox.access(path) == Access::ReadOnly);
    match unwritable {
        Some(path) => ways.push(way_to_write(snapshot, sandbox, &path)),
        None if is_denied && ways.is_empty() => {
            ways.push("If it denied a write, add the folder to `write` in its `sandbox`.".into())
        }
        None => {}
    }
    if !ways.is_empty() && snapshot.command(ESCAPE_HATCH).is_some() {
        ways.push(format!("For one line outside it, use {ESCAPE_HATCH}."));
    }
    ways.insert(0, "A sandbox applied.".into());
    ways.join(" ")
}

fn way_to_write(snapshot: &Snapshot, sandbox: &Sandbox, path: &Path) -> String {
    let shown_path = shown(snapshot, path);
    let in_git = path
        .iter()
        .skip_while(|part| *part != ".git")
        .nth(1)
        .and_then(|part| part.to_str());
    let is_git_control = in_git.is_some_and(|part| part == "hooks" || part.starts_with("config"));
    if in_git.is_some() && !is_git_control {
        return r#"It keeps .git read-only: to commit, add ".git" to `write` in its `sandbox`."#
            .into();
    }
    if is_git_control || sandbox.guarded().any(|guarded| path.starts_with(guarded)) {
        return format!("It keeps {shown_path} read-only, so a person must make that change.");
    }
    let is_cache = shown_path.starts_with("~/.") || shown_path.starts_with("~/go/");
    let caches = if is_cache {
        r#", or for a toolchain's cache, "caches": true"#
    } else {
        ""
    };
    format!(
        "It denied writing to {shown_path}: add its folder to `write` in the command's `sandbox`{caches}."
    )
}

/// The words of a line that may be the path which it is about, likeliest first.
fn paths_in(line: &str, folder: &Path) -> Vec<PathBuf> {
    let quoted = line.split(['\'', '"', '`', '‘', '’']).skip(1).step_by(2);
    // The first word is usually the program that complains.
    let words = line
        .split([' ', '\'', '"', '`', '‘', '’', '(', ')', ','])
        .skip(1)
        .map(|word| word.trim_end_matches([':', '.']));
    let bare =
        words.filter(|word| word.contains('/') || word.contains('.') && folder.join(word).exists());
    quoted
        .chain(bare)
        .filter(|word| !word.is_empty())
        .filter_map(|word| resolve(&folder.join(word)))
        .collect()
}

/// As the config would name it.
fn shown(snapshot: &Snapshot, path: &Path) -> String {
    let below = |base: Option<PathBuf>| Some(path.strip_prefix(base?).ok()?.display().to_string());
    let in_home = || below(real_home()).map(|rest| format!("~/{rest}"));
    below(resolve(snapshot.root()))
        .or_else(in_home)
        .unwrap_or_else(|| path.display().to_string())
}

//! Starting a plain command without sh, where sh would do nothing but start it.

use std::path::PathBuf;

use crate::process::{Launch, is_shell_word};

/// Variables that sh rewrites or acts on as it starts.
const STEERS_SH: [&str; 8] = [
    "IFS",
    "OPTIND",
    "PPID",
    "LINENO",
    "SHELLOPTS",
    "BASHOPTS",
    "BASH_ENV",
    "PS1",
];

/// The program and its arguments.
pub fn command(launch: &Launch) -> Option<(PathBuf, Vec<String>)> {
    let script = launch
        .words
        .first()
        .filter(|script| launch.shell.is_none() && only_words(script))?;
    let argv = shell_words::split(script).ok()?;
    let name = argv.first()?;
    // `setsid` forks, and returns at once, when it leads a session.
    if name.contains(['=', '%'])
        || name.starts_with(['-', '+'])
        || is_shell_word(name)
        || name.ends_with("setsid")
    {
        return None;
    }
    let passes_unchanged = |name: &str| {
        !name.starts_with(|c: char| c.is_ascii_digit())
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && !STEERS_SH.contains(&name)
    };
    let path = launch
        .environment
        .get("PATH")
        .filter(|path| !path.as_encoded_bytes().contains(&b'%'))?;
    launch
        .environment
        .iter()
        .all(|(name, _)| name.to_str().is_some_and(passes_unchanged))
        .then_some(())?;
    Some((super::find_program(name, Some(path), &launch.folder)?, argv))
}

/// True where there is nothing to expand, redirect or sequence.
fn only_words(script: &str) -> bool {
    let mut quote = None;
    for c in script.chars() {
        match (quote, c) {
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (Some('"'), '$' | '`' | '\\') => return false,
            (Some(_), _) => {}
            (None, _) if c.is_ascii_alphanumeric() || " -_./:=,+@%".contains(c) => {}
            (None, _) => return false,
        }
    }
    true
}

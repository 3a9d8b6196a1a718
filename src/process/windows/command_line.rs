//! A Windows program gets one line, and splits it by rules of its own.

use std::io;

use tokio::process::Command;

use super::programs::find_shell;
use crate::process::{Dialect, Launch};

pub(super) fn command_for(launch: &Launch) -> io::Result<Command> {
    let argv = launch.argv();
    let path = launch.environment.get("PATH");
    let program = find_shell(&argv[0], path, &launch.folder).ok_or(io::ErrorKind::NotFound)?;
    let mut command = Command::new(program);
    command
        .current_dir(&launch.folder)
        .env_clear()
        .envs(launch.environment.iter());
    if let Some(path) = path {
        // Git's sh would search the project for an empty entry.
        let entries = std::env::split_paths(path).filter(|entry| !entry.as_os_str().is_empty());
        command.env(
            "PATH",
            std::env::join_paths(entries).map_err(io::Error::other)?,
        );
    }
    match (Dialect::of(launch.shell.as_deref()), &argv[1..]) {
        (Dialect::Sh, words) => {
            for word in words {
                command.raw_arg(quote_for_msys(word));
            }
        }
        (Dialect::Cmd, [flags @ .., script]) => {
            // With `/s`, it takes off the outer quotes and leaves the rest as written.
            command
                .arg("/s")
                .args(flags)
                .raw_arg(format!("\"{script}\""));
            command.env("NoDefaultCurrentDirectoryInExePath", "1");
        }
        (_, words) => {
            command.args(words);
        }
    }
    Ok(command)
}

/// Outside double quotes, MSYS would act on single quotes, braces, wildcards and `@file`.
fn quote_for_msys(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\""))
}

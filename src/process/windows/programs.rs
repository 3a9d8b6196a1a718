//! Finding programs as Windows does, but never in the current folder unless it is named.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::process::Dialect;

/// Those of `PATHEXT`'s usual endings that start without a script host, in its order.
const ENDINGS: [&str; 4] = [".com", ".exe", ".bat", ".cmd"];

/// Where Git is installed, for everyone or for one user.
const GIT_FOLDERS: [(&str, &str); 2] = [("ProgramFiles", "Git"), ("LOCALAPPDATA", r"Programs\Git")];

pub fn default_shell() -> Vec<String> {
    vec!["sh".into(), "-c".into()]
}

/// A file with no ending comes last: it is a script that only sh can run.
pub fn find_program(name: &str, path: Option<&OsStr>, folder: &Path) -> Option<PathBuf> {
    let places: Vec<PathBuf> = if name.contains(['/', '\\']) {
        vec![folder.into()]
    } else {
        // An empty entry, as a last `;` makes, would stand for the project.
        std::env::split_paths(path?)
            .filter(|entry| entry.is_absolute())
            .collect()
    };
    let files = |place: PathBuf| {
        let endings = ENDINGS.into_iter().chain([""]);
        endings.map(move |ending| place.join(format!("{name}{ending}")))
    };
    places
        .into_iter()
        .flat_map(files)
        .find(|file| file.is_file())
}

/// Git's installer leaves its shells off the `PATH`, where `bash` is usually the one that starts WSL.
pub fn find_shell(name: &str, path: Option<&OsStr>, folder: &Path) -> Option<PathBuf> {
    let is_sh = Dialect::of(Some(&[name.into()])) == Dialect::Sh && !name.contains(['/', '\\']);
    let from_git = is_sh.then(|| find_shell_of_git(name)).flatten();
    from_git.or_else(|| find_program(name, path, folder))
}

fn find_shell_of_git(name: &str) -> Option<PathBuf> {
    let git = find_program("git", std::env::var_os("PATH").as_deref(), Path::new(""));
    // It is in `cmd`, `bin` or `mingw64\bin`. A drive's own folder is open to anyone's files.
    let beside_git = git
        .iter()
        .flat_map(|git| git.ancestors().skip(2).take(2))
        .filter(|root| root.parent().is_some())
        .map(PathBuf::from);
    let usual = GIT_FOLDERS.iter().filter_map(|(variable, folder)| {
        Some(Path::new(&std::env::var_os(variable)?).join(folder))
    });
    let file = format!(r"bin\{}.exe", name.trim_end_matches(".exe"));
    beside_git
        .chain(usual)
        .map(|root| root.join(&file))
        .find(|shell| shell.is_absolute() && shell.is_file())
}

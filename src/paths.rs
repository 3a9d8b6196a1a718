//! Where a path really leads, and where mcp-cli keeps its own files.

use std::path::{Component, Path, PathBuf};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Resolves `..` and symlinks in an absolute path, which need not exist. `None` for a loop of links.
pub fn resolve(path: &Path) -> Option<PathBuf> {
    let resolved = resolve_noting_links(path, &mut Vec::new());
    #[cfg(windows)]
    let resolved = resolved.map(|resolved| as_spelled_on_disk(&resolved));
    resolved
}

/// Windows has many spellings of one path: in any case, with `\\?\`, and with short names.
#[cfg(windows)]
fn as_spelled_on_disk(path: &Path) -> PathBuf {
    let respell = |existing: &Path| {
        let mut real = dunce::canonicalize(existing).ok()?;
        real.extend(path.strip_prefix(existing).ok()?);
        Some(real)
    };
    path.ancestors()
        .find_map(respell)
        .unwrap_or_else(|| path.into())
}

/// Like `resolve`, adding each symlink passed on the way to `links`.
pub fn resolve_noting_links(path: &Path, links: &mut Vec<PathBuf>) -> Option<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
        // A dangling link is followed too: writing through it would create its target.
        if matches!(component, Component::Normal(_))
            && let Ok(target) = resolved.read_link()
        {
            links.push(resolved.clone());
            resolved.pop();
            resolved = (links.len() <= MOST_LINKS)
                .then(|| resolve_noting_links(&resolved.join(target), links))??;
        }
    }
    Some(resolved)
}

/// Removes each `..` with the name before it, going by the text alone.
pub fn collapse(path: &Path) -> PathBuf {
    let mut collapsed = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(collapsed.pop()),
            other => collapsed.push(other),
        }
    }
    collapsed
}

/// mcp-cli's folder under an XDG base folder. The specification says to ignore a relative one.
pub fn own_folder(base: Option<&std::ffi::OsStr>, under_home: &str) -> Option<PathBuf> {
    let chosen = base.map(PathBuf::from).filter(|path| path.is_absolute());
    Some(
        chosen
            .or_else(|| Some(std::env::home_dir()?.join(under_home)))?
            .join("mcp-cli"),
    )
}

pub fn create_private_folder(path: &Path) -> std::io::Result<()> {
    let mut folders = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
    folders.recursive(true).create(path)
}

pub fn real_home() -> Option<PathBuf> {
    resolve(&std::env::home_dir()?)
}

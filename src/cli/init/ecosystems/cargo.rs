//! Rust.

use crate::cli::init::entry::Entry;
use crate::cli::init::error::BuildFileError;
use crate::cli::init::folder::Folder;
use crate::cli::init::group::Group;

/// Turns `tests/parse.rs` into `--test parse`.
const FILES_TO_TARGETS: &str =
    r#"for file; do shift; set -- "$@" --test "$(basename "$file" .rs)"; done; "#;

/// Writes `name` as `[n]ame`. A name can also mean a dependency, while a glob matches only members.
const PACKAGE_AS_GLOB: &str = r#" -p "$(echo "${PACKAGE:-*}" | sed 's/^[a-z]/[&]/')""#;

/// Whether the workspace depends on a published version of one of its members.
fn has_namesakes(folder: &Folder) -> bool {
    let lock = folder.code("Cargo.lock");
    let packages: Vec<_> = lock
        .split("[[package]]\n")
        .map(|package| (package.lines().next(), package.contains("\nsource = ")))
        .collect();
    packages
        .windows(2)
        .any(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1)
}

pub fn read(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    let manifest = folder.data("Cargo.toml")?;
    if !folder.has("Cargo.toml") {
        return Ok(None);
    }
    let is_workspace = manifest.get("workspace").is_some();
    let (all, chosen) = if is_workspace {
        (
            " --workspace",
            if has_namesakes(folder) {
                PACKAGE_AS_GLOB
            } else {
                r#" -p "${PACKAGE:-*}""#
            },
        )
    } else {
        ("", "")
    };
    let test = Entry::standard(
        "test",
        &format!(r#"{FILES_TO_TARGETS}cargo test{chosen} "$@" ${{FILTER:+"$FILTER"}}"#),
    )
    .files("Files in a tests folder. For a module's own tests, use FILTER")
    .filter("Only tests whose path holds this");
    let mut entries = vec![
        Entry::standard("install", "cargo fetch").fetching(&["~/.cargo/credentials.toml"]),
        Entry::standard("build", &format!("cargo build{all}")),
        if is_workspace { test.package() } else { test },
        Entry::standard("format", "cargo fmt --all").fallback(),
        Entry::standard("typecheck", &format!("cargo check{all} --tests")).no_smoke(),
    ];
    let has_lints = ["/lints/clippy", "/workspace/lints/clippy"]
        .iter()
        .any(|place| manifest.pointer(place).is_some());
    if has_lints
        || folder.first(&["clippy.toml", ".clippy.toml"]).is_some()
        || folder.evidence.mentions("clippy")
    {
        let options = folder
            .evidence
            .arguments_of("clippy")
            .filter(|options| options.starts_with('-'));
        let options = options.map_or(format!("{all} --all-targets"), |options| {
            format!(" {options}")
        });
        entries.push(Entry::standard("lint", &format!("cargo clippy{options}")).fallback());
    }
    Ok(Some(Group {
        extra_path: vec!["~/.cargo/bin".into()],
        ..Group::new("Cargo.toml", "cargo", entries)
    }))
}

//! Go.

use crate::cli::init::entry::Entry;
use crate::cli::init::error::BuildFileError;
use crate::cli::init::folder::Folder;
use crate::cli::init::group::Group;

const GOLANGCI_FILES: [&str; 4] = [
    ".golangci.yml",
    ".golangci.yaml",
    ".golangci.toml",
    ".golangci.json",
];

/// A test file compiles only with its package, and a folder without `./` would be an import path.
const FILES_TO_PACKAGES: &str = r#"for path; do shift; [ -f "$path" ] && path=$(dirname "$path"); set -- "$@" "./${path#"$PWD"/}"; done; "#;

pub fn read(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    if !folder.has("go.mod") {
        return Ok(None);
    }
    let formatter = ["gofumpt", "goimports"]
        .into_iter()
        .find(|program| folder.evidence.mentions(program));
    let mut entries = vec![
        Entry::standard("install", "go mod download").fetching(&["~/.netrc"]),
        Entry::standard("build", "go build ./..."),
        Entry::standard(
            "test",
            &format!(r#"{FILES_TO_PACKAGES}go test ${{FILTER:+-run "$FILTER"}} "${{@:-./...}}""#),
        )
        .files("Folders, or files that stand for their package")
        .filter("Only tests that match this regex"),
        Entry::standard(
            "format",
            &formatter.map_or("go fmt ./...".into(), |program| format!("{program} -w .")),
        )
        .fallback(),
    ];
    let linters = [
        (
            folder.first(&GOLANGCI_FILES).is_some() || folder.evidence.mentions("golangci-lint"),
            "golangci-lint run",
        ),
        (folder.evidence.mentions("staticcheck"), "staticcheck ./..."),
        (folder.evidence.runs("go", "vet"), "go vet ./..."),
    ];
    let used = linters.into_iter().find(|(is_used, _)| *is_used);
    entries.extend(used.map(|(_, command)| Entry::standard("lint", command).fallback()));
    Ok(Some(Group {
        extra_path: vec!["~/go/bin".into()],
        ..Group::new("go.mod", "go", entries)
    }))
}

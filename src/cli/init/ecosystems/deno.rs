//! Deno. It fetches imports as it meets them, so its commands get the network.

use super::scripts::Scripts;
use crate::cli::init::entry::Entry;
use crate::cli::init::error::BuildFileError;
use crate::cli::init::folder::{Folder, strings};
use crate::cli::init::group::Group;
use crate::cli::init::test_runners;

/// What the sandbox keeps read-only.
const NOT_FORMATTED: [&str; 5] = [
    "mcp-cli*.json",
    ".mcp.json",
    ".vscode",
    ".claude",
    ".cursor",
];

pub fn read(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    // Beside an npm package's own scripts, the file is only there for publishing.
    let has_own_scripts = || {
        Ok::<_, BuildFileError>(
            folder
                .data("package.json")?
                .pointer("/scripts/test")
                .is_some(),
        )
    };
    let Some(file) = folder.first(&["deno.json", "deno.jsonc"]) else {
        return Ok(None);
    };
    if has_own_scripts()? {
        return Ok(None);
    }
    let config = folder.data(file)?;
    let scripts = Scripts::new(&config["tasks"], "deno task");
    let mut entries = scripts.entries(|_| false);
    scripts.single_out_runner(&mut entries, "", folder);
    if folder.files(4).any(|file| file.contains("test.")) {
        entries.extend(
            test_runners::test_entry(&["deno test -A".into()], "", folder).map(Entry::fallback),
        );
    }
    entries.push(Entry::standard("install", "deno install").fetching(&["~/.npmrc"]));
    entries.push(
        Entry::standard("typecheck", "deno check")
            .fallback()
            .no_smoke(),
    );
    let mut entries: Vec<_> = entries.into_iter().map(Entry::online).collect();
    // The option replaces the config's list.
    let ignored = [
        &strings(&config["fmt"]["exclude"])[..],
        &strings(&config["exclude"]),
        &NOT_FORMATTED,
    ]
    .concat()
    .join(",");
    entries.push(
        Entry::standard(
            "format",
            &format!("deno fmt --ignore={}", shell_words::quote(&ignored)),
        )
        .fallback(),
    );
    if config.get("lint").is_some() || folder.evidence.runs("deno", "lint") {
        entries.push(Entry::standard("lint", "deno lint").fallback());
    }
    Ok(Some(Group::new(file, "deno", entries)))
}

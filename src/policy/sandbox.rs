//! From a config's sandbox rules to real paths.

use std::path::{Path, PathBuf};

use crate::config::{SandboxRules, Snapshot};
use crate::paths::resolve;
use crate::process::Sandbox;
use crate::text::quote;

pub fn resolve_rules(snapshot: &Snapshot, rules: &SandboxRules) -> Result<Sandbox, String> {
    let root = resolve(snapshot.root()).unwrap_or_default();
    let place = |written: &String| {
        let is_relative = Path::new(written).is_relative() && !Path::new(written).starts_with("~");
        // A symlink named `target`, which the agent can plant, must not open up where it points.
        let path = resolve(&snapshot.expand(written))
            .filter(|path| !is_relative || path.starts_with(&root));
        path.ok_or_else(|| {
            format!(
                "{} leads outside the project. If that is meant, write it as an absolute path",
                quote(written)
            )
        })
    };
    let write: Vec<PathBuf> = rules.write.iter().map(place).collect::<Result<_, _>>()?;
    let mut read: Vec<PathBuf> = rules.read.iter().map(place).collect::<Result<_, _>>()?;
    for missing in write.iter().filter(|path| !path.exists()) {
        std::fs::create_dir_all(missing)
            .map_err(|error| format!("can't make {}: {error}", missing.display()))?;
    }
    let home = std::env::home_dir()
        .as_deref()
        .and_then(resolve)
        .unwrap_or_default();
    let stores = Sandbox::CREDENTIAL_STORES
        .iter()
        .map(|store| home.join(store));
    let stores = stores
        .filter(|store| store.exists())
        .filter_map(|store| store.canonicalize().ok());
    // Granting `~/.cargo` grants all of it. Granting `~` says nothing about `~/.ssh`.
    let is_granted = |store: &PathBuf| {
        write
            .iter()
            .any(|path| store.starts_with(path) && !home.starts_with(path))
    };
    let hidden: Vec<PathBuf> = stores.filter(|store| !is_granted(store)).collect();
    // The project may lie in a store, as in `~/.codex/worktrees`, or in a folder that can't be listed.
    read.extend(Some(root).filter(|root| !hidden.iter().any(|store| store.starts_with(root))));
    Ok(Sandbox {
        write,
        read,
        hidden,
        network: rules.network,
    })
}

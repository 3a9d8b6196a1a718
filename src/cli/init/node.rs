//! The scripts in `package.json`.

use serde_json::json;

use super::Folder;
use super::entry::{Entry, Group};
use super::judge::{Script, consequential};

const LOCK_FILES: [(&str, &str); 5] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
];

/// The package manager runs these by itself.
const HOOKS: [&str; 9] = [
    "prepare",
    "prepublishOnly",
    "prepack",
    "postpack",
    "preinstall",
    "install",
    "postinstall",
    "version",
    "prepublish",
];

pub fn package(folder: &Folder) -> Result<Option<Group>, String> {
    let Some(package) = folder.json("package.json")? else {
        return Ok(None);
    };
    // In a monorepo the lock file is at the top.
    let top = crate::repository::repository_root(&folder.0).unwrap_or(&folder.0);
    let mut folders = folder
        .0
        .ancestors()
        .take_while(|above| above.starts_with(top));
    let locked = folders.find_map(|above| {
        LOCK_FILES
            .into_iter()
            .find(|(lock, _)| above.join(lock).exists())
    });
    let declared = || {
        LOCK_FILES.into_iter().find(|(_, name)| {
            package["packageManager"]
                .as_str()
                .is_some_and(|text| text.starts_with(name))
        })
    };
    let manager = locked
        .or_else(declared)
        .map_or("npm", |(_, manager)| manager);
    let scripts = &package["scripts"];
    let is_hook = |name: &str| {
        HOOKS.contains(&name)
            || ["pre", "post"].iter().any(|when| {
                name.strip_prefix(when)
                    .is_some_and(|main| scripts.get(main).is_some())
            })
    };
    let bodies = || {
        scripts
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(name, body)| Some((name, body.as_str()?)))
    };
    let risky = consequential(bodies().map(|(name, body)| Script {
        name,
        needs: "",
        body,
    }));
    let mut entries = Vec::new();
    for (name, body) in bodies() {
        if is_hook(name)
            || name.starts_with(['-', '/', '#'])
            || body.trim().is_empty()
            || body.contains("no test specified")
        {
            continue;
        }
        let command = format!("{manager} run {}", shell_words::quote(name));
        let with_hooks = [&format!("pre{name}"), name, &format!("post{name}")]
            .map(|name| scripts[name].as_str().unwrap_or_default())
            .join("\n");
        let entry = if name == "test" {
            Entry::script(
                name,
                None,
                &format!(
                    r#"{command}{} "$@""#,
                    if manager == "npm" { " --" } else { "" }
                ),
                &with_hooks,
            )
            .argument(
                "FILTERS",
                "Test files, or parts of their names",
                json!({ "list": true }),
            )
            // Some runners go into watch mode without it.
            .with("envVars", json!({ "CI": "true" }))
        } else {
            Entry::script(name, None, &command, &with_hooks)
        };
        let leads_on = ["pre", "", "post"]
            .iter()
            .any(|when| risky.contains(format!("{when}{name}").as_str()));
        entries.push(entry.confirmed_if(leads_on));
    }
    Ok(Some(Group::new("package.json", manager, entries)))
}

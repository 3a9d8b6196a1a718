//! `package.json`, with npm, pnpm, Yarn or Bun.

use serde_json::{Value, json};

use super::scripts::Scripts;
use crate::cli::init::entry::Entry;
use crate::cli::init::error::BuildFileError;
use crate::cli::init::folder::Folder;
use crate::cli::init::group::Group;
use crate::cli::init::test_runners;

struct Manager {
    name: &'static str,
    locks: &'static [&'static str],
    /// Starts a program of a dependency.
    exec: &'static str,
    /// Runs the script SCRIPT in every package of a workspace, or in the package PACKAGE.
    in_all: &'static str,
    in_one: &'static str,
}

#[rustfmt::skip]
const MANAGERS: [Manager; 4] = [
    Manager { name: "pnpm", locks: &["pnpm-lock.yaml", "pnpm-workspace.yaml"], exec: "pnpm exec",
        in_all: "pnpm -r run SCRIPT", in_one: r#"pnpm --filter "$PACKAGE" --fail-if-no-match run SCRIPT"# },
    Manager { name: "yarn", locks: &["yarn.lock"], exec: "yarn run",
        in_all: "yarn workspaces foreach -At run SCRIPT", in_one: r#"yarn workspace "$PACKAGE" run SCRIPT"# },
    Manager { name: "bun", locks: &["bun.lock", "bun.lockb"], exec: "bun run",
        in_all: "bun run --filter '*' SCRIPT", in_one: r#"bun run --filter "$PACKAGE" SCRIPT"# },
    Manager { name: "npm", locks: &["package-lock.json"], exec: "npx --no --offline --",
        in_all: "npm run SCRIPT --workspaces --if-present --", in_one: r#"npm run SCRIPT -w "$PACKAGE" --"# },
];

/// Where the version that `packageManager` pins is downloaded to. They hold programs, so they are no `caches`.
const PNPM_VERSIONS: &str = if cfg!(target_os = "macos") {
    "~/Library/pnpm/.tools/"
} else {
    "~/.local/share/pnpm/.tools/"
};
const COREPACK_VERSIONS: &str = "~/.cache/node/corepack/";

/// The package manager runs these by itself.
const HOOKS: &str = "prepare prepublishOnly prepack postpack preinstall install postinstall version preversion postversion prepublish";

/// What the sandbox keeps read-only, as patterns that these formatters take.
const NOT_FORMATTED: &str =
    "'!mcp-cli*.json' '!.{vscode,claude,cursor,gemini,codex}/**' '!.mcp.json' '!.github/copilot-*'";
const FORMATTERS: [&str; 2] = ["prettier", "oxfmt"];

/// For a project that depends on one of these, and has no script for it: the package, the tool and its command.
#[rustfmt::skip]
const TOOLS: [(&str, &str, &str); 9] = [
    ("xo", "lint", "xo"), ("standard", "lint", "standard"), ("eslint", "lint", "eslint ."), ("oxlint", "lint", "oxlint"),
    ("@biomejs/biome", "lint", "biome lint"), ("prettier", "format", "prettier --write ."), ("oxfmt", "format", "oxfmt ."),
    ("tsd", "typecheck", "tsd"), ("typescript", "typecheck", "tsc --noEmit"),
];

pub fn read(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    let package = folder.data("package.json")?;
    if package.is_null() {
        return Ok(None);
    }
    let manager = manager_of(folder, &package);
    let scripts = Scripts::new(&package["scripts"], &format!("{} run", manager.name));
    let mut entries = scripts.entries(|name| HOOKS.split(' ').any(|hook| hook == name));
    entries
        .iter_mut()
        .for_each(|entry| spare_guarded_files(entry, &scripts, manager));
    scripts.single_out_runner(&mut entries, manager.exec, folder);
    if package.get("workspaces").is_some() || folder.has("pnpm-workspace.yaml") {
        add_members_scripts(&mut entries, folder, manager);
    }
    if manager.name == "bun" && folder.files(4).any(|file| file.contains(".test.")) {
        entries.extend(
            test_runners::test_entry(&["bun test".into()], "", folder).map(Entry::fallback),
        );
    }
    for entry in entries
        .iter_mut()
        .filter(|entry| entry.name.starts_with("test") && !entry.fields.contains_key("background"))
    {
        // Some runners go into watch mode without it.
        entry
            .fields
            .insert("envVars".into(), json!({ "CI": "true" }));
    }
    add_unscripted_tools(&mut entries, &package, &scripts, folder, manager);
    if !entries.is_empty() {
        let credentials: &[_] = if manager.name == "yarn" {
            &["~/.npmrc", "~/.yarnrc.yml"]
        } else {
            &["~/.npmrc"]
        };
        let mut install =
            Entry::standard("install", &format!("{} install", manager.name)).fetching(credentials);
        if package.get("packageManager").is_some() && matches!(manager.name, "pnpm" | "yarn") {
            install.fields["sandbox"]["write"] = json!([".", PNPM_VERSIONS, COREPACK_VERSIONS]);
        }
        entries.push(install);
    }
    Ok(Some(Group::new("package.json", manager.name, entries)))
}

/// Where the test script runs the tool, it is run in the same way. Otherwise it may not pass, so it is no smoke case.
fn add_unscripted_tools(
    entries: &mut Vec<Entry>,
    package: &Value,
    scripts: &Scripts,
    folder: &Folder,
    manager: &Manager,
) {
    let steps = scripts.steps("test");
    let mut given = Vec::new();
    for (dependency, name, usual) in TOOLS {
        let program = usual.split(' ').next();
        let is_used = package["devDependencies"].get(dependency).is_some()
            && (dependency != "typescript" || folder.has("tsconfig.json"));
        if !is_used || given.contains(&name) {
            continue;
        }
        given.push(name);
        let entry = |command: &str| {
            Entry::standard(name, &format!("{} {command}", manager.exec)).fallback()
        };
        entries.push(
            match steps.iter().find(|step| step.split(' ').next() == program) {
                _ if name == "format" => entry(&format!("{usual} {NOT_FORMATTED}")),
                Some(step) => entry(step),
                None => entry(usual).no_smoke(),
            },
        );
    }
}

fn manager_of(folder: &Folder, package: &Value) -> &'static Manager {
    // In a monorepo the lock file is at the top.
    let top = crate::repository::repository_root(&folder.path).unwrap_or(&folder.path);
    let mut folders = folder
        .path
        .ancestors()
        .take_while(|above| above.starts_with(top));
    let locked = folders.find_map(|above| {
        MANAGERS
            .iter()
            .find(|manager| manager.locks.iter().any(|lock| above.join(lock).exists()))
    });
    let declared = package["packageManager"].as_str().and_then(|text| {
        MANAGERS
            .iter()
            .find(|manager| text.starts_with(manager.name))
    });
    declared.or(locked).unwrap_or(&MANAGERS[3])
}

/// Extra arguments reach a script's last command, so this works where the formatter comes last.
fn spare_guarded_files(entry: &mut Entry, scripts: &Scripts, manager: &Manager) {
    let last = scripts
        .body(&entry.name)
        .and_then(|body| body.rsplit("&&").next())
        .unwrap_or_default();
    let words: Vec<_> = last
        .split_whitespace()
        .map(|word| word.trim_matches(['"', '\'']))
        .collect();
    let covers_all = words
        .iter()
        .any(|word| *word == "." || word.starts_with("**") || word.starts_with("./**"));
    if covers_all
        && words
            .first()
            .is_some_and(|program| FORMATTERS.contains(program))
    {
        let dashes = if manager.name == "npm" { " --" } else { "" };
        entry.fields["command"] = format!("{}{dashes} {NOT_FORMATTED}", entry.command()).into();
    }
}

/// For the standard scripts that the workspace's packages have, and its top lacks.
fn add_members_scripts(entries: &mut Vec<Entry>, folder: &Folder, manager: &Manager) {
    let mut members = Vec::new();
    for file in folder
        .files(4)
        .filter(|file| file.ends_with("/package.json"))
    {
        // A test's fixture may be broken on purpose.
        members.push(Scripts::new(
            &folder.data(&file).unwrap_or_default()["scripts"],
            "",
        ));
    }
    let is_classic_yarn = manager.name == "yarn" && !folder.has(".yarnrc.yml");
    let in_all = if is_classic_yarn {
        "yarn workspaces run SCRIPT"
    } else {
        manager.in_all
    };
    for name in ["build", "test", "lint", "format", "typecheck"] {
        let having: Vec<_> = members
            .iter()
            .filter(|scripts| scripts.body(name).is_some())
            .collect();
        let is_risky = having
            .iter()
            .flat_map(|scripts| scripts.entries(|other| other != name))
            .any(|entry| entry.has_consequences);
        let own = entries.iter().position(|entry| entry.name == name);
        let takes_arguments =
            own.is_some_and(|place| entries[place].fields.contains_key("arguments"));
        if having.is_empty() || is_risky || own.is_some() && (name != "test" || takes_arguments) {
            continue;
        }
        let in_all = own.map_or(in_all.replace("SCRIPT", name), |place| {
            entries.remove(place).command().into()
        });
        entries.push(if name == "test" {
            workspace_test(&having, &in_all, manager)
        } else {
            Entry::standard(name, in_all.trim_end_matches(" --"))
        });
    }
}

fn workspace_test(members: &[&Scripts], in_all: &str, manager: &Manager) -> Entry {
    let option_of = |scripts: &&Scripts| {
        test_runners::find(scripts.body("test")?.rsplit("&&").next()?)?
            .0
            .filter
    };
    let option = option_of(&members[0]).filter(|first| {
        members
            .iter()
            .all(|scripts| option_of(scripts) == Some(first))
    });
    let passed = option.map_or(String::new(), |option| {
        format!(r#" ${{FILTER:+{option} "$FILTER"}} "$@""#)
    });
    let (in_one, in_all) = (
        manager.in_one.replace("SCRIPT", "test"),
        in_all.trim_end_matches(" --"),
    );
    let command = format!(r#"if [ -n "$PACKAGE" ]; then {in_one}{passed}; else {in_all}; fi"#);
    let entry = Entry::standard("test", &command).package();
    match option {
        Some(_) => entry
            .files("With PACKAGE: files, from its folder")
            .filter("With PACKAGE: only tests whose name matches this"),
        None => entry,
    }
}

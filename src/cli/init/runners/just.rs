//! justfiles.

use serde_json::json;

use super::rule::{Rule, rules, with_included};
use crate::cli::init::entry::Entry;
use crate::cli::init::error::BuildFileError;
use crate::cli::init::folder::{Folder, pattern};
use crate::cli::init::group::Group;
use crate::cli::init::judge::{Script, consequential};

const PARAMETER: &str =
    r#"\s+([+*]?)\$?([A-Za-z_][\w-]*)(\s*=\s*(?:'[^']*'|"[^"]*"|`[^`]*`|\([^)]*\)|[\w-]+))?"#;

pub fn read(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    let Some(file) = folder.first(&["justfile", "Justfile", ".justfile"]) else {
        return Ok(None);
    };
    let (text, mut skipped) = with_included(
        folder,
        file,
        &pattern(r#"(?m)^import\??\s+['"](.+?)['"].*$"#),
    )?;
    let text = pattern(r#"(?s):=\s*(?:'''.*?'''|""".*?"""|```.*?```)"#).replace_all(&text, ":= ''");
    skipped.extend(
        pattern(r"(?m)^mod\??\s+([\w-]+)")
            .captures_iter(&text)
            .map(|found| format!("{}::*", &found[1])),
    );
    let header = pattern(&format!(
        r"^@?([A-Za-z_][\w-]*)((?:{PARAMETER})*)\s*:(?:$|[^=])"
    ));
    let rules = rules(&text);
    let recipes = rules.iter().filter(|rule| !rule.is_for_another_system());
    let recipes: Vec<_> = recipes
        .filter_map(|rule| Some((rule, header.captures(rule.header)?)))
        .collect();
    let risky = consequential(recipes.iter().map(|(rule, found)| Script {
        name: &found[1],
        needs: &rule.header[found.get(2).map_or(0, |parameters| parameters.end())..].trim_start()
            [1..],
        body: &rule.body,
    }));
    let is_public = |rule: &Rule, name: &str| {
        name != "default" && !name.starts_with('_') && rule.attribute("private").is_none()
    };
    let mut entries = Vec::new();
    for (rule, found) in recipes
        .iter()
        .filter(|(rule, found)| is_public(rule, &found[1]))
    {
        let mut entry = recipe(rule, &found[1], &found[2]);
        entry.has_consequences |= risky.contains(&found[1]);
        entries.push(entry);
    }
    Ok(Some(Group {
        skipped,
        ..Group::new(file, "just", entries)
    }))
}

fn recipe(rule: &Rule, recipe: &str, parameters: &str) -> Entry {
    let asks = rule.attribute("confirm").is_some();
    let mut command = format!("just {}{recipe}", if asks { "--yes " } else { "" });
    let mut entry = Entry::script(recipe, rule.comment(), &command, &rule.body);
    for parameter in pattern(PARAMETER).captures_iter(parameters) {
        let name = format!("ARG_{}", parameter[2].to_uppercase().replace('-', "_"));
        let (is_list, is_optional) = (
            !parameter[1].is_empty(),
            &parameter[1] == "*" || parameter.get(3).is_some(),
        );
        // just pastes a value into the recipe's shell text, so only harmless characters may pass.
        let mut rules = json!({ "pattern": "[A-Za-z0-9_./:@-]+", "optional": is_optional });
        let option = rule.option_for(&parameter[2]);
        command += &match &option {
            Some((option, false)) => {
                rules = json!({ "type": "boolean", "flag": option });
                format!(" ${name}")
            }
            Some((option, true)) => format!(r#" ${{{name}:+{option} "${name}"}}"#),
            None if is_list => {
                rules["list"] = true.into();
                r#" "$@""#.into()
            }
            None if is_optional => format!(r#" ${{{name}:+"${name}"}}"#),
            None => format!(r#" "${name}""#),
        };
        entry = entry.argument(&name, &format!("The recipe's `{}`", &parameter[2]), rules);
        // Arguments go by position, so a later one could take an absent one's place.
        if is_optional && option.is_none() {
            break;
        }
    }
    let entry = entry.with("command", command);
    if asks { entry.risk("confirm") } else { entry }
}

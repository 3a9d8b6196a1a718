//! just, make, compose and git.

use std::env::consts::{FAMILY, OS};

use regex::Regex;
use serde_json::json;

use super::Folder;
use super::entry::{Entry, Group};
use super::judge::{Script, consequential};

/// A recipe or rule: the line that opens it, the lines just above, and its indented body.
struct Rule<'a> {
    header: &'a str,
    above: Vec<&'a str>,
    body: String,
}

impl Rule<'_> {
    fn comment(&self) -> Option<&str> {
        let above = self
            .above
            .iter()
            .rev()
            .find(|line| line.starts_with('#'))
            .map(|line| line.trim_start_matches('#'));
        self.header
            .split_once("##")
            .map(|(_, text)| text)
            .or(self.attribute("doc"))
            .or(above)
            .map(str::trim)
            .filter(|text| text.contains(char::is_alphabetic))
    }

    /// The argument of one of just's attributes, as in `[doc('text')]`; empty if it has none.
    fn attribute(&self, name: &str) -> Option<&str> {
        let lists = self
            .above
            .iter()
            .filter_map(|line| line.strip_prefix('[')?.strip_suffix(']'));
        let mut starts = lists.flat_map(|list| {
            list.match_indices(',')
                .map(|(at, _)| &list[at + 1..])
                .chain([list])
        });
        let ends_name = |rest: &&str| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '-');
        let rest =
            starts.find_map(|start| start.trim_start().strip_prefix(name).filter(ends_name))?;
        Some(rest.split(['\'', '"']).nth(1).unwrap_or_default())
    }

    fn is_for_another_system(&self) -> bool {
        let is_for = |system: &str| self.attribute(system).is_some();
        ["linux", "macos", "windows", "unix"]
            .into_iter()
            .any(is_for)
            && ![OS, FAMILY].into_iter().any(is_for)
    }
}

fn rules(text: &str) -> Vec<Rule<'_>> {
    let (mut rules, mut above) = (Vec::<Rule>::new(), Vec::new());
    // make's conditionals can stand in the middle of a recipe.
    let conditional = pattern(r"^(?:ifn?(?:eq|def)|else|endif)(?:$|[\s(])");
    for line in text
        .lines()
        .map(str::trim_end)
        .filter(|line| !conditional.is_match(line))
    {
        if line.is_empty() {
            above.clear();
        } else if line.starts_with([' ', '\t']) {
            if let Some(rule) = rules.last_mut() {
                rule.body
                    .extend([line.trim_start().trim_start_matches(['@', '-']), "\n"]);
            }
            above.clear();
        } else if line.starts_with(['#', '[']) || line.starts_with(".PHONY") {
            above.push(line);
        } else {
            rules.push(Rule {
                header: line,
                above: std::mem::take(&mut above),
                body: String::new(),
            });
        }
    }
    rules
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

pub fn just(folder: &Folder) -> Result<Option<Group>, String> {
    let Some((file, text)) = folder.read(&["justfile", "Justfile", ".justfile"])? else {
        return Ok(None);
    };
    let parameter =
        r#"\s+([+*]?)\$?([A-Za-z_][\w-]*)(\s*=\s*(?:'[^']*'|"[^"]*"|`[^`]*`|\([^)]*\)|[\w-]+))?"#;
    let (header, parameter) = (
        pattern(&format!(
            r"^@?([A-Za-z_][\w-]*)((?:{parameter})*)\s*:(?:$|[^=])"
        )),
        pattern(parameter),
    );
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
        let asks = rule.attribute("confirm").is_some();
        let mut command = format!("just {}{}", if asks { "--yes " } else { "" }, &found[1]);
        let mut entry = Entry::script(&found[1], rule.comment(), &command, &rule.body);
        for parameter in parameter.captures_iter(&found[2]) {
            let name = format!("ARG_{}", parameter[2].to_uppercase().replace('-', "_"));
            let (is_list, is_optional) = (
                !parameter[1].is_empty(),
                &parameter[1] == "*" || parameter.get(3).is_some(),
            );
            // just pastes a value into the recipe's shell text, so only harmless characters may pass.
            let mut rules = json!({ "pattern": "[A-Za-z0-9_./:@-]+", "optional": is_optional });
            if is_list {
                rules["list"] = true.into();
            }
            command += &match (is_list, is_optional) {
                (true, _) => r#" "$@""#.into(),
                (_, true) => format!(r#" ${{{name}:+"${name}"}}"#),
                _ => format!(r#" "${name}""#),
            };
            entry = entry.argument(&name, &format!("The recipe's `{}`", &parameter[2]), rules);
            // Arguments go by position, so a later one could take an absent one's place.
            if is_optional {
                break;
            }
            entry = entry.without("smoke");
        }
        entries.push(
            entry
                .with("command", command)
                .confirmed_if(asks || risky.contains(&found[1])),
        );
    }
    Ok(Some(Group::new(file, "just", entries)))
}

pub fn make(folder: &Folder) -> Result<Option<Group>, String> {
    const USUAL: [&str; 8] = [
        "all", "build", "test", "check", "lint", "format", "fmt", "clean",
    ];
    let Some((file, text)) = folder.read(&["GNUmakefile", "makefile", "Makefile"])? else {
        return Ok(None);
    };
    let text = pattern(r"\\[ \t]*\r?\n\s*").replace_all(&text, " ");
    let phony = text
        .lines()
        .filter_map(|line| line.strip_prefix(".PHONY")?.split('#').next());
    let phony: Vec<_> = phony
        .flat_map(|names| names.split([':', ' ', '\t']))
        .collect();
    // Not `NAME := value`, nor `target: NAME = value`.
    let header = pattern(r"^([\w$][\w./$() -]*?)\s*::?([^=:#;]*)(?:$|[#;])");
    let (rules, mut targets) = (rules(&text), Vec::new());
    for (rule, found) in rules
        .iter()
        .filter_map(|rule| Some((rule, header.captures(rule.header)?)))
    {
        let (_, [names, needs]) = found.extract();
        targets.extend(names.split_whitespace().map(|name| (name, needs, rule)));
    }
    let risky = consequential(targets.iter().map(|&(name, needs, rule)| Script {
        name,
        needs,
        body: &rule.body,
    }));
    let mut entries = Vec::new();
    for &(name, _, rule) in targets
        .iter()
        .filter(|(name, ..)| *name != "help" && !name.contains(['$', '(']))
    {
        if phony.contains(&name) || USUAL.contains(&name) || rule.header.contains("##") {
            let entry = Entry::script(name, rule.comment(), &format!("make {name}"), &rule.body);
            entries.push(entry.confirmed_if(risky.contains(name)));
        }
    }
    if entries.is_empty() {
        let is_risky = targets
            .first()
            .is_some_and(|(name, ..)| risky.contains(name))
            || text.contains(".DEFAULT_GOAL") && !risky.is_empty();
        entries.push(
            Entry::new("build", "Make the default target", "make")
                .smoke()
                .confirmed_if(is_risky),
        );
    }
    Ok(Some(Group::new(file, "make", entries)))
}

pub fn compose(folder: &Folder) -> Result<Option<Group>, String> {
    let files = [
        "compose.yaml",
        "compose.yml",
        "docker-compose.yml",
        "docker-compose.yaml",
    ];
    let entries = vec![
        Entry::new(
            "compose_up",
            "Start the services, and wait until they are up",
            "docker compose up --detach --wait",
        ),
        Entry::new(
            "compose_ps",
            "Show the services' state",
            "docker compose ps",
        )
        .risk("readOnly"),
        Entry::new(
            "compose_logs",
            "Show the services' latest log lines",
            r#"docker compose logs --tail 200 ${SERVICE:+"$SERVICE"}"#,
        )
        .argument("SERVICE", "Show just this service", json!({}))
        .risk("readOnly"),
        Entry::new(
            "compose_down",
            "Stop the services and remove their containers",
            "docker compose down",
        )
        .risk("confirm"),
    ];
    Ok(files
        .into_iter()
        .find(|file| folder.has(file))
        .map(|file| Group::new(file, "docker", entries)))
}

pub fn git(folder: &Folder) -> Result<Option<Group>, String> {
    let entries = vec![
        Entry::new(
            "git_status",
            "Show the branch and the changed files",
            "git status --short --branch",
        )
        .risk("readOnly"),
        Entry::new(
            "git_diff",
            "Show the changes that aren't staged, or those that are",
            r#"git diff $STAGED -- "$@""#,
        )
        .argument(
            "STAGED",
            "Show the staged changes",
            json!({ "type": "boolean", "flag": "--staged" }),
        )
        .argument(
            "PATHS",
            "Only these paths",
            json!({ "type": "path", "list": true }),
        )
        .risk("readOnly"),
        Entry::new(
            "git_log",
            "Show the latest commits",
            r#"git log --oneline -n "$COUNT""#,
        )
        .argument(
            "COUNT",
            "How many",
            json!({ "type": "integer", "minimum": 1, "default": 20 }),
        )
        .risk("readOnly"),
    ];
    Ok(crate::repository::repository_root(&folder.0).map(|_| Group::new("git", "git", entries)))
}

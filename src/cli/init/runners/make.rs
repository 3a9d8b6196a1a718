//! Makefiles. They are read as text, as make would run `$(shell …)` to parse them.

use super::rule::{rules, with_included};
use crate::cli::init::entry::Entry;
use crate::cli::init::error::BuildFileError;
use crate::cli::init::folder::{Folder, pattern};
use crate::cli::init::group::Group;
use crate::cli::init::judge::{Script, consequential, has_word};

const USUAL: [&str; 9] = [
    "all", "build", "test", "tests", "check", "lint", "format", "fmt", "clean",
];

pub fn read(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    let Some(file) = folder.first(&["GNUmakefile", "makefile", "Makefile"]) else {
        return Ok(None);
    };
    let (text, unread) = with_included(
        folder,
        file,
        &pattern(r"(?m)^[-s]?include[ \t]+([^#\n]+?)[ \t]*$"),
    )?;
    let text = pattern(r"\\[ \t]*\n\s*").replace_all(&text, " ");
    let text =
        pattern(r"(?ms)^(?:(?:export|override)\s+)*define\s.*?^endef").replace_all(&text, "");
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
        let is_test_program = has_word(name, "test tests")
            && !name.contains('.')
            && [name, "$@"]
                .iter()
                .any(|out| rule.body.contains(&format!("-o {out}")));
        let mut entry = if is_test_program && !rule.body.lines().any(|line| line.starts_with("./"))
        {
            Entry::standard("test", &format!("make {name} && ./{name}")).fallback()
        } else if phony.contains(&name) || USUAL.contains(&name) || rule.header.contains("##") {
            Entry::script(name, rule.comment(), &format!("make {name}"), &rule.body)
        } else {
            continue;
        };
        entry.has_consequences |= risky.contains(name);
        entries.push(entry);
    }
    let has = |entries: &[Entry], name| entries.iter().position(|entry| entry.name == name);
    // GNU's name for the tests.
    if let (None, Some(check)) = (has(&entries, "test"), has(&entries, "check")) {
        entries[check].name = "test".into();
        entries[check].is_fallback = true;
    }
    // Most first targets that aren't files print help.
    if targets.first().is_some_and(|(name, ..)| {
        !phony.contains(name) && *name != "help" && !entries.iter().any(|entry| entry.name == *name)
    }) {
        let mut build = Entry::standard("build", "make").fallback();
        build.has_consequences =
            risky.contains(targets[0].0) || text.contains(".DEFAULT_GOAL") && !risky.is_empty();
        entries.push(build);
    }
    Ok(Some(Group {
        skipped: unread,
        ..Group::new(file, "make", entries)
    }))
}

//! The shape that Makefiles and justfiles share.

use std::env::consts::{FAMILY, OS};

use regex::{Captures, Regex};

use crate::cli::init::error::BuildFileError;
use crate::cli::init::folder::{Folder, pattern};

/// A recipe or rule: the line that opens it, the lines just above, and its indented body.
pub struct Rule<'a> {
    pub header: &'a str,
    above: Vec<&'a str>,
    pub body: String,
}

impl Rule<'_> {
    pub fn comment(&self) -> Option<&str> {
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
    pub fn attribute(&self, name: &str) -> Option<&str> {
        let lists = self
            .above
            .iter()
            .filter_map(|line| Some(line.strip_prefix('[')?.rsplit_once(']')?.0));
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

    /// The option that `[arg(…)]` makes of a parameter, and whether it takes a value.
    pub fn option_for(&self, parameter: &str) -> Option<(String, bool)> {
        let attribute = pattern(&format!(r#"\barg\(\s*['"]{parameter}['"]([^)]*)"#));
        let settings = self
            .above
            .iter()
            .find_map(|line| attribute.captures(line))?
            .get(1)?
            .as_str();
        let option = pattern(r#",\s*(long|short)\b(?:\s*=\s*['"]([\w-]+))?"#).captures(settings)?;
        let dashes = if &option[1] == "long" { "--" } else { "-" };
        let name = option.get(2).map_or(parameter, |name| name.as_str());
        Some((
            format!("{dashes}{name}"),
            !pattern(r",\s*value\s*=").is_match(settings),
        ))
    }

    pub fn is_for_another_system(&self) -> bool {
        let is_for = |system: &str| self.attribute(system).is_some();
        ["linux", "macos", "windows", "unix"]
            .into_iter()
            .any(is_for)
            && ![OS, FAMILY].into_iter().any(is_for)
    }
}

pub fn rules(text: &str) -> Vec<Rule<'_>> {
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

/// A file's text with that of the files it includes, and the names of those that couldn't be followed.
pub fn with_included(
    folder: &Folder,
    file: &str,
    directive: &Regex,
) -> Result<(String, Vec<String>), BuildFileError> {
    let own = folder.text(file)?;
    let is_readable = |name: &str| {
        !name.contains("..") && !name.starts_with('/') && folder.path.join(name).is_file()
    };
    let text = directive.replace_all(&own, |found: &Captures| {
        if is_readable(&found[1]) {
            format!("\n{}\n", folder.code(&found[1]))
        } else {
            found[0].into()
        }
    });
    let unread = directive
        .captures_iter(&text)
        .map(|found| format!("what is in {}", &found[1]))
        .collect();
    Ok((text.into(), unread))
}

//! Bundler and Rake. Their files are Ruby, so they are searched, not parsed.

use serde_json::json;

use crate::cli::init::entry::Entry;
use crate::cli::init::error::BuildFileError;
use crate::cli::init::folder::{Folder, pattern};
use crate::cli::init::group::Group;

/// The sandbox keeps the system's gems read-only, so missing ones go in the project.
const INSTALL: &str =
    "bundle check || { bundle config set --local path vendor/bundle && bundle install; }";

pub fn read(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    let sources: Vec<_> = ["Gemfile", "Rakefile"]
        .into_iter()
        .filter(|file| folder.has(file))
        .collect();
    if sources.is_empty() {
        return Ok(None);
    }
    let (rakefile, exec) = (
        folder.code("Rakefile"),
        if folder.has("Gemfile") {
            "bundle exec "
        } else {
            ""
        },
    );
    let gemspecs = folder
        .files(1)
        .filter(|file| file.ends_with(".gemspec") || file == "Gemfile");
    let gems: String = gemspecs.map(|file| folder.code(&file)).collect();
    let mut entries: Vec<_> = test(folder, &rakefile, exec).into_iter().collect();
    let described =
        pattern(r#"(?m)^desc\s*\(?["'](.*)["']\)?\s*\ntask\s*\(?\s*(?:["']([\w:-]+)|:?(\w+))"#);
    for found in described.captures_iter(&rakefile) {
        let name = found
            .get(2)
            .or(found.get(3))
            .map_or("", |name| name.as_str());

        if name != "default" && !entries.iter().any(|entry| entry.name == name) {
            let mut entry = Entry::script(name, Some(&found[1]), &format!("{exec}rake {name}"), "");
            entry.has_consequences |= name.contains("release");
            entries.push(entry);
        }
    }
    let linter = [
        ("standard", "standardrb", ".standard.yml", "--fix"),
        ("rubocop", "rubocop", ".rubocop.yml", "-a"),
    ]
    .into_iter()
    .find(|(_, _, config, _)| folder.has(config));
    if let Some((gem, program, _, fix)) = linter {
        let exec = if gems.contains(gem) { exec } else { "" };
        entries.push(Entry::standard("lint", &format!("{exec}{program}")).fallback());
        entries.push(Entry::standard("format", &format!("{exec}{program} {fix}")).fallback());
    }
    if rakefile.contains("bundler/gem_tasks") {
        entries.push(
            Entry::standard("build", &format!("{exec}rake build"))
                .no_smoke()
                .fallback(),
        );
    }
    if folder.has("bin/rails") {
        entries.push(Entry::standard("dev", "bin/rails server").staying_up("Listening on"));
    }
    if folder.has("Gemfile") {
        entries.push(Entry::standard("install", INSTALL).fetching(&["~/.gem/credentials"]));
    }
    Ok(Some(Group::new(&sources.join(", "), "rake", entries)))
}

fn test(folder: &Folder, rakefile: &str, exec: &str) -> Option<Entry> {
    let with_arguments = |command: &str| {
        Entry::standard("test", command)
            .files("Test files")
            .filter("Only tests whose name matches this")
    };
    if folder.has(".rspec")
        || folder
            .files(4)
            .any(|file| file.starts_with("spec/") && file.ends_with("_spec.rb"))
            && !rakefile.contains("TestTask")
    {
        return Some(with_arguments(&format!(
            r#"{exec}rspec ${{FILTER:+-e "$FILTER"}} "$@""#
        )));
    }
    if folder.has("bin/rails") {
        return Some(with_arguments(
            r#"bin/rails test ${FILTER:+-n "/$FILTER/"} "$@""#,
        ));
    }
    let found =
        pattern(r#"(Rake|Minitest)::TestTask\.(?:new|create)(?:[ (]*(?:["']([\w:]+)|:(\w+)))?"#)
            .captures(rakefile)?;
    let task = found
        .get(2)
        .or(found.get(3))
        .map_or("test", |name| name.as_str());
    // Rake pastes these into a shell line.
    let filter = |entry: Entry| {
        entry.argument(
            "FILTER",
            "Part of a test's name, with . for a space",
            json!({ "pattern": "[A-Za-z0-9_.:#-]+" }),
        )
    };
    Some(if &found[1] == "Minitest" {
        filter(Entry::standard(
            "test",
            &format!(r#"{exec}rake {task} ${{FILTER:+"N=/$FILTER/"}}"#),
        ))
    } else {
        let command = format!(
            r#"IFS=,; {exec}rake {task} ${{1:+"TEST={{$*}}"}} ${{FILTER:+"TESTOPTS=--name=/$FILTER/"}}"#
        );
        filter(Entry::standard("test", &command).files("Test files"))
    })
}

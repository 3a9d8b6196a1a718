//! What a project's own script does, going by its name and its text.

use std::collections::{HashMap, HashSet};

const CONSEQUENTIAL_NAMES: &str = "deploy publish release push upload promote rollback migrate destroy drop reset prune install uninstall eject";

#[rustfmt::skip]
const CONSEQUENTIAL_TEXTS: [&str; 15] = [
    " publish", " deploy", "git push", "docker push", "kubectl apply", "kubectl delete", "terraform apply",
    "helm upgrade", "twine upload", "gh-pages", "semantic-release", "sudo ", "migrate reset", "db push", "db:drop",
];

/// An `install` that does just one of these fetches dependencies, and changes nothing outside the project.
#[rustfmt::skip]
const FETCHES: [&str; 9] = [
    "npm install", "npm ci", "yarn install", "pip install", "poetry install", "uv sync", "bundle install",
    "composer install", "go mod ",
];

const STAYING_NAMES: &str = "dev start serve server preview storybook runserver";
const ENDING_NAMES: &str = "build test lint check typecheck tsc format generate clean";

/// Words that keep a command up, and what it prints once it is ready, where that is known.
const STAYING_TEXTS: [(&str, &str); 13] = [
    ("next dev", "Ready in"),
    ("astro dev", "Local"),
    ("vite dev", "Local:"),
    ("vite preview", "Local:"),
    ("http.server", "Serving HTTP"),
    ("--watch", ""),
    ("--watchAll", ""),
    ("nodemon", ""),
    ("vitest --ui", ""),
    ("cypress open", ""),
    ("prisma studio", ""),
    ("logs -f", ""),
    ("logs --follow", ""),
];

pub fn rewrites_files(body: &str) -> bool {
    body.split_whitespace()
        .any(|word| matches!(word, "--fix" | "--write"))
}

pub fn has_word(name: &str, among: &str) -> bool {
    let mut words = name.split(|c: char| !c.is_ascii_alphanumeric());
    words.any(|word| {
        among
            .split(' ')
            .any(|listed| listed.eq_ignore_ascii_case(word))
    })
}

pub fn has_consequences(name: &str, body: &str) -> bool {
    let only_builds = has_word(name, "build") && !has_word(name, "deploy publish push");
    let fetches =
        |line: &str| FETCHES.iter().any(|text| line.contains(text)) && !line.contains(" -g");
    let only_fetches = has_word(name, "install") && !body.is_empty() && body.lines().all(fetches);
    has_word(name, CONSEQUENTIAL_NAMES) && !only_builds && !only_fetches
        || CONSEQUENTIAL_TEXTS.iter().any(|text| body.contains(text))
}

/// For a script that stays up: what it prints once it is ready, which is empty if that isn't known.
pub fn readiness(name: &str, body: &str) -> Option<&'static str> {
    let words: Vec<_> = body.split_whitespace().collect();
    let spaced = format!(" {} ", words.join(" "));
    let says = |text: &str| spaced.contains(&format!(" {text} "));
    let is_vite =
        words.first() == Some(&"vite") && words.get(1).is_none_or(|next| next.starts_with('-'));
    let known = STAYING_TEXTS
        .iter()
        .find(|(text, _)| says(text))
        .map(|(_, ready)| *ready);
    let stays = has_word(name, "watch")
        || says("-w")
            && ["tsc", "rollup", "webpack", "sass", "tailwindcss"]
                .into_iter()
                .any(says)
        || has_word(name, STAYING_NAMES) && !has_word(name, ENDING_NAMES)
        || (says("compose up") || says("docker-compose up"))
            && !["-d", "--detach", "--wait"].into_iter().any(says);
    is_vite
        .then_some("Local:")
        .or(known)
        .or(stays.then_some(""))
}

/// A script, with the names of those that run before it.
pub struct Script<'a> {
    pub name: &'a str,
    pub needs: &'a str,
    pub body: &'a str,
}

/// The scripts that have consequences, or that lead to one that has.
pub fn consequential<'a>(scripts: impl Iterator<Item = Script<'a>>) -> HashSet<&'a str> {
    let (mut callers, mut found) = (HashMap::<&str, Vec<&str>>::new(), Vec::new());
    for Script { name, needs, body } in scripts {
        let calls = body
            .lines()
            .filter(|line| has_word(line, "make just task run yarn pnpm concurrently"))
            .chain([needs]);
        for called in calls.flat_map(|line| line.split([' ', '\t', '(', ')', ';', '"', '\'', '@']))
        {
            callers.entry(called).or_default().push(name);
        }
        // `push.o` is a file, not an act.
        found.extend(
            has_consequences(if name.contains(['.', '/']) { "" } else { name }, body)
                .then_some(name),
        );
    }
    let mut reached = HashSet::new();
    while let Some(name) = found.pop() {
        reached.insert(name);
        found.extend(callers.remove(name).into_iter().flatten());
    }
    reached
}

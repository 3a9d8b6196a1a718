//! Finding the test runner inside a script, so that files and a filter go to it and to nothing else.

use super::entry::Entry;
use super::folder::{Folder, pattern};
use super::judge::has_word;

pub struct Runner {
    /// The words that start it.
    words: &'static [&'static str],
    /// The option that picks tests by name, if it has one.
    pub filter: Option<&'static str>,
}

const fn runner(words: &'static [&'static str], filter: Option<&'static str>) -> Runner {
    Runner { words, filter }
}

const RUNNERS: [Runner; 13] = [
    runner(&["vitest"], Some("-t")),
    runner(&["jest"], Some("-t")),
    runner(&["react-scripts", "test"], Some("-t")),
    runner(&["mocha"], Some("--grep")),
    runner(&["ava"], Some("--match")),
    runner(&["playwright", "test"], Some("--grep")),
    runner(&["node", "--test"], Some("--test-name-pattern")),
    runner(&["tsx", "--test"], Some("--test-name-pattern")),
    runner(&["bun", "test"], Some("-t")),
    runner(&["deno", "test"], Some("--filter")),
    runner(&["phpunit"], Some("--filter")),
    runner(&["pest"], Some("--filter")),
    runner(&["tape"], None),
];

/// Their thresholds would fail a run of one file.
const COVERAGE_WRAPPERS: [&str; 2] = ["c8", "nyc"];

/// After these, a path is the option's value and not a test.
const OPTIONS_WITH_PATHS: &str = "-r --require -c --config --configuration --import --loader --file --project --dir --root \
    --rootDir --exclude --ignore --preload --bootstrap --cert --reporter -R --env-file --testsuite --setup";

/// Programs that are on the `PATH` already.
const RUNTIMES: [&str; 8] = ["node", "bun", "deno", "php", "npm", "npx", "pnpm", "yarn"];

/// The words of a command, with their quotes left on.
fn raw_words(command: &str) -> Vec<&str> {
    pattern(r#"(?:'[^']*'|"(?:\\.|[^"\\])*"|\S)+"#)
        .find_iter(command)
        .map(|word| word.as_str())
        .collect()
}

/// The runner in a simple command, and the place of its first word.
pub fn find(step: &str) -> Option<(&'static Runner, usize)> {
    let words = raw_words(step);
    if words
        .iter()
        .any(|word| word.starts_with(['|', '>', '<']) || word.ends_with(';'))
    {
        return None;
    }
    RUNNERS.iter().find_map(|runner| {
        let start = words
            .iter()
            .position(|word| word.rsplit('/').next() == Some(runner.words[0]))?;
        runner.words[1..]
            .iter()
            .all(|word| words[start..].contains(word))
            .then_some((runner, start))
    })
}

/// `steps` are the simple commands of a test script, and `exec` starts one of the project's own programs.
/// Of the other steps, only builds are kept: without them the tests would see stale code.
pub fn test_entry(steps: &[String], exec: &str, folder: &Folder) -> Option<Entry> {
    let (place, (runner, start)) = steps
        .iter()
        .enumerate()
        .find_map(|(place, step)| Some((place, find(step)?)))?;
    let is_build = |step: &&String| {
        has_word(step, "build compile tsc tsup rollup unbuild tshy generate")
            && !step.contains("--noEmit")
            || step.starts_with("cd ")
    };
    let builds = steps[..place]
        .iter()
        .filter(is_build)
        .map(|step| with_exec(&raw_words(step), exec) + " && ");
    let words = raw_words(&steps[place]);
    let wrapper = words[..start]
        .iter()
        .position(|word| COVERAGE_WRAPPERS.contains(word));
    let mut call = words[..wrapper.unwrap_or(start)].to_vec();
    let mut usual_files = Vec::new();
    for (index, &word) in words.iter().enumerate().skip(start) {
        let is_value = index > 0
            && OPTIONS_WITH_PATHS
                .split_whitespace()
                .any(|option| option == words[index - 1]);
        let is_path =
            word.contains(['/', '*']) || folder.has(word) && !runner.words.contains(&word);
        if index > start && is_path && !is_value && !word.starts_with('-') {
            usual_files.push(word);
        } else {
            call.push(word);
        }
    }
    // Coverage thresholds would fail a run of one file.
    call.retain(|word| *word != "--coverage");
    call.extend((runner.words == ["jest"]).then_some("--coverage=false"));
    let defaults = (!usual_files.is_empty())
        .then(|| format!("[ $# -gt 0 ] || set -- {}; ", usual_files.join(" ")));
    let filter = runner.filter.map_or(String::new(), |option| {
        format!(r#" ${{FILTER:+{option} "$FILTER"}}"#)
    });
    let before: String = defaults.into_iter().chain(builds).collect();
    let entry = Entry::standard(
        "test",
        &format!(r#"{before}{}{filter} "$@""#, with_exec(&call, exec)),
    )
    .files("Test files or folders");
    Some(if runner.filter.is_some() {
        entry.filter("Only tests whose name matches this")
    } else {
        entry
    })
}

fn with_exec(words: &[&str], exec: &str) -> String {
    let mut words = words.to_vec();
    let program = words
        .iter()
        .position(|word| !word.contains('='))
        .unwrap_or_default();
    let is_found = |word: &&str| RUNTIMES.contains(word) || word.contains('/') || *word == "cd";
    if !exec.is_empty() && !words.get(program).is_some_and(is_found) {
        words.insert(program, exec);
    }
    words.join(" ")
}

//! Recorded output of real tools, served again by a command that prints it.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Client, Project};

/// How much of each labelled line must be shown.
const LABEL_CHARACTERS: usize = 200;

#[derive(Deserialize)]
pub struct Recorded {
    pub id: String,
    pub log: String,
    #[serde(default = "failure")]
    pub exit: i32,
    /// What a reply must hold: one spelling from each list.
    #[serde(default)]
    needles: Vec<Vec<String>>,
    /// In place of needles: the lines that explain the failure.
    #[serde(default)]
    label: String,
}

fn failure() -> i32 {
    1
}

impl Recorded {
    /// Reads a file with one JSON object on each line.
    pub fn all_in(file: &Path) -> Vec<Self> {
        let text = std::fs::read_to_string(file)
            .unwrap_or_else(|error| panic!("can't read {}: {error}", file.display()));
        let runs = text.lines().map(serde_json::from_str);
        runs.collect::<Result<_, _>>().unwrap()
    }

    /// What the reply should hold, and doesn't. Spaces are ignored.
    pub fn missing_from(&self, reply: &str) -> Vec<String> {
        let reply = without_spaces(reply);
        let labelled = self.label.lines().map(|line| {
            let start: String = line.chars().take(LABEL_CHARACTERS).collect();
            vec![start]
        });
        let needles = self.needles.iter().cloned().chain(labelled);
        needles
            .filter(|spellings| !spellings.iter().any(|needle| holds(&reply, needle)))
            .map(|spellings| spellings[0].clone())
            .collect()
    }
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

fn holds(reply: &str, needle: &str) -> bool {
    let needle = without_spaces(needle);
    // `cart.c:19` is not in `cart.c:198`.
    let ends_with_place = needle.contains('.')
        && needle.ends_with(|c: char| c.is_ascii_digit())
        && needle
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .ends_with(':');
    reply.match_indices(&needle).any(|(at, _)| {
        !ends_with_place || !reply[at + needle.len()..].starts_with(|c: char| c.is_ascii_digit())
    })
}

pub struct Replayer {
    client: Client,
    project: Project,
}

impl Replayer {
    pub fn new(settings: Value) -> Self {
        let project = Project::one("cat log; exit $(cat code)", settings);
        Self {
            client: project.serve(),
            project,
        }
    }

    pub fn reply_to(&mut self, log: &str, exit: i32) -> String {
        self.project.write("log", log);
        self.project.write("code", (exit % 256).to_string());
        self.client.run("it").text
    }

    pub fn read(&mut self, run: &str, from_line: usize, to_line: usize) -> String {
        let range = json!({ "run": run, "fromLine": from_line, "toLine": to_line });
        self.client.call("read_output", range).ok()
    }
}

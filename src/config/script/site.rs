//! The words that a variable stands in, and the folders that they are used from.

use super::Script;
use super::meanings::{self, Effect, Meaning, Position};
use super::options::{Word, program_name};

/// Programs whose words are text, even one that is another program's name.
const TAKE_TEXT: [&str; 6] = ["echo", "printf", "grep", "egrep", "fgrep", "rg"];

/// Past this many ways through a script, the folder counts as unknown.
const MOST_ROUTES: usize = 16;

/// How many of a command's first words may name a program that the table knows.
const MOST_LEADING_WORDS: usize = 32;

/// The folders that have been changed to, in order, as written.
pub type Route = Vec<String>;

pub struct Site {
    /// The value is the whole word, and not a part of one.
    pub is_whole_word: bool,
    pub meanings: Vec<&'static Meaning>,
    pub routes: Vec<Route>,
}

impl Site {
    pub fn only_reads(&self) -> bool {
        self.meanings
            .iter()
            .any(|meaning| matches!(meaning.effect, Effect::OnlyReads))
    }
}

pub(super) fn takes_text(words: &[String]) -> bool {
    words
        .first()
        .is_some_and(|word| TAKE_TEXT.contains(&program_name(word).as_str()))
}

impl Script {
    /// Notes where variables stand in one simple command, or in a redirection's one word.
    pub(super) fn note_sites(&mut self, words: &[Word]) {
        let texts: Vec<String> = words.iter().map(|word| word.text.clone()).collect();
        let leading = if takes_text(&texts) {
            1
        } else {
            MOST_LEADING_WORDS
        };
        let programs: Vec<_> = texts
            .iter()
            .take(leading)
            .map(|text| program_name(text))
            .collect();
        let meanings_at = |index: usize, prefix: &str| {
            let before = programs.iter().enumerate().take(index);
            let found = before.flat_map(|(at, program)| {
                meanings::at(Position {
                    program,
                    between: &texts[at + 1..index],
                    prefix,
                })
            });
            found.collect::<Vec<_>>()
        };
        let mut routes = self.routes.clone();
        for (index, word) in words.iter().enumerate() {
            let prefix = word.text.split(['$', '`']).next().unwrap_or_default();
            let meanings = meanings_at(index, prefix);
            let changes_folder = meanings
                .iter()
                .any(|meaning| matches!(meaning.effect, Effect::ChangesFolder));
            for name in &word.variables {
                let mut routes = routes.clone();
                let folder = prefix
                    .rsplit('=')
                    .next()
                    .filter(|folder| folder.ends_with('/') && !folder.contains(':'));
                routes
                    .iter_mut()
                    .for_each(|route| route.extend(folder.map(String::from)));
                let site = Site {
                    is_whole_word: word.is_one_expansion(),
                    meanings: meanings.clone(),
                    routes,
                };
                self.sites.entry(name.clone()).or_default().push(site);
            }
            if changes_folder {
                routes
                    .iter_mut()
                    .for_each(|route| route.push(word.text.clone()));
            }
        }
    }

    pub(super) fn change_folder(&mut self, folder: &str) {
        self.routes
            .iter_mut()
            .for_each(|route| route.push(folder.into()));
    }

    /// Walks a part that may not run, or whose `cd` may not last.
    pub(super) fn perhaps<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.routes.clone();
        let result = walk(self);
        self.add_routes(before);
        result
    }

    /// Walks a part that runs in a shell of its own.
    pub(super) fn in_subshell<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.routes.clone();
        let result = walk(self);
        self.routes = before;
        result
    }

    pub(super) fn add_routes(&mut self, routes: Vec<Route>) {
        self.routes.extend(routes);
        self.routes.sort();
        self.routes.dedup();
        if self.routes.len() > MOST_ROUTES {
            self.routes = vec![vec!["$(unknown)".into()]];
        }
    }
}

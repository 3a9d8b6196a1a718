//! How a shell command uses its variables, as far as its own text shows.

mod foreign;
mod meanings;
mod options;
mod programs;
mod site;
mod walk;
mod words;

use std::collections::HashMap;

pub use meanings::Meaning;
pub use programs::SHELLS;
pub use site::{Route, Site};

/// The name that stands for `"$@"` and every positional parameter.
const POSITIONAL: &str = "@";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Use {
    /// Split into words, and matched against file names.
    pub unquoted: bool,
    /// Evaluated as arithmetic, where bash runs what it finds in a subscript.
    pub arithmetic: bool,
    /// Run, as a program or as part of a script.
    pub code: bool,
}

impl Use {
    const QUOTED: Self = Self {
        unquoted: false,
        arithmetic: false,
        code: false,
    };
    const UNQUOTED: Self = Self {
        unquoted: true,
        ..Self::QUOTED
    };
    const ARITHMETIC: Self = Self {
        arithmetic: true,
        ..Self::QUOTED
    };
    const CODE: Self = Self {
        code: true,
        ..Self::QUOTED
    };
    const ANYTHING: Self = Self {
        unquoted: true,
        ..Self::CODE
    };

    fn add(&mut self, other: Self) {
        self.unquoted |= other.unquoted;
        self.arithmetic |= other.arithmetic;
        self.code |= other.code;
    }
}

#[derive(Default)]
pub struct Script {
    uses: HashMap<String, Use>,
    /// For each variable, those that it is assigned to.
    copies: HashMap<String, Vec<String>>,
    /// What to assume of every variable, because of parts that couldn't be read.
    doubt: Use,
    /// Its shell takes `file` for the variable `FILE`.
    is_caseless: bool,
    /// Each pipeline's commands, and each command's words with their quotes removed.
    pub pipelines: Vec<Vec<Vec<String>>>,
    pub functions: Vec<String>,
    /// Syntax that only bash has, outside any script that is handed to another shell.
    pub bash_syntax: Vec<&'static str>,
    /// For each variable, the words that it stands in.
    sites: HashMap<String, Vec<Site>>,
    /// While walking: the variables whose values may be on standard input.
    stdin: Vec<String>,
    /// While walking: what the `sh -c` scripts of the current command may print.
    printed_by_shells: Vec<String>,
    /// While walking: each way in which the shell may have changed its folder so far.
    routes: Vec<Route>,
}

impl Script {
    pub fn analyze(text: &str) -> Self {
        let mut script = Self {
            routes: vec![Route::new()],
            ..Self::default()
        };
        script.walk_text(text, 0);
        script
    }

    /// Whether a part that couldn't be read may run any argument.
    pub fn may_run_anything(&self) -> bool {
        self.doubt.code
    }

    pub fn is_understood(&self) -> bool {
        self.doubt == Use::QUOTED
    }

    /// How the argument is used, under its own name or any that it is copied to.
    pub fn use_of(&self, argument: &super::Argument) -> Use {
        self.use_of_variable(Self::variable_of(argument))
    }

    pub fn use_of_variable(&self, variable: &str) -> Use {
        let mut total = self.doubt;
        for name in self.names_of(variable) {
            total.add(self.uses.get(name).copied().unwrap_or_default());
        }
        total
    }

    /// The words that the argument stands in, under any of its names.
    pub fn sites_of(&self, argument: &super::Argument) -> Vec<&Site> {
        self.names_of(Self::variable_of(argument))
            .into_iter()
            .filter_map(|name| self.sites.get(name))
            .flatten()
            .collect()
    }

    /// Programs that read something into any variable, whether or not the command names it.
    pub fn meanings_of_environment(&self) -> impl Iterator<Item = &'static Meaning> {
        let words = self
            .pipelines
            .iter()
            .flatten()
            .filter(|words| !site::takes_text(words))
            .flatten();
        words.flat_map(|word| meanings::of_environment(&options::program_name(word)))
    }

    fn names_of<'a>(&'a self, variable: &'a str) -> Vec<&'a str> {
        let mut names = vec![variable];

        let mut next = 0;
        while let Some(&name) = names.get(next) {
            let copies = self.copies.get(name).into_iter().flatten();
            for copy in copies.chain(self.other_spellings(name)) {
                if !names.contains(&copy.as_str()) {
                    names.push(copy);
                }
            }
            next += 1;
        }
        names
    }

    fn other_spellings<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a String> {
        let known = self
            .is_caseless
            .then(|| self.uses.keys().chain(self.copies.keys()));
        known
            .into_iter()
            .flatten()
            .filter(move |other| other.eq_ignore_ascii_case(name))
    }

    fn note_bash_syntax(&mut self, syntax: Option<&'static str>, depth: usize) {
        self.bash_syntax.extend(syntax.filter(|_| depth == 0));
    }

    /// Walks a part that reads `stdin`.
    fn reading<T>(&mut self, stdin: Vec<String>, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.stdin, stdin);
        let result = walk(self);
        self.stdin = outer;
        result
    }

    pub fn mentions(&self, argument: &super::Argument) -> bool {
        let names = self.names_of(Self::variable_of(argument));
        names.into_iter().any(|name| self.uses.contains_key(name))
    }

    fn variable_of(argument: &super::Argument) -> &str {
        if argument.list {
            POSITIONAL
        } else {
            &argument.name
        }
    }

    fn mark(&mut self, names: &[String], how: Use) {
        names
            .iter()
            .for_each(|name| self.uses.entry(name.clone()).or_default().add(how));
    }

    fn copy(&mut self, names: &[String], to: &str) {
        names
            .iter()
            .for_each(|name| self.copies.entry(name.clone()).or_default().push(to.into()));
    }
}

//! How a shell command uses its variables, as far as its own text shows.

mod options;
mod programs;
mod walk;
mod words;

use std::collections::HashMap;

pub use programs::SHELLS;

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
    /// Each pipeline's commands, and each command's words with their quotes removed.
    pub pipelines: Vec<Vec<Vec<String>>>,
    pub functions: Vec<String>,
}

impl Script {
    pub fn analyze(text: &str) -> Self {
        let walk = || {
            let mut script = Self::default();
            script.walk_text(text, 0);
            script
        };
        // The parser panics on a number too large for it, as in `2147483648>file`.
        std::panic::catch_unwind(walk).unwrap_or(Self {
            doubt: Use::ANYTHING,
            ..Self::default()
        })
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
        let mut names = vec![Self::variable_of(argument)];
        let (mut total, mut next) = (self.doubt, 0);
        while let Some(&name) = names.get(next) {
            total.add(self.uses.get(name).copied().unwrap_or_default());
            for copy in self.copies.get(name).into_iter().flatten() {
                if !names.contains(&copy.as_str()) {
                    names.push(copy);
                }
            }
            next += 1;
        }
        total
    }

    pub fn mentions(&self, argument: &super::Argument) -> bool {
        self.uses.contains_key(Self::variable_of(argument))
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

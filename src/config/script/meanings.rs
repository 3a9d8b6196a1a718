//! What particular programs make of a word, besides taking it as data.

pub struct Meaning {
    programs: &'static [&'static str],
    /// One of these must come before the word. Empty for any.
    subcommands: &'static [&'static str],
    place: Place,
    pub effect: Effect,
}

enum Place {
    /// The value begins a word.
    StartOfWord,
    /// The same, for the word right after the program's name.
    FirstWord,
    /// The value follows `NAME=` in a word.
    Assignment,
    AnyWord,
    /// In the word after one of these options.
    After(&'static [&'static str]),
    /// In the environment, where every argument is.
    Environment,
}

pub enum Effect {
    /// A value that begins with the text is read as what the words describe.
    StartingWith(&'static str, &'static str),
    /// The same for a value that holds any of the texts.
    Holding(&'static [&'static str], &'static str),
    /// Words after this one are paths from the folder that it names.
    ChangesFolder,
    /// The file that it names is not written to.
    OnlyReads,
}

const fn meaning(
    programs: &'static [&'static str],
    subcommands: &'static [&'static str],
    place: Place,
    effect: Effect,
) -> Meaning {
    Meaning {
        programs,
        subcommands,
        place,
        effect,
    }
}

const MAKE: &[&str] = &["make", "gmake"];
const SHELL_SYNTAX: &[&str] = &["$", "`", ";", "|", "&", "<", ">", "\n"];

#[rustfmt::skip]
const MEANINGS: &[Meaning] = &[
    meaning(MAKE, &[], Place::Environment, Effect::Holding(&["$(", "${"], "make would expand")),
    meaning(MAKE, &[], Place::Assignment, Effect::Holding(SHELL_SYNTAX, "make would paste into a shell line")),
    meaning(MAKE, &[], Place::StartOfWord, Effect::Holding(&["="], "would set one of make's variables")),
    meaning(&["just"], &[], Place::AnyWord, Effect::Holding(SHELL_SYNTAX, "just would paste into a shell line")),
    meaning(&["just"], &[], Place::FirstWord, Effect::Holding(&["="], "would set one of just's variables")),
    meaning(&["git"], &["push", "fetch", "pull"], Place::StartOfWord, Effect::StartingWith("+", "makes git force the update")),
    meaning(&["git"], &["push"], Place::StartOfWord, Effect::StartingWith(":", "makes git delete the ref")),
    meaning(&["cargo", "rustc", "rustdoc", "rustup"], &[], Place::FirstWord, Effect::StartingWith("+", "chooses the toolchain to run")),
    meaning(&["vi", "vim", "nvim", "ex", "less"], &[], Place::StartOfWord, Effect::StartingWith("+", "would be run as a command")),
    meaning(&["git", "make", "gmake", "ninja", "go", "env", "pnpm", "poetry"], &[], Place::After(&["-C"]), Effect::ChangesFolder),
    meaning(&["npm", "pnpm", "yarn", "bun", "uv", "env"], &[], Place::After(&["--prefix", "--dir", "--cwd", "--directory", "--chdir"]), Effect::ChangesFolder),
    meaning(&["git"], &["diff", "log", "show", "blame", "status", "grep", "ls-files", "add", "commit"], Place::AnyWord, Effect::OnlyReads),
    meaning(&["cat", "head", "tail", "wc", "grep", "rg", "ls", "diff", "jq"], &[], Place::AnyWord, Effect::OnlyReads),
];

/// Where a value stands in a command.
pub(super) struct Position<'a> {
    pub program: &'a str,
    /// The words between the program's name and the value's.
    pub between: &'a [String],
    /// The text before the value in its own word.
    pub prefix: &'a str,
}

pub(super) fn at(position: Position) -> Vec<&'static Meaning> {
    let Position {
        program,
        between,
        prefix,
    } = position;
    let applies = |meaning: &&Meaning| {
        let is_in_place = match meaning.place {
            Place::StartOfWord => prefix.is_empty(),
            Place::FirstWord => prefix.is_empty() && between.is_empty(),
            Place::Assignment => prefix.contains('='),
            Place::AnyWord => true,
            Place::After(options) => between
                .last()
                .is_some_and(|word| options.contains(&word.as_str())),
            Place::Environment => false,
        };
        let has_subcommand = meaning.subcommands.is_empty()
            || between
                .iter()
                .any(|word| meaning.subcommands.contains(&word.as_str()));
        meaning.programs.contains(&program) && is_in_place && has_subcommand
    };
    MEANINGS.iter().filter(applies).collect()
}

pub(super) fn of_environment(program: &str) -> Vec<&'static Meaning> {
    let applies = |meaning: &&Meaning| {
        matches!(meaning.place, Place::Environment) && meaning.programs.contains(&program)
    };
    MEANINGS.iter().filter(applies).collect()
}

impl Meaning {
    /// The part of `value` that would be more than data, and what would become of it.
    pub fn objection(&self, value: &str) -> Option<(&'static str, &'static str)> {
        match self.effect {
            Effect::StartingWith(start, outcome) => {
                value.starts_with(start).then_some((start, outcome))
            }
            Effect::Holding(parts, outcome) => parts
                .iter()
                .find(|part| value.contains(**part))
                .map(|part| (*part, outcome)),
            Effect::ChangesFolder | Effect::OnlyReads => None,
        }
    }
}

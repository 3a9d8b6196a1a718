//! Which words of a command are run, going by what well-known programs do with them.

use super::options::{Options, Word};
use super::{POSITIONAL, Script, Use};

/// The name that stands for whatever is piped to a function.
pub const STANDARD_INPUT: &str = "<";

pub const DECLARERS: [&str; 5] = ["export", "local", "declare", "typeset", "readonly"];

pub const SHELLS: [&str; 11] = [
    "sh", "bash", "dash", "zsh", "ksh", "mksh", "ash", "fish", "csh", "tcsh", "su",
];

/// What they print holds none of the text that they were given.
const SUMMARISERS: [&str; 6] = ["wc", "cksum", "md5sum", "sha1sum", "sha256sum", "shasum"];

/// They run the lines of their input in a shell.
const RUN_INPUT: [&str; 4] = ["at", "batch", "crontab", "parallel"];

/// The names by which a program is told to read its standard input as a file.
const INPUT_NAMES: [&str; 4] = ["-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"];

/// Their words are a script for the shell.
const EVALUATORS: [&str; 4] = ["eval", "trap", "alias", "watch"];

/// Programs that start another, with their options that take a value, and how many words come first.
const WRAPPERS: [(&str, &str, usize); 14] = [
    ("busybox", "", 0),
    ("exec", "a", 0),
    ("command", "", 0),
    ("builtin", "", 0),
    ("env", "uC", 0),
    ("nohup", "", 0),
    ("time", "fo", 0),
    ("nice", "n", 0),
    ("setsid", "", 0),
    ("stdbuf", "ioe", 0),
    ("sudo", "ugDhp", 0),
    ("doas", "u", 0),
    ("xargs", "adEILnPs", 0),
    ("timeout", "ks", 1),
];

/// After one of these, as in `docker exec` or `uv run`, a program's name is most likely started.
const LAUNCHES: [&str; 7] = ["exec", "run", "--", "-exec", "-execdir", "-ok", "-okdir"];

/// Interpreters, with their options that give a script, and the letters that take a value.
const INTERPRETERS: [(&[&str], &[&str], &str); 6] = [
    (&["python", "pythonw", "py", "pyw", "pypy"], &["c"], "cmWX"),
    (
        &["node", "nodejs", "bun", "tsx"],
        &["e", "p", "eval", "print"],
        "erC",
    ),
    (&["perl"], &["e", "E"], "eEIMm"),
    (&["ruby"], &["e"], "eCEIr"),
    (&["php"], &["r"], "cdfr"),
    (&["lua", "rscript", "osascript"], &["e"], "el"),
];

/// Interpreters for which all that follows some word, in any case, is the script.
const SCRIPT_FOLLOWS: [(&str, &[&str]); 2] = [
    ("deno", &["eval"]),
    ("cmd", &["/c", "//c", "/k", "//k", "/r", "//r"]),
];

/// Every word but a script's own arguments is part of a command, or an option that can give one.
const POWERSHELLS: [&str; 2] = ["pwsh", "powershell"];

const SEDS: [&str; 2] = ["sed", "gsed"];
const AWKS: [&str; 4] = ["awk", "gawk", "mawk", "nawk"];

/// Whether `program` runs some of its words, or its input, as code.
pub fn runs_code(program: &str) -> bool {
    let interpreters = INTERPRETERS.iter().flat_map(|interpreter| interpreter.0);
    let others = SHELLS
        .iter()
        .chain(&SEDS)
        .chain(&AWKS)
        .chain(&EVALUATORS)
        .chain(&POWERSHELLS)
        .chain(&["shell", "ssh", "source"]);
    interpreters
        .chain(others)
        .chain(SCRIPT_FOLLOWS.iter().map(|(name, _)| name))
        .any(|name| *name == program)
}

fn variables<'a>(words: impl IntoIterator<Item = &'a Word>) -> Vec<String> {
    words
        .into_iter()
        .flat_map(|word| word.variables.iter().cloned())
        .collect()
}

fn operands<'a>(words: &'a [Word], valued: &str) -> &'a [Word] {
    Options::read(words, valued).operands
}

/// The command that xargs runs: its input goes in place of the `-I` text, or else at the end.
fn with_input_of_xargs(options: &Options, input: &[String]) -> Vec<Word> {
    let mut words = options.operands.to_vec();
    if words.is_empty() {
        words.push(Word::new("echo", Vec::new()));
    }
    let given = options
        .given
        .iter()
        .find(|(name, _)| matches!(*name, "I" | "i" | "J" | "replace"));
    let placeholder = given.map(|(_, word)| match word {
        Some(word) => word
            .text
            .trim_start_matches("--replace=")
            .trim_start_matches("-I"),
        None => "{}",
    });
    match placeholder {
        Some(placeholder) => {
            for word in words
                .iter_mut()
                .filter(|word| word.text.contains(placeholder))
            {
                word.text = word.text.replace(placeholder, "${input}");
                word.variables.extend_from_slice(input);
            }
        }
        None => words.push(Word::new("${input}", input.to_vec())),
    }
    words
}

/// Which word is the file to run. Without `-File`, Windows PowerShell takes even a file for a command.
fn powershell_file(program: &str, words: &[Word]) -> Option<usize> {
    let is_short_for = |word: &Word, option: &str| {
        word.text.len() > 1 && option.starts_with(&word.text.to_ascii_lowercase())
    };
    let mut before_command = words
        .iter()
        .take_while(|word| !is_short_for(word, "-command"));
    let flag = before_command
        .clone()
        .position(|word| is_short_for(word, "-file"));
    let operand = before_command.position(|word| program == "pwsh" && word.text.ends_with(".ps1"));
    flag.map(|flag| flag + 1).or(operand)
}

/// The name that stands for what a function prints.
pub fn output_of(function: &str) -> String {
    format!("{function}()")
}

impl Script {
    /// Notes what one simple command runs, and returns the variables whose values it may print.
    /// Any program may print its words and its input.
    pub(super) fn run(&mut self, words: &[Word], input: Vec<String>, depth: usize) -> Vec<String> {
        self.note_sites(words);
        let mut printed = [variables(words), input.clone()].concat();
        let mut command = words;
        while let [first, rest @ ..] = command
            && let Some((name, valued, skipped)) =
                WRAPPERS.iter().find(|wrapper| wrapper.0 == first.program())
        {
            if *name == "command" && Options::read(rest, "").has(&["v", "V"]) {
                return printed;
            }
            if *name == "xargs" && !input.is_empty() {
                self.mark(&input, Use::UNQUOTED);
                let words = with_input_of_xargs(&Options::read(rest, valued), &input);
                return self.run(&words, Vec::new(), depth);
            }
            let rest = operands(rest, valued);
            let assigns = |word: &&Word| {
                word.text == "-"
                    || word
                        .text
                        .split_once('=')
                        .is_some_and(|(name, _)| !name.contains('$'))
            };
            command = rest
                .get(skipped + rest.iter().take_while(assigns).count()..)
                .unwrap_or_default();
        }
        let [program, rest @ ..] = command else {
            return Vec::new();
        };
        self.mark(&program.variables, Use::CODE);
        let (name, mut is_launched) = (program.program(), false);
        self.interpreter(&name, rest, Some(&input), depth);
        // An interpreter is looked for in the other words too, as any program may start one.
        let candidates = if super::site::takes_text(std::slice::from_ref(&name)) {
            &[]
        } else {
            rest
        };
        for (index, word) in candidates.iter().enumerate() {
            let (after, launches) = (&rest[index + 1..], LAUNCHES.contains(&word.text.as_str()));
            if word.variables.is_empty() || word.text.contains('/') {
                self.interpreter(&word.program(), after, is_launched.then_some(&input), depth);
            }
            if name == "find" && launches && word.text.starts_with('-') && word.text != "--" {
                self.mark(&variables(after.first()), Use::CODE);
            }
            is_launched |= launches;
        }
        match program.text.as_str() {
            "cd" | "pushd" => self.change_folder(
                operands(rest, "")
                    .first()
                    .map_or("~", |folder| &folder.text),
            ),
            "popd" => self.change_folder("-"),
            "printf" => {
                if let [option, name, values @ ..] = rest
                    && option.text == "-v"
                {
                    self.mark(&name.variables, Use::CODE);
                    self.copy(&variables(values), &name.text);
                }
            }
            name if SUMMARISERS.contains(&name) && variables(rest).is_empty() => printed.clear(),
            // With a pattern that has no group, it prints a length.
            "expr" if matches!(rest, [_, colon, pattern] if colon.text == ":" && !pattern.text.contains(['(', '$'])) => {
                printed.clear()
            }
            name if RUN_INPUT.contains(&name) => self.mark(&printed, Use::CODE),
            "make" | "gmake"
                if rest
                    .iter()
                    .any(|word| INPUT_NAMES.contains(&word.text.trim_start_matches("-f"))) =>
            {
                self.mark(&input, Use::CODE)
            }
            "mapfile" | "readarray" => {
                self.copy(&input, rest.last().map_or("MAPFILE", |name| &name.text))
            }
            name if EVALUATORS.contains(&name) => {
                printed.extend(self.inner_script(rest, &input, depth))
            }
            "ssh" => match operands(rest, "bcDEeFIiJLlmOopQRSWw")
                .get(1..)
                .unwrap_or_default()
            {
                [] => self.mark(&input, Use::CODE),
                remote => printed.extend(self.inner_script(remote, &input, depth)),
            },
            "." | "source" => {
                self.mark(&variables(rest.first()), Use::CODE);
                if rest
                    .first()
                    .is_none_or(|file| INPUT_NAMES.contains(&file.text.as_str()))
                {
                    self.mark(&input, Use::CODE);
                }
            }
            "let" => rest
                .iter()
                .for_each(|word| self.arithmetic(&word.text, depth)),
            "set" => self.copy(&variables(rest), POSITIONAL),
            // bash evaluates a subscript wherever it takes a variable's name.
            "unset" => self.mark(&variables(rest), Use::CODE),
            "test" | "[" => self.mark(
                &variables(
                    rest.windows(2)
                        .filter(|pair| pair[0].text == "-v")
                        .map(|pair| &pair[1]),
                ),
                Use::CODE,
            ),
            "read" => {
                self.copy(&input, "REPLY");
                for name in operands(rest, "dinNptu") {
                    self.mark(&name.variables, Use::CODE);
                    self.copy(&input, &name.text);
                }
            }
            name if DECLARERS.contains(&name) => {
                let as_integers = Options::read(rest, "").has(&["i"]);
                for word in operands(rest, "") {
                    let declared = word.text.split('=').next().unwrap_or_default();
                    self.mark(
                        &word.variables,
                        Use {
                            code: declared.contains('$'),
                            ..Use::QUOTED
                        },
                    );
                    self.mark(
                        &[declared.into()],
                        Use {
                            arithmetic: as_integers,
                            ..Use::QUOTED
                        },
                    );
                    self.copy(&word.variables, declared);
                }
            }
            name if self.functions.iter().any(|function| function == name) => {
                self.copy(&variables(rest), POSITIONAL);
                self.copy(&input, STANDARD_INPUT);
                printed.push(output_of(name));
            }
            _ => {}
        }
        printed.append(&mut self.printed_by_shells);
        printed.sort();
        printed.dedup();
        printed
    }

    /// `input` is `None` where `program` may be a mere word, and so only an option such as `-c` counts.
    fn interpreter(
        &mut self,
        program: &str,
        words: &[Word],
        input: Option<&[String]>,
        depth: usize,
    ) {
        let is_file = |word: &&Word| !INPUT_NAMES.contains(&word.text.as_str());
        let (scripts, operand, reads_input) = if SHELLS.contains(&program) || program == "shell" {
            // su takes its options after the user's name too.
            let start = words
                .iter()
                .position(|word| program == "su" && word.text == "-c")
                .unwrap_or(0);
            let options = Options::read(&words[start..], "oO");
            if let ([script, arguments @ ..], true) = (options.operands, options.has(&["c"])) {
                let printed = self.in_subshell(|this| {
                    this.inner_script(
                        std::slice::from_ref(script),
                        input.unwrap_or_default(),
                        depth,
                    )
                });
                self.printed_by_shells.extend(printed);
                return self.copy(&variables(arguments), POSITIONAL);
            }
            let file = options
                .operands
                .first()
                .filter(is_file)
                .filter(|_| !options.has(&["s"]));
            (Vec::new(), file, file.is_none())
        } else if let Some((_, names, valued)) =
            INTERPRETERS.iter().find(|known| known.0.contains(&program))
        {
            let mut options = Options::read(words, valued);
            // What follows `python -m` is the module's own.
            let module = options
                .given
                .iter()
                .position(|(name, _)| *name == "m" && program != "perl");
            options.given.truncate(module.unwrap_or(usize::MAX));
            let has_script = options.has(names)
                || module.is_some()
                || options.operands.first().filter(is_file).is_some();
            (options.values(names), None, !has_script)
        } else if let Some((_, marks)) = SCRIPT_FOLLOWS.iter().find(|known| known.0 == program) {
            (
                words
                    .iter()
                    .skip_while(|word| {
                        !marks
                            .iter()
                            .any(|mark| mark.eq_ignore_ascii_case(&word.text))
                    })
                    .collect(),
                None,
                false,
            )
        } else if POWERSHELLS.contains(&program) {
            let file = powershell_file(program, words);
            let through_file = file.map_or(words.len(), |file| words.len().min(file + 1));
            (
                words[..through_file].iter().collect(),
                None,
                file.is_none() && variables(words).is_empty(),
            )
        } else if SEDS.contains(&program) || AWKS.contains(&program) {
            let valued = if SEDS.contains(&program) {
                "efl"
            } else {
                "efvF"
            };
            // Their options may follow operands, such as the empty one of BSD's `sed -i ''`.
            let runs = std::iter::successors(Some(Options::read(words, valued)), |options| {
                Some(Options::read(options.operands.get(1..)?, valued))
            });
            let runs: Vec<_> = runs.collect();
            let scripts: Vec<_> = runs
                .iter()
                .flat_map(|run| run.values(&["e", "f", "expression", "file"]))
                .collect();
            let first = runs
                .iter()
                .filter_map(|run| run.operands.first())
                .find(|word| !word.text.is_empty());
            let operand = first.filter(|_| scripts.is_empty());
            let reads_script = scripts.iter().any(|script| !is_file(script));
            (scripts, operand, reads_script)
        } else {
            return;
        };
        self.mark(
            &variables(
                scripts
                    .into_iter()
                    .chain(operand.filter(|_| input.is_some())),
            ),
            Use::CODE,
        );
        if let Some(input) = input.filter(|_| reads_input) {
            self.mark(input, Use::CODE);
        }
    }

    /// The outer shell splices its variables into the text; the inner one then expands its own.
    fn inner_script(&mut self, words: &[Word], input: &[String], depth: usize) -> Vec<String> {
        self.mark(&variables(words), Use::CODE);
        let text = words
            .iter()
            .map(|word| word.text.as_str())
            .collect::<Vec<_>>()
            .join(" ");
        if !text.contains(['$', '`']) && input.is_empty() {
            return Vec::new();
        }
        let known = self.pipelines.len();
        let printed = self.reading(input.to_vec(), |this| this.walk_text(&text, depth + 1));
        self.pipelines.truncate(known);
        printed
    }
}

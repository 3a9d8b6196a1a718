//! Which words of a command are run, going by what well-known programs do with them.

use super::{POSITIONAL, Script, Use};

/// The name that stands for whatever is piped to a `read`.
pub const STANDARD_INPUT: &str = "<";

pub const DECLARERS: [&str; 5] = ["export", "local", "declare", "typeset", "readonly"];

pub const SHELLS: [&str; 7] = ["sh", "bash", "dash", "zsh", "ksh", "ash", "su"];

/// Programs that start another, with their options that take a value, and how many words come first.
const WRAPPERS: [(&str, &str, usize); 13] = [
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

/// Programs whose words are text, even one that is an interpreter's name.
const TAKE_TEXT: [&str; 6] = ["echo", "printf", "grep", "egrep", "fgrep", "rg"];

/// Interpreters, with the short and long options whose value is a script.
const INTERPRETERS: [(&str, &str, &[&str]); 11] = [
    ("python", "c", &[]),
    ("node", "ep", &["--eval", "--print"]),
    ("bun", "ep", &["--eval", "--print"]),
    ("deno", "", &["eval"]),
    ("perl", "eE", &[]),
    ("ruby", "e", &[]),
    ("php", "r", &[]),
    ("lua", "e", &[]),
    ("Rscript", "e", &[]),
    ("osascript", "e", &[]),
    ("pwsh", "c", &["-Command"]),
];

pub struct Word {
    /// Without its quotes.
    pub text: String,
    variables: Vec<String>,
}

impl Word {
    pub fn new(written: &str, variables: Vec<String>) -> Self {
        let whole = shell_words::split(written).ok().and_then(|mut words| words.pop().filter(|_| words.is_empty()));
        Self { text: whole.unwrap_or_else(|| written.into()), variables }
    }

    /// `/usr/bin/python3.12` is `python`.
    fn program(&self) -> &str {
        let file = self.text.rsplit('/').next().unwrap_or_default();
        file.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
    }

    fn is_option(&self) -> bool {
        self.text.starts_with('-')
    }

    /// Whether this is a cluster of short options that holds one of `letters`.
    fn has_option(&self, letters: &str) -> bool {
        let cluster = self.text.strip_prefix('-').unwrap_or_default();
        cluster.chars().take_while(char::is_ascii_alphanumeric).any(|letter| letters.contains(letter))
    }
}

fn variables<'a>(words: impl IntoIterator<Item = &'a Word>) -> Vec<String> {
    words.into_iter().flat_map(|word| word.variables.iter().cloned()).collect()
}

/// The words from the first that is neither an option nor the value of one.
fn operands<'a>(mut words: &'a [Word], valued: &str) -> &'a [Word] {
    while let [first, rest @ ..] = words
        && first.is_option()
    {
        let takes_value = first.text.len() == 2 && first.has_option(valued);
        words = rest.get(usize::from(takes_value)..).unwrap_or_default();
    }
    words
}

impl Script {
    /// Notes what one simple command runs, and returns the variables whose values it prints.
    pub(super) fn run(&mut self, words: &[Word], input: Vec<String>, depth: usize) -> Vec<String> {
        let mut command = words;
        while let [first, rest @ ..] = command
            && let Some((name, valued, skipped)) = WRAPPERS.iter().find(|wrapper| wrapper.0 == first.program())
        {
            if *name == "command" && rest.first().is_some_and(|word| word.has_option("vV")) {
                return Vec::new();
            }
            let rest = operands(rest, valued);
            let assigns = |word: &&Word| word.text.split_once('=').is_some_and(|(name, _)| !name.contains('$'));
            command = rest.get(skipped + rest.iter().take_while(assigns).count()..).unwrap_or_default();
        }
        let [program, rest @ ..] = command else { return Vec::new() };
        self.mark(&program.variables, Use::CODE);
        self.interpreter(program.program(), rest, &input, depth);
        // An interpreter is looked for in the other words too, as `docker exec` and `uv run` start one.
        for (index, word) in rest.iter().enumerate().filter(|_| !TAKE_TEXT.contains(&program.program())) {
            let after = &rest[index + 1..];
            self.interpreter(word.program(), after, &[], depth);
            if program.program() == "find" && ["-exec", "-execdir", "-ok", "-okdir"].contains(&word.text.as_str()) {
                self.mark(&variables(after.first()), Use::CODE);
            }
        }
        match program.text.as_str() {
            "echo" | "dirname" | "basename" | "realpath" => return variables(rest),
            "cat" | "tr" | "tee" | "head" | "tail" | "sort" | "cut" => return input,
            "printf" => match rest {
                [option, name, values @ ..] if option.text == "-v" => {
                    self.mark(&name.variables, Use::CODE);
                    self.copy(&variables(values), &name.text);
                }
                _ => return variables(rest),
            },
            "eval" | "trap" | "alias" | "watch" => self.inner_script(rest, depth),
            "ssh" => self.inner_script(operands(rest, "bcDEeFIiJLlmOopQRSWw").get(1..).unwrap_or_default(), depth),
            "." | "source" => self.mark(&variables(rest.first()), Use::CODE),
            "let" => rest.iter().for_each(|word| self.arithmetic(&word.text, depth)),
            "set" => self.copy(&variables(rest), POSITIONAL),
            // bash evaluates a subscript wherever it takes a variable's name.
            "unset" => self.mark(&variables(rest), Use::CODE),
            "test" | "[" => self
                .mark(&variables(rest.windows(2).filter(|pair| pair[0].text == "-v").map(|pair| &pair[1])), Use::CODE),
            "read" => {
                for name in operands(rest, "dinNptu") {
                    self.mark(&name.variables, Use::CODE);
                    self.copy(&[&input[..], &[STANDARD_INPUT.into()]].concat(), &name.text);
                }
            }
            name if DECLARERS.contains(&name) => {
                let as_integers = rest.iter().any(|word| word.has_option("i"));
                for word in operands(rest, "") {
                    let declared = word.text.split('=').next().unwrap_or_default();
                    self.mark(&word.variables, Use { code: declared.contains('$'), ..Use::QUOTED });
                    self.mark(&[declared.into()], Use { arithmetic: as_integers, ..Use::QUOTED });
                    self.copy(&word.variables, declared);
                }
            }
            name if self.functions.iter().any(|function| function == name) => self.copy(&variables(rest), POSITIONAL),
            _ => {}
        }
        Vec::new()
    }

    fn interpreter(&mut self, program: &str, words: &[Word], input: &[String], depth: usize) {
        let scripts = |short: &str, long: &[&str]| -> Vec<&Word> {
            let is_flag = |word: &Word| {
                word.has_option(short) || long.iter().any(|long| word.text.split('=').next() == Some(long))
            };
            let flags = words.iter().enumerate().filter(|(_, word)| is_flag(word));
            flags
                .flat_map(|(index, flag)| if flag.variables.is_empty() { words.get(index + 1) } else { Some(flag) })
                .collect()
        };
        let first_operand = |valued| operands(words, valued).first().into_iter().collect::<Vec<_>>();
        let code = if SHELLS.contains(&program) {
            if let Some(flag) = words.iter().position(|word| word.has_option("c"))
                && let [script, arguments @ ..] = operands(&words[flag + 1..], "o")
            {
                self.inner_script(std::slice::from_ref(script), depth);
                return self.copy(&variables(arguments), POSITIONAL);
            }
            self.mark(if first_operand("o").is_empty() { input } else { &[] }, Use::CODE);
            first_operand("o")
        } else if let Some((_, short, long)) = INTERPRETERS.iter().find(|interpreter| interpreter.0 == program) {
            // What follows a script file or a module is that script's own.
            let own = words.iter().take_while(|word| word.is_option() && word.text != "-m").count();
            let has_script = words
                .iter()
                .take(own.max(1))
                .any(|word| word.has_option(short) || long.contains(&word.text.split('=').next().unwrap_or_default()));
            let takes_value =
                own > 0 && words[own - 1].text != "-" && words.get(own).is_some_and(|word| word.text != "-m");
            self.mark(if own == words.len() && !has_script { input } else { &[] }, Use::CODE);
            if has_script || takes_value { scripts(short, long) } else { Vec::new() }
        } else if matches!(program, "sed" | "gsed") {
            let given = scripts("ef", &["--expression", "--file"]);
            if given.is_empty() {
                operands(words, "").iter().find(|word| !word.text.is_empty()).into_iter().collect()
            } else {
                given
            }
        } else if matches!(program, "awk" | "gawk" | "mawk" | "nawk") {
            let given = words.iter().any(|word| word.text == "-f");
            if given { scripts("f", &[]) } else { first_operand("vF") }
        } else {
            return;
        };
        self.mark(&variables(code), Use::CODE);
    }

    /// The outer shell splices its variables into the text; the inner one then expands its own.
    fn inner_script(&mut self, words: &[Word], depth: usize) {
        self.mark(&variables(words), Use::CODE);
        let text = words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
        if text.contains(['$', '`']) {
            let known = self.pipelines.len();
            self.walk_text(&text, depth + 1);
            self.pipelines.truncate(known);
        }
    }
}

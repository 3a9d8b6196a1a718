//! A simple command's words, and their division into options and operands.

/// Long options whose value may be the next word, of all the programs that `programs` knows.
const VALUED_LONG: &str = "adjustment assign chdir conditions delimiter env-file eval experimental-loader expression \
    field-separator file format group import input-type kill-after line-length loader max-args max-procs output \
    rcfile require signal unset user";

#[derive(Clone)]
pub struct Word {
    /// Without its quotes.
    pub text: String,
    pub variables: Vec<String>,
}

impl Word {
    pub fn new(written: &str, variables: Vec<String>) -> Self {
        let whole = shell_words::split(written)
            .ok()
            .and_then(|mut words| words.pop().filter(|_| words.is_empty()));
        Self {
            text: whole.unwrap_or_else(|| written.into()),
            variables,
        }
    }

    /// The words that `written` may become: one, or with `${NAME:+-k "$NAME"}`, those after the `+`.
    pub fn all_of(written: &str, variables: Vec<String>) -> Vec<Self> {
        let inner = written
            .strip_prefix("${")
            .and_then(|rest| rest.strip_suffix('}'));
        let operation = inner
            .map(|inner| inner.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_'));
        let alternative =
            operation.and_then(|operation| operation.trim_start_matches(':').strip_prefix('+'));
        let Some(texts) = alternative.and_then(|words| shell_words::split(words).ok()) else {
            return vec![Self::new(written, variables)];
        };
        let word = |text: String| Self {
            variables: if text.contains(['$', '`']) {
                variables.clone()
            } else {
                Vec::new()
            },
            text,
        };
        texts.into_iter().map(word).collect()
    }

    pub fn program(&self) -> String {
        program_name(&self.text)
    }

    pub fn is_one_expansion(&self) -> bool {
        let is_name = |name: &str| {
            name.chars()
                .all(|c| c.is_ascii_alphanumeric() || "_@*".contains(c))
        };
        self.text.strip_prefix('$').is_some_and(|rest| {
            is_name(rest) || rest.starts_with(['{', '(']) && rest.ends_with(['}', ')'])
        }) || self.text.starts_with('`') && self.text.ends_with('`')
    }
}

/// `/usr/bin/python3.12`, `Python.exe`, `$PYTHON` and `${PY:-python3}` are all `python`.
pub fn program_name(word: &str) -> String {
    let file = word.rsplit(['/', '\\']).next().unwrap_or_default();
    // Windows and macOS find a program whatever the case of its name.
    let file = file.to_ascii_lowercase();
    let endings = [".exe", ".com", ".cmd", ".bat"];
    let file = endings
        .iter()
        .find_map(|ending| file.strip_suffix(ending))
        .unwrap_or(&file);
    let file = file.trim_end_matches(|c: char| c.is_ascii_digit() || ".}".contains(c));
    match file.strip_prefix('$') {
        Some(variable) => variable
            .rsplit(['{', '-', '='])
            .next()
            .unwrap_or_default()
            .into(),
        None => file.into(),
    }
}

pub struct Options<'a> {
    /// Each option's name without its dashes, and the word that holds its value.
    pub given: Vec<(&'a str, Option<&'a Word>)>,
    pub operands: &'a [Word],
}

impl<'a> Options<'a> {
    /// Reads up to the first operand, as getopt does. `valued` has the letters that take a value.
    pub fn read(mut words: &'a [Word], valued: &str) -> Self {
        let mut given = Vec::new();
        while let [word, rest @ ..] = words
            && let Some(text) = word.text.strip_prefix('-').filter(|text| !text.is_empty())
        {
            words = rest;
            if text == "-" {
                break;
            } else if let Some(long) = text.strip_prefix('-') {
                given.push(match long.split_once('=') {
                    Some((name, _)) => (name, Some(word)),
                    None if VALUED_LONG.split(' ').any(|name| name == long) => {
                        (long, words.split_off_first())
                    }
                    None => (long, None),
                });
                continue;
            }
            for (at, letter) in text
                .char_indices()
                .take_while(|(_, letter)| letter.is_ascii_alphanumeric())
            {
                let name = &text[at..=at];
                if valued.contains(letter) {
                    given.push((
                        name,
                        if at + 1 < text.len() {
                            Some(word)
                        } else {
                            words.split_off_first()
                        },
                    ));
                    break;
                }
                given.push((name, None));
            }
        }
        Self {
            given,
            operands: words,
        }
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.given.iter().any(|(name, _)| names.contains(name))
    }

    /// The values of the options named. One that takes no value, as `sh -c`, is about the first operand.
    pub fn values(&self, names: &[&str]) -> Vec<&'a Word> {
        let named = self.given.iter().filter(|(name, _)| names.contains(name));
        named
            .filter_map(|(_, value)| value.or(self.operands.first()))
            .collect()
    }
}

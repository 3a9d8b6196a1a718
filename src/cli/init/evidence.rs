//! What the project's CI and its guides for contributors say to run.

#[derive(Default)]
pub struct Evidence {
    /// Simple commands, as words.
    commands: Vec<Vec<String>>,
    /// The tests may need a database or the like.
    pub names_service: bool,
}

impl Evidence {
    pub fn add(&mut self, script: &str) {
        let script = script.replace("\\\n", " ");
        let commands = script
            .split(['\n', '&', ';', '|'])
            .filter_map(|command| shell_words::split(command).ok());
        self.commands.extend(commands);
    }

    /// Whether a command has `program` and, later, `task`.
    pub fn runs(&self, program: &str, task: &str) -> bool {
        self.after(program)
            .any(|words| words.iter().any(|word| word == task))
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.commands
            .iter()
            .flatten()
            .any(|word| word.contains(text))
    }

    /// The arguments that `program` gets, the first time that they need no variable and ask for no report.
    pub fn arguments_of(&self, program: &str) -> Option<String> {
        let is_plain = |word: &String| {
            word.chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_./=:,".contains(c))
        };
        let is_for_machines = |word: &String| {
            ["format", "--fix", "report", "junit"]
                .iter()
                .any(|part| word.contains(part))
        };
        let words = self.after(program).find(|words| {
            !words.is_empty()
                && words
                    .iter()
                    .all(|word| is_plain(word) && !is_for_machines(word))
        })?;
        Some(words.join(" "))
    }

    fn after(&self, program: &str) -> impl Iterator<Item = &[String]> {
        let calls = self.commands.iter().filter(|words| {
            !words
                .iter()
                .take(3)
                .any(|word| word == "install" || word == "add")
        });
        calls.filter_map(move |words| {
            Some(&words[words.iter().position(|word| word == program)? + 1..])
        })
    }
}

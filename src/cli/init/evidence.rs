//! What the project's CI and its guides for contributors say to run.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::folder::{Folder, fields, pattern, strings};

const GUIDES: [&str; 6] = [
    "AGENTS.md",
    "CLAUDE.md",
    "CONTRIBUTING.md",
    ".github/CONTRIBUTING.md",
    "docs/CONTRIBUTING.md",
    ".github/copilot-instructions.md",
];
const PIPELINES: [&str; 4] = [
    ".gitlab-ci.yml",
    ".travis.yml",
    ".circleci/config.yml",
    "azure-pipelines.yml",
];
const DOTENV_FILES: [&str; 4] = [".env", ".env.test", ".env.example", ".env.sample"];
pub const COMPOSE_FILES: [&str; 4] = [
    "compose.yaml",
    "compose.yml",
    "docker-compose.yml",
    "docker-compose.yaml",
];

#[derive(Default)]
pub struct Evidence {
    /// Simple commands, as words.
    commands: Vec<Vec<String>>,
    /// The tests may need a database or the like.
    pub names_service: bool,
}

impl Evidence {
    /// A file that can't be read is just no evidence.
    pub fn of(folder: &Folder) -> Self {
        let mut evidence = Self::default();
        let workflows = folder.below(".github/workflows");
        let workflows = workflows
            .files(1)
            .map(|name| format!(".github/workflows/{name}"));
        for name in workflows.chain(PIPELINES.map(String::from)) {
            let pipeline = folder.data(&name).unwrap_or_default();
            strings(&pipeline)
                .into_iter()
                .for_each(|script| evidence.add(script));
            let mut jobs = fields(&pipeline["jobs"]).chain(fields(&pipeline));
            evidence.names_service |=
                jobs.any(|(key, job)| key == "services" || job.get("services").is_some());
        }
        for guide in GUIDES {
            evidence.add_code_in(&folder.code(guide));
        }
        let service =
            pattern(r"(?m)^[^#\n]*(?:_HOST\s*=|://(?:[^\s/]*@)?(?:localhost|127\.0\.0\.1))");
        evidence.names_service |= folder.first(&COMPOSE_FILES).is_some()
            || DOTENV_FILES
                .iter()
                .any(|name| service.is_match(&folder.code(name)));
        evidence
    }

    fn add_code_in(&mut self, markdown: &str) {
        let mut is_in_block = false;
        for event in Parser::new(markdown) {
            match event {
                Event::Start(Tag::CodeBlock(_)) => is_in_block = true,
                Event::End(TagEnd::CodeBlock) => is_in_block = false,
                Event::Code(code) => self.add(&code),
                Event::Text(code) if is_in_block => self.add(&code),
                _ => {}
            }
        }
    }

    fn add(&mut self, script: &str) {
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

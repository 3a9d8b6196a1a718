//! Reading the evidence from a project's CI files and its guides for contributors.

use std::path::PathBuf;
use std::rc::Rc;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::evidence::Evidence;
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

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        let bare = Self {
            path,
            evidence: Rc::default(),
        };
        Self {
            evidence: Rc::new(Evidence::of(&bare)),
            ..bare
        }
    }
}

impl Evidence {
    /// A file that can't be read is just no evidence.
    fn of(folder: &Folder) -> Self {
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
}

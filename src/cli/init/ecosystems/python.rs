//! Python, with uv, Poetry, PDM or pip.

use serde_json::Value;

use super::python_dependencies::{Dependencies, Place};
use crate::cli::init::entry::Entry;
use crate::cli::init::error::BuildFileError;
use crate::cli::init::folder::{Folder, pattern};
use crate::cli::init::group::Group;

const FILES: [&str; 5] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "manage.py",
];
const MANAGERS: [&str; 3] = ["uv", "poetry", "pdm"];
const CREDENTIALS: [&str; 1] = ["~/.netrc"];

struct Project<'a> {
    folder: &'a Folder,
    manifest: Value,
    dependencies: Dependencies,
    /// Without one, pip and a virtual environment in the project.
    manager: Option<&'static str>,
    /// The packages that the commands so far need.
    needed: Vec<&'static str>,
}

pub fn read(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    let sources: Vec<_> = FILES.into_iter().filter(|file| folder.has(file)).collect();
    let manifest = folder.data("pyproject.toml")?;
    // A `pyproject.toml` may only package a program in another language.
    if sources.is_empty()
        || !folder
            .files(4)
            .any(|file| file.ends_with(".py") && !file.starts_with("doc"))
    {
        return Ok(None);
    }
    let is_poetry = manifest.pointer("/tool/poetry/dependencies").is_some();
    let manager = MANAGERS
        .into_iter()
        .find(|name| folder.has(&format!("{name}.lock")))
        .or(is_poetry.then_some("poetry"));
    let mut project = Project {
        folder,
        dependencies: Dependencies::of(folder, &manifest),
        manifest,
        manager,
        needed: Vec::new(),
    };
    let mut entries: Vec<_> = project.test().into_iter().collect();
    entries.extend(project.checks());
    if folder.has("manage.py") {
        entries.push(
            project
                .python("dev", "", "manage.py runserver")
                .staying_up("Starting development server"),
        );
    }
    if entries.is_empty()
        && folder
            .first(&["Cargo.toml", "go.mod", "package.json"])
            .is_some()
    {
        return Ok(None);
    }
    entries.extend(project.build());
    entries.push(project.install().fetching(&CREDENTIALS));
    let extra_path = if manager.is_some() {
        "~/.local/bin".into()
    } else {
        format!("{}/bin", project.environment())
    };
    Ok(Some(Group {
        extra_path: vec![extra_path],
        ..Group::new(&sources.join(", "), manager.unwrap_or("python"), entries)
    }))
}

impl Project<'_> {
    fn environment(&self) -> &'static str {
        if self.folder.has("venv/pyvenv.cfg") {
            "venv"
        } else {
            ".venv"
        }
    }

    fn is_package(&self) -> bool {
        self.manifest.get("build-system").is_some() || self.folder.has("setup.py")
    }

    fn in_environment(&self, command: &str) -> String {
        self.manager
            .map_or(command.into(), |manager| format!("{manager} run {command}"))
    }

    fn python(&self, name: &str, before: &str, arguments: &str) -> Entry {
        let command = |python| {
            format!(
                "{before}{}",
                self.in_environment(&format!("{python} {arguments}"))
            )
        };
        match self.manager {
            Some(_) => Entry::standard(name, &command("python")),
            None => Entry::standard(name, &command("python3")).on_windows(&command("python")),
        }
    }

    /// Whether any of the usual files has a section for the tool.
    fn configures(&self, tool: &str) -> bool {
        let has_section = |file| {
            self.folder.code(file).lines().any(|line| {
                line.starts_with('[') && line.contains(tool) && !line.contains("testenv")
            })
        };
        self.manifest["tool"].get(tool).is_some()
            || [
                format!("{tool}.toml"),
                format!(".{tool}.toml"),
                format!("{tool}.ini"),
                format!(".{tool}"),
            ]
            .iter()
            .any(|file| self.folder.has(file))
            || ["setup.cfg", "tox.ini"].into_iter().any(has_section)
    }

    fn test(&mut self) -> Option<Entry> {
        let is_test = pattern(r"(?:^|/)(?:tests?(?:_[^/]*)?|[^/]*_test)\.py$");
        let tests: Vec<_> = self
            .folder
            .files(4)
            .filter(|file| is_test.is_match(file))
            .take(20)
            .collect();
        if tests.is_empty() {
            return None;
        }
        let is_unittest = |file: &String| {
            pattern("TestCase|unittest").is_match(&self.folder.code(file))
                && !self.folder.code(file).contains("pytest")
        };
        let uses_pytest = self.dependencies.place_of("pytest").is_some()
            || self.configures("pytest")
            || self.folder.evidence.mentions("pytest");
        let selection = r#""$@" ${FILTER:+-k "$FILTER"}"#;
        let entry = if !uses_pytest && self.folder.has("manage.py") {
            self.python("test", "", &format!("manage.py test {selection}"))
                .files("Folders, or dotted names of tests")
        } else if !uses_pytest && tests.iter().all(is_unittest) {
            let start = ["tests", "test"].into_iter().find(|name| {
                self.folder.has(name) && !self.folder.has(&format!("{name}/__init__.py"))
            });
            let before = start.map_or(String::new(), |start| {
                format!("[ $# -gt 0 ] || set -- discover -s {start}; ")
            });
            self.python("test", &before, &format!("-m unittest {selection}"))
                .files("Test files, or dotted names of tests")
        } else {
            self.needed.push("pytest");
            self.python("test", "", &format!("-m pytest {selection}"))
                .files("Files, folders or ids such as a.py::test_b")
        };
        Some(entry.filter("Only tests whose name matches this"))
    }

    /// A tool counts if the project declares it, or if pre-commit pins ruff and pip can install that version.
    fn checks(&mut self) -> Vec<Entry> {
        let declares = |tool| self.dependencies.place_of(tool).is_some();
        let has_ruff = declares("ruff") || self.manager.is_none() && self.pinned_ruff().is_some();
        let other_formatter = declares("black")
            || self
                .folder
                .code(".pre-commit-config.yaml")
                .contains("id: black");
        let candidates = [
            ("lint", "ruff", has_ruff, "ruff check --no-fix".into()),
            (
                "lint",
                "flake8",
                declares("flake8"),
                "flake8 --extend-exclude .venv,venv".into(),
            ),
            ("format", "black", declares("black"), "black .".into()),
            (
                "format",
                "ruff",
                has_ruff && !other_formatter,
                "ruff format".into(),
            ),
            ("typecheck", "mypy", declares("mypy"), self.mypy()),
            (
                "typecheck",
                "pyright",
                declares("pyright"),
                "pyright".to_owned(),
            ),
        ];
        let mut entries = Vec::<Entry>::new();
        for (name, tool, is_used, command) in candidates {
            if is_used && !entries.iter().any(|entry| entry.name == name) {
                let mut entry = Entry::standard(name, &self.in_environment(&command));
                // Its Python package downloads the checker on first use.
                if tool == "pyright" {
                    entry = entry.online();
                }
                entries.push(if self.dependencies.place_of(tool).is_some() {
                    entry
                } else {
                    entry.fallback()
                });
                self.needed.push(tool);
            }
        }
        entries
    }

    fn pinned_ruff(&self) -> Option<String> {
        let config = self.folder.code(".pre-commit-config.yaml");
        let found =
            pattern(r#"ruff-pre-commit.*\n\s*rev:.*?\bv(\d+\.\d+\.\d+)"#).captures(&config)?;
        Some(format!("ruff=={}", &found[1]))
    }

    /// Paths on the command line would override those in its settings.
    fn mypy(&self) -> String {
        let in_manifest = ["files", "packages", "modules"]
            .iter()
            .any(|key| self.manifest["tool"]["mypy"].get(key).is_some());
        let in_ini = pattern(r"(?m)^\[mypy\]\n(?:[^\[\n].*\n|\n)*?(?:files|packages|modules)\s*=");
        if in_manifest
            || ["mypy.ini", ".mypy.ini", "setup.cfg"]
                .iter()
                .any(|file| in_ini.is_match(&self.folder.code(file)))
        {
            return "mypy".into();
        }
        let package = self.manifest["project"]["name"]
            .as_str()
            .unwrap_or_default()
            .replace('-', "_");
        let usual = ["src", &package]
            .into_iter()
            .find(|name| !name.is_empty() && self.folder.has(name))
            .unwrap_or(".");
        format!(
            "mypy {}",
            self.folder
                .evidence
                .arguments_of("mypy")
                .unwrap_or(shell_words::quote(usual).into())
        )
    }

    /// Builds fetch their back end, and prove little, so they are no smoke case.
    fn build(&self) -> Option<Entry> {
        let entry = match self.manager {
            Some(manager) => Entry::standard("build", &format!("{manager} build")),
            None => Entry::standard("build", "pip wheel --no-deps -w dist ."),
        };
        self.is_package()
            .then(|| entry.online().no_smoke().fallback())
    }

    fn install(&self) -> Entry {
        let quote = |word: &str| shell_words::quote(word).into_owned();
        let (mut words, mut extras) = (Vec::new(), Vec::new());
        for place in self.dependencies.places_for(&self.needed) {
            match (place, self.manager) {
                (Place::Group(name), None | Some("uv" | "pdm"))
                | (Place::Extra(name), Some("pdm")) => {
                    words.push(format!("--group {}", quote(name)))
                }
                (Place::Extra(name), Some("uv")) => words.push(format!("--extra {}", quote(name))),
                (Place::Extra(name), Some(_)) => words.push(format!("--extras {}", quote(name))),
                (Place::Extra(name), None) => extras.push(name.as_str()),
                (Place::File(name), None) => words.push(format!("-r {}", quote(name))),
                _ => {}
            }
        }
        if let Some(manager) = self.manager {
            let verb = if manager == "uv" { "sync" } else { "install" };
            return Entry::standard(
                "install",
                format!("{manager} {verb} {}", words.join(" ")).trim_end(),
            );
        }
        if self.is_package() || self.manifest.get("project").is_some() {
            words.insert(
                0,
                format!(
                    "-e {}",
                    if extras.is_empty() {
                        ".".into()
                    } else {
                        quote(&format!(".[{}]", extras.join(",")))
                    }
                ),
            );
        }
        if self.needed.contains(&"pytest") && self.dependencies.place_of("pytest").is_none() {
            words.push("pytest".into());
        }
        words.extend(
            self.pinned_ruff()
                .filter(|_| self.dependencies.place_of("ruff").is_none()),
        );
        let environment = self.environment();
        let command = |python, programs| {
            let pip = format!("{environment}/{programs}/python -m pip install");
            // `--group` came with pip 25.1.
            let upgrade = if words.iter().any(|word| word.starts_with("--group")) {
                format!("{pip} -U pip && ")
            } else {
                String::new()
            };
            format!(
                "{python} -m venv {environment} && {upgrade}{pip} {}",
                if words.is_empty() {
                    "pip".into()
                } else {
                    words.join(" ")
                }
            )
        };
        Entry::standard("install", &command("python3", "bin"))
            .on_windows(&command("python", "Scripts"))
    }
}

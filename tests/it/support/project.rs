use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Client, Era};

/// The server's state folder, from the project's.
pub const STATE: &str = "../home/.local/state/mcp-cli";

/// A project folder, with a home and a temporary folder of its own beside it.
pub struct Project {
    _folder: TempDir,
    base: PathBuf,
    variables: Vec<(String, String)>,
}

pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code, code,
            "stdout:\n{}\nstderr:\n{}",
            self.stdout, self.stderr
        );
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl Project {
    pub fn empty() -> Self {
        let folder = TempDir::new().unwrap();
        let base = if cfg!(unix) {
            folder.path().canonicalize().unwrap()
        } else {
            folder.path().into()
        };
        for name in ["project", "home", "tmp"] {
            std::fs::create_dir(base.join(name)).unwrap();
        }
        Self {
            _folder: folder,
            base,
            variables: Vec::new(),
        }
    }

    pub fn new(config: Value) -> Self {
        let project = Self::empty();
        project.configure(config);
        project
    }

    /// One command, named `it`, with `settings` added to its entry.
    pub fn one(command: &str, mut settings: Value) -> Self {
        (settings["name"], settings["command"]) = ("it".into(), command.into());
        Self::new(json!([settings]))
    }

    /// A list stands for a config that has just these commands.
    pub fn configure(&self, config: Value) {
        let config = if config.is_array() {
            json!({ "commands": config })
        } else {
            config
        };
        self.write("mcp-cli.json", format!("{config:#}"));
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.variables.push((name.into(), value.to_string()));
        self
    }

    /// `../home` and `../tmp` are the folders beside it.
    pub fn path(&self, name: &str) -> PathBuf {
        name.strip_prefix("../")
            .map_or_else(
                || self.base.join("project").join(name),
                |beside| self.base.join(beside),
            )
            .components()
            .collect()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    #[cfg(unix)]
    pub fn script(&self, name: &str, text: &str) {
        // Through another process: a file that any thread of this one has open for writing can't be run.
        self.write("../staged", text);
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        assert!(
            self.program("install")
                .arg(self.path("../staged"))
                .arg(self.path(name))
                .status()
                .unwrap()
                .success()
        );
    }

    #[cfg(unix)]
    pub fn link(&self, name: &str, target: &str) {
        let _ = std::fs::remove_file(self.path(name));
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    #[cfg(unix)]
    pub fn make_pipes(&self, names: &[&str]) {
        assert!(
            self.program("mkfifo")
                .args(names)
                .status()
                .unwrap()
                .success()
        );
    }

    pub fn git(&self, words: &[&str]) -> &Self {
        let mut git = self.program("git");
        let output = git
            .args([
                "-c",
                "user.name=a",
                "-c",
                "user.email=a@b",
                "-c",
                "init.defaultBranch=main",
            ])
            .args(words)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        self
    }

    /// Any program, in the project's folder and environment.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env_clear();
        command.envs(
            ["PATH", "SystemRoot", "ProgramFiles"]
                .into_iter()
                .filter_map(|name| Some((name, std::env::var_os(name)?))),
        );
        command.envs(["HOME", "USERPROFILE"].map(|name| (name, self.path("../home"))));
        command
            .envs(["TMPDIR", "TMP"].map(|name| (name, self.path("../tmp"))))
            .envs(self.variables.clone());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_mcp-cli"));
        command.args(arguments);
        command
    }

    /// mcp-cli, started after a line of sh such as `ulimit -n 256`.
    #[cfg(unix)]
    pub fn command_after(&self, setup: &str) -> Command {
        let mut command = self.program("sh");
        command.args([
            "-ec",
            &format!("{setup}; exec \"$0\" --config mcp-cli.json \"$@\""),
            env!("CARGO_BIN_EXE_mcp-cli"),
        ]);
        command
    }

    pub fn cli(&self, arguments: &[&str]) -> Finished {
        self.pipe("", arguments)
    }

    pub fn pipe(&self, input: &str, arguments: &[&str]) -> Finished {
        let mut child = self
            .command(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Finished {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Names the config, as `install` does, so that its first use needs no approval.
    pub fn server(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(arguments);
        if self.has("mcp-cli.json") && !arguments.iter().any(|word| word.ends_with(".json")) {
            command.arg("mcp-cli.json");
        }
        command
    }

    /// A client that can't ask a person.
    pub fn serve(&self) -> Client {
        self.serve_with(&[])
    }

    pub fn serve_with(&self, arguments: &[&str]) -> Client {
        Client::start(self.server(arguments), Era::Legacy, false)
    }

    #[cfg(unix)]
    pub fn serve_after(&self, setup: &str) -> Client {
        Client::start(self.command_after(setup), Era::Legacy, false)
    }

    /// A client whose person says yes, until told otherwise.
    pub fn serve_attended(&self, era: Era, arguments: &[&str]) -> Client {
        Client::start(self.server(arguments), era, true)
    }

    /// The log's own lines, several for a call. Panics on a torn one.
    pub fn raw_audit(&self) -> Vec<Value> {
        self.read(&format!("{STATE}/audit.jsonl"))
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    pub fn audit(&self) -> Vec<Value> {
        self.cli(&["log", "--json"])
            .exits(0)
            .stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

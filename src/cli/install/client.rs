//! All that is known of each client's settings.

use std::path::Path;

use serde_json::{Value, json};

use super::setting::{Kind, Setting};
use super::{NAME, data_of};
use crate::config::{GEMINI_KEY_NAMES, SEARCHED_NAMES, read_text};

/// Works in sh and in PowerShell. Without the `exit`, Copilot would deny every call where mcp-cli is missing.
const HOOK: &str = "mcp-cli hook; exit 0";

const GEMINI_POLICY_FILE: &str = ".gemini/mcp-cli-policy.toml";
const GEMINI_POLICY: &str = "[[rule]]\ntoolName = \"run_shell_command\"\ndecision = \"deny\"\npriority = 900\n\
    denyMessage = \"The shell is off in this project. Use the mcp-cli tools.\"\n";

/// Codex passes on little more than `PATH` and `HOME`.
const USUAL_VARIABLES: &str = "SSH_AUTH_SOCK XDG_STATE_HOME XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR HTTP_PROXY HTTPS_PROXY \
    NO_PROXY http_proxy https_proxy no_proxy SSL_CERT_FILE CARGO_HOME RUSTUP_HOME GOPATH JAVA_HOME DOTNET_ROOT VIRTUAL_ENV DOCKER_HOST";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Client {
    /// VS Code's own agent
    Vscode,
    /// Copilot CLI, and Copilot in VS Code
    Copilot,
    /// Claude Code
    Claude,
    /// Cursor
    Cursor,
    /// Gemini CLI
    Gemini,
    /// Codex
    Codex,
}

fn keys(dotted: &str) -> Vec<String> {
    dotted.split('.').map(String::from).collect()
}

impl Client {
    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self)
            .map_or(String::new(), |value| value.get_name().into())
    }

    /// The file that holds the server's entry, and the keys that lead to it.
    pub fn place(self, root: &Path) -> (&'static str, Vec<String>) {
        let file = match self {
            Self::Vscode => {
                return (
                    ".vscode/mcp.json",
                    vec!["servers".into(), vscode_name(root)],
                );
            }
            Self::Codex => return (".codex/config.toml", keys("mcp_servers.mcp-cli")),
            Self::Cursor => ".cursor/mcp.json",
            Self::Gemini => ".gemini/settings.json",
            Self::Copilot if would_hide_copilots_file(root) => ".github/mcp.json",
            Self::Copilot | Self::Claude => ".mcp.json",
        };
        let is_bare = self == Self::Copilot && is_bare_map(&data_of(root, file));
        (
            file,
            keys(if is_bare { NAME } else { "mcpServers.mcp-cli" }),
        )
    }

    /// Why an entry would not be loaded, or would hide other servers.
    pub fn objection(self, root: &Path) -> Option<&'static str> {
        let file = self.place(root).0;
        let text = read_text(&root.join(file)).unwrap_or_default();
        let is_strict = text.trim().is_empty() || serde_json::from_str::<Value>(&text).is_ok();
        match self {
            Self::Copilot | Self::Claude if !is_strict => {
                Some("the client loads only strict JSON, with no comments or trailing commas")
            }
            Self::Claude if is_bare_map(&data_of(root, file)) => {
                Some("Claude Code needs its servers under `mcpServers`")
            }
            Self::Claude if would_hide_copilots_file(root) => Some(
                "Copilot would then ignore .github/mcp.json. Move that file to .mcp.json first",
            ),
            _ => None,
        }
    }

    /// `config` is the path from the project's root.
    pub fn entry(self, root: &Path, config: &str) -> Setting {
        let arguments = match self {
            Self::Vscode => vec![format!("${{workspaceFolder}}/{config}")],
            // Cursor starts servers in no fixed folder.
            Self::Cursor => vec!["-C".into(), "${workspaceFolder}".into(), config.into()],
            // It can't ask for a first approval, and finds its settings only where it starts.
            Self::Gemini => vec![config.into()],
            // These expand nothing and may start in a subfolder, where only a search finds the config.
            _ if SEARCHED_NAMES.contains(&config) => Vec::new(),
            _ => vec![config.into()],
        };
        let mut entry = if self == Self::Vscode {
            json!({ "type": "stdio" })
        } else {
            json!({})
        };
        (entry["command"], entry["args"]) = (NAME.into(), arguments.into());
        let withheld = || GEMINI_KEY_NAMES.into_iter();
        match self {
            Self::Gemini => {
                entry["env"] = withheld()
                    .chain(["SSH_AUTH_SOCK"])
                    .map(|name| (name, format!("${name}")))
                    .collect()
            }
            Self::Codex => {
                entry["omit_tools_from"] = json!(["deferred"]);
                entry["env_vars"] = withheld()
                    .chain(USUAL_VARIABLES.split_whitespace())
                    .collect();
            }
            _ => {}
        }
        let (file, path) = self.place(root);
        Setting {
            file,
            kind: Kind::Entry(path, entry),
        }
    }

    /// What lets the client call the tools without asking. The last turns its terminal off.
    pub fn exclusive(self) -> Vec<Setting> {
        let item = |file, path, item: Value| Setting {
            file,
            kind: Kind::Item(keys(path), item),
        };
        let value = |file, path, value: Value| Setting {
            file,
            kind: Kind::Value(keys(path), value),
        };
        match self {
            Self::Vscode | Self::Copilot => {
                let hooks = json!({ "version": 1, "hooks": { "PreToolUse": [{ "type": "command", "command": HOOK, "timeout": 10 }] } });
                vec![Setting {
                    file: ".github/hooks/mcp-cli.json",
                    kind: Kind::File(format!("{hooks:#}\n")),
                }]
            }
            Self::Claude => [
                ("enabledMcpjsonServers", NAME),
                ("permissions.allow", "mcp__mcp-cli"),
                ("permissions.deny", "PowerShell"),
                ("permissions.deny", "Bash"),
            ]
            .map(|(path, name)| item(".claude/settings.local.json", path, name.into()))
            .into(),
            Self::Cursor => vec![
                value(".cursor/hooks.json", "version", 1.into()),
                item(
                    ".cursor/hooks.json",
                    "hooks.beforeShellExecution",
                    json!({ "command": HOOK }),
                ),
            ],
            Self::Gemini => vec![
                value(
                    ".gemini/settings.json",
                    "mcpServers.mcp-cli.trust",
                    true.into(),
                ),
                Setting {
                    file: GEMINI_POLICY_FILE,
                    kind: Kind::File(GEMINI_POLICY.into()),
                },
                item(
                    ".gemini/settings.json",
                    "policyPaths",
                    GEMINI_POLICY_FILE.into(),
                ),
            ],
            Self::Codex => vec![
                value(
                    ".codex/config.toml",
                    "mcp_servers.mcp-cli.default_tools_approval_mode",
                    "approve".into(),
                ),
                value(".codex/config.toml", "features.shell_tool", false.into()),
            ],
        }
    }

    /// What a person should know after `--exclusive`.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Vscode | Self::Copilot => {
                "The files can be committed: a teammate without mcp-cli keeps the terminal."
            }
            Self::Claude => {
                ".claude/settings.local.json is personal, so keep it out of git. Start Claude Code in this folder, not below it."
            }
            Self::Cursor => {
                "Cursor still asks before a tool until you allow it there: a list in the project would replace your own."
            }
            Self::Gemini | Self::Codex => {
                "This client has no personal settings file. If you commit these, the terminal is off for every teammate, even one without mcp-cli."
            }
        }
    }
}

/// A `.mcp.json` hides `.github/mcp.json`.
fn would_hide_copilots_file(root: &Path) -> bool {
    !root.join(".mcp.json").exists() && root.join(".github/mcp.json").exists()
}

/// Copilot takes servers at the top too, and `mcpServers` would hide those.
fn is_bare_map(data: &Value) -> bool {
    let is_server = |value: &Value| value.get("command").or(value.get("url")).is_some();
    data.get("mcpServers").is_none()
        && data
            .as_object()
            .is_some_and(|fields| fields.values().any(is_server))
}

/// In a multi-root workspace VS Code runs one server of each name, so a name that a neighbour has is avoided.
fn vscode_name(root: &Path) -> String {
    let name_in = |folder: &Path| {
        let data = data_of(folder, ".vscode/mcp.json");
        let mut servers = data["servers"].as_object()?.iter();
        let is_ours = |(name, entry): &(&String, &Value)| {
            *name == NAME || name.starts_with(NAME) && entry["command"] == NAME
        };
        servers.find(is_ours).map(|(name, _)| name.clone())
    };
    name_in(root).unwrap_or_else(|| {
        let mut neighbours = root
            .parent()
            .and_then(|parent| parent.read_dir().ok())
            .into_iter()
            .flatten()
            .flatten();
        match root
            .file_name()
            .filter(|_| neighbours.any(|neighbour| name_in(&neighbour.path()).is_some()))
        {
            Some(folder) => format!(
                "{NAME}-{}",
                crate::config::served_name(&folder.to_string_lossy())
            ),
            None => NAME.into(),
        }
    })
}

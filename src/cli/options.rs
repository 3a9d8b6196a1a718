use std::path::{Path, PathBuf};

use clap::{CommandFactory, Parser};

use super::{Error, ask, check, install, list, log, run, serve, smoke, trust};
use crate::text::{quote, suggestion};

/// Serve an allowlist of shell commands to coding agents, as MCP tools
///
/// With no subcommand, serves the config on stdio. With no path, mcp-cli.json or
/// .vscode/mcp-cli.json is looked for from here up to the repository's root.
#[derive(Parser)]
#[command(
    name = "mcp-cli",
    version,
    max_term_width = 100,
    override_usage = "mcp-cli [OPTIONS] [CONFIG]\n       mcp-cli [OPTIONS] <COMMAND>",
    after_help = "Examples:
  mcp-cli init                  write a config for this project
  mcp-cli install copilot       let Copilot use it
  mcp-cli run test FILTER=json  try one command
  mcp-cli --http 127.0.0.1:8931"
)]
pub struct Options {
    #[command(subcommand)]
    pub subcommand: Option<Subcommand>,
    /// Use this config, and don't search for one
    #[arg(long, global = true, value_name = "PATH", display_order = 100)]
    pub config: Option<PathBuf>,
    /// Act as if started in this folder
    #[arg(short = 'C', global = true, value_name = "DIR", display_order = 101)]
    pub folder: Option<PathBuf>,
    /// Report reloads and calls on stderr
    #[arg(short, long, global = true, display_order = 102)]
    pub verbose: bool,
    /// How the server starts the helper that stops its commands if it is killed
    #[cfg(unix)]
    #[arg(long, hide = true, exclusive = true, value_name = "PID")]
    pub reap_after: Option<u32>,
    #[command(flatten)]
    pub serve: serve::Options,
}

impl Options {
    /// clap would take a mistyped subcommand for the path of a config.
    pub fn from_command_line() -> Result<Self, Error> {
        let parsed = Self::try_parse();
        let config = match &parsed {
            Ok(options) if options.subcommand.is_none() => options.serve.path.clone(),
            Err(error) if error.use_stderr() => {
                let lenient = Self::command().ignore_errors(true).try_get_matches();
                lenient
                    .ok()
                    .and_then(|mut matches| matches.remove_one("path"))
            }
            _ => None,
        };
        if let Some(word) = config.as_deref().and_then(Path::to_str)
            && word.chars().all(char::is_alphabetic)
            && !Path::new(word).is_file()
        {
            return Err(Self::mistyped(word));
        }
        Ok(parsed.unwrap_or_else(|error| error.exit()))
    }

    fn mistyped(word: &str) -> Error {
        let program = Self::command();
        let advice = match word {
            "serve" | "server" | "start" | "stdio" => " To serve, leave it out.".into(),
            _ => suggestion(word, program.get_subcommands().map(clap::Command::get_name)),
        };
        Error::Usage(format!(
            "{} is neither a config file nor a subcommand.{advice}",
            quote(word)
        ))
    }
}

#[derive(clap::Subcommand)]
// A client waits for the start, so only the subcommand that is used has its options built.
#[command(defer = true)]
pub enum Subcommand {
    /// Write a config from what the project has
    #[command(
        after_help = "Reads the project's build files and runs none of them. Never overwrites a config."
    )]
    Init(super::init::Options),
    /// Add this server to a client's project config
    #[command(
        after_help = "Examples:\n  mcp-cli install copilot --exclusive\n  mcp-cli install vscode --keep-shell"
    )]
    Install(install::Options),
    /// Take out of a client's project config what `install` puts there
    #[command(after_help = "Example:\n  mcp-cli uninstall copilot")]
    Uninstall { client: install::Client },
    /// Answer a client that asks before a tool call; `install --exclusive` sets this up
    #[command(after_help = "Example:\n  echo '{\"tool_name\": \"Bash\"}' | mcp-cli hook")]
    Hook,
    /// Validate and lint the config, running nothing
    #[command(
        after_help = "Examples:\n  mcp-cli check\n  mcp-cli check --strict --config ci/mcp-cli.json"
    )]
    Check(check::Options),
    /// Show the tools that an agent gets
    #[command(
        after_help = "Examples:\n  mcp-cli list\n  mcp-cli list --json | jq -r '.tools[].name'"
    )]
    List(list::Options),
    /// Run one command, with live output and its exit code
    #[command(after_help = "Examples:
  mcp-cli run build
  mcp-cli run lint FILES=a.py FILES=b.py   repeat a name to pass a list
  mcp-cli run test --as-agent")]
    Run(run::Options),
    /// Run the config's smoke cases
    #[command(
        after_help = "Examples:\n  mcp-cli smoke\n  mcp-cli smoke build test --jobs 2 --junit smoke.xml"
    )]
    Smoke(smoke::Options),
    /// Show the edits that await approval, and approve them
    #[command(after_help = "Example:\n  mcp-cli trust")]
    Trust(trust::Options),
    /// Show the audit log
    #[command(after_help = "Examples:\n  mcp-cli log -n 20\n  mcp-cli log --all --json")]
    Log(log::Options),
    /// Have Gemini explain piped output
    #[command(after_help = "Example:\n  cargo build 2>&1 | mcp-cli explain")]
    Explain,
    /// Have Gemini carry out a request with the config's commands
    #[command(
        after_help = "Example:\n  mcp-cli ask \"which files changed in the last three commits?\""
    )]
    Ask(ask::Options),
    /// Print the config's JSON Schema
    #[command(after_help = "Example:\n  mcp-cli schema > .vscode/mcp-cli.schema.json")]
    Schema,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  mcp-cli completions zsh > ~/.zfunc/_mcp-cli")]
    Completions { shell: clap_complete::Shell },
}

//! The command line: a file for each subcommand.

mod ask;
mod check;
mod documents;
mod error;
mod explain;
mod hook;
mod init;
mod install;
mod list;
mod live_output;
mod log;
mod options;
mod project;
mod run;
mod serve;
mod session;
mod smoke;
mod terminal;
mod trust;

use std::process::ExitCode;

use clap::CommandFactory;

use self::error::Error;
use self::options::{Options, Subcommand};
use self::terminal::FAILURE;

/// An exit code, or an error that is still to be reported.
type Outcome = Result<u8, Error>;

pub fn main() -> ExitCode {
    let outcome = Options::from_command_line().and_then(dispatch);
    crate::stderr::flush();
    outcome.unwrap_or_else(Error::report).into()
}

fn dispatch(options: Options) -> Outcome {
    #[cfg(unix)]
    if let Some(server) = options.reap_after {
        crate::process::reap_after(server);
        return Ok(0);
    }
    if options.verbose {
        crate::stderr::be_verbose();
    }
    if let Some(folder) = &options.folder {
        std::env::set_current_dir(folder)
            .map_err(|error| format!("can't enter {}: {error}", folder.display()))?;
    }
    let Some(subcommand) = options.subcommand else {
        return block_on(serve::run(options.serve, options.config));
    };
    options.serve.refuse_beside_subcommand()?;
    let config = options.config;
    match subcommand {
        Subcommand::Init(options) => init::run(&options, config),
        Subcommand::Install(options) => install::install(&options, config),
        Subcommand::Uninstall { client } => install::uninstall(client, config),
        Subcommand::Hook => hook::run(config),
        Subcommand::Check(options) => block_on(check::run(options, config)),
        Subcommand::List(options) => list::run(&options, config),
        Subcommand::Run(options) => block_on(run::run(options, config)),
        Subcommand::Smoke(options) => block_on(smoke::run(options, config)),
        Subcommand::Trust(options) => block_on(trust::run(&options, config)),
        Subcommand::Log(options) => log::run(&options, config),
        Subcommand::Explain => block_on(explain::run(config)),
        Subcommand::Ask(options) => block_on(ask::run(options, config)),
        Subcommand::Schema => terminal::print(crate::config::schema_text()).map(|()| 0),
        Subcommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Options::command(), "mcp-cli", &mut script);
            // clap_complete spells the hyphen in two ways in its bash script, which then matches no subcommand.
            terminal::print(
                String::from_utf8_lossy(&script).replace("mcp__subcmd__cli", "mcp__cli"),
            )
            .map(|()| 0)
        }
    }
}

/// One thread: a call is mostly waiting, and a hand-off between threads costs more than its work.
fn block_on(work: impl Future<Output = Outcome>) -> Outcome {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let runtime = runtime.map_err(|error| format!("can't start: {error}"))?;
    let outcome = runtime.block_on(work);
    // Waiting would hang on a blocked read of stdin.
    runtime.shutdown_background();
    outcome
}

impl Error {
    /// Returns the exit code.
    pub fn report(self) -> u8 {
        let (details, message, code) = match self {
            Self::ClosedPipe => return 0,
            Self::Usage(message) => (String::new(), message, 2),
            Self::Failed(message) => (String::new(), message, 1),
            Self::Config(error) => {
                let (details, message) = error.report();
                (details, message, 2)
            }
        };
        terminal::note(format_args!(
            "{details}{FAILURE}error{FAILURE:#}: {message}"
        ));
        code
    }
}

//! `mcp-cli [CONFIG]`

use std::io::IsTerminal;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;

use super::project::Project;
use super::{Error, Outcome};
use crate::call::Host;
use crate::config::{LiveConfig, TOKEN_NAME};
use crate::gemini::{GEMINI_MARKER, Variables};
use crate::policy::EditPolicy;
use crate::process::termination;
use crate::server::{HttpOptions, Server, serve_http, serve_stdio};
use crate::stderr;
use crate::text::{count, random_id};
use crate::tools::Toolbox;

#[derive(Default, PartialEq, clap::Args)]
#[group(skip)]
pub struct Options {
    /// The config to serve
    #[arg(value_name = "CONFIG", conflicts_with = "config")]
    pub path: Option<PathBuf>,
    /// Serve streamable HTTP at /mcp. The bearer token is MCP_CLI_TOKEN, or one that is made and printed
    #[arg(long, value_name = "ADDR")]
    pub http: Option<String>,
    /// Accept this name in Host and Origin, besides loopback. Can be repeated
    #[arg(long, value_name = "NAME", requires = "http")]
    pub allow_host: Vec<String>,
    /// Ask for no token. Only on loopback
    #[arg(long, requires = "http", conflicts_with = "allow_host")]
    pub no_auth: bool,
    /// Run edits to the config without a person's approval
    #[arg(long)]
    pub trust_edits: bool,
    /// Let `dangerous` commands run, once a person types their name
    #[arg(long)]
    pub allow_dangerous: bool,
}

impl Options {
    pub fn refuse_beside_subcommand(&self) -> Result<(), Error> {
        let advice = "CONFIG and the serving options don't go with a subcommand. To name a config, use --config PATH";
        if *self == Self::default() {
            Ok(())
        } else {
            Err(advice.into())
        }
    }
}

pub async fn run(options: Options, config: Option<PathBuf>) -> Outcome {
    if std::env::var_os(GEMINI_MARKER).is_some() {
        return Err(
            "not serving: this was started by the Gemini CLI that another mcp-cli is running"
                .into(),
        );
    }
    let project = Project::find(options.path.clone().or(config))?;
    let snapshot = project.load()?;
    Variables::note_at_start(&snapshot);
    let listener = options
        .http
        .as_deref()
        .map(|address| listen(address, &options))
        .transpose()?;
    let mut gate = if options.trust_edits {
        project.gate(EditPolicy::Trust)
    } else {
        project.gate_for_agent(&snapshot)
    };
    gate.allow_dangerous = options.allow_dangerous;
    let approvals = match &gate.edits {
        EditPolicy::Ask(approvals) => Some(approvals.clone()),
        _ => None,
    };
    let serving = || {
        format!(
            "serving {} from {}",
            count(snapshot.commands.len(), "command"),
            snapshot.source.shown_path()
        )
    };
    let host = Host::new(gate, project.state.clone());
    let config = Arc::new(LiveConfig::new(
        snapshot.clone(),
        &project.launch_folder,
        move |snapshot| {
            if let Some(approvals) = &approvals {
                approvals.forget_removed(snapshot);
            }
        },
    ));
    config.watch();
    let server = Server::new(
        Toolbox::new(host, config),
        crate::tools::instructions(&snapshot),
    );
    if let Some((listener, address, http)) = listener {
        let signal = termination();
        stderr::say(format_args!("{} at http://{address}/mcp", serving()));
        serve_http(server, listener, http, signal).await;
    } else {
        if std::io::stdin().is_terminal() {
            let advice = "A client starts this itself: see `mcp-cli install --help`. Ctrl-C quits.";
            stderr::say(format_args!(
                "{}\nWaiting for an MCP client's messages on stdin.\n{advice}",
                serving()
            ));
        } else {
            stderr::detail(serving);
        }
        serve_stdio(server).await;
    }
    Ok(0)
}

fn listen(
    written: &str,
    options: &Options,
) -> Result<(tokio::net::TcpListener, SocketAddr, HttpOptions), Error> {
    let port_alone = written
        .trim_start_matches(':')
        .parse()
        .ok()
        .map(|port| SocketAddr::from(([127, 0, 0, 1], port)));
    let address = port_alone.or_else(|| written.to_socket_addrs().ok()?.next());
    let address = address.ok_or_else(|| {
        format!("`{written}` is not an address. Write a port, or HOST:PORT such as 127.0.0.1:8931")
    })?;
    if options.no_auth && !address.ip().is_loopback() {
        return Err(format!(
            "--no-auth works on loopback only: on {address}, anyone could run the commands"
        )
        .into());
    }
    let bind = || {
        let socket = if address.is_ipv4() {
            tokio::net::TcpSocket::new_v4()
        } else {
            tokio::net::TcpSocket::new_v6()
        }?;
        // On Windows this would let another program take the port over.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        Ok::<_, std::io::Error>((socket.local_addr()?, socket.listen(1024)?))
    };
    let (address, listener) =
        bind().map_err(|error| format!("can't listen on {address}: {error}"))?;
    let own_name = address
        .to_string()
        .rsplit_once(':')
        .map(|(host, _)| host.to_owned())
        .filter(|_| !address.ip().is_unspecified());
    let hosts = options.allow_host.iter().map(|name| {
        let not_a_name =
            |_| format!("--allow-host takes a name such as mcp.example.com, not `{name}`");
        name.parse::<hyper::http::uri::Authority>()
            .map(|authority| authority.host().to_owned())
            .map_err(not_a_name)
    });
    let hosts = hosts.chain(own_name.map(Ok)).collect::<Result<_, _>>()?;
    let token = (!options.no_auth).then(|| {
        std::env::var(TOKEN_NAME)
            .ok()
            .map(|token| token.trim().to_owned())
            .filter(|token| !token.is_empty())
            .unwrap_or_else(|| {
                let token = random_id::<24>();
                stderr::say(format_args!(
                    "{TOKEN_NAME} is not set, so this run's bearer token is {token}"
                ));
                token
            })
    });
    Ok((listener, address, HttpOptions { token, hosts }))
}

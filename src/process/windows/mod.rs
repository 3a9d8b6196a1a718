//! Windows has job objects in place of sessions, one command line in place of a list of words, and no
//! sandbox.

mod child;
mod command_line;
mod programs;

use tokio::io::{AsyncRead, AsyncWrite};

pub use child::{Child, Input};
pub use programs::{default_shell, find_program, find_shell};

pub fn termination() -> impl Future<Output = u8> {
    let mut interrupt = tokio::signal::windows::ctrl_c().expect("Ctrl-C can be caught");
    async move {
        interrupt.recv().await;
        130
    }
}

pub fn gaps(_: &crate::process::Sandbox) -> Vec<crate::process::Gap> {
    vec![crate::process::Gap::Everything]
}

pub fn enforcement() -> crate::process::sandbox::Enforcement {
    crate::process::sandbox::Enforcement {
        means: "nothing, as Windows has no sandbox".into(),
        remedy: Some("Run mcp-cli under WSL."),
    }
}

pub fn signal_name(_: i32) -> Option<&'static str> {
    None
}

type Streams = (
    Box<dyn AsyncRead + Send + Unpin>,
    Box<dyn AsyncWrite + Send + Unpin>,
);

/// The standard streams are never sockets here.
pub fn standard_streams() -> Option<Streams> {
    None
}

/// Windows sets no limit that a server would reach.
pub fn most_open_files() -> usize {
    usize::MAX
}

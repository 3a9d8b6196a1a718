//! One call from end to end: admit, run, explain, reply. Every ending is audited.

mod caller;
mod command;
mod explain;
mod host;
mod reply;

pub use caller::{Caller, Waited};
pub use host::{Host, Response};
pub use reply::{Body, Reply, Showing, built_in_name};

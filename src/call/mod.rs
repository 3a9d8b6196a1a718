//! The one path that takes a call from its request to its record: admit, start, wait, explain,
//! record. The server, `run`, `smoke` and `ask` differ only in their `Person` and their `Waiter`.

mod attend;
mod caller;
mod command;
mod consent;
mod explain;
mod host;
mod journal;
mod names;
mod output;
mod render;
mod reply;
mod staleness;
mod waiter;
mod work;

pub use attend::{attend, result_of};
pub use caller::{Caller, Waited};
pub use command::{call_command, run_command};
pub use consent::{Nobody, Opening, Person, admit, perform};
pub use host::Host;
pub use journal::{Journal, Recorded};
pub use names::built_in_name;
pub use render::{Response, page_room};
pub use reply::{Body, Reply, Showing};
pub use staleness::Staleness;
pub use waiter::{AsAgent, Finding, Waiter};
pub use work::Work;

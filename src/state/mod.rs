//! What is kept between runs of the server: approvals, and the audit log.

mod approvals;
mod audit;
mod audit_entry;
mod audit_reader;
mod change;
mod folder;
mod format_1;
mod identity;
mod ledger;
mod record;
mod waivers;

pub use approvals::Approvals;
pub use audit::Audit;
pub use audit_entry::{Ended, Entry, Event};
pub use audit_reader::{LoggedCall, read_calls};
pub use change::Change;
pub use folder::StateFolder;
pub use waivers::Waivers;

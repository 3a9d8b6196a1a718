//! What is kept between runs of the server: approvals, and the audit log.

mod approvals;
mod audit;
mod change;
mod folder;
mod record;

pub use approvals::Approvals;
pub use audit::{Audit, Entry};
pub use change::Change;
pub use folder::StateFolder;

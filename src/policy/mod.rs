//! Decides whether a call may run. Starts nothing.

mod arguments;
mod credentials;
mod gate;
mod guard;
mod launch_error;
mod permit;
mod plan;
mod question;
mod refusal;
mod request;
mod sandbox;
mod windows;
mod worktree;

pub use gate::{EditPolicy, GapPolicy, Gate, Halt};
pub use launch_error::LaunchError;
pub use permit::{GeminiPermit, JobPermit, Permit, Permitted};
pub use plan::{Draft, Identity, Job, Plan, version};
pub use question::{Answer, Question, describe_gaps};
pub use refusal::{NoAnswer, Refusal};
pub use request::Request;
pub use sandbox::{gaps, way_on};

//! Decides whether a call may run. Starts nothing.

mod arguments;
mod gate;
mod plan;
mod question;
mod request;
mod sandbox;

pub use gate::{Gate, Halt, Permit};
pub use plan::{Draft, Identity, Job, Plan, version};
pub use question::{Answer, Question, Waiting};
pub use request::Request;

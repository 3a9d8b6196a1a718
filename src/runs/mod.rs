//! Turns a `Permit` into a `Run`, supervises it, and keeps it to be read.

mod hints;
mod outcome;
mod queue;
mod readiness;
mod registry;
mod run;
mod steps;
mod supervise;

pub use outcome::{Ending, Outcome};
pub use registry::Runs;
pub use run::Run;
pub use supervise::run_unlisted;

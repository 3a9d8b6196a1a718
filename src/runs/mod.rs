//! Turns a `Permit` into a `Run`, supervises it, and keeps it to be read.

mod deadline;
mod detached;
mod hints;
mod hold;
mod job;
mod lock_file;
mod names;
mod outcome;
mod queue;
mod readiness;
mod run;
mod start;
mod steps;
mod tasks;

pub use hold::{Arrival, Hold};
pub use names::Names;
pub use outcome::{Ending, Outcome};
pub use run::{HandBack, Observers, Run};
pub use start::Runs;

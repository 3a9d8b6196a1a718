//! Keeps a run's masked text, in flat memory, to be read later.

mod block;
mod clues;
mod log;
mod packing;
mod sealer;
mod section;
mod store;
mod transcript;
mod view;

pub(super) use block::count_lines;
pub(super) use section::Section;
pub use store::Store;
pub use transcript::{Echo, Position, Transcript};
pub use view::View;

//! Chooses what to show of kept text.

mod data;
mod excerpt;
mod fold;
mod layout;
mod line;
mod page;
mod parts;
mod ranking;

pub use excerpt::{Excerpt, Folding, SHORT_OUTPUT, Wanted};
pub use line::Status;
pub use page::{ONWARD_BYTES, Page, search_pattern};

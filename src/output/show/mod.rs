//! Chooses what to show of kept text.

mod excerpt;
mod page;
mod ranking;

pub use page::{Page, search_pattern};

//! Turns a command's bytes into clean, masked text, keeps it, and picks what to show. Synchronous.

mod block;
mod clean;
mod clues;
mod excerpt;
mod filter;
mod log;
mod mask;
mod page;
mod ranking;
mod rules;
mod secret_names;
mod secrets;
mod store;
mod transcript;
mod view;

pub use clean::clean;
pub use mask::{Masked, MaskedJson, Quoted};
pub use page::{Page, search_pattern};
pub use secret_names::{is_secret_argument, is_secret_name, secret_arguments};
pub use secrets::Secrets;
pub use store::Store;
pub use transcript::{Echo, Position, Transcript};
pub use view::View;

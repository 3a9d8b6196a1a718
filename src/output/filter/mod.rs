//! Turns bytes into clean, masked text.

mod clean;
mod mask;
mod secret_names;
mod secrets;
mod stream;

use clean::clean;
pub use mask::{Masked, MaskedJson, Quoted};
pub use secret_names::{is_secret_argument, is_secret_name, secret_arguments};
pub use secrets::Secrets;
pub(super) use stream::Filter;

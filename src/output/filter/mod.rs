//! Turns bytes into clean, masked text.

mod clean;
mod diff;
mod mask;
mod plain;
mod private_key;
mod row;
mod scanner;
mod screen;
mod secret_names;
mod secret_values;
mod secrets;
mod shapes;
mod spelling;
mod stream;

pub use mask::{Masked, MaskedJson, Quoted};
pub use secret_names::{is_secret_argument, is_secret_name, secret_arguments};
pub use secret_values::is_secret;
pub use secrets::{SecretSource, Secrets};
pub(super) use stream::{Filter, Target};

//! What becomes of a command's bytes. It is all synchronous, and each part imports only those
//! before it here.

/// What a line's words say, which both keeping and showing go by.
mod patterns;
mod rules;

mod filter;

mod keep;

mod show;

pub use filter::{
    Masked, MaskedJson, Quoted, SecretSource, Secrets, is_secret, is_secret_argument,
    is_secret_name, secret_arguments,
};
pub use keep::{Echo, Position, Store, Transcript, View};
pub use show::{
    Excerpt, Folding, ONWARD_BYTES, Page, SHORT_OUTPUT, Status, Wanted, search_pattern,
};

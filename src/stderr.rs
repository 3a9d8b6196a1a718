//! Diagnostics for whoever runs the server. stdout belongs to the protocol.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

static VERBOSE: AtomicBool = AtomicBool::new(false);

pub fn set_verbose(verbose: bool) {
    VERBOSE.store(verbose, Ordering::Relaxed);
}

pub fn say(message: impl Display) {
    // A client that closed stderr must not bring the server down.
    let _ = std::io::stderr().write_all(format!("mcp-cli: {message}\n").as_bytes());
}

/// Shown only with `-v`.
pub fn detail<Message: Display>(message: impl FnOnce() -> Message) {
    if VERBOSE.load(Ordering::Relaxed) {
        say(message());
    }
}

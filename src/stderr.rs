//! Diagnostics for whoever runs the server. stdout belongs to the protocol.

use std::fmt::Display;
use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::outlet::Outlet;

/// How long the program's exit waits for a reader of stderr.
const LAST_WRITES: Duration = Duration::from_millis(500);

static VERBOSE: AtomicBool = AtomicBool::new(false);
static OUTLET: OnceLock<Outlet> = OnceLock::new();

pub fn be_verbose() {
    VERBOSE.store(true, Ordering::Relaxed);
}

pub fn is_verbose() -> bool {
    VERBOSE.load(Ordering::Relaxed)
}

/// A client that has closed stderr, or doesn't read it, loses messages and nothing more.
pub fn say(message: impl Display) {
    let outlet = OUTLET
        .get_or_init(|| Outlet::new(|text| drop(std::io::stderr().write_all(text.as_bytes()))));
    if outlet.has_room() {
        outlet.send(format!("mcp-cli: {message}\n"));
    }
}

/// Shown only with `-v`.
pub fn detail<Message: Display>(message: impl FnOnce() -> Message) {
    if VERBOSE.load(Ordering::Relaxed) {
        say(message());
    }
}

pub fn flush() {
    if let Some(outlet) = OUTLET.get() {
        outlet.empty_within(LAST_WRITES);
    }
}

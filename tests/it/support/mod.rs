//! What the tests and the benchmarks share: a project in a temporary folder, and clients for it.

mod client;
mod http_client;
mod project;
pub mod recorded;
#[cfg_attr(not(feature = "gemini"), allow(dead_code))]
mod stand_in;
#[cfg(unix)]
mod tether;
pub mod text_checks;

use std::time::Duration;

pub use client::{Client, Era, Reply, yes};
pub use http_client::HttpServer;
pub use project::{Project, STATE};
#[cfg_attr(not(feature = "gemini"), allow(unused_imports))]
pub use stand_in::{Canned, StandIn};
#[cfg(unix)]
pub use tether::{Tether, pass_on};

/// How long to wait for something that should happen at once. Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(70);

pub trait Text {
    /// Asserts that the text holds `part`.
    fn has(&self, part: &str) -> &Self;
    fn lacks(&self, part: &str) -> &Self;
}

impl Text for str {
    #[track_caller]
    fn has(&self, part: &str) -> &Self {
        assert!(self.contains(part), "expected {part:?} in:\n{self}");
        self
    }

    #[track_caller]
    fn lacks(&self, part: &str) -> &Self {
        assert!(!self.contains(part), "did not expect {part:?} in:\n{self}");
        self
    }
}

/// Asks `unshare`, and not the program under test, so that a broken sandbox fails its tests.
#[cfg(target_os = "linux")]
pub fn has_namespaces() -> bool {
    let mut unshare = std::process::Command::new("unshare");
    let has = unshare
        .args(["-Urmnpf", "--mount-proc", "true"])
        .output()
        .is_ok_and(|output| output.status.success());
    if !has {
        eprintln!("skipped: this machine allows no user namespaces");
    }
    has
}

#[cfg(target_os = "linux")]
pub fn landlock_version() -> i64 {
    // SAFETY: with this flag the call reads no memory.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, 1) }
}

pub fn run_id(reply: &str) -> String {
    let (_, rest) = reply.has("run=").split_once("run=").unwrap();
    rest.chars().take_while(char::is_ascii_hexdigit).collect()
}

/// A field of `/proc/PID/status` that is in kB, such as `VmHWM`, in MB.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub fn memory(pid: u32, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace()
        .nth(1)
        .unwrap()
        .parse::<f64>()
        .unwrap()
        / 1024.0
}

/// Checks a property on the same `cases` inputs every time.
pub fn for_all<S: proptest::strategy::Strategy>(
    cases: u32,
    inputs: S,
    property: impl FnMut(S::Value),
) {
    use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
    let config = Config {
        cases,
        failure_persistence: None,
        max_shrink_iters: 300,
        ..Config::default()
    };
    let property = std::cell::RefCell::new(property);
    let checked = TestRunner::new_with_rng(
        config,
        TestRng::deterministic_rng(RngAlgorithm::ChaCha),
    )
    .run(&inputs, |input| {
        property.borrow_mut()(input);
        Ok(())
    });
    checked.unwrap_or_else(|failure| panic!("{failure}"));
}

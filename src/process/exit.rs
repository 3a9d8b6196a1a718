use std::fmt;

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    #[cfg_attr(windows, expect(dead_code, reason = "Windows has no signals"))]
    Signal(i32),
}

impl Exit {
    /// The number that a shell would report.
    pub fn code(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => 128 + signal,
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let name = super::platform::signal_name(self.code() - 128);
        match (*self, name) {
            (Self::Signal(_), Some(name)) => write!(formatter, "killed by {name}"),
            (Self::Signal(signal), None) => write!(formatter, "killed by signal {signal}"),
            // A shell passes on its child's death by a signal this way.
            (Self::Code(code), Some(name)) => {
                write!(formatter, "exit code {code} (as when killed by {name})")
            }
            (Self::Code(code), None) => write!(formatter, "exit code {code}"),
        }
    }
}

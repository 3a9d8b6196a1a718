use crate::config::LoadError;

/// What a shell reports for a program that SIGPIPE ended.
pub const CUT_SHORT: u8 = 141;

pub enum Error {
    /// Bad usage, or no usable config.
    Usage(String),
    Config(LoadError),
    /// What was asked for was tried, and failed.
    Failed(String),
    /// The reader of stdout has seen enough.
    ClosedPipe,
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Usage(message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self::Usage(message.into())
    }
}

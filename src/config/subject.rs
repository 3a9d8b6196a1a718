//! What an approval is about.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Stored as a command's name, or as a key in parentheses, which no name can hold.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Subject {
    Command(String),
    /// A key at the config's top level.
    Setting(String),
}

impl Subject {
    pub fn is_command(&self, name: &str) -> bool {
        matches!(self, Self::Command(own) if own == name)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Command(name) => name.fmt(formatter),
            Self::Setting(key) => write!(formatter, "({key})"),
        }
    }
}

impl From<String> for Subject {
    fn from(stored: String) -> Self {
        match stored
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'))
        {
            Some(key) => Self::Setting(key.into()),
            None => Self::Command(stored),
        }
    }
}

impl From<Subject> for String {
    fn from(subject: Subject) -> Self {
        subject.to_string()
    }
}

/// Something wrong at one place in the config, and what to do about it.
#[derive(Clone)]
pub struct Problem {
    pub place: Place,
    pub message: String,
    pub fix: String,
}

#[derive(Clone)]
pub enum Place {
    /// The value at this JSON pointer, or the nearest one above it that exists.
    Value(String),
    /// The key that the pointer ends in.
    Key(String),
    Bytes(std::ops::Range<usize>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

impl Problem {
    pub fn new(place: Place, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            place,
            message: message.into(),
            fix: fix.into(),
        }
    }

    pub fn at(
        pointer: impl Into<String>,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self::new(Place::Value(pointer.into()), message, fix)
    }
}

/// The JSON pointer to `key` in the object at `parent`.
pub fn pointer(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

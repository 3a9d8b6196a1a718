/// Something wrong at one place in the config, and what to do about it.
#[derive(Clone)]
pub struct Problem {
    pub place: Place,
    pub message: String,
    pub fix: String,
}

/// A pointer into an included file begins with that file's number, as in `2/commands/0`.
#[derive(Clone)]
pub enum Place {
    /// The value at this JSON pointer, or the nearest one above it that exists.
    Value(String),
    /// The key that the pointer ends in.
    Key(String),
    /// In the file that the text names, as it would begin a pointer.
    Bytes(String, std::ops::Range<usize>),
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

    /// For a problem that was found with no regard to which file it is in.
    pub(super) fn in_file(mut self, file: &str) -> Self {
        let (Place::Value(start) | Place::Key(start) | Place::Bytes(start, _)) = &mut self.place;
        start.insert_str(0, file);
        self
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

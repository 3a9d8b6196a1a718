//! Dotenv files. `${NAME}` is expanded; any other `$` is literal, as it is in most passwords.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::seen::Seen;

/// Stands for a `$` that dotenvy must not see. It is from a private-use area.
const DOLLAR: &str = "\u{f8e4}";

pub struct EnvFile {
    pub path: PathBuf,
    pub exists: bool,
    pub variables: Vec<(String, String)>,
    /// The same with nothing expanded, and so the same whoever starts the server.
    pub unexpanded: Vec<(String, String)>,
}

impl EnvFile {
    /// An error never quotes the file, which holds secrets.
    pub(super) fn read(path: &Path, files: &mut Vec<Seen>) -> Result<Self, String> {
        let (text, exists) = match Seen::read(path, files) {
            Ok(text) => (text, true),
            Err(error) if error.kind() == ErrorKind::NotFound => (String::new(), false),
            Err(error) => return Err(error.to_string()),
        };
        // dotenvy joins a line that ends in a space to the next one.
        let text: String = text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
        let text = hide_literal_dollars(&text);
        // This stand-in is valid after a backslash too, and comes out differently inside single quotes.
        let unexpanded = parse(&text.replace("${", "n\\\\\0{"))?;
        Ok(Self { path: path.into(), exists, variables: parse(&text)?, unexpanded })
    }
}

fn hide_literal_dollars(text: &str) -> String {
    let mut parts = text.split('$');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |hidden, part| {
        let dollar = if part.starts_with('{') || hidden.ends_with('\\') { "$" } else { DOLLAR };
        hidden + dollar + part
    })
}

fn parse(text: &str) -> Result<Vec<(String, String)>, String> {
    let word = |error| {
        let at = match &error {
            dotenvy::Error::LineParse(part, _) => text.find(part.as_str()),
            _ => None,
        };
        let line = at.map_or("a line".into(), |at| format!("line {}", text[..at].split('\n').count()));
        format!("{line} is not NAME=value. Put a value that holds spaces, quotes or backslashes in single quotes")
    };
    let variables = dotenvy::from_read_iter(text.as_bytes());
    variables.map(|variable| variable.map(|(name, value)| (name, value.replace(DOLLAR, "$"))).map_err(word)).collect()
}

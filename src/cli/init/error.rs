use thiserror::Error;

use crate::cli::documents::DocumentError;

/// One of the project's files, and why it can't be read.
#[derive(Debug, Error)]
pub enum BuildFileError {
    #[error("{name}: {source}")]
    Unreadable {
        name: String,
        source: std::io::Error,
    },
    #[error("{name}: {source}")]
    Toml { name: String, source: DocumentError },
    #[error("{name}: {}", .source.message())]
    TomlValue {
        name: String,
        source: Box<toml_edit::de::Error>,
    },
    /// The parser's own text quotes the line, which may hold a token.
    #[error("{name}: line {line} is not valid YAML")]
    Yaml { name: String, line: u64 },
    /// The summary names the file and the place.
    #[error("{summary}")]
    Json { summary: String },
    #[error("{source} (in {folder})")]
    InSubfolder { folder: String, source: Box<Self> },
}

//! Reading an answer that was asked for as JSON.

use serde::de::DeserializeOwned;

use super::Failure;

/// The first JSON object in the text. The CLI has no schema to hold the model to, so it may come in a
/// code fence.
pub(super) fn structured<T: DeserializeOwned>(text: &str) -> Option<T> {
    let start = text.find('{')?;
    serde_json::Deserializer::from_str(&text[start..])
        .into_iter()
        .next()?
        .ok()
}

/// An answer in prose has been paid for, and is still an answer. Broken JSON is not.
pub fn structured_or_prose<T: DeserializeOwned>(
    text: &str,
    from_prose: fn(&str) -> T,
) -> Result<T, Failure> {
    let unfenced = text
        .trim()
        .trim_start_matches("```json")
        .trim_start_matches("```")
        .trim();
    match structured(text) {
        Some(value) => Ok(value),
        None if unfenced.is_empty()
            || unfenced.starts_with('{')
            || text.contains("\"summary\":") =>
        {
            Err(Failure::Unstructured)
        }
        None => Ok(from_prose(text.trim())),
    }
}

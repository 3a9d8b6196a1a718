use serde_json::Value;

use crate::gemini::Failure;

/// One request to the API.
pub struct Call {
    pub method: &'static str,
    /// From the API's version on, such as `files/abc`; or from the origin, if it begins with `/`.
    pub path: String,
    pub query: Vec<(&'static str, String)>,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Call {
    pub fn new(method: &'static str, path: impl Into<String>, body: Option<&Value>) -> Self {
        let body = body
            .map(|body| body.to_string().into_bytes())
            .unwrap_or_default();
        Self {
            method,
            path: path.into(),
            query: Vec::new(),
            headers: Vec::new(),
            body,
        }
    }

    /// The bare name, from either that or `models/name`.
    pub fn model_name(written: &str) -> Result<String, Failure> {
        Ok(Self::resource("models", written)?.replacen("models/", "", 1))
    }

    /// `collection/id` from either that or the bare id. No other text can reach a URL's path.
    pub fn resource(collection: &str, name: &str) -> Result<String, Failure> {
        let id = name
            .strip_prefix(collection)
            .and_then(|rest| rest.strip_prefix('/'))
            .unwrap_or(name);
        let is_plain = id.starts_with(|c: char| c.is_ascii_alphanumeric())
            && id
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        let wrong = || Failure::MalformedName {
            given: crate::text::quote(name),
            collection: collection.into(),
        };
        is_plain
            .then(|| format!("{collection}/{id}"))
            .ok_or_else(wrong)
    }
}

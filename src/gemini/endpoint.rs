//! Where requests go, and with which key.

use hyper::Uri;
use serde_json::Value;

use super::Failure;
use crate::config::{GEMINI_KEY_NAMES, Snapshot};

const GOOGLE: &str = "https://generativelanguage.googleapis.com";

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

#[derive(Clone)]
pub struct Endpoint {
    pub base: String,
    pub version: String,
    pub key: String,
    pub is_loopback: bool,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

/// The variable that holds the key, and the key.
pub fn find_key(snapshot: &Snapshot) -> Option<(&'static str, String)> {
    let in_file = |name: &str| {
        snapshot
            .top
            .file_variables()
            .filter(|(key, value)| *key == name && !value.is_empty())
            .last()
    };
    let from_file = || {
        GEMINI_KEY_NAMES
            .into_iter()
            .find_map(|name| Some((name, in_file(name)?.1.to_owned())))
    };
    GEMINI_KEY_NAMES
        .into_iter()
        .find_map(|name| Some((name, variable(name)?)))
        .or_else(from_file)
}

impl Endpoint {
    /// The address comes from the server's environment alone, where no edit to the project can steer it.
    pub fn find(snapshot: &Snapshot) -> Result<Self, Failure> {
        let (_, key) = find_key(snapshot).ok_or(Failure::NoKey)?;
        if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Failure::MalformedKey);
        }
        let base = variable("GOOGLE_GEMINI_BASE_URL")
            .unwrap_or(GOOGLE.into())
            .trim_end_matches('/')
            .to_owned();
        let uri: Uri = base.parse().map_err(|_| Failure::MalformedAddress)?;
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_loopback = host == "localhost"
            || host
                .parse()
                .is_ok_and(|address: std::net::IpAddr| address.is_loopback());
        if !(uri.scheme_str() == Some("https") || is_loopback && uri.scheme_str() == Some("http")) {
            return Err(Failure::InsecureAddress);
        }
        let version = variable("GOOGLE_GENAI_API_VERSION").map(|version| {
            if version == "beta" {
                "v1beta".into()
            } else {
                version
            }
        });
        Ok(Self {
            base,
            version: version.unwrap_or("v1".into()),
            key,
            is_loopback,
        })
    }
}

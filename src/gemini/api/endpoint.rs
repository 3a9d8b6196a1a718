//! Where requests go, and with which key.

use hyper::Uri;

use crate::gemini::{Failure, Variables};

const GOOGLE: &str = "https://generativelanguage.googleapis.com";

/// Either sends Google's SDKs to Vertex AI, and the first wins.
const VERTEX_SWITCHES: [&str; 2] = ["GOOGLE_GENAI_USE_ENTERPRISE", "GOOGLE_GENAI_USE_VERTEXAI"];

pub struct Endpoint {
    pub base: String,
    pub version: String,
    is_version_chosen: bool,
    pub key_name: &'static str,
    pub key: String,
    pub is_loopback: bool,
}

impl Endpoint {
    pub fn find(variables: &Variables) -> Result<Self, Failure> {
        let switch = VERTEX_SWITCHES
            .into_iter()
            .find_map(|name| Some((name, variables.get(name)?)));
        if let Some((name, value)) = switch
            && (value == "1" || value.eq_ignore_ascii_case("true"))
        {
            return Err(Failure::Vertex(name));
        }
        let (key_name, key) = variables.key().ok_or(Failure::NoKey)?;
        if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Failure::MalformedKey);
        }
        let base = variables
            .get("GOOGLE_GEMINI_BASE_URL")
            .unwrap_or(GOOGLE.into());
        let base = base.trim_end_matches('/').to_owned();
        let uri: Uri = base.parse().map_err(|_| Failure::MalformedAddress)?;
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_loopback = host == "localhost"
            || host
                .parse()
                .is_ok_and(|address: std::net::IpAddr| address.is_loopback());
        if !(uri.scheme_str() == Some("https") || is_loopback && uri.scheme_str() == Some("http")) {
            return Err(Failure::InsecureAddress);
        }
        let chosen = variables.get("GOOGLE_GENAI_API_VERSION");
        let version = match chosen.as_deref() {
            None => "v1",
            Some("beta") => "v1beta",
            // It becomes a part of the address.
            Some(version) if version.bytes().all(|byte| byte.is_ascii_alphanumeric()) => version,
            Some(_) => return Err(Failure::MalformedVersion),
        };
        Ok(Self {
            base,
            version: version.into(),
            is_version_chosen: chosen.is_some(),
            key_name,
            key,
            is_loopback,
        })
    }

    /// The aliases that end in `-latest` exist only on `v1beta`.
    pub fn version_for(&self, model: &str) -> Result<&str, Failure> {
        match (model.ends_with("-latest"), self.version.as_str()) {
            (true, "v1") if self.is_version_chosen => Err(Failure::AliasOnV1),
            (true, "v1") => Ok("v1beta"),
            (_, version) => Ok(version),
        }
    }
}

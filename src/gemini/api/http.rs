//! The HTTP client, built on first use.

use std::error::Error;
use std::sync::OnceLock;

use hyper_util::client::proxy::matcher::Matcher;

use super::Call;
use super::endpoint::Endpoint;
use crate::gemini::Failure;

pub const UNAVAILABLE: Option<Failure> = None;

pub struct Response(reqwest::Response);

/// The innermost cause, such as "Connection refused". The outer ones only repeat the URL.
fn cause(error: &reqwest::Error) -> String {
    std::iter::successors(Some(error as &dyn Error), |&error| error.source())
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}

pub async fn send(endpoint: &Endpoint, call: Call) -> Result<Response, Failure> {
    static CLIENT: OnceLock<Result<reqwest::Client, Failure>> = OnceLock::new();
    let client = CLIENT.get_or_init(|| {
        // This fails only if it has been done already.
        #[expect(
            deprecated,
            reason = "it lacks post-quantum key exchange, but the other provider builds for minutes"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A redirect would carry the key to another host.
        let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let builder = if endpoint.is_loopback {
            builder.no_proxy()
        } else {
            builder
        };
        builder
            .user_agent(concat!("mcp-cli/", env!("CARGO_PKG_VERSION")))
            .build()
            .map_err(|error| Failure::NoHttpClient {
                cause: cause(&error),
            })
    });
    let version = if call.path.starts_with('/') {
        String::new()
    } else {
        format!("/{}/", endpoint.version)
    };
    let mut url = reqwest::Url::parse(&format!("{}{version}{}", endpoint.base, call.path))
        .map_err(|_| Failure::MalformedAddress)?;
    if !call.query.is_empty() {
        url.query_pairs_mut().extend_pairs(&call.query);
    }
    let host = url.host_str().unwrap_or_default().to_owned();
    let method = call
        .method
        .parse()
        .expect("the methods are written in the code");
    let unreachable = |cause| match proxy_for(endpoint) {
        Some(proxy) => Failure::ProxyUnreachable { proxy, cause },
        None => Failure::Unreachable {
            host: host.clone(),
            cause,
        },
    };
    let request = client
        .as_ref()
        .map_err(Failure::clone)?
        .request(method, url)
        .header("x-goog-api-key", &endpoint.key)
        .header("content-type", "application/json");
    let request = call
        .headers
        .into_iter()
        .fold(request, |request, (name, value)| {
            request.header(name, value)
        });
    let request = if call.body.is_empty() && call.method != "POST" {
        request
    } else {
        request.body(call.body)
    };
    match request.send().await {
        Ok(response) => Ok(Response(response)),
        Err(error) if error.is_connect() => Err(unreachable(cause(&error))),
        Err(error) => Err(Failure::BrokeOff(cause(&error))),
    }
}

/// The host and port of the proxy that the environment names for it, without any password.
fn proxy_for(endpoint: &Endpoint) -> Option<String> {
    if endpoint.is_loopback {
        return None;
    }
    let proxy = Matcher::from_env().intercept(&endpoint.base.parse().ok()?)?;
    let authority = proxy.uri().authority()?.as_str();
    authority.rsplit('@').next().map(String::from)
}

impl Response {
    pub fn status(&self) -> u16 {
        self.0.status().as_u16()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.0.headers().get(name)?.to_str().ok()
    }

    pub async fn chunk(&mut self) -> Result<Option<hyper::body::Bytes>, Failure> {
        self.0
            .chunk()
            .await
            .map_err(|error| Failure::BrokeOff(cause(&error)))
    }
}

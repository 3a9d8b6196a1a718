//! Streamable HTTP: rmcp's service behind a token, host checks and limits.

use std::sync::Arc;
use std::time::Duration;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Body as _, Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::http::uri::Authority;
use hyper::{Method, Request, Response, StatusCode, Uri};
use hyper_util::rt::{TokioIo, TokioTimer};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::batches::{self, Streams};
use super::connections::{Connections, Place, Standing};
use super::disconnect::Disconnect;
use super::handler::Handler;
use super::sessions::Sessions;
use super::slips::without_null_arguments;
use super::{LARGEST_MESSAGE, Server};

/// Keeps stalled and idle connections from piling up. It applies to the headers, and again to the body.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

const SESSION_HEADER: &str = "mcp-session-id";

/// How long the last replies get to be written.
const LAST_WRITES: Duration = Duration::from_secs(1);

const LOOPBACK_NAMES: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

type Reply = Response<BoxBody<Bytes, !>>;

pub struct HttpOptions {
    /// `None` serves without one.
    pub token: Option<String>,
    /// The names that clients may use for this server, besides the loopback ones.
    pub hosts: Vec<String>,
}

struct Front {
    token_digest: Option<Vec<u8>>,
    hosts: Vec<String>,
    sessions: Sessions,
    service: StreamableHttpService<Handler, LocalSessionManager>,
}

/// Serves until `signal`, then stops every command and lets its reply go out.
pub async fn serve_http(
    server: Arc<Server>,
    listener: TcpListener,
    options: HttpOptions,
    signal: impl Future,
) {
    let streams_end = CancellationToken::new();
    let front = Arc::new(Front::new(server.clone(), options, streams_end.clone()));
    let connections = TaskTracker::new();
    let accept = async {
        let mut room = Connections::new();
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                // Out of descriptors, most likely; some will come back.
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            let _ = stream.set_nodelay(true);
            let place = room.admit().await;
            connections.spawn(
                front
                    .clone()
                    .converse(stream, place, server.closing.clone()),
            );
        }
    };
    tokio::select! {
        () = accept => {}
        _ = signal => {}
    }
    drop(listener);
    server.closing.cancel();
    server.toolbox.host.runs.tasks.shut_down().await;
    connections.close();
    // A session's idle stream never ends by itself, so it is cut after the others have had their time.
    let _ = timeout(LAST_WRITES / 4, connections.wait()).await;
    streams_end.cancel();
    let _ = timeout(LAST_WRITES, connections.wait()).await;
}

fn session_in(headers: &header::HeaderMap) -> Option<&str> {
    headers.get(SESSION_HEADER)?.to_str().ok()
}

fn plain(status: StatusCode, text: &'static str) -> Reply {
    let mut reply = Response::new(Full::new(Bytes::from_static(text.as_bytes())).boxed());
    *reply.status_mut() = status;
    reply
        .headers_mut()
        .insert(header::CONTENT_TYPE, HeaderValue::from_static("text/plain"));
    reply
}

impl Front {
    fn new(server: Arc<Server>, options: HttpOptions, streams_end: CancellationToken) -> Self {
        // `screen` checks hosts itself, for `/health` too and before any body is read.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_sse_retry(None)
            .with_json_response(true)
            .with_max_request_body_bytes(LARGEST_MESSAGE)
            .with_cancellation_token(streams_end);
        let sessions = Sessions::new();
        Self {
            token_digest: options.token.map(|token| Sha256::digest(token).to_vec()),
            hosts: options
                .hosts
                .into_iter()
                .chain(LOOPBACK_NAMES.map(String::from))
                .collect(),
            service: StreamableHttpService::new(
                move || Ok(Handler::new(server.clone())),
                sessions.manager.clone(),
                config,
            ),
            sessions,
        }
    }

    async fn converse(
        self: Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Unpin,
        place: Place,
        closing: CancellationToken,
    ) {
        let service = hyper::service::service_fn(|request| async {
            Ok::<_, !>(self.respond(request, &place.standing).await)
        });
        let mut builder = hyper::server::conn::http1::Builder::new();
        builder
            .timer(TokioTimer::new())
            .header_read_timeout(REQUEST_TIMEOUT)
            .max_buf_size(64 * 1024);
        let mut connection =
            std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
        tokio::select! {
            biased;
            _ = connection.as_mut() => {}
            () = place.standing.evicted.cancelled()=> {}
            () = closing.cancelled() => {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
            }
        }
    }

    async fn respond(&self, request: Request<Incoming>, standing: &Standing) -> Reply {
        if let Some(refusal) = self.screen(&request) {
            return refusal;
        }
        standing.token_was_shown();
        let too_large = || {
            plain(
                StatusCode::PAYLOAD_TOO_LARGE,
                "the body is over the limit of 16 MiB\n",
            )
        };
        let (mut parts, body) = request.into_parts();
        if body.size_hint().lower() > LARGEST_MESSAGE as u64 {
            return too_large();
        }
        let body = match timeout(
            REQUEST_TIMEOUT,
            Limited::new(body, LARGEST_MESSAGE).collect(),
        )
        .await
        {
            Ok(Ok(body)) => body.to_bytes(),
            Ok(Err(error)) if error.is::<http_body_util::LengthLimitError>() => return too_large(),
            Ok(Err(_)) => return plain(StatusCode::BAD_REQUEST, "the body broke off\n"),
            Err(_) => {
                return plain(
                    StatusCode::REQUEST_TIMEOUT,
                    "the body did not arrive within 10 s\n",
                );
            }
        };
        let body = without_null_arguments(&body).map_or(body, Bytes::from);
        let session = session_in(&parts.headers).and_then(|id| self.sessions.enter(id));
        let disconnect = CancellationToken::new();
        parts.extensions.insert(Disconnect(disconnect.clone()));
        let guard = disconnect.drop_guard();
        // Only the revisions with sessions have batches.
        let reply = match session.as_ref().and_then(|_| batches::split(&body)) {
            Some(batch) => self.handle_batch(&parts, &batch).await,
            None => {
                self.service
                    .handle(Request::from_parts(parts, Full::new(body)))
                    .await
            }
        };
        if session.is_none()
            && let Some(id) = session_in(reply.headers()).map(String::from)
        {
            self.sessions.add(&id).await;
        }
        reply.map(|body| {
            let holding_guard = move |frame| {
                let _ = (&guard, &session);
                frame
            };
            if body.size_hint().exact().is_some() {
                body
            } else {
                body.map_frame(holding_guard).boxed()
            }
        })
    }

    /// Starts every request before any reply is awaited.
    async fn handle_batch(
        &self,
        parts: &hyper::http::request::Parts,
        batch: &[rmcp::model::ClientJsonRpcMessage],
    ) -> Reply {
        let mut streams = std::collections::VecDeque::new();
        let mut head = plain(StatusCode::ACCEPTED, "");
        for message in batch {
            let body = Full::new(Bytes::from(serde_json::to_vec(message).unwrap_or_default()));
            let reply = self
                .service
                .handle(Request::from_parts(parts.clone(), body))
                .await;
            match reply.status() {
                StatusCode::ACCEPTED => {}
                StatusCode::OK => {
                    head = reply.map(|stream| {
                        streams.push_back(stream);
                        BoxBody::default()
                    })
                }
                _ => return reply,
            }
        }
        head.map(|none| {
            if streams.is_empty() {
                none
            } else {
                Streams(streams).boxed()
            }
        })
    }

    /// The reply to a request that isn't for MCP, or isn't allowed.
    fn screen(&self, request: &Request<Incoming>) -> Option<Reply> {
        let values = |name| {
            request
                .headers()
                .get_all(name)
                .into_iter()
                .map(HeaderValue::as_bytes)
        };
        let is_ours = |host: &str| {
            self.hosts
                .iter()
                .any(|ours| ours.eq_ignore_ascii_case(host))
        };
        let names_us = |host| {
            Authority::try_from(host).is_ok_and(|authority: Authority| is_ours(authority.host()))
        };
        if values(header::HOST).count() != 1 || !values(header::HOST).all(names_us) {
            return Some(plain(
                StatusCode::FORBIDDEN,
                "this Host is not allowed; add it with --allow-host\n",
            ));
        }
        if !values(header::ORIGIN).all(|origin| {
            Uri::try_from(origin).is_ok_and(|uri| uri.scheme().and(uri.host()).is_some_and(is_ours))
        }) {
            return Some(plain(
                StatusCode::FORBIDDEN,
                "this Origin is not allowed; add its host with --allow-host\n",
            ));
        }
        match request.uri().path() {
            "/mcp" => {
                if self.is_authorized(values(header::AUTHORIZATION).next()) {
                    return None;
                }
                let mut reply = plain(
                    StatusCode::UNAUTHORIZED,
                    "send the server's token as `Authorization: Bearer TOKEN`\n",
                );
                reply
                    .headers_mut()
                    .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
                Some(reply)
            }
            "/health" if [Method::GET, Method::HEAD].contains(request.method()) => {
                Some(plain(StatusCode::OK, "ok\n"))
            }
            _ => Some(plain(StatusCode::NOT_FOUND, "MCP is served at /mcp\n")),
        }
    }

    /// Compares digests, so that the time taken shows neither the token's bytes nor its length.
    fn is_authorized(&self, authorization: Option<&[u8]>) -> bool {
        let Some(expected) = &self.token_digest else {
            return true;
        };
        let given = authorization
            .and_then(|value| value.split_at_checked(7))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case(b"bearer "));
        given.is_some_and(|(_, token)| {
            Sha256::digest(token.trim_ascii())
                .as_slice()
                .ct_eq(expected)
                .into()
        })
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::time::Instant;

    use super::*;

    /// What the server says to `sent` before it closes the connection, and how long that takes.
    async fn exchange(sent: &str) -> (String, Duration) {
        let options = HttpOptions {
            token: None,
            hosts: Vec::new(),
        };
        let front = Arc::new(Front::new(
            Server::without_commands(),
            options,
            CancellationToken::new(),
        ));
        let (mut client, stream) = tokio::io::duplex(4096);
        let place = Connections::new().admit().await;
        tokio::spawn(front.converse(stream, place, CancellationToken::new()));
        client.write_all(sent.as_bytes()).await.unwrap();
        let began = Instant::now();
        let mut said = String::new();
        client.read_to_string(&mut said).await.unwrap();
        (said, began.elapsed())
    }

    #[tokio::test(start_paused = true)]
    async fn a_silent_connection_is_closed() {
        assert_eq!(exchange("").await, (String::new(), REQUEST_TIMEOUT));
    }

    #[tokio::test(start_paused = true)]
    async fn a_body_that_stalls_gets_408() {
        let (said, waited) =
            exchange("POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{").await;
        assert!(said.starts_with("HTTP/1.1 408"), "{said}");
        assert_eq!(waited, REQUEST_TIMEOUT);
    }
}

//! JSON-RPC, one message a line. Unlike rmcp's own transport, it says why a line was refused, tells
//! when input has ended, and stops reading from a client that has stopped reading.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use memchr::memmem;
use rmcp::model::{
    CallToolRequest, ClientJsonRpcMessage, ErrorCode, JsonRpcRequest, RequestId,
    ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

use super::LARGEST_MESSAGE;
use super::batches::{self, OpenBatches};

/// With this much unsent, no further request is read.
const LARGEST_BACKLOG: usize = 8 * 1024 * 1024;

/// A larger buffer is given back after its message.
const KEPT_BUFFER: usize = 64 * 1024;

/// How much of each end of an oversized line is kept, to find its id in.
const KEPT_END: usize = 1024;

pub struct Lines {
    input: BufReader<Box<dyn AsyncRead + Send + Unpin>>,
    line: Vec<u8>,
    /// The line is past the limit, and only its ends are kept.
    oversized: bool,
    output: mpsc::UnboundedSender<Vec<u8>>,
    backlog: Arc<watch::Sender<usize>>,
    ended: CancellationToken,
    /// The rest of a batch.
    unread: VecDeque<ClientJsonRpcMessage>,
    batches: OpenBatches,
}

impl Lines {
    /// `ended` is cancelled when the client has gone. The future does the writing, until this is dropped.
    pub fn new(
        input: Box<dyn AsyncRead + Send + Unpin>,
        mut writer: Box<dyn AsyncWrite + Send + Unpin>,
        ended: CancellationToken,
    ) -> (Self, impl Future<Output = ()>) {
        let (output, mut queue) = mpsc::unbounded_channel::<Vec<u8>>();
        let backlog = Arc::new(watch::Sender::new(0));
        let lines = Self {
            input: BufReader::with_capacity(KEPT_BUFFER, input),
            line: Vec::new(),
            oversized: false,
            output,
            backlog: backlog.clone(),
            ended: ended.clone(),
            unread: VecDeque::new(),
            batches: OpenBatches::default(),
        };
        let writing = async move {
            while let Some(line) = queue.recv().await {
                if writer
                    .write_all(&line)
                    .await
                    .and(writer.flush().await)
                    .is_err()
                {
                    ended.cancel();
                }
                backlog.send_modify(|bytes| *bytes -= line.len());
            }
        };
        (lines, writing)
    }

    fn write(&self, message: &impl serde::Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.backlog.send_modify(|bytes| *bytes += line.len());
        self.output
            .send(line)
            .map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    /// `None` if the message settles no request of a batch.
    fn settle(&mut self, message: &impl serde::Serialize) -> Option<io::Result<()>> {
        if self.batches.is_empty() {
            return None;
        }
        let replies = self.batches.settle(serde_json::to_value(message).ok()?)?;
        Some(if replies.is_empty() {
            Ok(())
        } else {
            self.write(&replies)
        })
    }

    fn refuse(&self, id: Option<RequestId>, code: ErrorCode, message: String) {
        crate::stderr::detail(|| &message);
        let _ = self.write(
            &json!({ "jsonrpc": "2.0", "id": id, "error": ErrorData::new(code, message, None) }),
        );
    }

    fn parse(&self, line: &[u8]) -> Option<ClientJsonRpcMessage> {
        let line = line
            .strip_prefix(b"\xef\xbb\xbf")
            .unwrap_or(line)
            .trim_ascii();
        let corrected = super::slips::without_null_arguments(line);
        let line = corrected.as_deref().unwrap_or(line);
        // The general parser buffers a message, and then tries each kind of request on it in turn.
        if let Ok(call) = serde_json::from_slice::<JsonRpcRequest<CallToolRequest>>(line) {
            return Some(ClientJsonRpcMessage::request(call.request.into(), call.id));
        }
        if let parsed @ Some(_) = serde_json::from_slice(line).ok() {
            return parsed;
        }
        match serde_json::from_slice::<Value>(line) {
            Err(_) if line.is_empty() => {}
            Err(error) => self.refuse(
                id_of(line),
                ErrorCode::PARSE_ERROR,
                format!("a line was not JSON ({error}). Send one JSON-RPC message a line"),
            ),
            // A notification gets no answer, even when it can't be understood.
            Ok(message) if message.get("id").is_none() && message["method"].is_string() => {}
            Ok(message) => {
                let id = message
                    .get("method")
                    .and_then(|_| serde_json::from_value(message["id"].clone()).ok());
                let reason = r#"not a JSON-RPC 2.0 request: one object with "jsonrpc": "2.0", an "id", a "method" and any "params""#;
                self.refuse(id, ErrorCode::INVALID_REQUEST, reason.into());
            }
        }
        None
    }
}

/// The other fields are skipped, so half an emoji or a huge number in them does no harm.
fn id_of(request: &[u8]) -> Option<RequestId> {
    #[derive(Deserialize)]
    struct Identified {
        id: RequestId,
        #[serde(rename = "method")]
        _method: IgnoredAny,
    }
    serde_json::from_slice::<Identified>(request)
        .ok()
        .map(|request| request.id)
}

/// The id of a request that has lost its middle. Some clients put it before `params`, and others last.
fn id_in_ends(line: &[u8]) -> Option<RequestId> {
    let early = memmem::find(line, br#""params""#)
        .and_then(|at| id_of(&[&line[..at], br#""params":0}"#].concat()));
    early.or_else(|| {
        id_of(
            &[
                br#"{"method":0,"#,
                &line[memmem::rfind(line, br#""id""#)?..],
            ]
            .concat(),
        )
    })
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(
            self.settle(&message)
                .unwrap_or_else(|| self.write(&message)),
        )
    }

    /// May be dropped at any await, so all progress is kept in `self`.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(message) = self.unread.pop_front() {
                if matches!(message, ClientJsonRpcMessage::Notification(_)) {
                    self.settle(&message);
                }
                return Some(message);
            }
            if *self.backlog.borrow() > LARGEST_BACKLOG {
                let _ = self
                    .backlog
                    .subscribe()
                    .wait_for(|bytes| *bytes <= LARGEST_BACKLOG)
                    .await;
            }
            let available = self.input.fill_buf().await.unwrap_or_default();
            let newline = memchr::memchr(b'\n', available);
            let at_end = available.is_empty();
            let taken = newline.map_or(available.len(), |at| at + 1);
            if at_end && self.line.is_empty() {
                self.ended.cancel();
                return None;
            }
            self.line
                .extend_from_slice(&available[..newline.unwrap_or(taken)]);
            self.input.consume(taken);
            self.oversized |= self.line.len() > LARGEST_MESSAGE;
            if self.oversized {
                self.line.drain(KEPT_END..self.line.len() - KEPT_END);
            }
            if newline.is_some() || at_end {
                let message = if std::mem::take(&mut self.oversized) {
                    let reason = "a message was over the limit of 16 MiB";
                    self.refuse(
                        id_in_ends(&self.line),
                        ErrorCode::INVALID_REQUEST,
                        reason.into(),
                    );
                    None
                } else if let Some(batch) = batches::split(&self.line) {
                    self.batches.open(&batch);
                    self.unread = batch.into();
                    None
                } else {
                    self.parse(&self.line)
                };
                self.line.clear();
                self.line.shrink_to(KEPT_BUFFER);
                self.unread.extend(message);
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

//! JSON-RPC batches, which revision 2025-03-26 requires and rmcp doesn't take.

use std::collections::{HashSet, VecDeque};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use http_body_util::combinators::BoxBody;
use hyper::body::{Body, Bytes, Frame};
use rmcp::model::{ClientJsonRpcMessage, RequestId};
use serde_json::Value;

const LARGEST_BATCH: usize = 1024;

/// The messages of a batch. `None` for anything else, and for a batch that is too long or holds something invalid.
pub fn split(text: &[u8]) -> Option<Vec<ClientJsonRpcMessage>> {
    text.trim_ascii_start().starts_with(b"[").then_some(())?;
    serde_json::from_slice(text)
        .ok()
        .filter(|messages: &Vec<_>| (1..=LARGEST_BATCH).contains(&messages.len()))
}

/// On stdio, where a batch gets its replies as one list.
#[derive(Default)]
pub struct OpenBatches(Vec<(HashSet<RequestId>, Vec<Value>)>);

impl OpenBatches {
    pub fn open(&mut self, messages: &[ClientJsonRpcMessage]) {
        let id_of = |message: &ClientJsonRpcMessage| match message {
            ClientJsonRpcMessage::Request(request) => Some(request.id.clone()),
            _ => None,
        };
        let awaited: HashSet<_> = messages.iter().filter_map(id_of).collect();
        if !awaited.is_empty() {
            self.0.push((awaited, Vec::new()));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes a reply, or a cancellation, after which none comes. Returns what can be sent now, or `None` if
    /// the message is no part of a batch.
    pub fn settle(&mut self, message: Value) -> Option<Vec<Value>> {
        let is_reply = message.get("method").is_none();
        let id = if is_reply {
            &message["id"]
        } else if message["method"] == "notifications/cancelled" {
            &message["params"]["requestId"]
        } else {
            return None;
        };
        let id: RequestId = serde_json::from_value(id.clone()).ok()?;
        let place = self
            .0
            .iter_mut()
            .position(|(awaited, _)| awaited.remove(&id))?;
        self.0[place].1.extend(is_reply.then_some(message));
        Some(if self.0[place].0.is_empty() {
            self.0.remove(place).1
        } else {
            Vec::new()
        })
    }
}

/// Over HTTP, where the event streams of a batch's requests are sent as one.
pub struct Streams(pub VecDeque<BoxBody<Bytes, !>>);

impl Body for Streams {
    type Data = Bytes;
    type Error = !;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, !>>> {
        while let Some(stream) = self.0.front_mut() {
            match ready!(Pin::new(stream).poll_frame(context)) {
                None => drop(self.0.pop_front()),
                frame => return Poll::Ready(frame),
            }
        }
        Poll::Ready(None)
    }
}

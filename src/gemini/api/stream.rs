//! `streamGenerateContent`, read as server-sent events.

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use hyper::body::Bytes;
use serde_json::Value;
use sse_stream::SseStream;

use super::answer::{check_finish, continuation_token, show};
use super::http::Response;
use super::refusal::Refusal;
use crate::gemini::backend::check_size;
use crate::gemini::{Failure, Settings};

/// The responses in one stream.
pub(super) struct Events(BoxStream<'static, Result<Value, Refusal>>);

impl Events {
    /// Waits for the first, since until something has been shown, another model can still be asked.
    pub async fn open(response: Response, key: &str) -> Result<Self, Refusal> {
        let key = key.to_owned();
        let chunks = stream::try_unfold(Body::new(response), Body::next_chunk);
        let mut events = SseStream::from_bytes_stream(chunks)
            .filter_map(|event| async { event.map(|event| event.data).transpose() })
            .map(move |data| read_event(data, &key))
            .boxed();
        let first = events.next().await.transpose()?;
        Ok(Self(stream::iter(first.map(Ok)).chain(events).boxed()))
    }
}

fn read_event(data: Result<String, sse_stream::Error>, key: &str) -> Result<Value, Refusal> {
    let data = data.map_err(|error| match error {
        sse_stream::Error::Body(cause) => cause
            .downcast()
            .map_or(Failure::StreamNotJson, |failure| *failure),
        _ => Failure::StreamNotJson,
    })?;
    let event: Value = serde_json::from_str(&data).map_err(|_| Failure::StreamNotJson)?;
    match event.get(0).unwrap_or(&event).get("error") {
        Some(error) => {
            let status = error["code"].as_u64().and_then(|code| code.try_into().ok());
            Err(Refusal::read(status.unwrap_or(500), &event, key))
        }
        None => Ok(event),
    }
}

/// The service departs from the format in two ways: it may end without the blank line that closes an
/// event, and it may end with an error as bare JSON. This turns both into proper events.
struct Body {
    response: Option<Response>,
    received: usize,
    is_at_line_start: bool,
}

impl Body {
    fn new(response: Response) -> Self {
        Self {
            response: Some(response),
            received: 0,
            is_at_line_start: true,
        }
    }

    async fn read(&mut self) -> Result<Option<Bytes>, Failure> {
        let Some(response) = &mut self.response else {
            return Ok(None);
        };
        let chunk = response.chunk().await?;
        match &chunk {
            Some(chunk) => self.received += chunk.len(),
            None => self.response = None,
        }
        check_size(self.received).map(|()| chunk)
    }

    async fn next_chunk(mut self) -> Result<Option<(Bytes, Self)>, Failure> {
        if self.response.is_none() {
            return Ok(None);
        }
        let Some(chunk) = self.read().await? else {
            return Ok(Some((Bytes::from_static(b"\n\n"), self)));
        };
        let Some(start) = self.find_bare_json(&chunk) else {
            return Ok(Some((chunk, self)));
        };
        let mut json = chunk[start..].to_vec();
        while let Some(more) = self.read().await? {
            json.extend_from_slice(&more);
        }
        json.retain(|byte| !matches!(byte, b'\n' | b'\r'));
        let events = [&chunk[..start], b"\n\ndata: ", &json, b"\n\n"].concat();
        Ok(Some((events.into(), self)))
    }

    fn find_bare_json(&mut self, chunk: &[u8]) -> Option<usize> {
        for (at, byte) in chunk.iter().enumerate() {
            if self.is_at_line_start && matches!(byte, b'{' | b'[') {
                return Some(at);
            }
            self.is_at_line_start = matches!(byte, b'\n' | b'\r');
        }
        None
    }
}

/// How far an answer has got, over all the streams that it takes.
#[derive(Default)]
pub(super) struct Progress {
    has_text: bool,
    finish: Option<Result<(), Failure>>,
    token: Option<Value>,
    /// Each event has the total for its stream so far.
    usage: Value,
}

impl Progress {
    pub async fn follow(
        &mut self,
        mut events: Events,
        settings: &Settings,
        on_text: &mut impl FnMut(&str),
    ) -> Result<(), Failure> {
        self.finish = None;
        loop {
            let next = async {
                events
                    .0
                    .next()
                    .await
                    .transpose()
                    .map_err(|refusal| refusal.reason)
            };
            let Some(event) = settings.in_time(next).await? else {
                return Ok(());
            };
            let text = show(&event);
            self.has_text |= !text.is_empty();
            on_text(&text);
            self.note(&event);
        }
    }

    fn note(&mut self, event: &Value) {
        if let Some(total) = event["usageMetadata"].get("totalTokenCount") {
            self.usage = total.clone();
        }
        let reason = event["candidates"][0].get("finishReason");
        if reason
            .or(event["promptFeedback"].get("blockReason"))
            .is_some()
        {
            self.finish = Some(check_finish(event));
            if reason.is_none_or(|reason| reason != "CONTINUATION") {
                self.token = None;
            }
        }
        if let Some(token) = continuation_token(event) {
            self.token = Some(token.clone());
        }
    }

    pub fn take_usage(&mut self) -> Value {
        self.usage.take()
    }

    /// Where to go on from, if the stream stopped or broke off before the answer's end.
    pub fn take_token(&mut self) -> Option<Value> {
        self.token.take()
    }

    pub fn finish(&self) -> Result<(), Failure> {
        self.finish.clone().unwrap_or(Err(Failure::Unfinished))?;
        if self.has_text {
            Ok(())
        } else {
            Err(Failure::Empty)
        }
    }
}

//! A call's lines in the audit log.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use super::reply::Stage;
use super::{Caller, Reply};
use crate::output::Masked;
use crate::policy::{Question, Request};
use crate::state::{Audit, Ended, Entry, Event, StateFolder};
use crate::stderr;
use crate::text::{elapsed, escape};

/// These keep a few large calls from pushing everything else out of the log.
const LONGEST_LOGGED: usize = 1024;
const MOST_LOGGED_ARGUMENTS: usize = 32;

pub struct Journal(Audit);

/// A reply that is on record. No other kind can be rendered.
pub struct Recorded {
    pub request: Request,
    reply: Reply,
}

impl Deref for Recorded {
    type Target = Reply;

    fn deref(&self) -> &Reply {
        &self.reply
    }
}

impl Journal {
    pub fn new(state: Arc<StateFolder>) -> Self {
        Self(Audit::new(state))
    }

    pub async fn started(&self, request: &Request, client: &str) {
        self.0.write(&entry(Event::Started, request, client)).await;
    }

    pub async fn approved(&self, request: &Request, client: &str, what: &str) {
        let detail = Some(shorten(request, what));
        self.0
            .write(&Entry {
                detail,
                ..entry(Event::Approved, request, client)
            })
            .await;
    }

    pub(super) async fn asked(&self, question: &Question, client: &str) {
        let request = &question.request;
        let detail = Some(shorten(request, &question.headline()));
        self.0
            .write(&Entry {
                detail,
                ..entry(Event::Asked, request, client)
            })
            .await;
    }

    /// Writes a call's last line, unless that must wait for the end of the run that it started.
    pub async fn close(&self, request: Request, caller: &Caller, reply: Reply) -> Recorded {
        if reply.stage != Stage::LeftRunning {
            self.ended(&request, &caller.client, &reply, caller.time_spent())
                .await;
        }
        Recorded { request, reply }
    }

    pub(super) async fn ended(
        &self,
        request: &Request,
        client: &str,
        reply: &Reply,
        duration: Duration,
    ) {
        let event = match reply.stage {
            Stage::Refused => Event::Refused,
            Stage::Ended | Stage::LeftRunning => Event::Ended,
        };
        let ended = Ended {
            ending: shorten(request, reply.ending.lines().next().unwrap_or_default()),
            ok: !reply.is_error,
            duration_ms: duration.as_millis() as u64,
            tokens: (reply.tokens > 0).then_some(reply.tokens),
        };
        let entry = entry(event, request, client);
        stderr::detail(|| {
            escape(&format!(
                "{}: {} ({})",
                entry.tool,
                ended.ending,
                elapsed(duration)
            ))
        });
        self.0
            .write(&Entry {
                ended: Some(ended),
                ..entry
            })
            .await;
    }
}

fn entry(event: Event, request: &Request, client: &str) -> Entry {
    Entry {
        event,
        call: request.id.clone(),
        config: request.snapshot.source.path.to_string_lossy().into(),
        client: shorten(request, client),
        tool: shorten(request, &request.tool),
        arguments: request.secrets.mask_arguments(
            &request.arguments,
            MOST_LOGGED_ARGUMENTS,
            LONGEST_LOGGED,
        ),
        detail: None,
        ended: None,
    }
}

fn shorten(request: &Request, text: &str) -> Masked {
    request.secrets.mask_verbatim(text).clipped(LONGEST_LOGGED)
}

//! What all calls share, and the last step of each.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::reply::Frame;
use super::{Caller, Reply};
use crate::gemini::Gemini;
use crate::output::{Masked, is_secret_argument};
use crate::policy::{Gate, Request};
use crate::runs::{Run, Runs};
use crate::state::{Audit, Entry, StateFolder};
use crate::stderr;
use crate::text::{clip, elapsed, escape};

/// Keeps a few large calls from pushing everything else out of the audit log.
const LONGEST_LOGGED: usize = 1024;
const MOST_LOGGED_ARGUMENTS: usize = 32;

pub struct Host {
    pub gate: Gate,
    pub runs: Arc<Runs>,
    pub gemini: Arc<Gemini>,
    audit: Audit,
}

pub struct Response {
    pub text: Masked,
    pub is_error: bool,
}

impl Host {
    pub fn new(gate: Gate, state: Arc<StateFolder>) -> Arc<Self> {
        Arc::new(Self {
            gate,
            runs: Runs::new(),
            gemini: Arc::default(),
            audit: Audit::new(state),
        })
    }

    pub fn deliver(
        &self,
        request: &Request,
        caller: &Caller,
        reply: &Reply,
        notice: Option<String>,
    ) -> Response {
        self.record(request, caller, reply);
        let (snapshot, secrets) = (&*request.snapshot, &*request.secrets);
        let own = reply
            .run()
            .map(|run| run.reply_bytes)
            .or_else(|| Some(snapshot.command(&request.tool)?.reply_bytes()));
        let limit = own.unwrap_or(snapshot.top.reply_bytes());
        let notice = notice.map(|trouble| format!("mcp-cli: {trouble}"));
        let text = reply.render(&Frame {
            limit,
            notice,
            secrets,
            snapshot,
            runs: &self.runs,
        });
        Response {
            text,
            is_error: reply.is_error,
        }
    }

    pub fn record(&self, request: &Request, caller: &Caller, reply: &Reply) {
        self.write_entry(request, &caller.client, reply, caller.began.elapsed());
    }

    /// Audits the ending of a run that has outlived its call.
    pub fn record_later(self: &Arc<Self>, request: &Request, caller: &Caller, run: &Arc<Run>) {
        let (host, request, client, run) = (
            self.clone(),
            request.clone(),
            caller.client.clone(),
            run.clone(),
        );
        self.runs.see_through(async move {
            let outcome = run.ended().await;
            host.write_entry(
                &request,
                &client,
                &Reply::finished(&run, &outcome, super::Showing::Excerpt),
                outcome.duration,
            );
        });
    }

    fn write_entry(&self, request: &Request, client: &str, reply: &Reply, duration: Duration) {
        let secrets = &request.secrets;
        let short = |text: &str| String::from(secrets.mask_verbatim(text).clipped(LONGEST_LOGGED));
        let arguments =
            request
                .arguments
                .iter()
                .take(MOST_LOGGED_ARGUMENTS)
                .map(|(name, value)| {
                    let value = match secrets.mask_json(value) {
                        _ if is_secret_argument(name) => "[masked]".into(),
                        Value::String(text) => clip(&text, LONGEST_LOGGED).into(),
                        other => Some(other.to_string())
                            .filter(|text| text.len() > LONGEST_LOGGED)
                            .map_or(other, |text| short(&text).into()),
                    };
                    (short(name), value)
                });
        let entry = Entry {
            version: Entry::VERSION,
            time: Entry::timestamp(SystemTime::now()),
            config: request.snapshot.source.path.to_string_lossy().into(),
            client: short(client),
            tool: short(&request.tool),
            arguments: arguments.collect(),
            ending: short(reply.ending.lines().next().unwrap_or_default()),
            ok: !reply.is_error,
            duration_ms: duration.as_millis() as u64,
            tokens: (reply.tokens > 0).then_some(reply.tokens),
        };
        stderr::detail(|| {
            escape(&format!(
                "{}: {} ({})",
                entry.tool,
                entry.ending,
                elapsed(duration)
            ))
        });
        self.audit.write(&entry);
    }
}

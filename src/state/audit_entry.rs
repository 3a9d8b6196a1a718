//! One line of the audit log, in format 2.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::output::{Masked, MaskedJson};

const FORMAT_VERSION: u32 = 2;

/// How the lines begin that a client can cause without running anything.
const EXPENDABLE: [&str; 2] = [
    r#"{"version":2,"event":"refused""#,
    r#"{"version":2,"event":"asked""#,
];

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Event {
    Asked,
    Approved,
    Started,
    Ended,
    Refused,
}

#[derive(Serialize)]
pub struct Entry {
    pub event: Event,
    /// The same on all the lines of one call.
    pub call: String,
    pub config: String,
    pub client: Masked,
    pub tool: Masked,
    pub arguments: MaskedJson,
    /// What was asked, or approved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<Masked>,
    #[serde(flatten)]
    pub ended: Option<Ended>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ended {
    pub ending: Masked,
    pub ok: bool,
    pub duration_ms: u64,
    /// Gemini's, where it was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
}

impl Entry {
    pub(super) fn line(&self) -> Vec<u8> {
        #[derive(Serialize)]
        struct Line<'a> {
            version: u32,
            #[serde(flatten)]
            entry: &'a Entry,
            time: String,
        }
        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let mut line = Vec::with_capacity(512);
        let written = serde_json::to_writer(
            &mut line,
            &Line {
                version: FORMAT_VERSION,
                entry: self,
                time,
            },
        );
        written.expect("an entry is plain data");
        line.push(b'\n');
        line
    }
}

pub(super) fn is_expendable(line: &[u8]) -> bool {
    EXPENDABLE
        .iter()
        .any(|start| line.starts_with(start.as_bytes()))
}

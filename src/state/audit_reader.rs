//! Reading the audit log, in either format, as one entry for each call.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::audit::{CURRENT, PREVIOUS};
use super::{Event, StateFolder};

/// A call's latest line, with what its earlier ones add. Format 1 has only lines that end a call.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LoggedCall {
    version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    event: Option<Event>,
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<String>,
    pub time: String,
    pub config: String,
    pub client: String,
    pub tool: String,
    pub arguments: Value,
    #[serde(default)]
    pub ending: String,
    #[serde(default)]
    pub ok: bool,
    #[serde(default)]
    pub duration_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
    #[serde(skip_serializing)]
    detail: Option<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    asked: Option<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub approved: Option<String>,
}

pub struct Calls {
    /// In the order of their latest lines.
    pub calls: Vec<LoggedCall>,
    pub unreadable_lines: usize,
}

pub fn read_calls(folder: &StateFolder) -> Calls {
    let files = [PREVIOUS, CURRENT]
        .into_iter()
        .filter_map(|name| File::open(folder.join(name).ok()?).ok());
    let lines = files.flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok));
    let mut calls: Vec<Option<LoggedCall>> = Vec::new();
    let mut places = HashMap::new();
    let mut unreadable_lines = 0;
    for line in lines {
        let Ok(mut call) = serde_json::from_slice::<LoggedCall>(&line) else {
            unreadable_lines += 1;
            continue;
        };
        let earlier_place = call
            .call
            .clone()
            .and_then(|id| places.insert(id, calls.len()));
        if let Some(earlier) = earlier_place.and_then(|place| calls[place].take()) {
            call.asked = earlier.asked;
            call.approved = earlier.approved;
        }
        call.interpret();
        calls.push(Some(call));
    }
    Calls {
        calls: calls.into_iter().flatten().collect(),
        unreadable_lines,
    }
}

impl LoggedCall {
    fn interpret(&mut self) {
        match self.event {
            Some(Event::Asked) => self.asked = self.detail.take(),
            Some(Event::Approved) => self.approved = self.detail.take(),
            _ => {}
        }
        if self.ending.is_empty() {
            self.ending = match self.event {
                Some(Event::Asked) => "never ended: its question has no answer",
                _ => "never ended: it is still running, or mcp-cli was killed",
            }
            .into();
        }
    }
}

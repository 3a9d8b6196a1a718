//! A stand-in for the Gemini API on loopback. It gives canned responses and keeps the requests.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, mpsc};

use serde_json::{Value, json};

use super::{PATIENCE, Project};

#[derive(Clone, Default)]
pub struct Canned {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
    /// Sends the body, and then keeps the connection open until the client leaves.
    pub stalls: bool,
}

impl Canned {
    pub fn json(body: Value) -> Self {
        Self {
            status: body["error"]["code"].as_u64().unwrap_or(200) as u16,
            body: body.to_string(),
            ..Self::default()
        }
    }

    pub fn parts(parts: Value, finish: &str) -> Self {
        let candidate =
            json!({ "content": { "parts": parts, "role": "model" }, "finishReason": finish });
        Self::json(
            json!({ "candidates": [candidate], "usageMetadata": { "totalTokenCount": 40 }, "modelVersion": "model-001" }),
        )
    }

    pub fn text(text: impl ToString) -> Self {
        Self::parts(json!([{ "text": text.to_string() }]), "STOP")
    }

    pub fn error(code: u16, message: &str, details: Value) -> Self {
        Self::json(json!({ "error": { "code": code, "message": message, "details": details } }))
    }
}

pub struct Received {
    /// Such as `POST /v1/files`.
    pub line: String,
    pub headers: HashMap<String, String>,
    pub bytes: Vec<u8>,
    pub body: Value,
}

pub struct StandIn {
    pub url: String,
    canned: Arc<Mutex<VecDeque<Canned>>>,
    received: mpsc::Receiver<Received>,
    departures: mpsc::Receiver<()>,
}

impl StandIn {
    pub const KEY: &str = "stand-in-key-4711";

    pub fn new(responses: impl IntoIterator<Item = Canned>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, canned) = (
            format!("http://{}", listener.local_addr().unwrap()),
            Arc::new(Mutex::new(VecDeque::from_iter(responses))),
        );
        let ((requests, received), (left, departures), queue) =
            (mpsc::channel(), mpsc::channel(), canned.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let _ = requests.send(read(&stream));
                // The last response serves for every further request.
                let mut queue = queue.lock().unwrap();
                let (canned, left) = (
                    if queue.len() > 1 {
                        queue.pop_front()
                    } else {
                        queue.front().cloned()
                    }
                    .unwrap(),
                    left.clone(),
                );
                std::thread::spawn(move || {
                    let headers: String = canned
                        .headers
                        .iter()
                        .map(|(name, value)| format!("{name}: {value}\r\n"))
                        .collect();
                    let _ = write!(
                        stream,
                        "HTTP/1.1 {} -\r\nconnection: close\r\n{headers}\r\n{}",
                        canned.status, canned.body
                    );
                    if canned.stalls {
                        let _ = stream.read(&mut [0]);
                        let _ = left.send(());
                    }
                });
            }
        });
        Self {
            url,
            canned,
            received,
            departures,
        }
    }

    pub fn will_answer(&self, responses: impl IntoIterator<Item = Canned>) {
        *self.canned.lock().unwrap() = responses.into_iter().collect();
    }

    pub fn project(&self, config: Value) -> Project {
        Project::new(config)
            .with("GOOGLE_GEMINI_BASE_URL", &self.url)
            .with("GEMINI_API_KEY", Self::KEY)
    }

    /// The requests since this was last asked.
    pub fn requests(&self) -> Vec<Received> {
        self.received.try_iter().collect()
    }

    pub fn next_request(&self) -> Received {
        self.received.recv_timeout(PATIENCE).unwrap()
    }

    pub fn wait_until_client_leaves(&self) {
        self.departures.recv_timeout(PATIENCE).unwrap();
    }
}

fn read(stream: &TcpStream) -> Received {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = (&mut reader)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let headers: HashMap<String, String> = head
        .iter()
        .filter_map(|line| line.split_once(": "))
        .map(|(name, value)| (name.to_lowercase(), value.into()))
        .collect();
    let mut bytes = vec![
        0;
        headers
            .get("content-length")
            .map_or(0, |length| length.parse().unwrap())
    ];
    reader.read_exact(&mut bytes).unwrap();
    Received {
        line: head[0].trim_end_matches(" HTTP/1.1").into(),
        headers,
        body: serde_json::from_slice(&bytes).unwrap_or_default(),
        bytes,
    }
}

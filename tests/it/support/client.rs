//! An MCP client over stdio that shares no code with the server.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Instant;

use serde_json::{Value, json};

use super::PATIENCE;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Era {
    Legacy,
    Modern,
}

impl Era {
    pub const BOTH: [Self; 2] = [Self::Legacy, Self::Modern];

    pub fn version(self) -> &'static str {
        if self == Self::Modern {
            "2026-07-28"
        } else {
            "2025-11-25"
        }
    }

    pub fn request(self, id: u64, method: &str, mut params: Value, can_ask: bool) -> Value {
        let capabilities = if can_ask {
            json!({ "elicitation": { "form": {} } })
        } else {
            json!({})
        };
        let info = json!({ "name": "tests", "version": "1" });
        if self == Self::Modern {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = self.version().into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = capabilities;
            params["_meta"]["io.modelcontextprotocol/clientInfo"] = info;
        } else if method == "initialize" {
            params = json!({ "protocolVersion": self.version(), "capabilities": capabilities, "clientInfo": info });
        }
        json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
    }
}

/// A person's agreement to a yes-or-no question.
pub fn yes() -> Value {
    json!({ "action": "accept", "content": { "answer": "Yes" } })
}

pub struct Reply {
    pub text: String,
    pub is_error: bool,
}

impl Reply {
    #[track_caller]
    pub fn of(response: &Value) -> Self {
        let text = response["result"]["content"][0]["text"]
            .as_str()
            .unwrap_or_else(|| panic!("not a tool's reply: {response}"));
        Self {
            text: text.into(),
            is_error: response["result"]["isError"] == true,
        }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert!(!self.is_error, "{}", self.text);
        self.text
    }

    #[track_caller]
    pub fn error(self) -> String {
        assert!(self.is_error, "{}", self.text);
        self.text
    }
}

pub struct Client {
    #[cfg_attr(windows, expect(dead_code, reason = "only signals need it"))]
    pub pid: u32,
    /// What the person answers, and what they have been asked.
    pub answer: Value,
    pub questions: Vec<String>,
    pub notifications: VecDeque<Value>,
    server: Arc<Mutex<Child>>,
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
    responses: HashMap<Option<u64>, Value>,
    era: Era,
    can_ask: bool,
    last_id: u64,
    /// A watchdog kills a server that keeps a test waiting. Reading directly keeps benchmarks true.
    heard_at: Arc<Mutex<Instant>>,
    _watchdog: mpsc::Sender<()>,
}

impl Client {
    pub fn start(mut command: Command, era: Era, can_ask: bool) -> Self {
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (input, output, pid) = (
            server.stdin.take(),
            BufReader::new(server.stdout.take().unwrap()),
            server.id(),
        );
        let (server, heard_at, (_watchdog, dropped)) = (
            Arc::new(Mutex::new(server)),
            Arc::new(Mutex::new(Instant::now())),
            mpsc::channel(),
        );
        let (watched, heard) = (server.clone(), heard_at.clone());
        std::thread::spawn(move || {
            while dropped.recv_timeout(PATIENCE / 10) == Err(mpsc::RecvTimeoutError::Timeout) {
                if heard.lock().unwrap().elapsed() > PATIENCE {
                    let _ = watched.lock().unwrap().kill();
                }
            }
        });
        let (questions, notifications, responses) = Default::default();
        let answer = yes();
        let mut client = Self {
            pid,
            answer,
            questions,
            notifications,
            server,
            input,
            output,
            responses,
            era,
            can_ask,
            last_id: 0,
            heard_at,
            _watchdog,
        };
        if era == Era::Modern {
            client.request("server/discover", json!({}));
            client.begin(
                "subscriptions/listen",
                json!({ "notifications": { "toolsListChanged": true } }),
            );
            client.notification("notifications/subscriptions/acknowledged");
        } else {
            client.request("initialize", json!({}));
            client.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        }
        client
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.input.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, message: &Value) {
        self.write(format!("{message}\n").as_bytes());
    }

    pub fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(&self.era.request(self.last_id, method, params, self.can_ask));
        self.last_id
    }

    pub fn begin_call(&mut self, name: &str, arguments: Value) -> u64 {
        self.begin(
            "tools/call",
            json!({ "name": name, "arguments": arguments }),
        )
    }

    pub fn cancel(&mut self, id: u64) {
        self.send(&json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } }));
    }

    /// Every line of stdout must be a message.
    pub fn next_message(&mut self) -> Value {
        let mut line = String::new();
        assert!(
            self.output.read_line(&mut line).unwrap() > 0,
            "the server ended or hung:\n{}",
            self.finish()
        );
        *self.heard_at.lock().unwrap() = Instant::now();
        serde_json::from_str(&line).unwrap()
    }

    fn pump(&mut self) {
        let message = self.next_message();
        if message["method"] == "elicitation/create" {
            self.questions
                .push(message["params"]["message"].as_str().unwrap().into());
            self.send(&json!({ "jsonrpc": "2.0", "id": message["id"], "result": self.answer }));
        } else if message.get("method").is_some() {
            self.notifications.push_back(message);
        } else {
            self.responses.insert(message["id"].as_u64(), message);
        }
    }

    /// `None` waits for an error that belongs to no request.
    pub fn wait(&mut self, id: impl Into<Option<u64>>) -> Value {
        let id = id.into();
        while !self.responses.contains_key(&id) {
            self.pump();
        }
        self.responses.remove(&id).unwrap()
    }

    /// Whether the response has been read already, while waiting for another.
    #[allow(dead_code, reason = "the load benchmark uses it")]
    pub fn has_response(&self, id: u64) -> bool {
        self.responses.contains_key(&Some(id))
    }

    pub fn notification(&mut self, method: &str) -> Value {
        while !self
            .notifications
            .iter()
            .any(|message| message["method"] == method)
        {
            self.pump();
        }
        let at = self
            .notifications
            .iter()
            .position(|message| message["method"] == method)
            .unwrap();
        self.notifications.remove(at).unwrap()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.wait(id)
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.request("tools/list", json!({}))["result"]["tools"]
            .as_array()
            .unwrap()
            .clone()
    }

    pub fn tool_names(&mut self) -> Vec<String> {
        self.tools()
            .iter()
            .map(|tool| tool["name"].as_str().unwrap().into())
            .collect()
    }

    #[track_caller]
    pub fn call(&mut self, name: &str, arguments: Value) -> Reply {
        let mut params = json!({ "name": name, "arguments": arguments });
        loop {
            let response = self.request("tools/call", params.clone());
            let Some(asked) = response["result"]["inputRequests"].as_object() else {
                return Reply::of(&response);
            };
            self.questions.extend(
                asked
                    .values()
                    .map(|question| question["params"]["message"].as_str().unwrap().into()),
            );
            params["inputResponses"] = asked
                .keys()
                .map(|key| (key.clone(), self.answer.clone()))
                .collect();
            params["requestState"] = response["result"]["requestState"].clone();
        }
    }

    #[track_caller]
    pub fn run(&mut self, name: &str) -> Reply {
        self.call(name, json!({}))
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Ends the input, waits for the server to exit, and returns its stderr.
    pub fn finish(&mut self) -> String {
        self.close_input();
        let stderr = self.server.lock().unwrap().stderr.take();
        let said = stderr.map(|stderr| std::io::read_to_string(stderr).unwrap());
        self.server.lock().unwrap().wait().unwrap();
        said.unwrap_or_default()
    }

    pub fn kill(&mut self) {
        let mut server = self.server.lock().unwrap();
        let _ = server.kill().and_then(|()| server.wait());
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.kill();
    }
}

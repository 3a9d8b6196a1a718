//! The server over HTTP, and just enough of an HTTP/1.1 client to talk to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::{Era, PATIENCE, Project, Reply};

pub struct HttpServer {
    pub process: Child,
    pub address: String,
    /// What it printed before it began to listen.
    pub said: String,
    pub token: String,
}

impl HttpServer {
    pub fn start(project: &Project, arguments: &[&str]) -> Self {
        Self::of(project.server(&[&["--http", "127.0.0.1:0"], arguments].concat()))
    }

    pub fn of(mut command: std::process::Command) -> Self {
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let (mut stderr, mut said) = (
            BufReader::new(process.stderr.take().unwrap()),
            String::new(),
        );
        while !said.contains("/mcp\n") {
            assert!(stderr.read_line(&mut said).unwrap() > 0, "{said}");
        }
        let after =
            |start: &str, end: &str| Some(said.split_once(start)?.1.split_once(end)?.0.to_owned());
        Self {
            address: after("http://", "/mcp").unwrap(),
            token: after("token is ", "\n").unwrap_or_default(),
            process,
            said,
        }
    }

    pub fn connect(&self, era: Era) -> Connection {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream
            .set_read_timeout(Some(PATIENCE))
            .and(stream.set_nodelay(true))
            .unwrap();
        let headers = vec![
            ("Host".into(), self.address.clone()),
            ("Authorization".into(), format!("Bearer {}", self.token)),
        ];
        Connection {
            stream: BufReader::new(stream),
            era,
            headers,
            last_id: 0,
            length: None,
            events: String::new(),
        }
    }

    /// Connected and, in the legacy era, initialized.
    pub fn session(&self, era: Era) -> Connection {
        let mut connection = self.connect(era);
        if era == Era::Legacy {
            connection.request("initialize", json!({}));
            assert_eq!(
                connection
                    .post(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })),
                202
            );
        }
        connection
    }

    /// A second connection in the same session.
    pub fn beside(&self, first: &Connection) -> Connection {
        Connection {
            headers: first.headers.clone(),
            last_id: first.last_id + 1000,
            ..self.connect(first.era)
        }
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

pub struct Connection {
    pub stream: BufReader<TcpStream>,
    era: Era,
    headers: Vec<(String, String)>,
    last_id: u64,
    /// Of the body that is still to be read; `None` if it comes in chunks.
    length: Option<usize>,
    events: String,
}

impl Connection {
    pub fn set(&mut self, name: &str, value: Option<&str>) -> &mut Self {
        self.headers.retain(|(known, _)| known != name);
        self.headers
            .extend(value.map(|value| (name.into(), value.into())));
        self
    }

    pub fn write_request(&mut self, line: &str, length: usize, body: &str) {
        let headers: String = self
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        let usual = "Accept: application/json, text/event-stream\r\nContent-Type: application/json";
        let request = format!(
            "{line} HTTP/1.1\r\n{usual}\r\n{headers}Content-Length: {length}\r\n\r\n{body}"
        );
        self.stream.get_mut().write_all(request.as_bytes()).unwrap();
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        assert!(
            self.stream.read_line(&mut line).unwrap() > 0,
            "the connection closed"
        );
        line.trim_end().into()
    }

    /// Reads a response's headers.
    pub fn status(&mut self) -> u16 {
        let status = self.line().split(' ').nth(1).unwrap().parse().unwrap();
        self.length = None;
        while let Some((name, value)) = self.line().split_once(": ") {
            match name {
                "content-length" => self.length = value.parse().ok(),
                "mcp-session-id" => drop(self.set("Mcp-Session-Id", Some(value))),
                _ => {}
            }
        }
        status
    }

    /// The whole body, or the next chunk of a stream. Empty at its end.
    pub fn body(&mut self) -> String {
        let length = self
            .length
            .unwrap_or_else(|| usize::from_str_radix(&self.line(), 16).unwrap());
        let mut bytes = vec![0; length];
        self.stream.read_exact(&mut bytes).unwrap();
        if self.length.is_none() {
            self.line();
        }
        self.length = self
            .length
            .is_some()
            .then_some(0)
            .or((length == 0).then_some(0));
        String::from_utf8(bytes).unwrap()
    }

    pub fn send(&mut self, message: &Value) {
        self.set("MCP-Protocol-Version", Some(self.era.version()));
        if self.era == Era::Modern {
            self.set("Mcp-Method", message["method"].as_str())
                .set("Mcp-Name", message["params"]["name"].as_str());
        }
        let body = message.to_string();
        self.write_request("POST /mcp", body.len(), &body);
    }

    pub fn post(&mut self, message: &Value) -> u16 {
        self.send(message);
        self.status()
    }

    pub fn begin(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        self.send(&self.era.request(self.last_id, method, params, true));
    }

    pub fn next_message(&mut self) -> Value {
        if self.length.is_some() {
            return serde_json::from_str(&self.body()).unwrap();
        }
        loop {
            while let Some((line, rest)) = self.events.clone().split_once('\n') {
                self.events = rest.into();
                if let Some(message) = line
                    .strip_prefix("data:")
                    .and_then(|data| serde_json::from_str(data).ok())
                {
                    return message;
                }
            }
            let chunk = self.body();
            assert!(!chunk.is_empty(), "the stream ended");
            self.events += &chunk;
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.begin(method, params);
        assert_eq!(self.status(), 200);
        let response = self.next_message();
        while !self.body().is_empty() {}
        response
    }

    pub fn call(&mut self, name: &str, arguments: Value) -> Reply {
        Reply::of(&self.request(
            "tools/call",
            json!({ "name": name, "arguments": arguments }),
        ))
    }
}

//! Answers that come late, in both eras of the protocol. The clock is moved by hand.

use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceExt;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

use super::Server;
use super::handler::Handler;
use crate::tools::Toolbox;

const IN_TIME: Duration = Duration::from_secs(9 * 60 + 50);
const TOO_LATE: Duration = Duration::from_secs(10 * 60 + 10);

/// A client of a server whose one command needs a person's yes.
struct Client {
    project: tempfile::TempDir,
    stream: BufReader<DuplexStream>,
}

impl Client {
    fn connect() -> Self {
        let project = tempfile::tempdir().unwrap();
        let command = json!({ "name": "it", "command": "touch ran", "risk": "confirm" });
        let server = Server::new(Toolbox::trusting(project.path(), &command), String::new());
        let (ours, theirs) = tokio::io::duplex(64 * 1024);
        tokio::spawn(serve(server, theirs));
        Self {
            project,
            stream: BufReader::new(ours),
        }
    }

    async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let line = format!("{message}\n");
        self.stream.write_all(line.as_bytes()).await.unwrap();
    }

    /// The next message that has `field`.
    async fn receive(&mut self, field: &str) -> Value {
        loop {
            let mut line = String::new();
            self.stream.read_line(&mut line).await.unwrap();
            let message: Value = serde_json::from_str(&line).unwrap();
            if message.get(field).is_some() {
                return message;
            }
        }
    }

    fn has_run(&self) -> bool {
        self.project.path().join("ran").exists()
    }
}

async fn serve(server: Arc<Server>, stream: DuplexStream) {
    let service = Handler::new(server).serve(stream).await.unwrap();
    service.waiting().await.unwrap();
}

async fn think_for(time: Duration) {
    tokio::time::pause();
    tokio::time::sleep(time).await;
    tokio::time::resume();
}

fn yes() -> Value {
    json!({ "action": "accept", "content": { "answer": "Yes" } })
}

fn capabilities() -> Value {
    json!({ "elicitation": { "form": {} } })
}

async fn runs_in_a_session_after(delay: Duration) -> bool {
    let mut client = Client::connect();
    let opening = json!({
        "protocolVersion": "2025-11-25",
        "capabilities": capabilities(),
        "clientInfo": { "name": "tests", "version": "1" },
    });
    for message in [
        json!({ "id": 1, "method": "initialize", "params": opening }),
        json!({ "method": "notifications/initialized" }),
        json!({ "id": 2, "method": "tools/call", "params": { "name": "it" } }),
    ] {
        client.send(message).await;
    }
    let question = client.receive("method").await;
    think_for(delay).await;
    client
        .send(json!({ "id": question["id"], "result": yes() }))
        .await;
    client.receive("result").await;
    client.has_run()
}

async fn runs_on_a_retry_after(delay: Duration) -> bool {
    let mut client = Client::connect();
    let mut call = json!({ "name": "it", "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": capabilities(),
    } });
    client
        .send(json!({ "id": 1, "method": "tools/call", "params": call }))
        .await;
    let question = client.receive("result").await;
    think_for(delay).await;
    call["requestState"] = question["result"]["requestState"].clone();
    call["inputResponses"] = json!({ "approval": yes() });
    client
        .send(json!({ "id": 2, "method": "tools/call", "params": call }))
        .await;
    client.receive("id").await;
    client.has_run()
}

#[tokio::test]
async fn a_yes_in_a_session_counts_for_ten_minutes() {
    assert!(runs_in_a_session_after(IN_TIME).await);
    assert!(!runs_in_a_session_after(TOO_LATE).await);
}

#[tokio::test]
async fn a_yes_on_a_retry_counts_for_ten_minutes() {
    assert!(runs_on_a_retry_after(IN_TIME).await);
    assert!(!runs_on_a_retry_after(TOO_LATE).await);
}

use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceExt;
use tokio::time::timeout;

use super::Server;
use super::handler::Handler;
use super::lines::Lines;
use crate::process::{standard_streams, termination};

/// After the end of input, calls get this long to finish. Some clients send TERM at 2 s.
const LAST_CALLS: Duration = Duration::from_millis(1500);

/// How long the last replies get to be written.
const LAST_WRITES: Duration = Duration::from_millis(500);

/// Serves until the client leaves or a signal comes, then stops every command.
pub async fn serve_stdio(server: Arc<Server>) {
    let signal = termination();
    let (input, output) = standard_streams().unwrap_or_else(|| {
        let (input, output) = rmcp::transport::io::stdio_pipes();
        (Box::new(input), Box::new(output))
    });
    let (lines, writing) = Lines::new(input, output, server.closing.clone());
    let writing = tokio::spawn(writing);
    let handler = Handler::new(server.clone());
    let mut serving = tokio::spawn(async move {
        match handler.serve(lines).await {
            Ok(service) => drop(service.waiting().await),
            Err(error) => crate::stderr::detail(|| format!("no session began: {error}")),
        }
        let _ = writing.await;
    });
    let input_ended = async {
        server.closing.cancelled().await;
        tokio::time::sleep(LAST_CALLS).await;
    };
    let answered_all = tokio::select! {
        _ = &mut serving => true,
        () = input_ended => false,
        _ = signal => false,
    };
    let is_client_there = server.closing.is_cancelled() && !answered_all;
    server.closing.cancel();
    server.toolbox.host.runs.tasks.shut_down().await;
    if is_client_there {
        let _ = timeout(LAST_WRITES, serving).await;
    }
}

//! Running a program of the server's own choosing, such as git, and not one from the config.

use tokio_util::sync::CancellationToken;

use super::{Child, Exit, Launch, Pump, SpawnError};

pub struct HelperOutput {
    /// `None` if it was stopped for printing too much.
    pub exit: Option<Exit>,
    pub bytes: Vec<u8>,
}

/// The program is stopped, like any command, if this future is dropped or the output passes `limit`.
pub async fn run_helper(launch: &Launch, limit: usize) -> Result<HelperOutput, SpawnError> {
    let mut pump = Pump::new(Child::spawn(launch).await?);
    let stop = CancellationToken::new();
    let _stop_on_drop = stop.clone().drop_guard();
    let task = tokio::spawn(async move {
        let mut bytes = Vec::new();
        let collect = |chunk: &[u8]| {
            if bytes.len() > limit {
                stop.cancel();
            } else {
                bytes.extend_from_slice(chunk);
            }
        };
        let exit = pump.follow(stop.cancelled(), collect).await.ok();
        pump.outlast_writers(async {}).await;
        HelperOutput { exit, bytes }
    });
    Ok(task.await.unwrap_or(HelperOutput {
        exit: None,
        bytes: Vec::new(),
    }))
}

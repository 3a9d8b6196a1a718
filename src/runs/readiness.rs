//! Telling when a command that stays up has started, or has answered.

use std::time::Duration;

use regex::Regex;

use super::Run;

const SILENCE: Duration = Duration::from_secs(1);

/// After its prompt is back, a repl may still be working through further lines of input.
const SILENCE_AT_PROMPT: Duration = Duration::from_millis(60);

impl Run {
    /// How long a call waits for either, so that the agent is never left hanging.
    pub const LONGEST_WAIT_FOR_READY: Duration = Duration::from_secs(15);

    /// Resolves when `ready` has matched or, without one, output has paused; or when the run ends.
    pub async fn ready(&self, ready: Option<&Regex>) {
        match ready {
            Some(ready) => self.until(|transcript| transcript.has_seen(ready)).await,
            None => self.quiet(|| Some(SILENCE)).await,
        }
    }

    /// Resolves when the input sent on line `asked_on` seems answered. A repl that had shown `prompt`
    /// and now shows none is still computing.
    pub async fn answered(&self, prompt: &str, asked_on: u64) {
        self.quiet(|| {
            let transcript = self.transcript();
            match (&*transcript.unfinished_line(), transcript.position().line > asked_on) {
                _ if prompt.is_empty() => Some(SILENCE),
                ("", _) => None,
                (line, true) if line == prompt => Some(SILENCE_AT_PROMPT),
                _ => Some(SILENCE),
            }
        })
        .await;
    }

    async fn quiet(&self, pause: impl Fn() -> Option<Duration>) {
        let mut activity = self.activity.subscribe();
        while self.outcome().is_none()
            && tokio::time::timeout(pause().unwrap_or(Duration::MAX), activity.changed()).await.is_ok()
        {}
    }
}

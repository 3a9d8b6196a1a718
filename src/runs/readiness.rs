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
        if self.is_up.get().is_some() {
            return;
        }
        self.until_launched().await;
        match ready {
            Some(ready) => self.until(|transcript| transcript.has_seen(ready)).await,
            None => self.quiet(|| Some(SILENCE)).await,
        }
        self.is_up.get_or_init(|| ());
    }

    /// Taken before input is sent, it resolves when that seems answered. A repl that had shown a
    /// prompt and now shows none is still computing.
    pub fn next_answer(&self) -> impl Future<Output = ()> {
        let cursor = || {
            let transcript = self.transcript();
            (transcript.unfinished_line(), transcript.position().line)
        };
        let (prompt, asked_on) = cursor();
        self.quiet(move || match cursor() {
            _ if prompt.is_empty() => Some(SILENCE),
            (line, _) if line.is_empty() => None,
            (line, number) if line == prompt && number > asked_on => Some(SILENCE_AT_PROMPT),
            _ => Some(SILENCE),
        })
    }

    async fn quiet(&self, pause: impl Fn() -> Option<Duration>) {
        let mut activity = self.activity.subscribe();
        while self.outcome().is_none()
            && tokio::time::timeout(pause().unwrap_or(Duration::MAX), activity.changed())
                .await
                .is_ok()
        {}
    }
}

//! Answers kept in memory, so that the same question is paid for once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::OnceCell;

use super::Failure;
use crate::sync::lock;

const LIFETIME: Duration = Duration::from_secs(3600);

/// With `LONGEST_KEPT`, bounds the cache's memory.
const MOST_ENTRIES: usize = 128;
const LONGEST_KEPT: usize = 64 * 1024;

type Entry = (String, Instant, Arc<OnceCell<String>>);

#[derive(Default)]
pub struct Cache(Mutex<VecDeque<Entry>>);

impl Cache {
    /// Callers with the same key at the same time share one `ask`. A failure isn't kept.
    pub async fn get_or_ask(
        &self,
        key: String,
        ask: impl Future<Output = Result<String, Failure>>,
    ) -> Result<String, Failure> {
        let cell = {
            let mut entries = lock(&self.0);
            entries.retain(|(_, made, _)| made.elapsed() < LIFETIME);
            entries
                .iter()
                .find(|(known, ..)| *known == key)
                .map(|(.., cell)| cell.clone())
                .unwrap_or_else(|| {
                    let cell = Arc::<OnceCell<String>>::default();
                    entries.truncate(MOST_ENTRIES - 1);
                    entries.push_front((key.clone(), Instant::now(), cell.clone()));
                    cell
                })
        };
        let answer = cell.get_or_try_init(|| ask).await?.clone();
        if answer.len() > LONGEST_KEPT {
            lock(&self.0).retain(|(known, ..)| *known != key);
        }
        Ok(answer)
    }
}

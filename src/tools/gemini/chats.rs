//! The open chats. The API keeps none, so each message sends the whole history.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::gemini::Failure;
use crate::sync::lock;
use crate::text::{quote, random_id};

/// With `maxInputTokens`, which bounds each history, these bound the chats' memory.
const MOST_CHATS: usize = 32;
const LONGEST_IDLE: Duration = Duration::from_secs(3600);

pub struct Chat {
    pub models: Vec<String>,
    /// The request so far: its settings, and the history as `contents`.
    pub body: Value,
}

type Shared = Arc<tokio::sync::Mutex<Chat>>;

/// The most recently used comes first.
#[derive(Default)]
pub struct Chats(Mutex<VecDeque<(String, Instant, Shared)>>);

impl Chats {
    pub fn open(&self, chat: Chat) -> String {
        let (id, mut chats) = (random_id::<10>(), lock(&self.0));
        chats.truncate(MOST_CHATS - 1);
        chats.push_front((id.clone(), Instant::now(), Arc::new(chat.into())));
        id
    }

    pub fn find(&self, id: &str) -> Result<Shared, Failure> {
        let mut chats = lock(&self.0);
        chats.retain(|(_, used, _)| used.elapsed() < LONGEST_IDLE);
        let found = chats
            .iter()
            .position(|(known, ..)| known == id)
            .and_then(|at| chats.remove(at));
        let (id, _, chat) = found.ok_or_else(|| Failure::NoSuchChat {
            given: quote(id),
            kept: MOST_CHATS,
        })?;
        chats.push_front((id, Instant::now(), chat.clone()));
        Ok(chat)
    }
}

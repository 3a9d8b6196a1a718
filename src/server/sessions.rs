//! The sessions of clients from before 2026, which often leave without closing theirs.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::session::{SessionId, SessionManager};
use tokio::time::Instant;

use crate::sync::lock;

/// Keeps abandoned sessions from filling memory.
const MOST_SESSIONS: usize = 1024;

/// Agents can sit idle for a long lunch.
const IDLE_SESSION: Duration = Duration::from_secs(4 * 3600);

pub(super) struct Sessions {
    pub manager: Arc<LocalSessionManager>,
    uses: Mutex<HashMap<SessionId, Use>>,
}

struct Use {
    last: Instant,
    /// Each response that is still being sent holds a copy.
    open_responses: Arc<()>,
}

/// While this lives, its session is the last to be closed for room.
pub(super) struct InUse {
    _response: Arc<()>,
}

impl Sessions {
    pub fn new() -> Self {
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(IDLE_SESSION);
        // A dropped connection cancels its call, so there is no stream to resume.
        manager.session_config.sse_retry = None;
        manager.session_config.completed_cache_ttl = Duration::ZERO;
        Self {
            manager: Arc::new(manager),
            uses: Mutex::default(),
        }
    }

    pub fn enter(&self, id: &str) -> Option<InUse> {
        let mut uses = lock(&self.uses);
        let known = uses.get_mut(id)?;
        known.last = Instant::now();
        Some(InUse {
            _response: known.open_responses.clone(),
        })
    }

    /// Notes a new session. Past the limit, the one that has been idle longest makes room, and its
    /// client is told to initialize again if it ever comes back.
    pub async fn add(&self, id: &str) {
        let open = self.manager.sessions.read().await;
        let surplus = {
            let mut uses = lock(&self.uses);
            if uses.len() >= MOST_SESSIONS {
                uses.retain(|id, _| open.contains_key(id));
            }
            let by_need = |(_, known): &(&SessionId, &Use)| {
                (Arc::strong_count(&known.open_responses) > 1, known.last)
            };
            let is_full = uses.len() >= MOST_SESSIONS;
            let surplus = is_full
                .then(|| uses.iter().min_by_key(by_need))
                .flatten()
                .map(|(id, _)| id.clone());
            if let Some(surplus) = &surplus {
                uses.remove(surplus);
            }
            uses.insert(
                id.into(),
                Use {
                    last: Instant::now(),
                    open_responses: Arc::default(),
                },
            );
            surplus
        };
        drop(open);
        if let Some(surplus) = surplus {
            let _ = self.manager.close_session(&surplus).await;
        }
    }
}

//! What a person is asked. It is data, since the 2026 protocol ends the request and retries with the answer.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::Request;
use crate::state::Change;
use crate::sync::lock;
use crate::text::random_id;

/// Bounds the memory that a client can tie up by never answering.
const MOST_WAITING: usize = 256;

pub struct Question {
    /// Unmasked: a mask could hide part of what would run.
    pub text: String,
    /// What the person must type, for a `dangerous` command.
    pub must_type: Option<String>,
    /// The refusal, where nobody can be asked.
    pub unasked: String,
    pub request: Request,
    pub(super) changes: Vec<Change>,
}

impl Question {
    /// Keeps a stale yes from running something long after it was shown.
    pub const LIFETIME: Duration = Duration::from_secs(10 * 60);
}

pub enum Answer {
    Yes {
        typed: Option<String>,
    },
    No,
    /// The question didn't reach a person, or no answer came back.
    None,
}

/// Questions that are out with a client, each under a random id that works once.
#[derive(Default)]
pub struct Waiting(Mutex<VecDeque<(String, Instant, Question)>>);

impl Waiting {
    pub fn add(&self, question: Question) -> String {
        let (id, mut waiting) = (random_id::<16>(), lock(&self.0));
        while waiting.len() >= MOST_WAITING
            || waiting
                .front()
                .is_some_and(|(_, asked, _)| asked.elapsed() > Question::LIFETIME)
        {
            waiting.pop_front();
        }
        waiting.push_back((id.clone(), Instant::now(), question));
        id
    }

    /// The question, if `id` is current and `retry` is the call that it was asked about.
    pub fn take(&self, id: &str, retry: &Request) -> Option<Question> {
        let mut waiting = lock(&self.0);
        let position = waiting.iter().position(|(known, ..)| known == id)?;
        let (_, asked, question) = waiting.remove(position)?;
        let same_call =
            question.request.tool == retry.tool && question.request.arguments == retry.arguments;
        (same_call && asked.elapsed() <= Question::LIFETIME).then_some(question)
    }
}

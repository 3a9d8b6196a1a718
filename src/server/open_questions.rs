//! Questions that are out with a client, each under a random id that works once.

use std::collections::VecDeque;
use std::sync::Mutex;

use tokio::time::Instant;

use crate::policy::{Question, Request};
use crate::sync::lock;
use crate::text::random_id;

/// Bounds the memory that a client can tie up by never answering.
const MOST_OPEN: usize = 256;

#[derive(Default)]
pub struct OpenQuestions(Mutex<VecDeque<Open>>);

struct Open {
    id: String,
    asked: Instant,
    question: Question,
}

impl OpenQuestions {
    pub fn add(&self, question: Question) -> String {
        let id = random_id::<16>();
        let mut open = lock(&self.0);
        open.retain(|open| open.asked.elapsed() <= Question::LIFETIME);
        if open.len() >= MOST_OPEN {
            open.pop_front();
        }
        open.push_back(Open {
            id: id.clone(),
            asked: Instant::now(),
            question,
        });
        id
    }

    /// The question, if `id` is current and `retry` is the call that it was asked about.
    pub fn take(&self, id: &str, retry: &Request) -> Option<Question> {
        let mut open = lock(&self.0);
        let position = open.iter().position(|open| open.id == id)?;
        let Open {
            asked, question, ..
        } = open.remove(position)?;
        let is_same_call =
            question.request.tool == retry.tool && question.request.arguments == retry.arguments;
        (is_same_call && asked.elapsed() <= Question::LIFETIME).then_some(question)
    }
}

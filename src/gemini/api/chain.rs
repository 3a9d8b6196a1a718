//! Trying the models in turn: past those that say no or say nothing, and again after a passing fault.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Mutex;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::Instant;

use super::refusal::{Refusal, Remedy};
use crate::config::digest;
use crate::gemini::{Failure, Settings};
use crate::sync::lock;

/// The pause before each further try of one model.
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(300), Duration::from_millis(1200)];

/// For how long a model that was overtaken is tried last.
const SLOW_REST: Duration = Duration::from_secs(5 * 60);

/// What is known of each model, by key and name, and until when it holds.
#[derive(Default)]
pub struct Rests(Mutex<HashMap<String, (Instant, Rest)>>);

#[derive(Clone)]
enum Rest {
    Refuses(Failure),
    Slow,
}

pub(super) struct Chain<'a> {
    pub settings: &'a Settings,
    pub rests: &'a Rests,
    pub key: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
struct Try {
    /// Its place in the settings.
    model: usize,
    retries: usize,
}

impl<'a> Chain<'a> {
    /// A model that is slow to answer is not given up, as it may be about to. The next one is started
    /// beside it, and the first answer wins.
    pub async fn first_to_answer<T, Attempt>(
        &self,
        attempt: impl Fn(&'a str) -> Attempt,
    ) -> Result<T, Failure>
    where
        Attempt: Future<Output = Result<T, Refusal>>,
    {
        let models = &self.settings.models;
        let deadline = Instant::now() + self.settings.timeout;
        let patience = self.settings.timeout / models.len().max(1) as u32;
        let (mut waiting, mut failures) = self.first_tries();
        let mut started: Vec<Try> = Vec::new();
        let mut attempts = FuturesUnordered::new();
        loop {
            if let Some(next) = waiting.pop_front() {
                started.push(next);
                let attempt = attempt(&models[next.model]);
                attempts.push(async move {
                    if let Some(earlier) = next.retries.checked_sub(1) {
                        tokio::time::sleep(RETRY_PAUSES[earlier]).await;
                    }
                    (next, attempt.await)
                });
            }
            let is_last = waiting.is_empty() || Instant::now() + patience >= deadline;
            let wake = if is_last {
                deadline
            } else {
                Instant::now() + patience
            };
            let (ended, result) = match tokio::time::timeout_at(wake, attempts.next()).await {
                Ok(Some(ended)) => ended,
                Ok(None) => return Err(self.every_failure(failures)),
                Err(_) if is_last => return Err(self.out_of_time(failures, &started)),
                Err(_) => continue,
            };
            let refusal = match result {
                Ok(answer) => {
                    let overtaken = started.iter().take_while(|other| **other != ended);
                    overtaken.for_each(|slow| self.rest(slow.model, SLOW_REST, Rest::Slow));
                    return Ok(answer);
                }
                Err(refusal) => refusal,
            };
            started.retain(|other| *other != ended);
            match refusal.remedy {
                Remedy::GiveUp | Remedy::WithoutThinking if started.is_empty() => {
                    return Err(refusal.reason);
                }
                // A slow model may still answer.
                Remedy::GiveUp | Remedy::WithoutThinking => waiting.clear(),
                Remedy::NextModel { rest } => {
                    self.rest(ended.model, rest, Rest::Refuses(refusal.reason.clone()))
                }
                Remedy::Retry if ended.retries < RETRY_PAUSES.len() => waiting.push_back(Try {
                    retries: ended.retries + 1,
                    ..ended
                }),
                Remedy::Retry => {}
            }
            failures.insert(ended.model, refusal.reason);
        }
    }

    /// The models to try, in order; and why each of the others is not.
    fn first_tries(&self) -> (VecDeque<Try>, BTreeMap<usize, Failure>) {
        let mut rests = lock(&self.rests.0);
        rests.retain(|_, (until, _)| *until > Instant::now());
        let mut tries = VecDeque::new();
        let mut slow = Vec::new();
        let mut failures = BTreeMap::new();
        for model in 0..self.settings.models.len() {
            let first = Try { model, retries: 0 };
            match rests.get(&self.name_of(model)) {
                None => tries.push_back(first),
                Some((_, Rest::Slow)) => slow.push(first),
                Some((_, Rest::Refuses(reason))) => {
                    failures.insert(model, reason.clone());
                }
            }
        }
        tries.extend(slow);
        (tries, failures)
    }

    fn name_of(&self, model: usize) -> String {
        format!("{} {}", digest(self.key), self.settings.models[model])
    }

    fn rest(&self, model: usize, length: Duration, rest: Rest) {
        lock(&self.rests.0).insert(self.name_of(model), (Instant::now() + length, rest));
    }

    fn every_failure(&self, failures: BTreeMap<usize, Failure>) -> Failure {
        let named =
            |(model, failure): (usize, Failure)| (self.settings.models[model].clone(), failure);
        Failure::EveryModel(failures.into_iter().map(named).collect())
    }

    fn out_of_time(&self, mut failures: BTreeMap<usize, Failure>, unanswered: &[Try]) -> Failure {
        if failures.is_empty() {
            return self.settings.lateness();
        }
        for silent in unanswered {
            failures
                .entry(silent.model)
                .or_insert_with(|| self.settings.lateness());
        }
        self.every_failure(failures)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings() -> Settings {
        Settings {
            models: vec!["first".into(), "second".into()],
            max_input_tokens: 1,
            max_output_tokens: 1,
            timeout: Duration::from_secs(20),
        }
    }

    /// Who answered, and after how many seconds, when the models take these many.
    async fn race(rests: &Rests, seconds: [u64; 2]) -> (Result<String, Failure>, u64) {
        let settings = settings();
        let began = Instant::now();
        let attempt = |model: &str| {
            let (model, length) = (model.to_owned(), seconds[usize::from(model == "second")]);
            async move {
                tokio::time::sleep(Duration::from_secs(length)).await;
                Ok(model)
            }
        };
        let chain = Chain {
            settings: &settings,
            rests,
            key: "key",
        };
        (
            chain.first_to_answer(attempt).await,
            began.elapsed().as_secs(),
        )
    }

    #[tokio::test(start_paused = true)]
    async fn a_slow_model_still_wins_and_one_that_hangs_is_tried_last_for_a_while() {
        let rests = Rests::default();
        assert_eq!(race(&rests, [12, 5]).await, (Ok("first".into()), 12));
        assert_eq!(race(&rests, [999, 1]).await, (Ok("second".into()), 11));
        assert_eq!(race(&rests, [999, 1]).await, (Ok("second".into()), 1));
        tokio::time::advance(SLOW_REST).await;
        assert_eq!(race(&rests, [2, 1]).await, (Ok("first".into()), 2));
        assert_eq!(
            race(&rests, [999, 999]).await,
            (Err(settings().lateness()), 20)
        );
    }
}

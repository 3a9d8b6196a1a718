//! What an error from the API means, and whether another model may do better.

use std::time::Duration;

use serde_json::Value;

use crate::gemini::Failure;
use crate::text::{clip, escape};

/// Quotas for the day come back at a time that depends on the user's zone, so they are tried hourly.
const LONG_REST: Duration = Duration::from_secs(3600);
const SHORT_REST: Duration = Duration::from_secs(30);

#[derive(PartialEq)]
pub enum Remedy {
    GiveUp,
    NextModel {
        rest: Duration,
    },
    /// The fault may pass. The other models are tried first.
    Retry,
    WithoutThinking,
}

pub struct Refusal {
    pub reason: Failure,
    pub remedy: Remedy,
}

impl From<Failure> for Refusal {
    fn from(reason: Failure) -> Self {
        let remedy = match reason {
            Failure::BrokeOff(_) | Failure::Garbled(_) => Remedy::Retry,
            Failure::AliasOnV1 => Remedy::NextModel {
                rest: Duration::ZERO,
            },
            _ => Remedy::GiveUp,
        };
        Self { reason, remedy }
    }
}

impl Refusal {
    pub fn read(status: u16, body: &Value, key: &str) -> Self {
        // A streaming method wraps its error in a list.
        let body = body.get(0).unwrap_or(body);
        let message = body["error"]["message"].as_str().unwrap_or_default();
        let details = || body["error"]["details"].as_array().into_iter().flatten();
        let said = escape(&clip(
            message
                .replace(key, "[masked]")
                .lines()
                .next()
                .unwrap_or_default(),
            200,
        ));
        let said = if said.is_empty() {
            format!("HTTP {status}")
        } else {
            format!("HTTP {status}: {said}")
        };
        let next = |reason, rest| (reason, Remedy::NextModel { rest });
        let (reason, remedy) = match status {
            _ if status == 401 || details().any(|detail| detail["reason"] == "API_KEY_INVALID") => {
                (Failure::KeyRejected(said), Remedy::GiveUp)
            }
            400 if message.to_lowercase().contains("thinking") => {
                (Failure::Refused(said), Remedy::WithoutThinking)
            }
            402 => (Failure::CreditSpent(said), Remedy::GiveUp),
            403 => (Failure::Forbidden(said), Remedy::GiveUp),
            404 if message.contains("models/") => next(Failure::NotFound(said), LONG_REST),
            // What is missing may be a cache or a file, which says nothing of the model.
            404 => next(Failure::NotFound(said), Duration::ZERO),
            429 => {
                let violations = details()
                    .filter_map(|detail| detail["violations"].as_array())
                    .flatten();
                let mut quotas = violations.filter_map(|violation| violation["quotaId"].as_str());
                let delay = details().find_map(|detail| {
                    detail["retryDelay"]
                        .as_str()?
                        .strip_suffix('s')?
                        .parse()
                        .ok()
                });
                // A daily quota's error also carries a delay of seconds, so it is looked for first.
                if message.contains("limit: 0") {
                    next(Failure::NoQuota, LONG_REST)
                } else if quotas.any(|quota| quota.contains("PerDay") || quota.contains("Daily")) {
                    next(Failure::DailyQuota, LONG_REST)
                } else {
                    let delay = delay.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
                    next(
                        Failure::RateLimit,
                        delay.unwrap_or(SHORT_REST).min(LONG_REST),
                    )
                }
            }
            408 | 500.. => (Failure::ServerError(said), Remedy::Retry),
            _ => (Failure::Refused(said), Remedy::GiveUp),
        };
        Self { reason, remedy }
    }
}

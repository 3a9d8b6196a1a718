//! The loop that puts the gate's questions to a person, and the frame of a whole call around it.

use super::{Caller, Host, Recorded, Reply};
use crate::policy::{Answer, Halt, NoAnswer, Question, Refusal, Request};

/// Whoever answers a call's questions.
pub trait Person: Sync {
    /// What ends a call whose answer will come with a later request.
    type Postponed;

    /// Why no question can be put, if that is so.
    fn obstacle(&self) -> Option<NoAnswer>;

    fn ask(
        &self,
        question: &Question,
    ) -> impl Future<Output = Result<Answer, Self::Postponed>> + Send;
}

/// For a call that a model made by itself.
pub struct Nobody;

impl Person for Nobody {
    type Postponed = !;

    fn obstacle(&self) -> Option<NoAnswer> {
        Some(NoAnswer::NoPerson)
    }

    async fn ask(&self, _: &Question) -> Result<Answer, !> {
        Ok(Answer::Missing(NoAnswer::NoPerson))
    }
}

/// How a call begins.
pub enum Opening {
    New(Request),
    Answered(Box<Question>, Answer),
}

impl Opening {
    fn request(&self) -> &Request {
        match self {
            Self::New(request) => request,
            Self::Answered(question, _) => &question.request,
        }
    }
}

/// Makes `attempt` until it needs no further answer, and records how the call ended.
pub async fn perform<P: Person, Attempt>(
    host: &Host,
    opening: Opening,
    caller: &Caller,
    person: &P,
    attempt: impl Fn(Request) -> Attempt,
) -> Result<Recorded, P::Postponed>
where
    Attempt: Future<Output = Result<Reply, Halt>>,
{
    // The server's end waits for the last line of each call.
    let _unrecorded = host.runs.tasks.delay_shutdown();
    let request = opening.request().clone();
    let reply = admit(host, opening, caller, person, attempt)
        .await?
        .unwrap_or_else(Reply::refusal);
    Ok(host.journal.close(request, caller, reply).await)
}

/// The first half of `perform`, for a caller that asks all its questions before it runs anything.
pub async fn admit<P: Person, T, Attempt>(
    host: &Host,
    mut opening: Opening,
    caller: &Caller,
    person: &P,
    attempt: impl Fn(Request) -> Attempt,
) -> Result<Result<T, Refusal>, P::Postponed>
where
    Attempt: Future<Output = Result<T, Halt>>,
{
    loop {
        let request = match opening {
            Opening::New(request) => request,
            Opening::Answered(question, answer) => {
                match host.gate.settle(&question, answer).await {
                    Ok(agreed) => {
                        host.journal
                            .approved(&agreed, &caller.client, &question.granted())
                            .await;
                        agreed
                    }
                    Err(refusal) => return Ok(Err(refusal)),
                }
            }
        };
        let question = match attempt(request).await {
            Ok(done) => return Ok(Ok(done)),
            Err(Halt::Refused(refusal)) => return Ok(Err(refusal)),
            Err(Halt::Ask(question)) => question,
        };
        if let Some(obstacle) = person.obstacle() {
            return Ok(Err(question.unanswered(obstacle)));
        }
        host.journal.asked(&question, &caller.client).await;
        let answer = person.ask(&question).await?;
        caller.resume_after_answer();
        opening = Opening::Answered(question, answer);
    }
}

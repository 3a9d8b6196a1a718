//! Adding Gemini's explanation to a reply. It never changes how the call ended.

use std::pin::Pin;
use std::time::Duration;

use tokio::time::Instant;

use super::{Body, Caller, Host, Reply, Waited};
use crate::config::Explain;
use crate::gemini::{Client, Subject};
use crate::output::Status;
use crate::policy::{Halt, NoAnswer, Plan};

/// How far past the hand-back a reply may be held, and still reach a client that waits 60 s.
const OVERTIME: Duration = Duration::from_secs(7);

pub(super) async fn explain(host: &Host, plan: &Plan, caller: &Caller, reply: &mut Reply) {
    if is_wanted(plan, caller, reply) && !caller.cancel.is_cancelled() {
        // Behind a pointer, so that its size and its type aren't part of every call's.
        let explaining: Pin<Box<dyn Future<Output = ()> + Send>> =
            Box::pin(add_explanation(host, plan, caller, reply));
        explaining.await;
    }
}

fn is_wanted(plan: &Plan, caller: &Caller, reply: &Reply) -> bool {
    let wants =
        |explain| explain == Explain::Always || explain == Explain::OnFailure && reply.is_error;
    if let Some(explain) = caller.explain {
        return wants(explain);
    }
    let outcome = reply.run().and_then(|run| run.outcome());
    let failed_step = outcome.and_then(|outcome| {
        plan.request()
            .snapshot
            .command(&outcome.failed_step.as_ref()?.0)
    });
    wants(plan.command().explain()) || failed_step.is_some_and(|step| wants(step.explain()))
}

async fn add_explanation(host: &Host, plan: &Plan, caller: &Caller, reply: &mut Reply) {
    let Body::Output {
        run, first_line, ..
    } = &reply.body
    else {
        return;
    };
    let client = match host.gate.admit_gemini(plan.request()) {
        Ok(permit) => Client::new(&host.gemini, permit),
        Err(halt) => {
            let refusal = match halt {
                Halt::Ask(question) => question.unanswered(NoAnswer::NoPerson),
                Halt::Refused(refusal) => refusal,
            };
            return reply
                .footer
                .push(format!("No explanation from Gemini: {refusal}"));
        }
    };
    let mut settings = client.settings();
    if let Some(hand_back) = caller.hand_back() {
        settings.timeout = settings
            .timeout
            .min((hand_back + OVERTIME).saturating_duration_since(Instant::now()));
    }
    let commands: Vec<_> = plan
        .jobs()
        .iter()
        .map(|job| job.command.text.as_str())
        .collect();
    let subject = Subject {
        command: commands.join("\n"),
        ending: reply.ending.clone(),
        status: if reply.is_error {
            Status::Failed
        } else {
            Status::Passed
        },
        output: run.transcript().view(),
        first_line: *first_line,
        secrets: run.secrets.clone(),
    };
    let explanation = host
        .runs
        .tasks
        .shutdown
        .run_until_cancelled(subject.explain(&client, &settings));
    if let Waited::Done(Some(explanation)) = caller.wait(run, None, explanation).await {
        reply.footer.push(
            explanation.unwrap_or_else(|failure| format!("No explanation from Gemini: {failure}")),
        );
    }
    reply.tokens += client.tokens_spent();
}

//! Adding Gemini's explanation to a reply. It never changes how the call ended.

use std::time::Duration;

use tokio::time::Instant;

use super::{Body, Caller, Host, Reply, Waited};
use crate::config::Explain;
use crate::gemini::{Client, Subject};
use crate::policy::{Plan, Request};

/// How far past the hand-back a reply may be held, and still reach a client that waits 60 s.
const OVERTIME: Duration = Duration::from_secs(7);

impl Host {
    pub async fn explain(
        &self,
        request: &Request,
        plan: &Plan,
        caller: &Caller,
        reply: &mut Reply,
    ) {
        let Body::Output {
            run, first_line, ..
        } = &reply.body
        else {
            return;
        };
        let failed_step = run
            .outcome()
            .and_then(|outcome| request.snapshot.command(&outcome.failed_step.as_ref()?.0));
        let wish =
            |explain| explain == Explain::Always || explain == Explain::OnFailure && reply.is_error;
        let configured = || {
            wish(plan.command().explain()) || failed_step.is_some_and(|step| wish(step.explain()))
        };
        if !caller.explain.map_or_else(configured, wish) || caller.cancel.is_cancelled() {
            return;
        }
        let mut client = Client::new(&self.gemini, &request.snapshot);
        if let Some(hand_back) = caller.hand_back {
            client.timeout = client
                .timeout
                .min((hand_back + OVERTIME).saturating_duration_since(Instant::now()));
        }
        let command = plan
            .jobs()
            .iter()
            .map(|job| job.command.text.as_str())
            .collect::<Vec<_>>()
            .join("\n");
        let output = run.transcript().view();
        let subject = Subject {
            command: &command,
            ending: &reply.ending,
            failed: reply.is_error,
            output,
            first_line: *first_line,
            secrets: &run.secrets,
        };
        let explanation = self
            .runs
            .shutdown
            .run_until_cancelled(Box::pin(client.explain(&subject)));
        if let Waited::Done(Some(explanation)) = caller.wait(run, None, explanation).await {
            reply.footer.push(
                explanation
                    .unwrap_or_else(|reason| format!("No explanation from Gemini: {reason}")),
            );
        }
        reply.tokens += client.tokens_spent();
    }
}

//! Calling a command from the config.

use std::sync::Arc;

use super::{Body, Caller, Host, Reply, Showing, Waited, built_in_name};
use crate::config::{Command, Mode};
use crate::policy::{Draft, Halt, Plan, Request};
use crate::runs::Run;
use crate::text::elapsed;

impl Host {
    pub async fn call_command(
        self: &Arc<Self>,
        request: &Request,
        command: &Arc<Command>,
        caller: &Caller,
    ) -> Result<Reply, Halt> {
        let draft = Draft::new(request, command)?;
        let plan = draft.plan.clone();
        let predecessor = if command.mode == Mode::Foreground {
            None
        } else {
            self.runs.ended_unseen(&plan)
        };
        // Rejoining starts nothing, so nobody is asked again.
        let rejoined = self.runs.rejoin(&plan).await;
        let is_new = rejoined.is_none();
        let run = match rejoined {
            Some(run) => run,
            None => {
                let permit = self.gate.admit(draft)?;
                if command.mode != Mode::Foreground {
                    self.runs.stop_outdated(&plan).await;
                }
                self.runs.start(&permit, |_| {})
            }
        };
        let waited = if command.mode == Mode::Foreground {
            caller
                .wait(&run, caller.hand_back, async { drop(run.ended().await) })
                .await
        } else {
            self.runs.detach(&plan, &run);
            run.hold();
            let is_known_up = !is_new && command.ready.is_none();
            let ready = async {
                if !is_known_up {
                    run.ready(command.ready.as_ref()).await
                }
            };
            caller
                .wait(&run, caller.within(Run::LONGEST_WAIT_FOR_READY), ready)
                .await
        };
        if matches!(waited, Waited::Cancelled) && (is_new || command.mode == Mode::Foreground) {
            run.stop().await;
            self.runs.forget_detached(&run);
            return Ok(Reply::failure("cancelled".into()));
        }
        let Some(outcome) = run.outcome() else {
            self.runs.detach(&plan, &run);
            if is_new {
                self.record_later(request, caller, &run);
            }
            let mut reply = self.still_going(
                request,
                &plan,
                &run,
                is_new,
                matches!(waited, Waited::Done(())),
            );
            if let Some((earlier, outcome)) = predecessor {
                // Not as `run=ID`, which would then be ambiguous.
                let id = self.runs.name(&earlier);
                reply.heading.push(format!(
                    "The previous run, {id}, had ended: {}.",
                    outcome.headline()
                ));
            }
            return Ok(reply);
        };
        self.runs.forget_detached(&run);
        let mut reply = Reply::finished(&run, &outcome, Showing::Excerpt);
        if command.mode != Mode::Foreground && outcome.succeeded {
            reply
                .heading
                .push(format!("{} has ended: {}", run.tool, outcome.headline()));
        } else if !is_new {
            let age = elapsed(run.started.elapsed());
            reply
                .footer
                .push(format!("This is the result of the call made {age} ago."));
        }
        self.explain(request, &plan, caller, &mut reply).await;
        Ok(reply)
    }

    fn still_going(
        &self,
        request: &Request,
        plan: &Plan,
        run: &Arc<Run>,
        is_new: bool,
        is_ready: bool,
    ) -> Reply {
        let [read, stop, send] = ["read_output", "stop_run", "send_input"]
            .map(|name| built_in_name(&request.snapshot, name));
        let (id, age, mode) = (
            self.runs.name(run),
            elapsed(run.started.elapsed()),
            plan.command().mode,
        );
        let state = match (mode, is_new, is_ready) {
            (Mode::Foreground, ..) => "still running",
            (_, _, false) => "still running, and not ready yet",
            (_, true, true) => "running in the background",
            (_, false, true) => "already running",
        };
        let next = match mode {
            Mode::Foreground => {
                format!("Make the same call again to go on waiting, or use {read} or {stop}.")
            }
            Mode::Background => format!("{read} shows what is new, and {stop} ends it."),
            Mode::Repl => format!("{send} types into it, and {stop} ends it."),
        };
        Reply::success(
            state,
            vec![format!("{state}: run={id} (started {age} ago). {next}")],
            Body::news(run),
        )
    }
}

impl Body {
    /// The output that the agent hasn't seen yet.
    pub fn news(run: &Arc<Run>) -> Self {
        run.take_new()
            .map_or(Self::None, |first_line| Self::Output {
                run: run.clone(),
                first_line,
                showing: Showing::News,
            })
    }
}

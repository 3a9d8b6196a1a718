//! Gemini's opt-in tool sets. Each call is a run, so its answer is paged like any output.

mod api;
mod api_table;
mod ask;
mod chats;
mod files;
mod gather;
mod references;
mod research;
mod upload;

use std::sync::Arc;

use super::Tool;
use super::input::Input;
use crate::call::{self, AsAgent, Caller, Host, Reply, attend};
use crate::config::ToolSet;
use crate::gemini::Client;
use crate::policy::{Halt, Request};
use crate::runs::{Arrival, Ending, Hold, Outcome, Run};

#[derive(Clone, Copy)]
pub enum Action {
    Ask,
    Research(research::Task),
    Api(api_table::Operation),
}

/// What the sets remember from call to call.
#[derive(Default)]
pub struct Memory {
    exchanges: ask::Exchanges,
    chats: chats::Chats,
}

/// What one call of these tools works with.
struct Work {
    host: Arc<Host>,
    memory: Arc<Memory>,
    client: Client,
    input: Input,
    run: Arc<Run>,
    caller_name: String,
}

impl Work {
    fn say(&self, text: &str) {
        self.run.write(format!("{}\n", text.trim_end()).as_bytes());
    }
}

pub fn tools(sets: &[ToolSet]) -> Vec<(Action, Tool)> {
    let mut tools = Vec::new();
    if sets.contains(&ToolSet::Ask) {
        tools.push((Action::Ask, ask::tool()));
    }
    if sets.contains(&ToolSet::Research) {
        tools.extend(research::tools().map(|(task, tool)| (Action::Research(task), tool)));
    }
    if sets.contains(&ToolSet::Api) {
        tools.extend(api_table::tools().map(|(operation, tool)| (Action::Api(operation), tool)));
    }
    tools
}

/// `ask`, whether or not the config lists it.
pub async fn ask_gemini(
    host: &Arc<Host>,
    memory: &Arc<Memory>,
    request: &Request,
    caller: &Caller,
) -> Result<Reply, Halt> {
    call(
        Action::Ask,
        host,
        memory,
        request,
        Input::check(&ask::tool(), request)?,
        caller,
    )
    .await
}

pub async fn call(
    action: Action,
    host: &Arc<Host>,
    memory: &Arc<Memory>,
    request: &Request,
    input: Input,
    caller: &Caller,
) -> Result<Reply, Halt> {
    let client = Client::new(&host.gemini, host.gate.admit_gemini(request)?);
    host.journal.started(request, &caller.client).await;
    let run = host.runs.tasks.start_work(request, |run| {
        let work = Work {
            host: host.clone(),
            memory: memory.clone(),
            client,
            input,
            run,
            caller_name: caller.client.clone(),
        };
        carry_out(action, work)
    });
    let hold = Hold::new(run, Arrival::Started);
    Ok(attend(host, request, caller, hold, call::Work::Answer, &AsAgent).await)
}

async fn carry_out(action: Action, work: Work) -> Outcome {
    let stop = work.run.stop_signal().clone();
    let result = match action {
        // It sees to its own stop, since a command that it has started must be stopped too.
        Action::Ask => Some(ask::answer(&work).await),
        Action::Research(task) => {
            stop.run_until_cancelled(research::perform(task, &work))
                .await
        }
        Action::Api(operation) => {
            stop.run_until_cancelled(api::perform(operation, &work))
                .await
        }
    };
    let ending = match result {
        Some(Ok(())) => Ending::Done,
        Some(Err(failure)) => Ending::Failed(Arc::new(failure)),
        None => Ending::Stopped,
    };
    Outcome {
        tokens: work.client.tokens_spent(),
        ..ending.into()
    }
}

//! From a tool's name to its response.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::catalogue::{BuiltIn, built_ins};
use super::input::Input;
use super::{gemini, read_output, run_control};
use crate::call::{AsAgent, Caller, Host, Opening, Person, Reply, Response, call_command, perform};
use crate::config::LiveConfig;
use crate::output::Masked;
use crate::policy::{Halt, Refusal, Request};
use crate::text::{self, suggestion};

/// Enough for any real config, and short of flooding the agent.
const LONGEST_TOOL_LIST: usize = 6000;

pub struct Toolbox {
    pub host: Arc<Host>,
    pub config: Arc<LiveConfig>,
    gemini: Arc<gemini::Memory>,
}

impl Toolbox {
    pub fn new(host: Arc<Host>, config: Arc<LiveConfig>) -> Self {
        Self {
            host,
            config,
            gemini: Arc::default(),
        }
    }

    pub async fn request(&self, tool: String, arguments: Map<String, Value>) -> Request {
        Request::new(self.config.current().await, tool, arguments)
    }

    pub fn has_tool(&self, request: &Request) -> bool {
        request.snapshot.command(&request.tool).is_some()
            || built_ins(&request.snapshot)
                .iter()
                .any(|(_, tool)| tool.name == request.tool)
    }

    pub async fn call<P: Person>(
        &self,
        opening: Opening,
        caller: &Caller,
        person: &P,
    ) -> Result<Response, P::Postponed> {
        let attempt = |request| self.attempt(request, caller);
        let recorded = perform(&self.host, opening, caller, person, attempt).await?;
        Ok(recorded.render(&self.host.runs).await)
    }

    /// For a fault in the request itself, which gets a protocol error and no tool's reply.
    pub async fn refuse(&self, request: Request, caller: &Caller, refusal: Refusal) -> Masked {
        let recorded = self
            .host
            .journal
            .close(request, caller, Reply::refusal(refusal))
            .await;
        recorded.render(&self.host.runs).await.text
    }

    pub async fn refuse_unknown(&self, request: Request, caller: &Caller) -> Masked {
        let Request {
            snapshot,
            secrets,
            tool,
            ..
        } = request.clone();
        self.refuse(request, caller, Refusal::UnknownTool).await;
        let built_ins = built_ins(&snapshot);
        let commands = || {
            snapshot
                .commands
                .iter()
                .map(|command| command.name.as_str())
        };
        let names = || commands().chain(built_ins.iter().map(|(_, tool)| tool.name.as_str()));
        let notice = snapshot
            .trouble
            .as_ref()
            .map_or(String::new(), |trouble| format!("\nmcp-cli: {trouble}"));
        secrets.mask(&format!(
            "unknown tool {}.{} The tools are: {}{notice}",
            secrets.quote(&tool),
            suggestion(&tool, names()),
            text::clip(&text::list(names()), LONGEST_TOOL_LIST)
        ))
    }

    async fn attempt(&self, request: Request, caller: &Caller) -> Result<Reply, Halt> {
        match request.snapshot.command(&request.tool).cloned() {
            Some(command) => call_command(&self.host, request, &command, caller, &AsAgent).await,
            None => Box::pin(self.call_built_in(&request, caller)).await,
        }
    }

    async fn call_built_in(&self, request: &Request, caller: &Caller) -> Result<Reply, Halt> {
        let mut built_ins = built_ins(&request.snapshot).into_iter();
        let (built_in, tool) = built_ins
            .find(|(_, tool)| tool.name == request.tool)
            .ok_or(Refusal::UnknownTool)?;
        let input = Input::check(&tool, request)?;
        let host = &self.host;
        match built_in {
            BuiltIn::ReadOutput => Ok(read_output::call(host, request, &input, caller).await?),
            BuiltIn::StopRun => Ok(run_control::stop_run(host, request, &input).await?),
            BuiltIn::SendInput => run_control::send_input(host, request, &input, caller).await,
            BuiltIn::Gemini(action) => {
                gemini::call(action, host, &self.gemini, request, input, caller).await
            }
        }
    }
}

#[cfg(all(test, unix))]
impl Toolbox {
    /// Saves a config with this one command in `project`, and serves it with no approvals.
    pub fn trusting(project: &std::path::Path, command: &serde_json::Value) -> Self {
        let config = project.join("mcp-cli.json");
        let text = serde_json::json!({ "commands": [command] }).to_string();
        std::fs::write(&config, text).unwrap();
        let snapshot = Arc::new(crate::config::load(&config, project).ok().unwrap());
        let state = Arc::new(crate::state::StateFolder::at(project.join("state")));
        Self::new(
            Host::new(crate::policy::Gate::trusting(), state),
            Arc::new(LiveConfig::new(snapshot, project, |_| {})),
        )
    }
}

//! From a tool's name to its response.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::catalogue::{BuiltIn, built_ins};
use super::input::Input;
use super::{gemini, read_output, run_control};
use crate::call::{Caller, Host, Reply, Response};
use crate::config::LiveConfig;
use crate::policy::{Answer, Halt, Question, Request};
use crate::text::{self, quote, suggestion};

/// Enough for any real config, and short of flooding the agent.
const LONGEST_TOOL_LIST: usize = 6000;

pub struct Toolbox {
    pub host: Arc<Host>,
    pub config: Arc<LiveConfig>,
    gemini: Arc<gemini::Memory>,
}

pub enum Unfinished {
    Ask(Box<Question>),
    /// A fault in the request, such as an unknown tool, with the message to give.
    Invalid(String),
}

impl Toolbox {
    pub fn new(host: Arc<Host>, config: Arc<LiveConfig>) -> Self {
        Self {
            host,
            config,
            gemini: Arc::default(),
        }
    }

    pub fn request(&self, tool: impl Into<String>, arguments: Map<String, Value>) -> Request {
        Request::new(self.config.current(), tool, arguments)
    }

    pub async fn call(&self, request: &Request, caller: &Caller) -> Result<Response, Unfinished> {
        let reply = match request.snapshot.command(&request.tool) {
            Some(command) => self.host.call_command(request, command, caller).await,
            None => Box::pin(self.call_built_in(request, caller))
                .await
                .ok_or_else(|| self.unknown(request, caller))?,
        };
        match reply {
            Ok(reply) => Ok(self.deliver(request, caller, &reply)),
            Err(Halt::Refused(reason)) => Ok(self.refuse(request, caller, &reason)),
            Err(Halt::Ask(question)) => Err(Unfinished::Ask(question)),
        }
    }

    /// Goes on with the call that `question` was about.
    pub async fn answer(
        &self,
        question: Question,
        answer: Answer,
        caller: &Caller,
    ) -> Result<Response, Unfinished> {
        let (asked_about, current) = (question.request.clone(), self.config.current());
        match self.host.gate.settle(
            question,
            answer,
            self.config.trouble().is_none().then_some(&current),
        ) {
            Ok(agreed) => self.call(&agreed, caller).await,
            Err(reason) => Ok(self.refuse(&asked_about, caller, &reason)),
        }
    }

    pub fn refuse(&self, request: &Request, caller: &Caller, reason: &str) -> Response {
        self.deliver(request, caller, &Reply::refusal(reason))
    }

    fn deliver(&self, request: &Request, caller: &Caller, reply: &Reply) -> Response {
        self.host
            .deliver(request, caller, reply, self.config.trouble())
    }

    async fn call_built_in(
        &self,
        request: &Request,
        caller: &Caller,
    ) -> Option<Result<Reply, Halt>> {
        let (built_in, tool) = built_ins(&request.snapshot)
            .into_iter()
            .find(|(_, tool)| tool.name == request.tool)?;
        let input = match Input::check(&tool, &request.arguments) {
            Ok(input) => input,
            Err(reason) => return Some(Err(reason.into())),
        };
        Some(match built_in {
            BuiltIn::ReadOutput => read_output::call(&self.host, &input, caller)
                .await
                .map_err(Halt::from),
            BuiltIn::StopRun => run_control::stop_run(&self.host, &input)
                .await
                .map_err(Halt::from),
            BuiltIn::SendInput => {
                run_control::send_input(&self.host, request, &input, caller).await
            }
            BuiltIn::Gemini(action) => {
                gemini::call(action, &self.host, &self.gemini, request, input, caller).await
            }
        })
    }

    fn unknown(&self, request: &Request, caller: &Caller) -> Unfinished {
        self.host
            .record(request, caller, &Reply::refusal("unknown tool"));
        let built_ins = built_ins(&request.snapshot);
        let commands = || {
            request
                .snapshot
                .commands
                .iter()
                .map(|command| command.name.as_str())
        };
        let names = || commands().chain(built_ins.iter().map(|(_, tool)| tool.name.as_str()));
        let notice = self
            .config
            .trouble()
            .map_or(String::new(), |trouble| format!("\nmcp-cli: {trouble}"));
        let (likely, all) = (suggestion(&request.tool, names()), text::list(names()));
        let message = format!(
            "unknown tool {}.{likely} The tools are: {}{notice}",
            quote(&request.tool),
            text::clip(&all, LONGEST_TOOL_LIST)
        );
        Unfinished::Invalid(request.snapshot.secrets().mask(&message).into())
    }
}

//! Answers MCP requests in both eras: with `initialize` and a session, and from 2026 without.

use std::sync::{Arc, OnceLock};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    InitializeRequestParams, InitializeResult, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, ServerCapabilities, ServerConfig, SubscriptionFilter, Tool,
    ToolAnnotations,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::asking::{self, BehindClient};
use super::disconnect::Disconnect;
use super::open_questions::OpenQuestions;
use crate::call::{Caller, Opening};
use crate::output::Masked;
use crate::policy::Refusal;
use crate::tools::{self, Toolbox};

/// What every connection shares.
pub struct Server {
    pub(super) toolbox: Toolbox,
    /// Ends the streams that would otherwise stay open for ever.
    pub(super) closing: CancellationToken,
    questions: OpenQuestions,
    instructions: String,
}

impl Server {
    pub fn new(toolbox: Toolbox, instructions: String) -> Arc<Self> {
        Arc::new(Self {
            instructions,
            toolbox,
            closing: CancellationToken::new(),
            questions: OpenQuestions::default(),
        })
    }
}

/// One session, or in the 2026 revision over HTTP, one request.
pub(super) struct Handler {
    server: Arc<Server>,

    announcer: OnceLock<DropGuard>,
}

impl Handler {
    pub fn new(server: Arc<Server>) -> Self {
        Self {
            server,

            announcer: OnceLock::new(),
        }
    }

    async fn call(
        &self,
        call: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
        caller: Caller,
    ) -> Result<CallToolResponse, ErrorData> {
        let Server {
            toolbox,
            questions,
            closing,
            ..
        } = &*self.server;
        let invalid = |message: Masked| ErrorData::invalid_params(String::from(message), None);
        let request = toolbox
            .request(call.name.into(), call.arguments.unwrap_or_default())
            .await;
        let opening = match call.request_state.map(|id| questions.take(&id, &request)) {
            None if toolbox.has_tool(&request) => Opening::New(request),
            None => {
                return Err(invalid(
                    Box::pin(toolbox.refuse_unknown(request, &caller)).await,
                ));
            }
            Some(None) => {
                return Err(invalid(
                    Box::pin(toolbox.refuse(request, &caller, Refusal::SpentAnswer)).await,
                ));
            }
            Some(Some(question)) => match asking::answer_in(call.input_responses) {
                Some(answer) => Opening::Answered(Box::new(question), answer),
                None => return Ok(asking::by_retry(question, questions)),
            },
        };
        let person = BehindClient {
            context,
            closing,
            open: questions,
        };
        let response = match toolbox.call(opening, &caller, &person).await {
            Ok(response) => response,
            Err(question) => return Ok(question),
        };
        let content = vec![ContentBlock::text(response.text)];
        let result = if response.is_error {
            CallToolResult::error(content)
        } else {
            CallToolResult::success(content)
        };
        Ok(result.into())
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_tool_list_changed()
            .build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("mcp-cli", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.server.instructions.clone())
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        let result = self.negotiate_initialize(&request);
        context.peer.set_peer_info(request);
        result
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        self.announcer.get_or_init(|| {
            let ended = self.server.closing.child_token();
            let mut reloads = self.server.toolbox.config.reloads();
            tokio::spawn(ended.clone().run_until_cancelled_owned(async move {
                while reloads.changed().await.is_ok() {
                    let _ = context.peer.notify_tool_list_changed().await;
                }
            }));
            ended.drop_guard()
        });
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(requested.supported_by(&self.get_info().capabilities))
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut reloads = self.server.toolbox.config.reloads();
        let announce = async {
            while reloads.changed().await.is_ok() {
                let _ = context.sink().notify_tool_list_changed().await;
            }
        };
        tokio::select! {
            () = announce => {}
            () = context.cancelled() => {}
            () = self.server.closing.cancelled() => {}
        }
        Ok(())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let convert = |tool: tools::Tool| {
            let mut converted = Tool::new(tool.name, tool.description, tool.input_schema);
            converted.annotations = tool.annotations.map(|hints| {
                ToolAnnotations::from_raw(
                    None,
                    hints.read_only_hint,
                    hints.destructive_hint,
                    None,
                    hints.open_world_hint,
                )
            });
            converted.meta = serde_json::from_value(tool.meta).ok();
            converted
        };
        let snapshot = self.server.toolbox.config.current().await;
        Ok(ListToolsResult::with_all_items(
            tools::list(&snapshot).into_iter().map(convert).collect(),
        ))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let client = context
            .client_info()
            .map_or("unknown".into(), |client| client.name);
        let token = context.meta.get_progress_token();
        let (sender, lines) = token.is_some().then(|| mpsc::channel::<Masked>(1)).unzip();
        let report_progress = async {
            if let Some((token, mut lines)) = token.zip(lines) {
                let mut sent = 0.0;
                while let Some(line) = lines.recv().await {
                    sent += 1.0;
                    let _ = context
                        .peer
                        .notify_progress(
                            ProgressNotificationParam::new(token.clone(), sent).with_message(line),
                        )
                        .await;
                }
            }
        };
        let cancel_on_disconnect = async {
            if let Some(disconnect) = Disconnect::of(&context) {
                disconnect.happened().await;
                context.ct.cancel();
            }
        };
        let alongside = async {
            tokio::join!(report_progress, cancel_on_disconnect);
            std::future::pending().await
        };
        tokio::select! {
            biased;
            // On the heap, as rmcp moves its handlers' futures several times a request.
            response = Box::pin(self.call(call, &context, Caller::agent(client, context.ct.clone(), sender))) => response,
            never = alongside => never,
        }
    }
}

#[cfg(test)]
impl Server {
    pub(super) fn without_commands() -> Arc<Self> {
        let folder = std::env::temp_dir();
        let snapshot = Arc::new(crate::config::Snapshot::empty(
            &folder.join("mcp-cli.json"),
            &folder,
        ));
        let config = Arc::new(crate::config::LiveConfig::new(snapshot, &folder, |_| {}));
        let gate = crate::policy::Gate::trusting();
        let state = Arc::new(crate::state::StateFolder::for_project(".".as_ref()));
        Self::new(
            Toolbox::new(crate::call::Host::new(gate, state), config),
            String::new(),
        )
    }
}

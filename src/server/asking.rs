//! Putting a question to the person behind the client, by elicitation.

use rmcp::RoleServer;
use rmcp::model::{
    CallToolResponse, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationSchema, EnumSchema, InputRequest, InputRequiredResult, InputResponses,
    ProtocolVersion,
};
use rmcp::service::RequestContext;
use tokio_util::sync::CancellationToken;

use super::open_questions::OpenQuestions;
use crate::call::Person;
use crate::policy::{Answer, NoAnswer, Question};

const QUESTION_KEY: &str = "approval";
const ANSWER_FIELD: &str = "answer";
const TYPED_FIELD: &str = "name";

/// Whoever is behind the client that made a request.
pub struct BehindClient<'a> {
    pub context: &'a RequestContext<RoleServer>,
    pub closing: &'a CancellationToken,
    pub open: &'a OpenQuestions,
}

impl Person for BehindClient<'_> {
    type Postponed = CallToolResponse;

    fn obstacle(&self) -> Option<NoAnswer> {
        let elicitation = self
            .context
            .client_capabilities()
            .and_then(|capabilities| capabilities.elicitation);
        // A client that names neither mode has forms.
        let has_forms =
            elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none());
        (!has_forms).then_some(NoAnswer::ClientCannotAsk)
    }

    async fn ask(&self, question: &Question) -> Result<Answer, CallToolResponse> {
        let Self {
            context,
            closing,
            open,
        } = self;
        if context
            .protocol_version()
            .is_some_and(|version| version >= ProtocolVersion::V_2026_07_28)
        {
            return Err(by_retry(question.clone(), open));
        }
        let asking = context
            .peer
            .create_elicitation_with_timeout(form(question), Some(Question::LIFETIME));
        let lost = Answer::Missing(NoAnswer::Lost);
        Ok(tokio::select! {
            result = Box::pin(asking) => result.map_or(lost, read),
            () = context.ct.cancelled() => lost,
            () = closing.cancelled() => lost,
        })
    }
}

/// Every form has a required field with no default. VS Code draws nothing for a form without one,
/// and Codex accepts such a form by itself. With a boolean, VS Code would preselect "true".
fn form(question: &Question) -> ElicitRequestParams {
    let schema = ElicitationSchema::builder();
    let schema = match question.must_type() {
        Some(name) => schema.required_string_with(TYPED_FIELD, |field| {
            field.title(format!("Type {name} to confirm"))
        }),
        None => {
            let choices = EnumSchema::builder(vec!["No".into(), "Yes".into()]);
            // VS Code shows the title in bold beside the choices, where it stays as the rest scrolls.
            let title = question.headline().replace('`', "");
            schema.required_enum_schema(ANSWER_FIELD, choices.title(title).build())
        }
    };
    ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: question.text(),
        requested_schema: schema.build_unchecked(),
    }
}

fn read(result: ElicitResult) -> Answer {
    let fields = result.content.unwrap_or_default();
    match result.action {
        ElicitationAction::Accept => {
            match (fields[TYPED_FIELD].as_str(), fields[ANSWER_FIELD].as_str()) {
                (_, Some("No")) => Answer::No,
                (Some(typed), _) => Answer::Typed(typed.into()),
                (None, Some("Yes")) => Answer::Yes,
                (None, _) => Answer::Missing(NoAnswer::Empty),
            }
        }
        ElicitationAction::Decline => Answer::Missing(NoAnswer::Declined),
        _ => Answer::Missing(NoAnswer::Dismissed),
    }
}

/// From 2026: the call ends with the question, and the client makes it again with the answer.
pub fn by_retry(question: Question, open: &OpenQuestions) -> CallToolResponse {
    let form = InputRequest::Elicitation(ElicitRequest::new(form(&question)));
    let requests = [(QUESTION_KEY.into(), form)];
    CallToolResponse::InputRequired(InputRequiredResult::new(
        Some(requests.into()),
        Some(open.add(question)),
    ))
}

pub fn answer_in(responses: Option<InputResponses>) -> Option<Answer> {
    serde_json::from_value(responses?.remove(QUESTION_KEY)?)
        .ok()
        .map(read)
}

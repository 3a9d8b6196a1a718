//! Putting a question to the person behind the client, by elicitation.

use rmcp::model::{
    CallToolResponse, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationSchema, InputRequest, InputRequiredResult, InputResponses,
};
use rmcp::service::RequestContext;
use rmcp::{Peer, RoleServer};

use crate::policy::{Answer, Question, Waiting};

const QUESTION_KEY: &str = "approval";
const TYPED_FIELD: &str = "name";

pub fn is_possible(context: &RequestContext<RoleServer>) -> bool {
    let elicitation = context
        .client_capabilities()
        .and_then(|capabilities| capabilities.elicitation);
    // A client that names neither mode has forms.
    elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

fn form(question: &Question) -> ElicitRequestParams {
    let schema = question
        .must_type
        .iter()
        .fold(ElicitationSchema::builder(), |schema, name| {
            schema.required_string_with(TYPED_FIELD, |field| {
                field.title(format!("Type {name} to confirm"))
            })
        });
    ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: question.text.clone(),
        requested_schema: schema.build_unchecked(),
    }
}

fn read(result: ElicitResult) -> Answer {
    match result.action {
        ElicitationAction::Accept => Answer::Yes {
            typed: result
                .content
                .and_then(|fields| Some(fields[TYPED_FIELD].as_str()?.into())),
        },
        ElicitationAction::Decline => Answer::No,
        _ => Answer::None,
    }
}

/// Before 2026: a request from the server to the client.
pub async fn directly(question: &Question, peer: &Peer<RoleServer>) -> Answer {
    peer.create_elicitation_with_timeout(form(question), Some(Question::LIFETIME))
        .await
        .map_or(Answer::None, read)
}

/// From 2026: the call ends with the question, and the client makes it again with the answer.
pub fn by_retry(question: Question, waiting: &Waiting) -> CallToolResponse {
    let requests = [(
        QUESTION_KEY.into(),
        InputRequest::Elicitation(ElicitRequest::new(form(&question))),
    )];
    CallToolResponse::InputRequired(InputRequiredResult::new(
        Some(requests.into()),
        Some(waiting.add(question)),
    ))
}

pub fn answer_in(responses: Option<InputResponses>) -> Option<Answer> {
    serde_json::from_value(responses?.remove(QUESTION_KEY)?)
        .ok()
        .map(read)
}

//! The `worktree` argument, which moves a call to another checkout of the same repository.

use std::sync::Arc;

use serde_json::Value;

use super::{Refusal, Request};
use crate::config::{Command, WORKTREE_ARGUMENT};
use crate::output::Secrets;
use crate::paths::resolve;
use crate::repository::Checkout;

/// The request under the same config, with its folders in the worktree that it names, if any.
pub fn move_to_worktree(request: &Request, command: &Command) -> Result<Request, Refusal> {
    let given = request
        .arguments
        .get(WORKTREE_ARGUMENT)
        .filter(|value| !value.is_null() && *value != "");
    let snapshot = &request.snapshot;
    if !command.takes_worktree() || snapshot.moved_to.is_some() {
        return Ok(request.clone());
    }
    let Some(given) = given else {
        return Ok(request.clone());
    };
    let checkout = snapshot.checkout.as_ref();
    let wanted = given
        .as_str()
        .and_then(|path| resolve(&snapshot.expand(path)));
    let Some(worktree) = wanted.and_then(|top| checkout?.worktree_at(&top)) else {
        let text = match given {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let known = checkout
            .map(Checkout::all_worktrees)
            .unwrap_or_default()
            .iter()
            .map(|worktree| worktree.top.display().to_string())
            .collect();
        return Err(Refusal::NoSuchWorktree {
            given: request.secrets.quote(&text),
            known,
        });
    };
    let snapshot = Arc::new(snapshot.in_worktree(&worktree));
    let secrets = Secrets::beside(request.secrets.clone());
    snapshot.follow_dotenv_files(&secrets);
    Ok(Request {
        snapshot,
        secrets: Arc::new(secrets),
        ..request.clone()
    })
}

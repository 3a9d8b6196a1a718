//! What a person is asked. It is data, since the 2026 protocol ends the request and retries with
//! the answer.

use std::time::Duration;

use super::Request;
use super::refusal::{Need, NoAnswer, Refusal};
use crate::process::Gap;
use crate::state::Change;
use crate::text::{count, escape, escape_lines};

#[derive(Clone)]
pub struct Question {
    pub request: Request,
    /// The edits that a yes approves.
    pub(super) changes: Vec<Change>,
    /// Why the stored approvals can't be used, if that is so.
    pub(super) trouble: Option<String>,
    pub(super) confirmation: Option<Confirmation>,
    /// What a yes accepts that the sandbox leaves open.
    pub(super) gaps: Vec<Gap>,
    pub(super) state_folder: Option<std::path::PathBuf>,
}

/// A command that a person must agree to at every call.
#[derive(Clone)]
pub(super) struct Confirmation {
    pub name: String,
    pub must_be_typed: bool,
    /// The command and its arguments, as indented lines.
    pub shown: String,
}

pub enum Answer {
    Yes,
    /// What the person typed, where the question asked for a command's name.
    Typed(String),
    No,
    Missing(NoAnswer),
}

/// Every line begins with `margin`.
pub fn describe_gaps(gaps: &[Gap], margin: &str) -> String {
    let lines: String = gaps
        .iter()
        .map(|gap| format!("\n{margin}- {gap}"))
        .collect();
    format!(
        "{margin}This machine can't enforce the whole sandbox, so a sandboxed command could:{lines}"
    )
}

impl Question {
    /// Keeps a stale yes from running something long after it was shown.
    pub const LIFETIME: Duration = Duration::from_secs(10 * 60);

    /// What the person must type, for a `dangerous` command.
    pub fn must_type(&self) -> Option<&str> {
        let confirmation = self.confirmation.as_ref()?;
        confirmation.must_be_typed.then_some(&confirmation.name)
    }

    /// Says all that a yes will do, as a client may show little more than this line.
    pub fn headline(&self) -> String {
        let name = self.name();
        let how = if self.gaps.is_empty() {
            ""
        } else {
            ", with a weaker sandbox from now on"
        };
        let question = match self.changes.len() {
            0 => format!("Run `{name}`{how}?"),
            changes => format!(
                "Approve {} to the config, and run `{name}`{how}?",
                count(changes, "change")
            ),
        };
        match self.must_type() {
            Some(_) => format!("{question} It is marked dangerous: type its name to confirm."),
            None => question,
        }
    }

    /// Everything below the headline is indented by four, which Markdown shows as it is.
    /// It is not masked, since a mask could hide part of what would run.
    pub fn text(&self) -> String {
        let mut parts = vec![self.headline()];
        if let Some(confirmation) = &self.confirmation {
            parts.push(confirmation.shown.trim_end().into());
        }
        if !self.gaps.is_empty() {
            parts.push(describe_gaps(&self.gaps, "    "));
        }
        if let Some(trouble) = &self.trouble {
            parts.push(format!("    {}", escape_lines(trouble, "    ")));
        }
        if !self.changes.is_empty() {
            parts.push(self.describe_changes());
        }
        parts.join("\n\n")
    }

    /// What a yes comes to, for the audit log.
    pub fn granted(&self) -> String {
        let changes = (!self.changes.is_empty()).then(|| Change::summarize(&self.changes));
        let call = self.confirmation.as_ref().map(|_| "this call".to_owned());
        let gaps = (!self.gaps.is_empty()).then(|| "a weaker sandbox".to_owned());
        changes
            .into_iter()
            .chain(gaps)
            .chain(call)
            .collect::<Vec<_>>()
            .join(", and ")
    }

    /// The refusal that stands in for an answer.
    pub fn unanswered(&self, why: NoAnswer) -> Refusal {
        let mut needs = Vec::new();
        if !self.changes.is_empty() {
            needs.push(Need::Approval {
                trust: self.trust_command(),
                trouble: self.trouble.clone(),
            });
        }
        if !self.gaps.is_empty() {
            needs.push(Need::Waiver {
                trust: self.trust_command(),
                gaps: self.gaps.clone(),
            });
        }
        if self.confirmation.is_some() {
            needs.push(Need::Confirmation);
        }
        Refusal::Unanswered {
            tool: self.name().into(),
            needs,
            why,
        }
    }

    /// It names the state folder, since the user's terminal may choose another than the server's.
    fn trust_command(&self) -> String {
        let config = self.request.snapshot.source.path.to_string_lossy();
        let state = self
            .state_folder
            .iter()
            .flat_map(|folder| ["--state".into(), folder.to_string_lossy()]);
        shell_words::join(
            ["mcp-cli".into(), "trust".into(), "--config".into(), config]
                .into_iter()
                .chain(state),
        )
    }

    fn name(&self) -> &str {
        match &self.confirmation {
            Some(confirmation) => &confirmation.name,
            None => &self.request.tool,
        }
    }

    fn describe_changes(&self) -> String {
        let path = self.request.snapshot.source.path.to_string_lossy();
        let mut text = format!("    In {}\n", escape(&path));
        if self.changes.len() > 1 {
            let subjects = Change::list(&self.changes);
            text += &format!("    Changed: {subjects}\n");
        }
        text + Change::describe(&self.changes).trim_end()
    }
}

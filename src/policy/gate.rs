//! The one place where a call is allowed: approval of edits, and risk.

use std::ops::Deref;
use std::sync::Arc;

use super::{Answer, Draft, Question, Request};
use crate::config::{Command, Definition, Risk, Snapshot};
use crate::state::{Approvals, Change};
use crate::text::{escape, escape_lines};

/// Leave to run exactly this. Nothing starts without one, and only the gate makes one.
pub struct Permit(Draft);

impl Deref for Permit {
    type Target = Draft;

    fn deref(&self) -> &Draft {
        &self.0
    }
}

/// Why a call goes no further, for now.
pub enum Halt {
    Ask(Box<Question>),
    Refused(String),
}

impl Halt {
    /// What to say where nobody can be asked.
    pub fn into_refusal(self) -> String {
        match self {
            Self::Ask(question) => question.unasked.trim_end().into(),
            Self::Refused(reason) => reason,
        }
    }
}

impl From<String> for Halt {
    fn from(reason: String) -> Self {
        Self::Refused(reason)
    }
}

pub struct Gate {
    /// `None` where edits need no approval.
    pub approvals: Option<Arc<Approvals>>,
    pub allow_dangerous: bool,
}

impl Gate {
    pub fn admit(&self, draft: Draft) -> Result<Permit, Halt> {
        self.check(
            &draft.request,
            draft.definitions(),
            Some(draft.plan.command()),
            || draft.describe(),
        )?;
        Ok(Permit(draft))
    }

    /// Typing into a `repl` passes the gates of the command that started it.
    pub fn admit_input(
        &self,
        request: &Request,
        command: &Command,
        text: &str,
    ) -> Result<(), Halt> {
        let describe = || {
            format!(
                "    $ {}\n    input: {}\n",
                escape_lines(&command.text, "    "),
                escape_lines(text, "    ")
            )
        };
        self.check(
            request,
            request.snapshot.definitions_behind(command),
            Some(command),
            describe,
        )
    }

    pub fn admit_gemini(&self, request: &Request) -> Result<(), Halt> {
        self.check(
            request,
            request.snapshot.definitions_behind_gemini(),
            None,
            String::new,
        )
    }

    fn check<'a>(
        &self,
        request: &Request,
        definitions: impl Iterator<Item = &'a Definition>,
        command: Option<&Command>,
        describe: impl FnOnce() -> String,
    ) -> Result<(), Halt> {
        let risky = command.filter(|command| command.risk >= Risk::Confirm);
        let dangerous = risky.filter(|command| command.risk == Risk::Dangerous);
        if let Some(command) = dangerous.filter(|_| !self.allow_dangerous) {
            let reason = format!(
                "`{}` is marked `dangerous`, and the server was started without --allow-dangerous.",
                command.name
            );
            return Err(reason.into());
        }
        let unapproved = self
            .approvals
            .as_ref()
            .filter(|approvals| !approvals.cover(definitions));
        if unapproved.is_none() && (risky.is_none() || request.agreed) {
            return Ok(());
        }
        if request.agreed {
            return Err(String::from(
                "the config changed again while the question was open. Call again.",
            )
            .into());
        }
        let mut question = Question {
            text: String::new(),
            must_type: dangerous.map(|command| command.name.clone()),
            unasked: String::new(),
            request: request.clone(),
            changes: Vec::new(),
        };
        if let Some(approvals) = unapproved {
            let path = &request.snapshot.source.path.to_string_lossy();
            let trouble = approvals
                .trouble()
                .map_or(String::new(), |trouble| format!("{trouble}\n"));
            question.changes = approvals.pending(&request.snapshot);
            let changes = Change::describe(&question.changes);
            question.text = format!(
                "{trouble}Approve these changes to {}?\n\n{changes}\n",
                escape(path)
            );
            question.unasked = format!(
                "`{}` depends on changes to the config that no person has approved. Ask the user to run \
                 `mcp-cli trust --config {}` in a terminal.\n{trouble}",
                request.tool,
                shell_words::quote(path),
            );
        }
        if let Some(Command { name, .. }) = risky {
            let how = if dangerous.is_some() {
                " It is marked dangerous: type its name to confirm."
            } else {
                ""
            };
            question.text += &format!("Run `{name}`?{how}\n\n{}", describe());
            question.unasked += &format!(
                "`{name}` needs a person to confirm each call, and none can be asked here. The user can run \
                 `mcp-cli run {name}` in a terminal."
            );
        }
        question.text.truncate(question.text.trim_end().len());
        Err(Halt::Ask(Box::new(question)))
    }

    /// On a yes, records what was shown and hands back the request, now agreed to.
    /// `current` is the config as it is now, which may no longer have all that was shown.
    pub fn settle(
        &self,
        question: Question,
        answer: Answer,
        current: Option<&Snapshot>,
    ) -> Result<Request, String> {
        let typed = match answer {
            Answer::Yes { typed } => typed,
            Answer::No => {
                return Err("the user declined. Don't call it again unless they ask.".into());
            }
            Answer::None => return Err(question.unasked.trim_end().into()),
        };
        if let Some(name) = question
            .must_type
            .filter(|name| typed.as_deref().map(str::trim) != Some(name))
        {
            return Err(format!("what was typed is not the name `{name}`."));
        }
        if let Some(approvals) = self
            .approvals
            .as_ref()
            .filter(|_| !question.changes.is_empty())
        {
            approvals.approve(&question.changes, question.request.snapshot.secrets());
            if let Some(current) = current {
                approvals.forget_removed(current);
            }
        }
        Ok(Request {
            agreed: true,
            ..question.request
        })
    }
}

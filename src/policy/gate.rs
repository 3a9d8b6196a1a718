//! The one place where a call is allowed: approval of edits, and risk.

use std::sync::Arc;

use super::question::Confirmation;
use super::{Answer, Draft, GeminiPermit, Permit, Question, Refusal, Request};
use crate::config::{Command, Definition, Risk};
use crate::process::Gap;
use crate::state::{Approvals, Waivers};
use crate::sync::off_thread;
use crate::text::escape_lines;

/// Why a call goes no further, for now.
pub enum Halt {
    Ask(Box<Question>),
    Refused(Refusal),
}

impl From<Refusal> for Halt {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

pub struct Gate {
    pub edits: EditPolicy,
    /// Where a person's answers are kept, if anywhere.
    pub state_folder: Option<std::path::PathBuf>,
    pub allow_dangerous: bool,
    pub gaps: GapPolicy,
}

/// What is done about a definition that nobody has approved.
pub enum EditPolicy {
    Ask(Arc<Approvals>),
    /// A person started the command, and is told once.
    Tell(Arc<Approvals>, std::sync::Once),
    Trust,
}

/// What is done where this machine can't give a sandbox every protection.
pub enum GapPolicy {
    /// A person must have accepted what is left open.
    Ask(Arc<Waivers>),
    /// A person started the command, and is told once.
    Tell(std::sync::Once),
}

impl Gate {
    #[cfg(test)]
    pub fn trusting() -> Self {
        Self {
            edits: EditPolicy::Trust,
            state_folder: None,
            allow_dangerous: false,
            gaps: GapPolicy::Tell(std::sync::Once::new()),
        }
    }
    pub fn admit(&self, draft: Draft) -> Result<Permit, Halt> {
        let confirmation = self.confirmation(draft.plan.command(), || draft.describe())?;
        let gaps = draft.gaps();
        self.check(&draft.request, draft.definitions(), confirmation, &gaps)?;
        Ok(Permit::new(draft, gaps))
    }

    /// Typing into a `repl` passes the gates of the command that started it.
    pub fn admit_input(
        &self,
        request: &Request,
        command: &Command,
        text: &str,
    ) -> Result<(), Halt> {
        let describe = || {
            let [command, text] = [&command.text, text].map(|text| escape_lines(text, "    "));
            format!("    $ {command}\n    input: {text}\n")
        };
        let confirmation = self.confirmation(command, describe)?;
        self.check(
            request,
            request.snapshot.definitions_behind(command),
            confirmation,
            &[],
        )
    }

    pub fn admit_gemini(&self, request: &Request) -> Result<GeminiPermit, Halt> {
        self.check(
            request,
            request.snapshot.definitions_behind_gemini(),
            None,
            &[],
        )?;
        Ok(GeminiPermit::new(request.snapshot.clone()))
    }

    /// On a yes, records what was shown and hands back the request, now agreed to.
    pub async fn settle(&self, question: &Question, answer: Answer) -> Result<Request, Refusal> {
        match (answer, question.must_type()) {
            (Answer::Missing(why), _) => return Err(question.unanswered(why)),
            (Answer::Yes, None) => {}
            (Answer::Typed(typed), Some(name)) if typed.trim() == name => {}
            (Answer::Yes | Answer::Typed(_), Some(name)) => {
                return Err(Refusal::Mistyped(name.into()));
            }
            (Answer::No | Answer::Typed(_), _) => return Err(Refusal::SaidNo),
        }
        if let EditPolicy::Ask(approvals) = &self.edits
            && !question.changes.is_empty()
        {
            let changes = question.changes.clone();
            let snapshot = question.request.snapshot.clone();
            let approvals = approvals.clone();
            off_thread(move || approvals.approve(&changes, &snapshot)).await;
        }
        if let GapPolicy::Ask(waivers) = &self.gaps
            && !question.gaps.is_empty()
        {
            let waivers = waivers.clone();
            let gaps = question.gaps.clone();
            off_thread(move || waivers.accept(&gaps)).await;
        }
        Ok(Request {
            agreed: true,
            ..question.request.clone()
        })
    }

    fn confirmation(
        &self,
        command: &Command,
        describe: impl FnOnce() -> String,
    ) -> Result<Option<Confirmation>, Refusal> {
        let is_dangerous = command.risk == Risk::Dangerous;
        if is_dangerous && !self.allow_dangerous {
            return Err(Refusal::Dangerous(command.name.clone()));
        }
        Ok((command.risk >= Risk::Confirm).then(|| Confirmation {
            name: command.name.clone(),
            must_be_typed: is_dangerous,
            shown: describe(),
        }))
    }

    fn check<'a>(
        &self,
        request: &Request,
        definitions: impl Iterator<Item = &'a Definition>,
        confirmation: Option<Confirmation>,
        gaps: &[Gap],
    ) -> Result<(), Halt> {
        let gaps = self.unaccepted(gaps);
        let unapproved = self.unapproved(request, definitions);
        if unapproved.is_none() && gaps.is_empty() && (confirmation.is_none() || request.agreed) {
            return Ok(());
        }
        if request.agreed {
            return Err(Refusal::ChangedMeanwhile.into());
        }
        let mut changes =
            unapproved.map_or_else(Vec::new, |approvals| approvals.pending(&request.snapshot));
        // A client may show only the first lines, so the tool that is about to run comes first.
        changes.sort_by_key(|change| !change.subject().is_command(&request.tool));
        Err(Halt::Ask(Box::new(Question {
            request: request.clone(),
            changes,
            trouble: unapproved.and_then(|approvals| approvals.trouble()),
            confirmation,
            gaps: gaps.into(),
            state_folder: self.state_folder.clone(),
        })))
    }

    /// The approvals to ask for, if they don't cover these definitions.
    fn unapproved<'a>(
        &self,
        request: &Request,
        definitions: impl Iterator<Item = &'a Definition>,
    ) -> Option<&Approvals> {
        match &self.edits {
            EditPolicy::Ask(approvals) => (!approvals.cover(definitions)).then_some(approvals),
            EditPolicy::Tell(approvals, told) => {
                if !approvals.exist() || approvals.cover(definitions) {
                    return None;
                }
                let tool = &request.tool;
                told.call_once(|| {
                    crate::stderr::say(format_args!(
                        "`{tool}` has an edit that nobody has approved. `mcp-cli trust` shows it."
                    ))
                });
                None
            }
            EditPolicy::Trust => None,
        }
    }

    fn unaccepted<'a>(&self, gaps: &'a [Gap]) -> &'a [Gap] {
        if gaps.is_empty() {
            return gaps;
        }
        match &self.gaps {
            GapPolicy::Ask(waivers) => {
                let is_waived = waivers.cover(gaps);
                if is_waived { &[] } else { gaps }
            }
            GapPolicy::Tell(told) => {
                told.call_once(|| crate::stderr::say(super::describe_gaps(gaps, "")));
                &[]
            }
        }
    }
}

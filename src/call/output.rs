//! The part of a reply that is a run's output, with the way to read whatever is left out.

use std::sync::Arc;

use super::{Showing, built_in_name};
use crate::output::{Excerpt, Folding, Masked, ONWARD_BYTES, SHORT_OUTPUT, View};
use crate::policy::Request;
use crate::runs::{Names, Run, Runs};
use crate::sync::Effort;
use crate::text::count;

/// Output of this size takes less time to fold than to hand to another thread.
const SLIGHT_BYTES: u64 = 16 * 1024;

/// How much of its end a run that is still going shows.
const LATEST_BYTES: usize = 300;

pub(super) struct ShownOutput<'a> {
    pub request: &'a Request,
    pub runs: &'a Runs,
    pub run: &'a Arc<Run>,
    pub room: usize,
}

impl ShownOutput<'_> {
    pub async fn text(&self, first_line: u64, showing: Showing) -> Masked {
        if let Some(whole) = self.whole_if_short(first_line, showing) {
            return whole;
        }
        let view = self.run.transcript().view();
        let pointer = self.pointer(&view);
        let spare = "run=".len() + Names::ID_LENGTH + pointer.len() + 1;
        let effort = if view.bytes() <= SLIGHT_BYTES {
            Effort::Slight
        } else {
            Effort::Heavy
        };
        let wanted = self.run.wanted(first_line, self.room);
        let part = match showing {
            Showing::Latest => {
                let limit = LATEST_BYTES.min(self.room);
                return effort.perform(move || view.latest(first_line, limit)).await;
            }
            Showing::Start => {
                let limit = self.room.saturating_sub(spare + ONWARD_BYTES);
                let page = effort
                    .perform(move || view.page(1..=u64::MAX, 0, limit))
                    .await;
                let onward = self
                    .request
                    .secrets
                    .mask(&page.onward().unwrap_or_default());
                Masked::stack([page.text, onward])
            }
            Showing::Excerpt if self.is_of_passed_steps() => Masked::default(),
            Showing::Excerpt | Showing::News => {
                match effort
                    .perform(move || view.excerpt_leaving_room(wanted, spare))
                    .await
                {
                    Excerpt::Whole(whole) if first_line == 1 || showing == Showing::News => {
                        return whole;
                    }
                    excerpt => excerpt.into_text(),
                }
            }
        };
        let id = self.runs.names.assign(self.run);
        let pointer = self.request.secrets.mask(&format!("run={id}{pointer}"));
        Masked::stack([pointer, part]).clipped(self.room)
    }

    fn whole_if_short(&self, first_line: u64, showing: Showing) -> Option<Masked> {
        let limit = match (showing, self.run.folding) {
            (Showing::Latest, _) => return None,
            (Showing::News, _) if first_line > 1 => return None,
            (Showing::Start, _) | (_, Folding::Never) => self.room,
            (_, Folding::Auto) => self.room.min(SHORT_OUTPUT),
        };
        self.run.transcript().short_text(limit)
    }

    /// The heading has a line for each step, which is all that a step that passed needs.
    fn is_of_passed_steps(&self) -> bool {
        let outcome = self.run.outcome();
        self.run.folding == Folding::Auto
            && outcome.is_some_and(|outcome| outcome.succeeded && !outcome.steps.is_empty())
    }

    /// What follows the run's id, where there is room for it.
    fn pointer(&self, view: &View) -> String {
        let reader = built_in_name(&self.request.snapshot, "read_output");
        let pointer = format!(
            ": {}, {}. {reader} shows more, by range or search.",
            count(view.lines(), "line"),
            count(view.bytes(), "byte")
        );
        if pointer.len() + Names::ID_LENGTH > self.room / 3 {
            return String::new();
        }
        pointer
    }
}

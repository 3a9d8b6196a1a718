//! Whether a handed-back run's result is still about the project as it is now.

use crate::paths::resolve;
use crate::repository::FileChange;
use crate::runs::{HandBack, Run};
use crate::text::escape;

pub struct Staleness {
    file: String,
    tool: String,
    moment: Moment,
}

enum Moment {
    WhileStillRunning,
    WhileItRan,
    AfterItEnded,
}

impl Staleness {
    /// `None` if no file has changed since the run began, or if it wasn't handed back.
    pub async fn of(run: &Run) -> Option<Self> {
        let HandBack::Command { plan, files } = run.hand_back.get()? else {
            return None;
        };
        let FileChange { path, time } = files.latest_change(run.launch_time()?).await?;
        let moment = match run.outcome() {
            None => Moment::WhileStillRunning,
            Some(outcome) if time > outcome.ended_at => Moment::AfterItEnded,
            Some(_) => Moment::WhileItRan,
        };
        let root = resolve(plan.request().snapshot.root()).unwrap_or_default();
        let file = escape(&path.strip_prefix(root).unwrap_or(&path).to_string_lossy());
        Some(Self {
            file,
            tool: run.tool.clone(),
            moment,
        })
    }

    pub fn is_after_end(&self) -> bool {
        matches!(self.moment, Moment::AfterItEnded)
    }

    pub fn reason_for_new_run(&self) -> String {
        format!(
            "{} changed after the previous run ended, so this is a new run.",
            self.file
        )
    }

    pub fn warning(&self) -> String {
        let Self { file, tool, .. } = self;
        match self.moment {
            Moment::WhileStillRunning => {
                format!(
                    "{file} changed while `{tool}` was running: stop this run and call again, as its result will be out of date."
                )
            }
            Moment::WhileItRan => format!(
                "{file} changed while `{tool}` was running: call again, as this result is out of date, unless `{tool}` made that change itself."
            ),
            Moment::AfterItEnded => format!(
                "{file} changed after `{tool}` ended: call again, as this result is out of date."
            ),
        }
    }
}

//! Fits a reply into its size. The output gets what the other parts leave, and none of them can
//! take more than a share.

use super::output::ShownOutput;
use super::{Body, Recorded};
use crate::output::Masked;
use crate::policy::Request;
use crate::runs::{Run, Runs};

/// Beside a page, whose size is fixed before they are written, the other parts get no more than this.
const HEADING_OF_PAGE: usize = 500;
const FOOTER_OF_PAGE: usize = 150;

pub struct Response {
    pub text: Masked,
    pub is_error: bool,
}

/// How long the text of a `Body::Page` may be.
pub fn page_room(request: &Request, run: &Run) -> usize {
    let limit = run.reply_bytes;
    let Shares { heading, footer } = Shares::beside_page(limit);
    limit
        - [heading, footer, notice(request, limit).len()]
            .iter()
            .map(|bytes| bytes + 1)
            .sum::<usize>()
}

struct Shares {
    heading: usize,
    footer: usize,
}

impl Shares {
    fn usual(limit: usize) -> Self {
        Self {
            heading: limit / 4,
            footer: limit * 3 / 10,
        }
    }

    fn beside_page(limit: usize) -> Self {
        let usual = Self::usual(limit);
        Self {
            heading: usual.heading.min(HEADING_OF_PAGE),
            footer: usual.footer.min(FOOTER_OF_PAGE),
        }
    }
}

/// Says why the config on disk isn't being served.
fn notice(request: &Request, limit: usize) -> Masked {
    match &request.snapshot.trouble {
        Some(trouble) => request
            .secrets
            .mask(&format!("mcp-cli: {trouble}"))
            .clipped(limit / 4),
        None => Masked::default(),
    }
}

impl Recorded {
    pub async fn render(&self, runs: &Runs) -> Response {
        let Request {
            snapshot,
            secrets,
            tool,
            ..
        } = &self.request;
        let limit = match (self.run(), snapshot.command(tool)) {
            (Some(run), _) => run.reply_bytes,
            (None, Some(command)) => command.reply_bytes(),
            (None, None) => snapshot.top.reply_bytes(),
        };
        let notice = notice(&self.request, limit);
        let shares = match self.body {
            Body::None if self.footer.is_empty() => Shares {
                heading: limit - notice.len() - 1,
                footer: 0,
            },
            Body::Page { .. } => Shares::beside_page(limit),
            _ => Shares::usual(limit),
        };
        let part = |lines: &[String], share: usize| match lines {
            [] => Masked::default(),
            _ => secrets.mask(&lines.join("\n")).clipped(share),
        };
        let heading = part(&self.heading, shares.heading);
        let footer = part(&self.footer, shares.footer);
        let others = [&heading, &footer, &notice]
            .into_iter()
            .filter(|part| !part.is_empty());
        let room = limit.saturating_sub(others.map(|part| part.len() + 1).sum());
        let mut body = match &self.body {
            Body::None => Masked::default(),
            Body::Page { text, .. } => text.clone(),
            Body::Output {
                run,
                first_line,
                showing,
            } => {
                let shown = ShownOutput {
                    request: &self.request,
                    runs,
                    run,
                    room,
                };
                shown.text(*first_line, *showing).await
            }
        };
        if body.trim().is_empty() && heading.is_empty() {
            body = secrets.mask("(no output)");
        }
        Response {
            text: Masked::stack([heading, body, footer, notice]),
            is_error: self.is_error,
        }
    }
}

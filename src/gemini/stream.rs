//! `streamGenerateContent`, read as server-sent events.

use serde_json::Value;

use super::answer::{check_finish, show};
use super::client::check_size;
use super::refusal::Refusal;
use super::{Client, Failure};

impl Client {
    /// Passes on each piece of the answer as it comes. The timeout applies to each wait.
    pub async fn stream(&self, body: &Value, mut on_text: impl FnMut(&str)) -> Result<(), Failure> {
        let (_, mut response) = self
            .in_time(self.first_to_accept("streamGenerateContent?alt=sse", body, false))
            .await?;
        let (mut unread, mut received, mut is_empty) = (Vec::new(), 0, true);
        let (mut usage, mut finish) = (Value::Null, check_finish(&Value::Null));
        let streamed = async {
            while let Some(chunk) = self.in_time(response.chunk()).await? {
                received += chunk.len();
                check_size(received)?;
                let whole = memchr::memrchr(b'\n', &chunk).map_or(0, |at| unread.len() + at + 1);
                unread.extend_from_slice(&chunk);
                for data in unread[..whole]
                    .split(|byte| *byte == b'\n')
                    .filter_map(|line| line.strip_prefix(b"data:"))
                {
                    let event: Value =
                        serde_json::from_slice(data).map_err(|_| Failure::StreamNotJson)?;
                    if let Some(status) = event["error"]["code"].as_u64() {
                        return Err(Refusal::read(status as u16, &event, "\0").reason);
                    }
                    let text = show(&event);
                    is_empty &= text.is_empty();
                    on_text(&text);
                    if let Some(total) = event["usageMetadata"].get("totalTokenCount") {
                        usage = total.clone();
                    }
                    if event["candidates"][0]
                        .get("finishReason")
                        .or(event["promptFeedback"].get("blockReason"))
                        .is_some()
                    {
                        finish = check_finish(&event);
                    }
                }
                unread.drain(..whole);
            }
            Ok(())
        }
        .await;
        self.spend(&usage);
        streamed.and(finish).and(if is_empty {
            Err(Failure::Empty)
        } else {
            Ok(())
        })
    }
}

//! The resumable upload protocol of the Files API.

use hyper::Uri;
use serde_json::{Value, json};

use super::client::read_json;
use super::endpoint::Endpoint;
use super::{Call, Client, Failure};

/// The size that Google's SDKs use. The server takes multiples of 256 KiB.
const CHUNK_BYTES: usize = 8 * 1024 * 1024;

impl Client {
    pub async fn upload(
        &self,
        bytes: &[u8],
        mime_type: &str,
        display_name: &str,
    ) -> Result<Value, Failure> {
        let endpoint = Endpoint::find(&self.snapshot)?;
        let file = json!({ "file": { "displayName": display_name, "mimeType": mime_type, "sizeBytes": bytes.len() } });
        let mut start = Call::new(
            "POST",
            format!("/upload/{}/files", endpoint.version),
            Some(&file),
        );
        start.headers = vec![
            ("x-goog-upload-protocol", "resumable".into()),
            ("x-goog-upload-command", "start".into()),
            (
                "x-goog-upload-header-content-length",
                bytes.len().to_string(),
            ),
            ("x-goog-upload-header-content-type", mime_type.into()),
        ];
        let session = self.in_time(self.exchange(start)).await?;
        // Only the path is taken, so the file goes to the configured host whatever the server names.
        let url = session.header("x-goog-upload-url").unwrap_or_default();
        let place = url
            .strip_prefix(&endpoint.base)
            .filter(|rest| rest.starts_with('/'))
            .unwrap_or(url);
        let place = place
            .parse::<Uri>()
            .ok()
            .and_then(|place| place.into_parts().path_and_query);
        let path = place.as_ref().ok_or(Failure::NoUploadPlace)?.as_str();
        let mut offset = 0;
        loop {
            let end = bytes.len().min(offset + CHUNK_BYTES);
            let (command, expected) = if end == bytes.len() {
                ("upload, finalize", "final")
            } else {
                ("upload", "active")
            };
            let headers = vec![
                ("x-goog-upload-command", command.into()),
                ("x-goog-upload-offset", offset.to_string()),
            ];
            let call = Call {
                headers,
                body: bytes[offset..end].into(),
                ..Call::new("POST", path, None)
            };
            let response = self.in_time(self.exchange(call)).await?;
            if response.header("x-goog-upload-status") != Some(expected) {
                return Err(Failure::UploadCut {
                    sent: offset,
                    total: bytes.len(),
                });
            }
            if end == bytes.len() {
                return self.in_time(read_json(response)).await;
            }
            offset = end;
        }
    }
}

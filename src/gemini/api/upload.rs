//! The resumable upload protocol of the Files API.

use hyper::Uri;
use serde_json::{Value, json};

use super::Call;
use super::connection::{Connection, read_json};
use crate::gemini::{Failure, Settings};

/// The size that Google's SDKs use. The server takes multiples of 256 KiB.
const CHUNK_BYTES: usize = 8 * 1024 * 1024;

pub struct Upload<'a> {
    pub bytes: &'a [u8],
    pub mime_type: &'a str,
    pub display_name: &'a str,
}

pub(super) async fn send(
    connection: &Connection,
    settings: &Settings,
    upload: Upload<'_>,
) -> Result<Value, Failure> {
    let Upload {
        bytes,
        mime_type,
        display_name,
    } = upload;
    let file = json!({ "file": { "displayName": display_name, "mimeType": mime_type, "sizeBytes": bytes.len() } });
    let mut start = Call::new(
        "POST",
        format!("/upload/{}/files", connection.endpoint.version),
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
    let session = settings.in_time(connection.send(start)).await?;
    // Only the path is taken, so the file goes to the configured host whatever the server names.
    let url = session.header("x-goog-upload-url").unwrap_or_default();
    let place = url
        .strip_prefix(&connection.endpoint.base)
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
        let response = settings.in_time(connection.send(call)).await?;
        if response.header("x-goog-upload-status") != Some(expected) {
            return Err(Failure::UploadCut {
                sent: offset,
                total: bytes.len(),
            });
        }
        if end == bytes.len() {
            return settings.in_time(read_json(response)).await;
        }
        offset = end;
    }
}

//! `gemini_uploadFile`: reading a project's file, masked, and naming its type.

use std::io::Read;
use std::path::Path;

use serde_json::Value;

use super::Work;
use super::files::Project;
use crate::gemini::{Api, Failure, FileFault, Upload};
use crate::output::Secrets;
use crate::text::quote;
use crate::tools::input::Input;

/// A file is held in memory to be masked.
const LARGEST_UPLOAD: u64 = 50 * 1024 * 1024;

/// The media that Gemini reads. A general table won't do: it takes a `.ts` file for a video.
#[rustfmt::skip]
const MEDIA_TYPES: [(&str, &str); 25] = [
    ("pdf", "application/pdf"),
    ("png", "image/png"), ("jpg", "image/jpeg"), ("jpeg", "image/jpeg"), ("webp", "image/webp"),
    ("gif", "image/gif"), ("heic", "image/heic"), ("heif", "image/heif"),
    ("mp3", "audio/mpeg"), ("wav", "audio/wav"), ("flac", "audio/flac"), ("aac", "audio/aac"),
    ("ogg", "audio/ogg"), ("aiff", "audio/aiff"), ("m4a", "audio/mp4"), ("opus", "audio/opus"),
    ("mp4", "video/mp4"), ("mov", "video/quicktime"), ("mpeg", "video/mpeg"), ("mpg", "video/mpeg"),
    ("webm", "video/webm"), ("avi", "video/x-msvideo"), ("flv", "video/x-flv"), ("wmv", "video/wmv"),
    ("3gp", "video/3gpp"),
];

pub async fn upload(work: &Work, api: &Api, input: &Input) -> Result<Value, Failure> {
    let project = Project::of(work.client.snapshot()).await;
    let secrets = work.run.secrets.clone();
    let written = input.required("filePath").to_owned();
    let read = crate::sync::off_thread(move || {
        let path = project.admit(&written)?;
        let (bytes, mime_type) =
            read_masked(&path, &secrets).map_err(|fault| project.refuse(&written, fault))?;
        Ok::<_, Failure>((bytes, mime_type, project.name_of(&path)))
    });
    let (bytes, mime_type, name) = read.await?;
    let mime_type = input.text("mimeType").unwrap_or(mime_type);
    if !mime_type.contains('/') || !mime_type.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Failure::MalformedMimeType(quote(mime_type)));
    }
    let upload = Upload {
        bytes: &bytes,
        mime_type,
        display_name: input.text("displayName").unwrap_or(&name),
    };
    api.upload(upload, &work.client.settings()).await
}

fn read_masked(path: &Path, secrets: &Secrets) -> Result<(Vec<u8>, &'static str), FileFault> {
    match path.metadata() {
        Ok(metadata) if !metadata.is_file() => return Err(FileFault::NotAFile),
        Ok(metadata) if metadata.len() > LARGEST_UPLOAD => {
            return Err(FileFault::TooLarge);
        }
        _ => {}
    }
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(LARGEST_UPLOAD).read_to_end(&mut bytes));
    read.map_err(|error| FileFault::Unreadable(error.to_string()))?;
    let ending = path.extension().unwrap_or_default();
    let known = MEDIA_TYPES
        .iter()
        .find(|(known, _)| ending.eq_ignore_ascii_case(known));
    let known = known.map(|(_, mime_type)| *mime_type);
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    let masked = secrets.mask_verbatim(&text);
    if known.is_none() && !malformed && !text.contains('\0') {
        return Ok((String::from(masked).into_bytes(), "text/plain"));
    }
    // Masking would corrupt it. Binary files often hold their text as UTF-16.
    let narrowed = text.replace('\0', "");
    if *masked != *text || *secrets.mask_verbatim(&narrowed) != *narrowed {
        return Err(FileFault::BinaryWithSecret);
    }
    Ok((bytes, known.unwrap_or("application/octet-stream")))
}

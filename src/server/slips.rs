//! Requests that break the protocol in a way whose meaning is plain.

use memchr::memmem;
use serde_json::Value;

/// The message without its `"arguments": null`, if it has that. rmcp would refuse the call.
pub fn without_null_arguments(message: &[u8]) -> Option<Vec<u8>> {
    const KEY: &[u8] = br#""arguments""#;
    let is_null_after = |at: usize| {
        let value = message[at + KEY.len()..]
            .trim_ascii_start()
            .strip_prefix(b":");
        value.is_some_and(|value| value.trim_ascii_start().starts_with(b"null"))
    };
    memmem::find_iter(message, KEY).find(|at| is_null_after(*at))?;
    let mut message: Value = serde_json::from_slice(message).ok()?;
    let params = message.get_mut("params")?.as_object_mut()?;
    params.remove("arguments").filter(Value::is_null)?;
    serde_json::to_vec(&message).ok()
}

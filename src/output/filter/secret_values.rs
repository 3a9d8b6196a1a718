//! Which texts in a variable are secret: its value, or parts of it.

use std::path::Path;

use serde_json::Value;

use super::secret_names::{is_in, is_secret_name};

/// Shorter values match too much ordinary text to be hidden.
pub const SHORTEST_SECRET: usize = 6;

/// Below this, a number or a word is taken for a setting, and a secret is masked only as a whole token.
pub const SHORT: usize = 12;

/// A URL's user, with no password after it, is a token if it is this long.
const SHORTEST_BARE_TOKEN: usize = 20;

const STOCK_VALUES: &str = "admin changeit changeme change-me change_me default development disabled enabled \
    example false guest localhost mariadb minioadmin mongodb mysql none null optional pass passwd password \
    placeholder postgres postgresql production rabbitmq redacted required root secret staging test testing true \
    undefined username";

const PASSWORD_WORDS: [&str; 5] = ["PASSWORD", "PASSWD", "PASSPHRASE", "_PASS", "PWD"];

/// Under a name that ends in one of these, a value with no digit is a setting, such as `passwordless`.
const SETTINGS: &str = "BACKEND BACKENDS BROKER CALLBACK CLASS COLUMN CONNECTION DRIVER EMAIL FIELD FORMAT GUARD \
    MODEL PARAM POLICY REALM ROUTE SAMESITE SCOPE SCOPES STORE STRATEGY TABLE";

/// Text is masked by the line, so each line of a secret counts alone.
pub fn secrets_in(name: &str, value: &str) -> Vec<String> {
    let mut found = Vec::new();
    collect(name, value, &mut found);
    found
}

fn collect(name: &str, value: &str, found: &mut Vec<String>) {
    let value = value.trim();
    if value.len() < SHORTEST_SECRET {
        return;
    }
    if value.starts_with(['{', '['])
        && let Ok(json) = serde_json::from_str(value)
    {
        collect_fields(name, &json, found);
        if value.contains('\n') {
            return;
        }
    }
    if is_secret(name, value) {
        let lines = value.lines().map(str::trim);
        let lines =
            lines.filter(|line| line.len() >= SHORTEST_SECRET && !line.starts_with("-----"));
        found.extend(lines.map(String::from));
        if let Some(("Bearer" | "Basic" | "Token", token)) = value.split_once(' ') {
            collect(name, token, found);
        }
    }
    if let Some(password) = password_in_url(value) {
        collect("PASSWORD", password, found);
        collect("PASSWORD", &percent_decoded(password), found);
    }
    collect_settings(value, found);
}

fn collect_fields(name: &str, json: &Value, found: &mut Vec<String>) {
    match json {
        Value::String(text) => collect(name, text, found),
        Value::Array(items) => items
            .iter()
            .for_each(|item| collect_fields(name, item, found)),
        Value::Object(fields) => {
            for (key, field) in fields {
                collect_fields(&name_of_part(key), field, found);
            }
        }
        _ => {}
    }
}

/// The `name=value` pairs of a connection string or a query.
fn collect_settings(text: &str, found: &mut Vec<String>) {
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('=') {
        let key = before
            .rsplit(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c))
            .next()
            .unwrap_or_default();
        let ends_at_semicolon = text.contains(';') && !text.contains('&');
        let (value, next) = match after.chars().next() {
            Some(quote @ ('"' | '\'')) => after[1..].split_once(quote),
            Some('{') => after[1..].split_once('}'),
            _ if ends_at_semicolon => after.split_once(';'),
            _ => after.split_once(['&', ' ']),
        }
        .unwrap_or((after, ""));
        let name = name_of_part(key);
        if is_secret(&name, value) && !value.contains('\n') {
            found.extend([value.into(), percent_decoded(value)]);
        } else if let Some((_, query)) = value.split_once('?') {
            collect_settings(&query.replace('?', "&"), found);
        }
        rest = next;
    }
}

/// `AccountKey` as `ACCOUNT_KEY`. A part that is named just `key` is a thing to look up.
fn name_of_part(key: &str) -> String {
    let mut name = String::new();
    let mut follows_lower_case = false;
    for c in key.chars() {
        if follows_lower_case && c.is_ascii_uppercase() {
            name.push('_');
        }
        follows_lower_case = c.is_ascii_lowercase();
        name.push(c.to_ascii_uppercase());
    }
    match name.as_str() {
        "KEY" | "KEYS" => String::new(),
        "PWD" => "PASSWORD".into(),
        "SIG" => "TOKEN".into(),
        _ => name,
    }
}

fn password_in_url(url: &str) -> Option<&str> {
    let (_, rest) = url.split_once("://")?;
    let rest = rest.split(char::is_whitespace).next()?;
    let authority = rest.split('/').next()?;
    // Base64 puts a `/` in passwords, so the `@` may come after one.
    let (credentials, _) = authority
        .rsplit_once('@')
        .or_else(|| rest.rsplit_once('@'))?;
    let Some((user, password)) = credentials.split_once(':') else {
        let is_token =
            credentials.len() >= SHORTEST_BARE_TOKEN && !credentials.contains(['/', '.', '%']);
        return (is_token && credentials.contains(|c: char| c.is_ascii_digit()))
            .then_some(credentials);
    };
    let is_port = password
        .split_once(['/', '?'])
        .is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    (!is_port && !user.contains('/') && user != password).then_some(password)
}

fn percent_decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text)
        .decode_utf8_lossy()
        .into_owned()
}

pub fn is_secret(name: &str, value: &str) -> bool {
    if value.chars().count() < SHORTEST_SECRET || !is_secret_name(name) {
        return false;
    }
    let name = name.to_ascii_uppercase();
    let is_password = PASSWORD_WORDS.iter().any(|word| name.ends_with(word));
    let is_word = value
        .bytes()
        .all(|byte| byte.is_ascii_lowercase() || b"_-".contains(&byte));
    let is_number = value
        .bytes()
        .all(|byte| byte.is_ascii_digit() || b".-".contains(&byte));
    let is_setting = value.len() < SHORT && (is_word || is_number) && !is_password
        || !value.contains(|c: char| c.is_ascii_digit())
            && name
                .rsplit('_')
                .next()
                .is_some_and(|last| is_in(SETTINGS, last));
    !(is_setting || is_stock_value(value) || is_placeholder(value) || is_path(value))
}

pub fn is_stock_value(value: &str) -> bool {
    is_in(STOCK_VALUES, value)
}

/// What stands for a value in a template or in code.
pub fn is_placeholder(text: &str) -> bool {
    let is_variable = |name: &[u8]| {
        name.iter()
            .all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
            || name
                .iter()
                .all(|byte| byte.is_ascii_alphabetic() || *byte == b'_')
    };
    match text.as_bytes() {
        [b'$' | b'#' | b'%' | b'\\', b'{' | b'(', rest @ ..] => {
            rest.iter().any(|byte| b"})".contains(byte))
        }
        [b'<', .., b'>'] | [b'{', b'{', ..] | [b'<', b'%', ..] => true,
        [b'{' | b'[', inner @ .., b'}' | b']'] => !inner.contains(&b'"'),
        [b'%', name @ .., b'%'] | [b'$', name @ ..] if is_variable(name) => true,
        bytes => bytes.iter().all(|byte| b"*xX.".contains(byte)),
    }
}

fn is_path(value: &str) -> bool {
    let looks_random = value.contains(char::is_uppercase)
        && value.contains(char::is_numeric)
        && !value.contains('.');
    let path = Path::new(value);
    if path.is_absolute() {
        return !looks_random && path.iter().count() > 2 || path.exists();
    }
    let is_name = |part: &str| {
        !part.is_empty()
            && part
                .chars()
                .all(|c| c.is_alphanumeric() || "._-".contains(c))
    };
    let has_extension = path
        .extension()
        .and_then(|ending| ending.to_str())
        .is_some_and(|ending| {
            (2..=4).contains(&ending.len()) && ending.starts_with(|c: char| c.is_ascii_lowercase())
        });
    let is_key_file = [".pem", ".key", ".json", ".p12", ".crt"]
        .iter()
        .any(|ending| value.ends_with(ending));
    let has_folder = value.contains(['/', '\\']);
    let is_plain = !value.contains(|c: char| c.is_uppercase() || c.is_numeric());
    ["./", "../", "~/"]
        .iter()
        .any(|start| value.starts_with(start))
        || value.split(['/', '\\']).all(is_name)
            && (is_key_file || has_folder && (has_extension || is_plain))
}

//! Which variables and arguments hold a secret, going by their names.

use std::borrow::Cow;

use serde_json::Value;

const SECRET_ENDINGS: &str = "TOKEN SECRET PASSWORD PASSWD PASSPHRASE CREDENTIAL CREDENTIALS APIKEY ACCESSKEY PRIVATEKEY SECRETKEY DBPASS";
const SECRET_WORDS: &str = "KEY KEYS SECRETS PASS PW PWD PAT AUTH AUTHORIZATION COOKIE";

/// A name that ends in one of these says something about a secret, and doesn't hold it.
const ABOUT_A_SECRET: &str = "ALG ALGORITHM AUDIENCE CMD COMMAND DIR DOMAIN ENABLED ENDPOINT EXPIRATION EXPIRES \
    EXPIRY FILE HASHER HELPER HOST ID ISSUER METHOD MODE NAME OPTS PATH PREFIX PROVIDER REGION SCHEME SOCK TIMEOUT \
    TTL TYPE URI URL USER USERNAME VERSION";

/// Names that the words above would misjudge, by how they end.
const EXCEPTIONS: [(&str, bool); 8] = [
    ("VAULT_SECRET_ID", true),
    ("CACHE_KEY", false),
    ("ISSUE_KEY", false),
    ("KEY_HEADER", false),
    ("PROJECT_KEY", false),
    ("SORT_KEY", false),
    ("PUBLIC_KEY", false),
    ("PUBLISHABLE_KEY", false),
];

pub(super) fn is_in(list: &str, word: &str) -> bool {
    list.split(' ')
        .any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Judges by whole words, so that `GIT_ASKPASS`, `KEYBOARD` and `TOKEN_FILE` are not secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    if let Some((_, is_secret)) = EXCEPTIONS.iter().find(|(ending, _)| name.ends_with(ending)) {
        return *is_secret;
    }
    let words = || {
        name.split(['_', '-', '.'])
            .map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()))
    };
    // Git reads whole settings from GIT_CONFIG_KEY_n.
    let steers = name == "PWD" || name.starts_with("GIT_CONFIG_");
    words().any(|word| {
        is_in(SECRET_WORDS, word)
            || SECRET_ENDINGS
                .split(' ')
                .any(|ending| word.ends_with(ending))
    }) && !words()
        .next_back()
        .is_some_and(|last| is_in(ABOUT_A_SECRET, last))
        && !steers
}

/// An argument named `KEY` is a thing to look up.
pub fn is_secret_argument(name: &str) -> bool {
    is_secret_name(name) && !is_in("KEY KEYS", name)
}

/// The text of each secret argument, or of each of its items.
pub fn secret_arguments<'a>(
    arguments: impl Iterator<Item = (&'a String, &'a Value)>,
) -> Vec<(&'a str, Cow<'a, str>)> {
    let texts = |(name, value): (&'a String, &'a Value)| {
        let items = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().map(|item| {
            (
                name.as_str(),
                item.as_str()
                    .map_or_else(|| item.to_string().into(), Cow::from),
            )
        })
    };
    arguments
        .filter(|(name, _)| is_secret_argument(name))
        .flat_map(texts)
        .collect()
}

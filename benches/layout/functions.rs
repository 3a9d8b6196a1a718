//! The functions in a binary.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;

pub struct Function {
    /// Several, where the compiler has merged functions that are alike.
    pub symbols: Vec<String>,
    pub bytes: usize,
    /// The parts of the first symbol that stay the same from one build to the next, in order.
    pub words: Vec<String>,
}

impl Function {
    pub fn all_in(binary: &Path) -> Vec<Self> {
        let listing = Command::new("nm")
            .args(["--defined-only", "--print-size", "--radix=d"])
            .arg(binary)
            .output()
            .expect("nm is installed");
        let listing = String::from_utf8(listing.stdout).unwrap();
        let mut by_place: BTreeMap<_, Vec<String>> = BTreeMap::new();
        for line in listing.lines() {
            if let [address, bytes, "t" | "T" | "W", symbol] = Vec::from_iter(line.split(' '))[..] {
                let symbols = by_place.entry((address, bytes)).or_default();
                symbols.push(symbol.into());
            }
        }
        assert!(!by_place.is_empty(), "the binary has no symbols");
        let functions = by_place.into_iter().map(|((_, bytes), mut symbols)| {
            symbols.sort();
            Self {
                bytes: bytes.parse().unwrap(),
                words: words_in(&symbols[0]),
                symbols,
            }
        });
        functions.collect()
    }

    /// All of its symbol but the hashes, and the offsets that refer back to an earlier part.
    pub fn stable_parts(&self) -> Vec<&str> {
        static UNSTABLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("Cs[[:alnum:]]+_|B[[:alnum:]]{0,3}_").unwrap());
        let parts = UNSTABLE.split(&self.symbols[0]);
        parts.filter(|part| !part.is_empty()).collect()
    }

    /// The symbol that its section is named after.
    pub fn section(&self) -> &[u8] {
        self.symbols[0].as_bytes()
    }
}

/// A symbol also has hashes, which change with the compiler and with the place that a crate came from.
fn words_in(symbol: &str) -> Vec<String> {
    let Ok(demangled) = rustc_demangle::try_demangle(symbol) else {
        return vec![symbol.into()];
    };
    let name = format!("{demangled:#}");
    let mut by_position = BTreeMap::new();
    for identifier in name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
        let separator = if identifier.starts_with('_') { "_" } else { "" };
        let word = format!("{}{separator}{identifier}", identifier.len());
        if identifier.len() > 1
            && let Some(position) = symbol.find(&word)
        {
            by_position.insert(position, word);
        }
    }
    by_position.into_values().collect()
}

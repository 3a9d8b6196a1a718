//! The analysis of shell commands: it ends, and nothing before a piped `sh` hides the value from it.

#![no_main]

use mcp_cli::config::Script;

libfuzzer_sys::fuzz_target!(|text: &str| {
    Script::analyze(text);
    let word = format!("'{}'", text.replace('\'', r"'\''"));
    let script = Script::analyze(&format!("printf %s \"$V\" | filter {word} | sh"));
    assert!(script.use_of_variable("V").code, "{word}");
});

#![no_main]

#[path = "../../src/tools/gemini/references.rs"]
mod references;

libfuzzer_sys::fuzz_target!(|prompt: &str| {
    for references::Reference { path, .. } in references::references(prompt) {
        assert!(!path.is_empty() && !path.contains(['\n', '"']));
        assert!(prompt.contains(&format!("@{path}")) || prompt.contains(&format!("@\"{path}\"")));
    }
});

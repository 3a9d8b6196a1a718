//! Cleaning and masking.

#![no_main]

#[path = "../../tests/it/support/text_checks.rs"]
#[allow(dead_code, reason = "shared with the tests")]
mod checks;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let [size, bytes @ ..] = input {
        checks::is_clean_and_masked_in_chunks_of(usize::from(*size) + 1, bytes);
    }
});

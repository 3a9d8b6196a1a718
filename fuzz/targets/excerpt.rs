#![no_main]

#[path = "../../tests/it/support/text_checks.rs"]
#[allow(dead_code, reason = "shared with the tests")]
mod checks;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let [room, bytes @ ..] = input
        && !checks::whole(&checks::transcribe([bytes].into_iter())).contains('…')
    {
        checks::has_an_excerpt_within(100 + 4 * usize::from(*room), bytes);
    }
});

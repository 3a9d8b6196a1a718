//! Properties of cleaning, masking and excerpts. These use the library, to choose where chunks fall.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::for_all;
use crate::support::text_checks::{
    SECRET, has_an_excerpt_within, is_clean_and_masked_in_chunks_of, transcribe, whole,
};

#[test]
fn text_is_clean_and_masked_however_its_chunks_fall() {
    let parts = [
        "\n",
        "\r",
        "\r\n",
        "\x1b[31m",
        "\x1b[1G",
        "\x1b]0;",
        "\x1b",
        "\0",
        "é",
        "word ",
        SECRET,
        "s3cr3t",
        "-värde",
        "://a:",
        "@",
        "-----BEGIN PRIVATE KEY-----",
        "QUJDREVGR0hJSktMTU5P",
    ];
    let part =
        prop_oneof![4 => select(parts.to_vec()).prop_map(Vec::from), 1 => vec(any::<u8>(), 1..3)];
    for_all(1000, (vec(part, 0..30), 1..9_usize), |(parts, size)| {
        is_clean_and_masked_in_chunks_of(size, &parts.concat())
    });
}

#[test]
fn a_very_long_line_loses_nothing_and_leaks_nothing() {
    for_all(12, (0..40_usize, 1000..90_000_usize), |(offset, size)| {
        let line = "x".repeat(offset) + &format!("漢\x1b[1m{SECRET}\x1b[0m ").repeat(15_000);
        assert!(
            whole(&transcribe(line.as_bytes().chunks(size)))
                == "x".repeat(offset) + &"漢[masked] ".repeat(15_000)
        );
    });
}

#[test]
fn an_excerpt_fits_and_accounts_for_every_line() {
    let line = prop_oneof![
        "[a-z ]{0,60}",
        "(error: |  at |FAILED |warning: )[a-z0-9漢]{0,30}",
        Just("same".to_owned())
    ];
    let lines = vec(
        (line, prop_oneof![20 => Just(1_usize), 2 => 2..50_usize]),
        0..150,
    );
    for_all(150, (lines, 200..4000_usize), |(runs, limit)| {
        let text: String = runs
            .iter()
            .map(|(line, times)| format!("{line}\n").repeat(*times))
            .collect();
        has_an_excerpt_within(limit, text.as_bytes());
    });
}

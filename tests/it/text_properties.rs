//! Properties of cleaning, masking and excerpts. These use the library, to choose where chunks fall.

use std::sync::Arc;

use mcp_cli::output::{Secrets, Store, Transcript, View};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::for_all;

const SECRET: &str = "s3cr3t-värde";

fn transcribe<'a>(chunks: impl Iterator<Item = &'a [u8]>) -> View {
    let mut transcript = Transcript::new(Arc::new(Secrets::default().with([("A_TOKEN", SECRET)])), Store::new());
    chunks.for_each(|chunk| transcript.write(chunk));
    transcript.flush();
    transcript.view()
}

fn whole(view: &View) -> String {
    view.page(1..=u64::MAX, usize::MAX).text.into()
}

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
    let part = prop_oneof![4 => select(parts.to_vec()).prop_map(Vec::from), 1 => vec(any::<u8>(), 1..3)];
    for_all(1000, (vec(part, 0..30), 1..9_usize), |(parts, size)| {
        let bytes = parts.concat();
        let text = whole(&transcribe(bytes.chunks(size)));
        assert_eq!(text, whole(&transcribe([&bytes[..]].into_iter())));
        assert!(
            !text.contains(SECRET) && !text.contains(|c: char| c.is_ascii_control() && c != '\n' && c != '\t'),
            "{text:?}"
        );
        assert_eq!(text.matches('\n').count(), bytes.iter().filter(|byte| **byte == b'\n').count());
    });
}

#[test]
fn a_very_long_line_loses_nothing_and_leaks_nothing() {
    for_all(12, (0..40_usize, 1000..90_000_usize), |(offset, size)| {
        let line = "x".repeat(offset) + &format!("漢\x1b[1m{SECRET}\x1b[0m ").repeat(15_000);
        assert!(whole(&transcribe(line.as_bytes().chunks(size))) == "x".repeat(offset) + &"漢[masked] ".repeat(15_000));
    });
}

#[test]
fn an_excerpt_fits_and_accounts_for_every_line() {
    let line =
        prop_oneof!["[a-z ]{0,60}", "(error: |  at |FAILED |warning: )[a-z0-9漢]{0,30}", Just("same".to_owned())];
    let lines = vec((line, prop_oneof![20 => Just(1_usize), 2 => 2..50_usize]), 0..150);
    for_all(150, (lines, 200..4000_usize), |(runs, limit)| {
        let lines: Vec<&str> =
            runs.iter().flat_map(|(line, times)| std::iter::repeat_n(line.as_str(), *times)).collect();
        let text: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
        let (excerpt, is_whole) = transcribe([text.as_bytes()].into_iter()).excerpt(1, limit, true);
        assert!(excerpt.len() <= limit);
        assert_eq!(is_whole, *excerpt == text);
        let mut next = 1;
        for shown in excerpt.lines() {
            if let Some(gap) = shown.strip_prefix("[… line") {
                let numbers: Vec<usize> = gap.split([' ', '-']).filter_map(|word| word.parse().ok()).collect();
                assert_eq!(numbers[0], next, "{excerpt}");
                next = numbers[numbers.len() - 1] + 1;
            } else {
                assert!(
                    shown == lines[next - 1]
                        || shown.split_once(" […]").is_some_and(|(start, _)| lines[next - 1].starts_with(start))
                );
                next += 1;
            }
        }
        assert_eq!(next - 1, lines.len());
    });
}

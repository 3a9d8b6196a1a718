//! What must hold of any output, shared by the property tests and the fuzzer.

use std::sync::Arc;

use mcp_cli::output::{Excerpt, Folding, Secrets, Status, Store, Transcript, View, Wanted};

pub const SECRET: &str = "s3cr3t-värde";

pub fn transcribe<'a>(chunks: impl Iterator<Item = &'a [u8]>) -> View {
    let secrets = Arc::new(Secrets::default());
    secrets.learn([("A_TOKEN", SECRET)]);
    let mut transcript = Transcript::new(secrets, Store::new());
    for chunk in chunks {
        transcript.write(chunk);
        assert!(!transcript.unfinished_line().contains(SECRET));
    }
    transcript.flush();
    transcript.view()
}

pub fn whole(view: &View) -> String {
    view.page(1..=u64::MAX, 0, usize::MAX).text.into()
}

pub fn is_clean_and_masked_in_chunks_of(size: usize, bytes: &[u8]) {
    let text = whole(&transcribe(bytes.chunks(size)));
    // A diff's changed line keeps its CR.
    let is_control = |c: char| c.is_ascii_control() && c != '\n' && c != '\t';
    assert!(
        !text.contains(SECRET) && !text.replace("\r\n", "\n").contains(is_control),
        "{text:?}"
    );
    // A line that is redrawn after it was masked has another width than one that is redrawn before.
    let may_change_line = bytes.contains(&0x1b) && bytes.iter().any(|byte| b"ABEFJ".contains(byte));
    if !may_change_line {
        assert_eq!(text, whole(&transcribe([bytes].into_iter())));
        assert_eq!(
            text.matches('\n').count(),
            bytes.iter().filter(|byte| **byte == b'\n').count()
        );
    }
}

/// The first and last line that a marker stands for. `None` if `line` is no marker.
pub fn skipped_lines(line: &str) -> Option<(usize, usize)> {
    let range = line.strip_prefix("[… line")?.split([';', ']']).next()?;
    let numbers: Vec<usize> = range
        .split([' ', '-'])
        .filter_map(|word| word.parse().ok())
        .collect();
    Some((numbers[0], numbers[numbers.len() - 1]))
}

/// The text must not itself hold `[…`, which marks what an excerpt leaves out.
pub fn has_an_excerpt_within(limit: usize, bytes: &[u8]) {
    let view = transcribe([bytes].into_iter());
    let text = whole(&view);
    let excerpt = view.excerpt(Wanted {
        first_line: 1,
        limit,
        status: Status::Failed,
        folding: Folding::Auto,
    });
    let is_whole = matches!(excerpt, Excerpt::Whole(_));
    let excerpt = excerpt.into_text();
    assert!(excerpt.len() <= limit);
    assert_eq!(is_whole, *excerpt == text);
    let (lines, mut next): (Vec<_>, _) = (text.lines().collect(), 1);
    for shown in excerpt.lines() {
        if let Some((first, last)) = skipped_lines(shown) {
            assert_eq!(first, next, "{excerpt}");
            next = last + 1;
        } else {
            let line = lines[next - 1];
            assert!(
                shown == line
                    || shown
                        .split_once(" […]")
                        .is_some_and(|(start, _)| line.starts_with(start))
            );
            next += 1;
        }
    }
    assert_eq!(next - 1, lines.len());
}

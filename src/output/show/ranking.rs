//! Ranks lines by how much they do to explain an ending.
//!
//! A line's words give it a severity. That counts for more where the line is rare, near the end, or
//! the first error. It then spreads to the lines around it, and furthest through an indented block.
//! The last lines also count for themselves, as summaries stand there.

use std::hash::Hash;

use foldhash::{HashMap, HashMapExt};

use super::line::{Line, Status};

use crate::output::rules;

/// Later lines of a shape fade as their number among them, to this power; and likewise of a family.
const REPEAT_FADE: f32 = 0.25;
const FAMILY_FADE: f32 = 0.12;
/// A line of a common shape fades as their count, to this power.
const COMMON_FADE: f32 = 0.08;
/// What a line keeps of its worth when the very same text stands earlier.
const DUPLICATE: f32 = 0.6;
/// What 100 bytes of length cost a line, since they crowd out others.
const LENGTH_FADE: f32 = 0.1;
/// The severity of a rare line amid routine ones, whatever its words.
const ANOMALY: f32 = 0.25;

/// What an error far from the end keeps of its worth; and how far is far, in replies.
const FAR_ERROR: f32 = 0.5;
const ERROR_REACH: f32 = 3.0;
const FIRST_ERROR: f32 = 1.3;

/// The worth of the very last line, and how far back that reaches, in replies.
const ENDING: f32 = 0.35;
const ENDING_REACH: f32 = 0.35;
/// How much the fading of repeated lines applies to the ending.
const ENDING_FADE: f32 = 0.3;
const BEGINNING: f32 = 0.3;

/// What a line takes over from the one before it: in a block, otherwise, and if it is routine.
const INTO_BLOCK: f32 = 0.98;
const INTO_NEXT: f32 = 0.77;
const INTO_ROUTINE: f32 = 0.78;
/// The same from the line after it.
const BACK_IN_BLOCK: f32 = 0.93;
const BACK: f32 = 0.83;
/// What the weaker side adds to a line between two errors, so that the gap between them closes.
const BETWEEN: f32 = 0.2;

/// A family seen this often is routine. Indented lines need more, as stack frames look alike.
const ROUTINE_COUNT: f32 = 20.0;
const ROUTINE_IN_BLOCK: f32 = 300.0;

/// What errors keep of their worth when the command succeeded after all.
const DESPITE_SUCCESS: f32 = 0.6;

struct Traits {
    severity: f32,
    /// From 1 for a line like no other, towards 0.
    novelty: f32,
    is_duplicate: bool,
    is_routine: bool,
    is_rare: bool,
    /// Indented or blank, and so part of what stands above it.
    continues: bool,
}

/// For each key: which of its kind it is, counting from 1, and how many there are.
fn census<Key: Copy + Eq + Hash>(keys: impl Iterator<Item = Key>) -> Vec<(f32, f32)> {
    let (mut kinds, mut counts) = (HashMap::new(), Vec::new());
    let count = |key| {
        let kind = *kinds.entry(key).or_insert(counts.len());
        counts.resize(kinds.len(), 0.0);
        counts[kind] += 1.0;
        (counts[kind], kind)
    };
    let places: Vec<(f32, usize)> = keys.map(count).collect();
    places
        .into_iter()
        .map(|(place, kind)| (place, counts[kind]))
        .collect()
}

fn traits(lines: &[Line]) -> Vec<Traits> {
    // Lines of one shape read alike, so the rules are run once for each.
    let mut readings = HashMap::new();
    let read = |line: &Line| {
        let shape = rules::shape(line.text);
        *readings
            .entry(shape)
            .or_insert_with(|| (shape, rules::family(line.text), rules::severity(line.text)))
    };
    let readings: Vec<(u64, u64, f32)> = lines.iter().map(read).collect();
    let by_shape = census(readings.iter().map(|reading| reading.0));
    let by_family = census(
        readings
            .iter()
            .map(|reading| (reading.1, reading.2.to_bits())),
    );
    let by_text = census(lines.iter().map(|line| line.text));
    // The last few of a kind matter as the first few do.
    let rank = |(place, count): (f32, f32)| place.min(count - place + 1.0);
    let describe = |(index, line): (usize, &Line)| {
        let (severity, continues) = (readings[index].2, rules::continues(line.text));
        let fade = REPEAT_FADE * rank(by_shape[index]).ln()
            + FAMILY_FADE * rank(by_family[index]).ln()
            + COMMON_FADE * by_shape[index].1.ln();
        Traits {
            severity,
            novelty: (-fade).exp(),
            is_duplicate: by_text[index].0 > 1.0
                && (line.text.len() > 20 || index > 0 && by_text[index - 1].0 > 1.0),
            is_routine: severity < 0.0
                || by_family[index].1
                    >= if continues {
                        ROUTINE_IN_BLOCK
                    } else {
                        ROUTINE_COUNT
                    }
                    && !line.text.is_empty(),
            is_rare: by_family[index].1 <= 2.0,
            continues,
        }
    };
    lines.iter().enumerate().map(describe).collect()
}

/// The lines' indices, best first.
pub(super) fn order(lines: &[Line], limit: usize, status: Status) -> Vec<usize> {
    let for_status = match status {
        Status::Failed => 1.0,
        Status::Passed => DESPITE_SUCCESS,
    };
    let traits = traits(lines);
    let first_error = traits
        .iter()
        .position(|line| line.severity >= rules::HEADLINE);
    let (mut worth, mut placing) = (vec![0.0; lines.len()], vec![0.0; lines.len()]);
    let mut from_end = 0.0;
    for (index, line) in traits.iter().enumerate().rev() {
        let nearness = if first_error == Some(index) {
            FIRST_ERROR
        } else {
            FAR_ERROR + (1.0 - FAR_ERROR) / (1.0 + from_end / ERROR_REACH)
        };
        let around = &traits[index.saturating_sub(4)..traits.len().min(index + 5)];
        let anomaly = if line.is_rare && line.severity >= 0.0 {
            ANOMALY * around.iter().filter(|line| line.is_routine).count() as f32 / 8.0
        } else {
            0.0
        };
        worth[index] = (line.severity.max(0.0) + anomaly) * line.novelty * nearness * for_status;
        placing[index] = (ENDING / (1.0 + from_end / ENDING_REACH))
            .max(BEGINNING / (1.0 + index as f32 / 4.0))
            * line.novelty.powf(ENDING_FADE);
        from_end += (lines[index].text.len().min(360) + 1) as f32 / limit as f32;
    }
    let is_adjacent = |index: usize| lines[index - 1].number + 1 == lines[index].number;
    let (mut forward, mut backward) = (worth.clone(), worth);
    for index in (1..lines.len()).filter(|&index| is_adjacent(index)) {
        let line = &traits[index];
        let share = if line.is_routine {
            INTO_ROUTINE
        } else if line.continues {
            INTO_BLOCK
        } else {
            INTO_NEXT
        };
        forward[index] = forward[index].max(forward[index - 1] * share);
    }
    for index in (1..lines.len()).rev().filter(|&index| is_adjacent(index)) {
        let share = if traits[index - 1].is_routine {
            INTO_ROUTINE
        } else if traits[index].continues || traits[index - 1].continues {
            BACK_IN_BLOCK
        } else {
            BACK
        };
        backward[index - 1] = backward[index - 1].max(backward[index] * share);
    }
    let score = |index: usize| {
        let (most, least) = (
            forward[index].max(backward[index]),
            forward[index].min(backward[index]),
        );
        let evidence = (most + BETWEEN * least)
            * if traits[index].is_duplicate {
                DUPLICATE
            } else {
                1.0
            };
        (evidence + placing[index])
            / (1.0 + LENGTH_FADE * lines[index].text.len().min(360) as f32 / 100.0)
    };
    let mut ranked: Vec<(f32, usize)> = (0..lines.len())
        .map(|index| (score(index), index))
        .collect();
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    ranked.into_iter().map(|(_, index)| index).collect()
}

//! Chooses whether a block is compressed on its way to disk.
//!
//! Compressing saves the kernel from finding fresh pages, which on some machines takes longer than the
//! command itself. But varied text compresses more slowly than it is written. So both ways are timed.

use std::time::Duration;

/// The slower way is tried again this often, since the text and the machine change.
const BLOCKS_BETWEEN_TRIALS: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Packing {
    Compressed,
    Plain,
}

/// How long each way last took, in seconds for each byte.
#[derive(Default)]
pub(super) struct Costs {
    compressed: f64,
    plain: f64,
    blocks: u64,
}

impl Costs {
    pub fn choose(&self) -> Packing {
        let is_trial = self.blocks % BLOCKS_BETWEEN_TRIALS == BLOCKS_BETWEEN_TRIALS - 1;
        match (self.compressed <= self.plain, is_trial) {
            (true, false) | (false, true) => Packing::Compressed,
            (true, true) | (false, false) => Packing::Plain,
        }
    }

    pub fn record(&mut self, packing: Packing, bytes: usize, time: Duration) {
        let cost = time.as_secs_f64() / bytes.max(1) as f64;
        match packing {
            Packing::Compressed => self.compressed = cost,
            Packing::Plain => self.plain = cost,
        }
        self.blocks += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times_chosen(costs: &mut Costs, quicker: Packing) -> usize {
        let was_chosen = |_: &u32| {
            let chosen = costs.choose();
            let micros = if chosen == quicker { 100 } else { 400 };
            costs.record(chosen, 1000, Duration::from_micros(micros));
            chosen == quicker
        };
        (0..160).filter(was_chosen).count()
    }

    #[test]
    fn the_quicker_way_is_taken_even_after_it_changes() {
        let mut costs = Costs::default();
        for quicker in [Packing::Plain, Packing::Compressed, Packing::Plain] {
            assert!(times_chosen(&mut costs, quicker) >= 130, "{quicker:?}");
        }
    }
}

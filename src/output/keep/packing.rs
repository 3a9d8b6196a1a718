//! Chooses whether a block is compressed on its way to disk.
//!
//! Compressing saves the kernel from finding fresh pages, which on some machines takes longer than the
//! command itself. But varied text compresses more slowly than it is written. So both ways are timed.

use std::time::Duration;

/// The slower way is tried again, since the text and the machine change. Between two such trials, the
/// quicker way runs this many times as long as a trial takes.
const WORK_PER_TRIAL: f64 = 24.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Packing {
    Compressed,
    Plain,
}

#[derive(Default)]
pub(super) struct Costs {
    compressed: Timings,
    plain: Timings,
    /// The quicker way's costs since the last trial, added up.
    work_since_trial: f64,
}

/// How long one way took for its last two blocks, in seconds for each byte.
#[derive(Default)]
struct Timings {
    latest: f64,
    previous: f64,
}

impl Timings {
    /// Any block takes long if the thread loses its core, so one slow block shows nothing.
    fn cost(&self) -> f64 {
        self.latest.min(self.previous)
    }

    fn add(&mut self, cost: f64) {
        self.previous = std::mem::replace(&mut self.latest, cost);
    }
}

impl Costs {
    pub fn choose(&self) -> Packing {
        let slower_cost = self.compressed.cost().max(self.plain.cost());
        let is_trial = self.work_since_trial > slower_cost * WORK_PER_TRIAL;
        match (self.quicker(), is_trial) {
            (Packing::Compressed, false) | (Packing::Plain, true) => Packing::Compressed,
            (Packing::Plain, false) | (Packing::Compressed, true) => Packing::Plain,
        }
    }

    pub fn record(&mut self, packing: Packing, bytes: usize, time: Duration) {
        let cost = time.as_secs_f64() / bytes.max(1) as f64;
        if packing == self.quicker() {
            self.work_since_trial += cost;
        } else {
            self.work_since_trial = 0.0;
        }
        match packing {
            Packing::Compressed => self.compressed.add(cost),
            Packing::Plain => self.plain.add(cost),
        }
    }

    fn quicker(&self) -> Packing {
        if self.compressed.cost() <= self.plain.cost() {
            Packing::Compressed
        } else {
            Packing::Plain
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLOCKS: usize = 1000;

    /// The time that `BLOCKS` blocks take, as a multiple of their time if each went the quicker way.
    fn slowdown(costs: &mut Costs, micros: impl Fn(Packing, usize) -> u64) -> f64 {
        let mut taken = 0;
        for block in 0..BLOCKS {
            let chosen = costs.choose();
            costs.record(chosen, 1000, Duration::from_micros(micros(chosen, block)));
            taken += micros(chosen, block);
        }
        let least = |block| micros(Packing::Plain, block).min(micros(Packing::Compressed, block));
        taken as f64 / (0..BLOCKS).map(least).sum::<u64>() as f64
    }

    #[test]
    fn the_quicker_way_is_taken_even_after_it_changes() {
        let mut costs = Costs::default();
        for quicker in [Packing::Plain, Packing::Compressed, Packing::Plain] {
            let micros = |packing, _| if packing == quicker { 100 } else { 400 };
            assert!(slowdown(&mut costs, micros) < 1.1, "{quicker:?}");
        }
    }

    #[test]
    fn trials_cost_little_however_slow_the_slower_way_is() {
        for plain in [110, 200, 500, 2000] {
            let micros = |packing, _| match packing {
                Packing::Compressed => 100,
                Packing::Plain => plain,
            };
            assert!(slowdown(&mut Costs::default(), micros) < 1.1, "{plain}");
        }
    }

    #[test]
    fn a_block_that_lost_its_core_does_not_change_the_way() {
        let micros = |packing, block| {
            let waiting = if block % 20 == 19 { 1000 } else { 0 };
            match packing {
                Packing::Compressed => waiting + 100,
                Packing::Plain => waiting + 400,
            }
        };
        assert!(slowdown(&mut Costs::default(), micros) < 1.1);
    }
}

//! Poisson spike trains for driven neurons, in integers for every arithmetic.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use crate::exact::{self, FRACTION, ONE};
use crate::model::{TICKS_PER_MS, TICKS_PER_STEP};
use crate::number::Number;
use crate::random::Stream;

/// Higher rates are lowered to this.
pub const MAX_RATE_HZ: f64 = 2000.0;

/// -ln(x) for x from 0.5 to 1 in 256 steps, with 32 fraction bits.
const NEG_LN: [u64; 257] = {
    let mut table = [0; 257];
    let mut step = 0;
    while step < table.len() {
        table[step] = (exact::neg_ln(ONE * (256 + step as i128) / 512) >> (FRACTION - 32)) as u64;
        step += 1;
    }
    table
};

/// The spikes that neurons are made to fire in one control step, or in some of its ticks.
#[derive(Clone)]
pub struct Stimulus {
    ticks: Range<usize>,
    /// By tick: the spikes that were added, and those that were merged.
    by_tick: Vec<[Vec<u32>; 2]>,
}

impl Default for Stimulus {
    fn default() -> Self {
        Self { ticks: 0..TICKS_PER_STEP, by_tick: vec![Default::default(); TICKS_PER_STEP] }
    }
}

impl Stimulus {
    /// Empties it, and makes it stand for a whole step.
    pub fn clear(&mut self) {
        self.open(0..TICKS_PER_STEP);
    }

    /// Empties it, and makes it stand for these ticks of a step.
    pub fn open(&mut self, ticks: Range<usize>) {
        self.by_tick[ticks.clone()].iter_mut().flatten().for_each(Vec::clear);
        self.ticks = ticks;
    }

    pub fn ticks(&self) -> Range<usize> {
        self.ticks.clone()
    }

    /// The added spikes of a tick, and the merged ones.
    #[inline]
    pub fn at(&self, tick: usize) -> &[Vec<u32>; 2] {
        &self.by_tick[tick]
    }

    /// Makes each cell fire in each tick with probability `rate_hz` x 0.1 ms. Nothing else may
    /// make these cells fire, or a spike could count twice.
    pub fn add<N: Number>(&mut self, cells: &[u32], rate_hz: N, stream: Stream) {
        self.draw(0, cells, rate_hz, stream);
    }

    /// The same for any cells: one that fires in that tick anyway does so once.
    pub fn merge<N: Number>(&mut self, cells: &[u32], rate_hz: N, stream: Stream) {
        self.draw(1, cells, rate_hz, stream);
    }

    /// Drops the spikes so far of these cells, which are in order.
    pub fn remove(&mut self, cells: &[u32]) {
        for spikes in self.by_tick[self.ticks.clone()].iter_mut().flatten() {
            spikes.retain(|cell| cells.binary_search(cell).is_err());
        }
    }

    /// The cost is per spike: the gaps between spikes, over the grid of ticks and cells, are
    /// geometric, and are drawn directly. They are drawn from the start of the step, so that a
    /// tick's spikes do not depend on how the step is divided.
    fn draw<N: Number>(&mut self, list: usize, cells: &[u32], rate_hz: N, mut stream: Stream) {
        let rate = i128::from(rate_hz.within(N::ZERO, N::of(MAX_RATE_HZ)).to_q16());
        if rate == 0 || cells.is_empty() {
            return;
        }
        let probability = (rate << (FRACTION - 16)) / (1000 * TICKS_PER_MS as i128);
        let mean_gap = ((ONE << 32) / exact::neg_ln(ONE - probability)) as u64;
        let count = cells.len() as u64;
        let (mut tick, mut place) = (0, 0);
        loop {
            place += ((u128::from(exponential(stream.bits())) * u128::from(mean_gap)) >> 64) as u64;
            tick += place / count;
            place %= count;
            if tick >= self.ticks.end as u64 {
                return;
            }
            if tick >= self.ticks.start as u64 {
                self.by_tick[tick as usize][list].push(cells[place as usize]);
            }
            place += 1;
        }
    }
}

/// An exponential variate with mean 1 and 32 fraction bits: -ln(bits / 2^64).
#[inline]
fn exponential(bits: u64) -> u64 {
    let halvings = (bits | 1).leading_zeros();
    let mantissa = bits << halvings;
    let (step, between) = ((mantissa >> 55) as usize & 0xff, (mantissa >> 39) & 0xffff);
    let slope = NEG_LN[step] - NEG_LN[step + 1];
    u64::from(halvings) * NEG_LN[0] + NEG_LN[step] - ((slope * between) >> 16)
}

//! Three-factor learning: a synapse changes when its source has lately fired and the reward is
//! not what was predicted.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::kernel::Kernel;
use crate::model::step_decay;
use crate::number::Number;
use crate::settings::one_or_more;
use crate::state::{DecodeError, State};
use crate::wiring::span;

/// Which connections learn, and how fast.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Learning {
    /// Selectors of the cells whose outputs learn.
    #[serde(deserialize_with = "one_or_more")]
    pub from: Vec<String>,
    /// Selectors of the cells onto which they learn.
    #[serde(deserialize_with = "one_or_more")]
    pub to: Vec<String>,
    /// Change of gain per unit of eligibility and of prediction error, at each update.
    pub rate: f64,
    /// Gains stay between 0 and this.
    pub max_gain: f64,
    /// The share of the way back to 1 that gains go after each block.
    pub forgetting: f64,
    /// How long a spike counts as recent.
    pub eligibility_s: f64,
    /// Over how long the prediction averages reward.
    pub prediction_s: f64,
}

/// Weights are updated every this many steps.
const UPDATE_EVERY: u32 = 5;

#[derive(Clone)]
pub struct Plasticity<N> {
    /// For each plastic edge, its weight over the weight it started with.
    gains: Vec<N>,
    /// For each of `sources`, its recent spikes.
    eligibility: Vec<N>,
    /// The neurons that have plastic edges, in order.
    sources: Vec<u32>,
    rate: N,
    max_gain: N,
    retention: N,
    fading: N,
}

impl<N: Number> Plasticity<N> {
    pub fn new(kernel: &Kernel<N>, learning: &Learning) -> Self {
        let rows = kernel.wiring().rows.iter().zip(0..);
        let sources: Vec<u32> =
            rows.filter(|(row, _)| !row.plastic.is_empty()).map(|r| r.1).collect();
        Self {
            gains: vec![N::ONE; kernel.plastic.len()],
            eligibility: vec![N::ZERO; sources.len()],
            sources,
            rate: N::of(learning.rate),
            max_gain: N::of(learning.max_gain),
            retention: N::ONE - N::of(learning.forgetting),
            fading: step_decay(UPDATE_EVERY, learning.eligibility_s),
        }
    }

    /// Notes the spikes of the ticks that the kernel has just run.
    pub fn remember(&mut self, kernel: &Kernel<N>) {
        if let (Some(&first), Some(&last)) = (self.sources.first(), self.sources.last()) {
            for (cell, worth) in kernel.output().filter(|(cell, _)| (first..=last).contains(cell)) {
                if let Ok(source) = self.sources.binary_search(&cell) {
                    self.eligibility[source] = self.eligibility[source] + worth;
                }
            }
        }
    }

    /// Learns from the step that the kernel has just finished, the organism's `step`-th.
    pub fn update(&mut self, kernel: &mut Kernel<N>, error: N, step: u64) {
        if !step.is_multiple_of(UPDATE_EVERY.into()) {
            return;
        }
        for (eligibility, &source) in self.eligibility.iter_mut().zip(&self.sources) {
            if *eligibility == N::ZERO {
                continue;
            }
            let change = error * *eligibility * self.rate;
            for edge in span(&kernel.wiring().rows[source as usize].plastic) {
                self.gains[edge] = (self.gains[edge] + change).within(N::ZERO, self.max_gain);
                apply(kernel, edge, self.gains[edge]);
            }
            *eligibility = eligibility.decayed(self.fading);
        }
    }

    /// Lets every gain slip back towards 1, once a block.
    pub fn forget(&mut self, kernel: &mut Kernel<N>) {
        for (edge, gain) in self.gains.iter_mut().enumerate().filter(|(_, gain)| **gain != N::ONE) {
            *gain = gain.towards(N::ONE, self.retention);
            apply(kernel, edge, *gain);
        }
    }

    pub fn gains(&self) -> &[N] {
        &self.gains
    }

    pub fn save(&self, state: &mut State) {
        state.put("plasticity", &(&self.gains, &self.eligibility));
    }

    pub fn load(&mut self, kernel: &mut Kernel<N>, state: &State) -> Result<(), DecodeError> {
        let fits = |(gains, eligibility): &(Vec<N>, Vec<N>)| {
            gains.len() == self.gains.len() && eligibility.len() == self.eligibility.len()
        };
        if let Some(saved) = state.get("plasticity", fits)? {
            (self.gains, self.eligibility) = saved;
            self.gains.iter().enumerate().for_each(|(edge, &gain)| apply(kernel, edge, gain));
        }
        Ok(())
    }
}

fn apply<N: Number>(kernel: &mut Kernel<N>, edge: usize, gain: N) {
    kernel.plastic[edge].weight =
        kernel.wiring().tables.bounded(kernel.wiring().plastic[edge].weight * gain);
}

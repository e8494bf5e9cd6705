//! The constants of the leaky integrate-and-fire model, and the tables made from them.
//!
//! Potentials are measured from rest, in units of the distance from rest to threshold. Between
//! spikes the model is linear, so a neuron is two amplitudes: its potential at time t is
//! `slow * e^(-t / membrane) - fast * e^(-t / synapse)`, with t counted from the start of the
//! current epoch. A synaptic event adds to both, with factors that depend only on the tick.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::exact::{self, ONE, exp, millionths};
use crate::number::Number;

pub const TICKS_PER_MS: usize = 10;
pub const TICKS_PER_STEP: usize = 200;
/// The length of a control step.
pub const STEP_S: f64 = 0.02;

/// The constants of the model of Shiu et al. (2024). A spike resets a neuron to rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub rest_mv: f64,
    pub threshold_mv: f64,
    pub membrane_ms: f64,
    pub synapse_ms: f64,
    pub refractory_ms: f64,
    pub delay_ms: f64,
    /// What one synapse adds to its target's input.
    pub synapse_mv: f64,
}

#[derive(Debug, thiserror::Error)]
#[error("model.{0}")]
pub struct ModelError(&'static str);

impl Model {
    /// Refuses constants that the kernel cannot run as written.
    pub fn check(&self) -> Result<(), ModelError> {
        let require = |holds: bool, rule| if holds { Ok(()) } else { Err(ModelError(rule)) };
        let whole_ticks = |ms: f64| (0.0..=20.0).contains(&ms) && millionths(ms) % TICK == 0;
        let gap = self.threshold_mv - self.rest_mv;
        require((0.1..=1000.0).contains(&gap), "threshold_mv must be 0.1 to 1000 above rest_mv")?;
        require((0.5..=100.0).contains(&self.synapse_ms), "synapse_ms must be 0.5 to 100")?;
        require(
            (1.5 * self.synapse_ms..=40.0 * self.synapse_ms).contains(&self.membrane_ms),
            "membrane_ms must be 1.5 to 40 times synapse_ms",
        )?;
        require(whole_ticks(self.refractory_ms), "refractory_ms must be 0 to 20, in steps of 0.1")?;
        require(whole_ticks(self.delay_ms), "delay_ms must be 0 to 20, in steps of 0.1")?;
        require((0.0..=100.0).contains(&self.synapse_mv), "synapse_mv must be 0 to 100")
    }
}

/// One tick, in millionths of a millisecond.
const TICK: i128 = 1_000_000 / TICKS_PER_MS as i128;
/// The crossing table has 2^5 bins for each threshold's worth of input, and this many in all.
const CROSSING_BINS: usize = 1024;
const MARGIN_PERCENT: i128 = 98;

/// The factors of one tick of an epoch.
#[derive(Clone, Copy)]
pub struct Tick<N> {
    /// Turns an event's weight into amplitudes.
    pub gain: [N; 2],
    /// Turns amplitudes into their present values.
    pub decay: [N; 2],
    /// Turns the fast amplitude into the present synaptic input.
    pub input: N,
    /// No neuron whose slow amplitude is below this can reach threshold.
    pub gate: N,
}

/// A model, ready to run.
pub struct Tables<N> {
    /// One epoch: short enough that the fast amplitude grows at most e^4-fold.
    pub ticks: Vec<Tick<N>>,
    /// Moves amplitudes on to the next epoch.
    pub rescale: [N; 2],
    pub delay: usize,
    pub refractory: usize,
    /// By present input: the slow value at or below which threshold is out of reach.
    crossing: [N; CROSSING_BINS],
    /// The weight of one synapse, as a wide value.
    synapse: i128,
}

impl<N: Number> Tables<N> {
    pub fn new(model: &Model) -> Result<Self, ModelError> {
        model.check()?;
        let (slow, fast) = (millionths(model.membrane_ms), millionths(model.synapse_ms));
        // An input of 1 adds this much to both amplitudes.
        let share = ONE * fast / (slow - fast);
        let grown = |ticks: i128| [slow, fast].map(|constant| exp(ticks * TICK, constant));
        let epoch = (1..=TICKS_PER_STEP as i128)
            .rfind(|ticks| TICKS_PER_STEP as i128 % ticks == 0 && ticks * TICK <= 4 * fast)
            .unwrap_or(1);
        let tick = |tick: i128| Tick {
            gain: grown(tick).map(N::of_wide),
            decay: grown(-tick).map(N::of_wide),
            input: N::of_wide(grown(-tick)[1] * (slow - fast) / fast),
            gate: N::of_wide(exact::mul(grown(tick)[0], ONE + share) * MARGIN_PERCENT / 100),
        };
        let gap = millionths(model.threshold_mv) - millionths(model.rest_mv);
        Ok(Self {
            ticks: (0..epoch).map(tick).collect(),
            rescale: grown(-epoch).map(N::of_wide),
            delay: (millionths(model.delay_ms) / TICK) as usize,
            // A reset costs a neuron the rest of its tick even with no refractory period.
            refractory: (millionths(model.refractory_ms) / TICK).max(1) as usize,
            crossing: crossing(share, grown(1)),
            synapse: share * millionths(model.synapse_mv) / gap,
        })
    }

    /// The weight of a connection with this signed number of synapses.
    pub fn weight(&self, synapses: f32) -> N {
        const BITS: u32 = 24;
        let count = (f64::from(synapses) * f64::from(1 << BITS)) as i64;
        bounded(N::of_wide(self.synapse.saturating_mul(count.into()) >> BITS))
    }

    /// Whether a neuron might reach threshold with no further input. It errs towards yes.
    #[inline(always)]
    pub fn may_cross(&self, [slow, fast]: [N; 2], tick: &Tick<N>) -> bool {
        let bin = (fast * tick.input).thirty_seconds() % CROSSING_BINS;
        slow.scaled(tick.decay[0]) > self.crossing[bin]
    }
}

/// Holds a weight to what can be multiplied by any tick's gain within the range of fixed point.
/// With the usual constants that is 39,000 synapses, sixteen times FlyWire's largest connection.
pub fn bounded<N: Number>(weight: N) -> N {
    weight.within(-N::of_count(512), N::of_count(512))
}

/// Traces backwards the one trajectory that just touches threshold, where input and potential are
/// both 1. Neurons below it never fire. Each bin takes the value at its lower edge, less 2%, which
/// is far more than any rounding: so the table decides who is checked, never who fires.
fn crossing<N: Number>(share: i128, [slow_growth, fast_growth]: [i128; 2]) -> [N; CROSSING_BINS] {
    let (mut slow, mut input) = (ONE + share, ONE);
    core::array::from_fn(|bin| {
        while exact::mul(input, fast_growth) <= ONE * bin as i128 / 32 {
            (slow, input) = (exact::mul(slow, slow_growth), exact::mul(input, fast_growth));
        }
        N::of_wide(slow * MARGIN_PERCENT / 100)
    })
}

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
use crate::potential::Potential;

pub const TICKS_PER_MS: usize = 10;
pub const TICKS_PER_S: f64 = 1000.0 * TICKS_PER_MS as f64;
pub const TICKS_PER_STEP: usize = 200;
/// The length of a control step.
pub const STEP_S: f64 = 0.02;

/// What is left after `steps` control steps of a value that decays with this time constant.
pub fn step_decay<N: Number>(steps: u32, time_constant_s: f64) -> N {
    let elapsed = millionths(STEP_S) * i128::from(steps);
    match millionths(time_constant_s) {
        constant if constant * 5 < elapsed => N::ZERO,
        constant => N::of_wide(exp(-elapsed, constant)),
    }
}

/// The constants of the model of Shiu et al. (2024). A spike resets a neuron to rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// The resting potential.
    pub rest_mv: f64,
    /// The potential above which a neuron spikes.
    pub threshold_mv: f64,
    /// The membrane's time constant.
    pub membrane_ms: f64,
    /// The time constant of a synapse's input.
    pub synapse_ms: f64,
    /// For how long after a spike input is dropped.
    pub refractory_ms: f64,
    /// From a spike to its arrival.
    pub delay_ms: f64,
    /// What one synapse adds to its target's input.
    pub synapse_mv: f64,
}

#[derive(Debug, thiserror::Error)]
#[error("model.{0}")]
pub struct ModelError(&'static str);

impl Model {
    /// The largest weight that one event can carry in an arithmetic.
    pub fn most_synapses<N: Number>(&self) -> Result<f64, ModelError> {
        Ok(Tables::<N>::new(self)?.most_synapses.to_f64())
    }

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
        require(
            (0.0..=10.0 * gap).contains(&self.synapse_mv),
            "synapse_mv must be 0 to 10 times the way from rest to threshold",
        )
    }
}

/// One tick, in millionths of a millisecond.
const TICK: i128 = 1_000_000 / TICKS_PER_MS as i128;
/// The crossing table has this many bins, of 1/128 each.
const CROSSING_BINS: usize = 1024;
const MARGIN_PERCENT: i128 = 98;

pub type Factor<N> = <<N as Number>::Potential as Potential<N>>::Factor;
/// `[slow, fast]`.
pub type Amplitudes<N> = [<N as Number>::Potential; 2];

/// The factors of one tick of an epoch.
pub struct Tick<N: Number> {
    /// Turns an event's synapses into amplitudes.
    pub gain: [<N::Potential as Potential<N>>::Gain; 2],
    /// Turns amplitudes into their present values.
    pub decay: [Factor<N>; 2],
    /// No neuron whose slow amplitude is below this can reach threshold.
    pub gate: N::Potential,
}

/// A model, ready to run.
pub struct Tables<N: Number> {
    /// One epoch: short enough that the fast amplitude keeps its precision and range.
    pub ticks: Vec<Tick<N>>,
    /// Moves amplitudes on to the next epoch.
    pub rescale: [Factor<N>; 2],
    pub delay: usize,
    pub refractory: usize,
    /// By present fast value: the slow value at or below which threshold is out of reach.
    crossing: [N::Potential; CROSSING_BINS],
    most_synapses: N,
}

impl<N: Number> Tables<N> {
    pub fn new(model: &Model) -> Result<Self, ModelError> {
        model.check()?;
        let (slow, fast) = (millionths(model.membrane_ms), millionths(model.synapse_ms));
        // An input of 1 adds `share` to both amplitudes, and one synapse adds `synapse`.
        let share = ONE * fast / (slow - fast);
        let gap = millionths(model.threshold_mv) - millionths(model.rest_mv);
        let synapse = share * millionths(model.synapse_mv) / gap;

        let grown = |ticks: i128| [slow, fast].map(|constant| exp(ticks * TICK, constant));
        let fits = |ticks: &i128| {
            TICKS_PER_STEP as i128 % ticks == 0 && ticks * TICK <= N::Potential::EPOCH_GROWTH * fast
        };
        let epoch = (1..=TICKS_PER_STEP as i128).rfind(fits).unwrap_or(1);
        let tick = |tick: i128| Tick {
            gain: grown(tick).map(|growth| N::Potential::gain(exact::mul(growth, synapse))),
            decay: grown(-tick).map(N::Potential::factor),
            gate: N::Potential::of_wide(
                exact::mul(grown(tick)[0], ONE + share) * MARGIN_PERCENT / 100,
            ),
        };
        let largest_gain = exact::mul(grown(epoch)[1], synapse).max(1);
        let most_synapses =
            (i128::from(N::Potential::LARGEST_EVENT) * ONE * 1024 / largest_gain).min(1 << 60);
        Ok(Self {
            ticks: (0..epoch).map(tick).collect(),
            rescale: grown(-epoch).map(N::Potential::factor),
            delay: (millionths(model.delay_ms) / TICK) as usize,
            // A reset costs a neuron the rest of its tick even with no refractory period.
            refractory: (millionths(model.refractory_ms) / TICK).max(1) as usize,
            crossing: crossing(share, grown(1)).map(N::Potential::of_wide),
            most_synapses: N::of_wide(most_synapses * (ONE / 1024)),
        })
    }

    /// Holds a weight to what one event can carry. Only fixed point ever comes near: with the
    /// usual constants it saturates at 5,100 synapses, twice FlyWire's largest connection.
    pub fn bounded(&self, synapses: N) -> N {
        synapses.within(-self.most_synapses, self.most_synapses)
    }

    /// Whether a neuron might reach threshold with no further input. It errs towards yes.
    #[inline(always)]
    pub fn may_cross(&self, [slow, fast]: Amplitudes<N>, tick: &Tick<N>) -> bool {
        slow.scaled(tick.decay[0]) > self.crossing[fast.scaled(tick.decay[1]).bin() % CROSSING_BINS]
    }
}

/// Traces backwards the one trajectory that just touches threshold, where input and potential are
/// both 1. Neurons below it never fire. Each bin takes the value at its lower edge, less 2%, which
/// is far more than any rounding: so the table decides who is checked, never who fires.
fn crossing(share: i128, [slow_growth, fast_growth]: [i128; 2]) -> [i128; CROSSING_BINS] {
    let (mut slow, mut fast) = (ONE + share, share);
    core::array::from_fn(|bin| {
        while exact::mul(fast, fast_growth) <= ONE * bin as i128 / 128 {
            (slow, fast) = (exact::mul(slow, slow_growth), exact::mul(fast, fast_growth));
        }
        slow * MARGIN_PERCENT / 100
    })
}

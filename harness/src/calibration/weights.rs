//! Weighing a read-out's cell types, so that it follows its own inputs and no others.
//!
//! The weights are a least-squares fit, and none is negative. With each probe at its strongest:
//!
//! - each of the read-out's own inputs should bring it to at least 1;
//! - each input that names another read-out should leave it near 0;
//! - its Poisson noise should be small.
//!
//! So a type that another input drives counts for little. A weak input is made up for in the types
//! that only it uses, and falls short of 1 sooner than make the other inputs noisy. A type has one
//! weight on both sides, so that activating it on both does not steer.

use std::collections::BTreeMap;

use organism_connectome::{Key, Neurons};
use organism_core::{Readout, WiringTable};
use organism_kernel::STEP_S;

use super::probes::{Answer, Probes, SHARES};
use super::response::Response;
use crate::ports::Groups;

/// What a squared level costs where it is cross-talk, and where it is the variance of noise. A
/// squared shortfall costs 1.
const CROSS_TALK_COST: f64 = 10.0;
const NOISE_COST: f64 = 0.1;
/// Cross-talk up to this level costs nothing, or a trace of it would deafen a read-out to its best cells.
const HARMLESS: f64 = 0.07;
const SWEEPS: usize = 200;

pub struct Weights {
    /// By cell type. Over the spikes of the own inputs' probes they average 1.
    pub by_type: BTreeMap<String, f64>,
    /// The weighted rate that the fit took for 1.
    pub full_hz: f64,
}

/// The cells of one type, which share a weight, each with its channel.
type Members = Vec<(usize, u32)>;

/// One thing that the weighted sum should do.
struct Demand {
    /// For each type.
    rates_hz: Vec<f64>,
    /// Whether the sum is to reach 1. Otherwise it is to stay at 0.
    own: bool,
}

/// A read-out, and what its own inputs do to it while every spike counts alike.
pub struct Unweighted<'a> {
    pub readout: &'a Readout,
    pub groups: &'a Groups,
    pub differential: bool,
    pub responses: &'a BTreeMap<&'a String, Response>,
}

/// `None` if no own input moves the read-out.
pub fn fit(
    plain: &Unweighted,
    table: &WiringTable,
    probes: &Probes,
    neurons: &Neurons,
) -> Option<Weights> {
    let types = members_by_type(plain.groups, neurons);
    // Each type's rate in one channel, plus its rate in the other times `other`.
    let rates = |answer: &Answer, channel: usize, other: f64| -> Vec<f64> {
        let rate = |&(own, cell): &(usize, u32)| {
            answer.of_cell(cell) * if own == channel { 1.0 } else { other }
        };
        types.values().map(|members| members.iter().map(rate).sum()).collect()
    };

    let (mut demands, mut own_hz) = (Vec::new(), vec![0.0; types.len()]);
    for (input, response) in plain.responses {
        for curve in &response.curves {
            let answer = &probes[*input][curve.group][curve.strongest_probe()];
            let opposite = if plain.differential { -1.0 } else { 0.0 };
            demands.push(Demand { rates_hz: rates(answer, curve.channel, opposite), own: true });
            own_hz
                .iter_mut()
                .zip(rates(answer, curve.channel, 1.0))
                .for_each(|(sum, hz)| *sum += hz);
        }
    }
    // What an input with no read-out of its own does to this one is left to the network.
    let is_foreign = |input: &String| {
        table.inputs[input].readout.is_some() && !plain.responses.contains_key(input)
    };
    for answers in
        probes.iter().filter(|(input, _)| is_foreign(input)).flat_map(|(_, groups)| groups)
    {
        let demand = |channel| Demand {
            rates_hz: rates(&answers[SHARES.len() - 1], channel, 0.0),
            own: false,
        };
        demands.extend((0..plain.groups.len()).map(demand));
    }

    // A smoothed Poisson train's variance is its rate over twice the time constant.
    let smoothing_s = plain.readout.smoothing_s.max(STEP_S);
    let noise: Vec<f64> =
        own_hz.iter().map(|hz| NOISE_COST * (hz + 1.0) / (2.0 * smoothing_s)).collect();
    let per_hz = solve(&demands, &noise);
    let level: f64 = per_hz.iter().zip(&own_hz).map(|(weight, hz)| weight * hz).sum();
    let full_hz = (level > 0.0).then(|| own_hz.iter().sum::<f64>() / level)?;

    // A type that no probe moved keeps its weight of 1, so that activating it is heard.
    let fired =
        |at: usize| own_hz[at] > 0.0 || demands.iter().any(|demand| demand.rates_hz[at] != 0.0);
    let fitted = types.keys().enumerate().filter(|&(at, _)| fired(at));
    Some(Weights {
        by_type: fitted.map(|(at, name)| (name.to_string(), per_hz[at] * full_hz)).collect(),
        full_hz,
    })
}

fn members_by_type<'a>(groups: &Groups, neurons: &'a Neurons) -> BTreeMap<&'a str, Members> {
    let mut types: BTreeMap<&str, Members> = BTreeMap::new();
    for (channel, cells) in groups.iter().enumerate() {
        for &cell in cells {
            types.entry(neurons.label(Key::Type, cell)).or_default().push((channel, cell));
        }
    }
    types
}

/// Coordinate descent, for a fixed number of sweeps and in a fixed order, so that it gives the same
/// bits everywhere. `noise` is the cost of each squared weight.
fn solve(demands: &[Demand], noise: &[f64]) -> Vec<f64> {
    let (mut weights, mut levels) = (vec![0.0; noise.len()], vec![0.0f64; demands.len()]);
    for unit in (0..SWEEPS).flat_map(|_| 0..noise.len()) {
        let (mut slope, mut curvature) = (noise[unit] * weights[unit], noise[unit]);
        for (demand, &level) in demands.iter().zip(&levels) {
            let (cost, error) = if demand.own {
                (1.0, (level - 1.0).min(0.0))
            } else {
                (if level > HARMLESS { CROSS_TALK_COST } else { 0.0 }, level - HARMLESS)
            };
            slope += cost * error * demand.rates_hz[unit];
            curvature += cost * demand.rates_hz[unit] * demand.rates_hz[unit];
        }
        let change = (-slope / curvature).max(-weights[unit]);
        weights[unit] += change;
        levels
            .iter_mut()
            .zip(demands)
            .for_each(|(level, demand)| *level += change * demand.rates_hz[unit]);
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    fn levels(own: &[[f64; 3]], foreign: &[[f64; 3]]) -> Vec<f64> {
        let demand = |own| move |rates: &[f64; 3]| Demand { rates_hz: rates.to_vec(), own };
        let demands: Vec<_> =
            own.iter().map(demand(true)).chain(foreign.iter().map(demand(false))).collect();
        let noise = [0, 1, 2].map(|unit| 1.0 + own.iter().map(|rates| rates[unit]).sum::<f64>());
        let weights = solve(&demands, &noise);
        assert!(weights.iter().all(|&weight| weight >= 0.0));
        demands
            .iter()
            .map(|demand| {
                demand.rates_hz.iter().zip(&weights).map(|(hz, weight)| hz * weight).sum()
            })
            .collect()
    }

    #[test]
    fn a_type_that_another_input_drives_counts_for_little() {
        let found = levels(&[[50.0, 50.0, 50.0]], &[[0.0, 0.0, 50.0]]);
        assert!(found[0] > 0.95 && found[1] < 0.08, "{found:?}");
    }

    #[test]
    fn a_weak_input_is_made_up_for_in_its_own_type_and_leaves_a_strong_one_as_it_was() {
        let (strong, weak) = ([100.0, 100.0, 0.0], [0.0, 0.0, 15.0]);
        let (alone, together) = (levels(&[strong], &[]), levels(&[strong, weak], &[]));
        assert!(
            (together[0] - alone[0]).abs() < 0.01 && together[1] > 0.9,
            "{alone:?} {together:?}"
        );
    }
}

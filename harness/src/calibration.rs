//! Calibration: fitting the ports to a network, by probing each input at several rates.
//!
//! It finds which side answers, which cells of a read-out follow its own inputs, and the rates at
//! which a signal of 0.25, 0.5, 0.75 and 1 brings the read-out to that share of its full rate. It
//! sees no scene and no reward, and is the same for every seed.

pub mod choosing;
mod keeping;
mod probes;
mod response;
pub mod result;
mod weights;

use std::collections::BTreeMap;
use std::sync::Arc;

use organism_base::Result;
use organism_connectome::Neurons;
use organism_core::{CalibrationMethod, Command, Readout, Sides, WiringTable};
use organism_kernel::{Number, Wiring};

use self::probes::Probes;
use self::response::{Curve, Response, other_side};
use self::result::{Calibration, Pathway, UNREACHED_HZ};
use self::weights::Unweighted;
use crate::ports::{Groups, Ports};

/// Calibrates by the table's method. `commands` are the motor program's.
pub fn calibrate<N: Number>(
    table: &WiringTable,
    ports: &Ports,
    commands: &[Command],
    neurons: &Neurons,
    wiring: &Arc<Wiring<N>>,
) -> Result<Calibration> {
    let mut calibration = Calibration::default();
    if table.calibration == CalibrationMethod::Off {
        return Ok(calibration);
    }
    let probes = probes::measure(table, ports, wiring);
    for (name, groups) in &ports.readouts {
        let differential = is_differential(&table.readouts[name], commands, table.calibration);
        Fitting { table, probes: &probes, neurons, name, groups, differential }
            .add_to(&mut calibration)?;
    }
    calibration.reach_hz = reach(&probes, ports);
    calibration.inputs.retain(|name, _| ports.inputs.contains_key(name));
    calibration.reach_hz.retain(|name, _| ports.inputs.contains_key(name));
    calibration.refuse_dead_pathways(table)?;
    Ok(calibration)
}

/// One read-out, on its way into a calibration.
struct Fitting<'a> {
    table: &'a WiringTable,
    probes: &'a Probes,
    neurons: &'a Neurons,
    name: &'a String,
    groups: &'a Groups,
    differential: bool,
}

impl<'a> Fitting<'a> {
    fn add_to(&self, calibration: &mut Calibration) -> Result<()> {
        let Self { table, probes, neurons, name, groups, differential } = *self;
        let readout = &table.readouts[name];

        // Which side answers each input, while every spike counts alike.
        let mut responses = self.responses(calibration)?;

        // The weights of its cell types, and the answers as those make them.
        let plain = Unweighted { readout, groups, differential, responses: &responses };
        let mut fitted_hz = None;
        if table.calibration == CalibrationMethod::Joint
            && let Some(weights) = weights::fit(&plain, table, probes, neurons)
        {
            calibration.weights.insert(name.clone(), weights.by_type);
            (responses, fitted_hz) = (self.responses(calibration)?, Some(weights.full_hz));
        }

        // Its full rates, and the rates at which its inputs reach them.
        let full_hz: Vec<f64> = (0..groups.len())
            .map(|channel| {
                readout.full_hz.unwrap_or_else(|| full_rate(&responses, channel, fitted_hz))
            })
            .collect();
        for (input, response) in responses {
            calibration.inputs.insert(
                input.clone(),
                pathway(&response, table.inputs[input].max_rate_hz, &full_hz),
            );
        }
        calibration.full_hz.insert(name.clone(), full_hz);
        Ok(())
    }

    /// By input that names the read-out, under the weights that `so_far` has for it.
    fn responses(&self, so_far: &Calibration) -> Result<BTreeMap<&'a String, Response>> {
        let channels = so_far.channels(
            self.name,
            &self.table.readouts[self.name],
            self.groups,
            self.neurons,
        )?;
        let own = self
            .probes
            .iter()
            .filter(|(input, _)| self.table.inputs[*input].readout.as_ref() == Some(self.name));
        let response = |(input, answers): (&'a String, &Vec<_>)| {
            let sided = answers.len() == 2 && self.table.inputs[input].paired;
            (input, Response::of(answers, &channels, self.differential, sided))
        };
        Ok(own.map(response).collect())
    }
}

/// Whether only the difference between its sides commands anything, as in steering. The pairwise
/// method also says so of a read-out that commands nothing.
pub fn is_differential(readout: &Readout, commands: &[Command], method: CalibrationMethod) -> bool {
    let weighed = |command: &&Command| {
        readout.commands.get(&command.name).is_some_and(|&weight| weight != 0.0)
    };
    let sides: Vec<Sides> = commands.iter().filter(weighed).map(|command| command.sides).collect();
    sides.iter().all(|&sides| sides == Sides::Difference)
        && (method == CalibrationMethod::Pairwise || !sides.is_empty())
}

/// The rate that counts as 1 in a channel: the fitted one, if its strongest input can bring it that
/// far. With no fit, it is the most that its weakest input can.
fn full_rate(
    responses: &BTreeMap<&String, Response>,
    channel: usize,
    fitted_hz: Option<f64>,
) -> f64 {
    let curves = || responses.values().flat_map(|response| &response.curves);
    // A channel that no number of a signal is meant to move is scaled like its partner.
    let meant =
        if curves().any(|curve| curve.channel == channel) { channel } else { other_side(channel) };
    let peaks =
        curves().filter(|curve| curve.channel == meant && !curve.is_dead()).map(Curve::peak_hz);
    // The two sides share their weights, so the side that answers more has the higher full rate.
    let mean_hz = |peaks: Vec<f64>| peaks.iter().sum::<f64>() / peaks.len() as f64;
    let strength = mean_hz(peaks.clone().collect())
        / mean_hz(curves().filter(|curve| !curve.is_dead()).map(Curve::peak_hz).collect());
    let found = match fitted_hz {
        Some(fitted_hz) => {
            peaks.reduce(f64::max).map(|strongest| strongest.min(fitted_hz * strength))
        }
        None => peaks.reduce(f64::min),
    };
    found.unwrap_or(UNREACHED_HZ)
}

fn pathway(Response { crossed, curves }: &Response, max_rate_hz: f64, full_hz: &[f64]) -> Pathway {
    // An input that falls short does so alike on both sides, or it would pull to one.
    let alive = curves.iter().filter(|curve| !curve.is_dead());
    let reach = alive.map(|curve| curve.peak_hz() / full_hz[curve.channel]).fold(1.0, f64::min);
    let rates = |curve: &Curve| {
        curve.shares(full_hz[curve.channel], reach).map(|share| max_rate_hz * share)
    };
    Pathway {
        crossed: *crossed,
        response_hz: curves.iter().map(Curve::peak_hz).collect(),
        rates_hz: curves.iter().map(rates).collect(),
    }
}

fn reach(probes: &Probes, ports: &Ports) -> BTreeMap<String, BTreeMap<String, Vec<f64>>> {
    let of_input = |input: &String| {
        let most = |cells: &Vec<u32>| {
            let answers = probes[input].iter().flatten();
            answers
                .map(|answer| cells.iter().map(|&cell| answer.of_cell(cell)).sum())
                .fold(0.0, f64::max)
        };
        let rates = ports
            .readouts
            .iter()
            .map(|(name, groups)| (name.clone(), groups.iter().map(most).collect()));
        rates.filter(|(_, rates): &(_, Vec<f64>)| rates.iter().any(|&hz| hz > 0.0)).collect()
    };
    probes.keys().map(|input| (input.clone(), of_input(input))).collect()
}

//! Calibration: fitting the ports to a network, by probing each input at several rates.
//!
//! It finds which side answers, which cells of a read-out follow its own inputs, and the rates at
//! which a signal of 0.25, 0.5, 0.75 and 1 brings the read-out to that share of its full rate. It
//! sees no scene and no reward, and is the same for every seed.

mod probes;
mod response;
pub mod result;
mod weights;

use std::collections::BTreeMap;
use std::sync::Arc;

use organism_base::{Context, Result, bail};
use organism_connectome::Neurons;
use organism_core::{CalibrationMethod, Command, DeadPathways, Readout, Sides, WiringTable};
use organism_kernel::{Number, Wiring};

use self::probes::Probes;
use self::response::{Curve, DEAD_HZ, Response};
use self::result::{Calibration, Pathway, UNREACHED_HZ};
use self::weights::Unweighted;
use crate::ports::Ports;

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
        let readout = &table.readouts[name];
        let differential = is_differential(readout, commands);
        let respond = |calibration: &Calibration| -> Result<BTreeMap<&String, Response>> {
            let channels = calibration.channels(name, readout, groups, neurons)?;
            let own = table.live_inputs().filter(|(_, input)| input.readout.as_ref() == Some(name));
            Ok(own
                .map(|(input, _)| (input, Response::of(&probes[input], &channels, differential)))
                .collect())
        };
        let (mut responses, mut fitted_hz) = (respond(&calibration)?, None);

        let plain = Unweighted { readout, groups, differential, responses: &responses };
        if table.calibration == CalibrationMethod::Joint
            && let Some(weights) = weights::fit(&plain, table, &probes, neurons)
        {
            calibration.weights.insert(name.clone(), weights.by_type);
            (responses, fitted_hz) = (respond(&calibration)?, Some(weights.full_hz));
        }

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
    }
    calibration.reach_hz = reach(&probes, ports);
    refuse_dead_pathways(table, &calibration)?;
    Ok(calibration)
}

/// Whether only the difference between its sides commands anything, as in steering.
fn is_differential(readout: &Readout, commands: &[Command]) -> bool {
    let weighed = |command: &&Command| {
        readout.commands.get(&command.name).is_some_and(|&weight| weight != 0.0)
    };
    commands.iter().filter(weighed).all(|command| command.sides == Sides::Difference)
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
    let meant = if curves().any(|curve| curve.channel == channel) { channel } else { channel ^ 1 };
    let peaks =
        curves().filter(|curve| curve.channel == meant && !curve.is_dead()).map(Curve::peak_hz);
    let found = match fitted_hz {
        Some(fitted_hz) => peaks.reduce(f64::max).map(|strongest| strongest.min(fitted_hz)),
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

fn refuse_dead_pathways(table: &WiringTable, calibration: &Calibration) -> Result<()> {
    let (DeadPathways::Refuse, Some(&name)) = (table.dead_pathways, calibration.dead().first())
    else {
        return Ok(());
    };
    let input = &table.inputs[name];
    let moved = match calibration.inputs[name].response_hz[..] {
        [left, right] => format!("{left:.0} Hz on the left and {right:.0} Hz on the right"),
        ref all => format!("as little as {:.0} Hz", all.iter().copied().fold(f64::MAX, f64::min)),
    };
    bail!(
        "the pathway wiring.inputs.{name} is dead in this network: {} at {} Hz moves the read-out \
         {} by {moved}, and {DEAD_HZ} is the least. Use more neurons or other cells, or \
         --set wiring.dead_pathways=allow",
        input.cells.join(" and "),
        input.max_rate_hz,
        input.readout.as_ref().context("only an input that names a read-out has a pathway")?
    )
}

//! Refusing what the integer brain cannot hold, where it would saturate or round away unnoticed.

use organism_base::{Context, Result, ensure};
use organism_core::Blueprint;
use organism_kernel::{Fixed, Graph, Model, Number, STEP_S};

/// Fails unless the integer brain has this value to within 2%.
pub fn holds(name: &str, value: f64) -> Result<()> {
    ensure!(
        (Fixed::of(value).to_f64() - value).abs() <= 0.02 * value.abs(),
        "{name} comes to {value}, and --arithmetic fixed holds sizes from 0.0004 to 32767; change it, or use f32"
    );
    Ok(())
}

/// The same for the connections from these cells onto those that are `meant`, at this many times
/// their weights.
pub fn holds_weights(
    graph: &Graph,
    model: &Model,
    from: impl IntoIterator<Item = u32>,
    meant: impl Fn(u32) -> bool,
    times: f64,
) -> Result<()> {
    let edges = from.into_iter().flat_map(|cell| graph.row(cell as usize));
    let weights =
        edges.filter(|&edge| meant(graph.targets[edge])).map(|edge| graph.synapses[edge].abs());
    let (strongest, most) =
        (times * f64::from(weights.fold(0.0, f32::max)), model.most_synapses::<Fixed>()?);
    ensure!(
        strongest <= most,
        "a connection can reach {strongest:.0} synapses, and at this model.synapse_mv --arithmetic fixed holds {most:.0}; use f32"
    );
    Ok(())
}

/// The same for every setting of a brain.
pub(crate) fn check(blueprint: &Blueprint, graph: &Graph) -> Result<()> {
    let Blueprint { model, table, learning, gait, columns, plastic: [from, to], .. } = blueprint;
    holds_weights(graph, model, 0..graph.neurons() as u32, |_| true, 1.0)?;
    let learns = |cell| to.binary_search(&cell).is_ok();
    holds_weights(graph, model, from.iter().copied(), learns, learning.max_gain)
        .context("plasticity.max_gain")?;
    holds("plasticity.rate", learning.rate)?;
    holds("plasticity.forgetting", learning.forgetting)?;
    holds("gait.stiffness_nm_per_rad", gait.stiffness_nm_per_rad)?;
    holds("gait.max_torque_nm", gait.max_torque_nm)?;
    if blueprint.motor.program == "gait" {
        let hinges = columns
            .hinges
            .iter()
            .zip(&columns.action)
            .filter_map(|(hinge, name)| Some((hinge.as_ref()?, name)));
        for (hinge, name) in hinges.filter(|(_, name)| {
            blueprint.legs.iter().any(|leg| [&leg.hip, &leg.knee].contains(name))
        }) {
            holds(&format!("the gear of the actuator {name}"), hinge.scale)?;
        }
    }
    for (name, input) in table.live_inputs() {
        let [zero, full] = input.range;
        holds("its gain over the width of its range", input.gain / (full - zero))
            .and(holds("the end of its range", zero.abs().max(full.abs())))
            .with_context(|| format!("wiring.inputs.{name}"))?;
    }
    for (name, channels) in &blueprint.channels {
        let readout = &table.readouts[name];
        let spikes = channels.iter().map(|channel| {
            holds("a spike's share of its full rate", 1.0 / (channel.full_hz * STEP_S))
        });
        let weights =
            readout.commands.iter().map(|(command, weight)| holds(command, weight * readout.gain));
        spikes
            .chain(weights)
            .collect::<Result<()>>()
            .with_context(|| format!("wiring.readouts.{name}"))?;
    }
    Ok(())
}

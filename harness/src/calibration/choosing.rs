//! Choosing read-outs by a rule, so that a rewired network is not judged by cells that were picked
//! for the real one.
//!
//! Each input is driven at its highest rate. A read-out then gets as many cell types as it had, from
//! the super-classes that it had: those whose mean answer to its own inputs most exceeds their
//! largest answer to any other input. Where only the difference between the sides commands anything,
//! the answer is that difference. A read-out for which no type does so keeps its cells.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use organism_base::Result;
use organism_connectome::{Connectome, Key, Neurons};
use organism_core::{Blueprint, Signals, WiringTable};
use organism_kernel::Wiring;

use super::probes::{self, Probes, SHARES};
use crate::ports::{Groups, Ports};

/// The cells of one type: left, right, and of neither side.
type Sides = [Vec<u32>; 3];

/// The blueprint's table, with each read-out's cells chosen for this network. `is_differential`
/// tells of a read-out, by its name.
pub fn choose(
    blueprint: &Blueprint,
    connectome: &Connectome,
    is_differential: impl Fn(&str) -> bool,
) -> Result<WiringTable> {
    let (Connectome { neurons, graph }, mut table) = (connectome, blueprint.table.clone());
    let mut ports = Ports::find(&table, &Signals::of(&blueprint.columns), neurons)?;
    let driven: BTreeSet<u32> = ports.inputs.values().flatten().flatten().copied().collect();
    let given = std::mem::take(&mut ports.readouts);
    let pools: BTreeMap<&String, _> =
        given.iter().map(|(name, groups)| (name, candidates(groups, neurons, &driven))).collect();
    let heard: BTreeSet<u32> = pools.values().flatten().flatten().flatten().copied().collect();
    ports.readouts.insert(String::new(), vec![heard.into_iter().collect()]);
    ports.removed_inputs.clear();
    let probes = probes::measure(
        &table,
        &ports,
        &Arc::new(Wiring::<f32>::new(graph, &blueprint.model, [&[], &[]])?),
    );

    for (name, pool) in pools {
        let differential = given[name].len() == 2 && is_differential(name);
        let mut ranked: Vec<_> = scores(&blueprint.table, &probes, name, &pool, differential)
            .into_iter()
            .zip(&pool)
            .collect();
        ranked.retain(|(score, _)| *score > 0.0);
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.truncate(
            given[name]
                .iter()
                .flatten()
                .map(|&cell| neurons.code(Key::Type, cell))
                .collect::<BTreeSet<_>>()
                .len(),
        );
        let ids: Vec<String> = ranked
            .iter()
            .flat_map(|(_, sides)| sides.iter().flatten())
            .map(|&cell| neurons.ids()[cell as usize].to_string())
            .collect();
        if let Some(readout) = table.readouts.get_mut(name).filter(|_| !ids.is_empty()) {
            readout.cells = vec![format!("id={}", ids.join("|"))];
        }
    }
    Ok(table)
}

/// The types that could take a read-out's place. A paired one needs cells on both sides.
fn candidates(groups: &Groups, neurons: &Neurons, driven: &BTreeSet<u32>) -> Vec<Sides> {
    let classes: BTreeSet<u32> =
        groups.iter().flatten().map(|&cell| neurons.code(Key::SuperClass, cell)).collect();
    let mut types: BTreeMap<&str, Sides> = BTreeMap::new();
    for cell in (0..neurons.len() as u32).filter(|&cell| {
        classes.contains(&neurons.code(Key::SuperClass, cell)) && !driven.contains(&cell)
    }) {
        let side =
            ["left", "right"].iter().position(|&side| side == neurons.label(Key::Side, cell));
        types.entry(neurons.label(Key::Type, cell)).or_default()[side.unwrap_or(2)].push(cell);
    }
    types.remove("");
    types
        .into_values()
        .filter(|[left, right, _]| groups.len() == 1 || !left.is_empty() && !right.is_empty())
        .collect()
}

fn scores(
    table: &WiringTable,
    probes: &Probes,
    readout: &String,
    pool: &[Sides],
    differential: bool,
) -> Vec<f64> {
    let (mut own, mut foreign, mut own_inputs) =
        (vec![0.0; pool.len()], vec![0.0f64; pool.len()], 0.0);
    for (input, groups) in probes {
        let rate = |group: usize, cells: &[u32]| {
            cells.iter().map(|&cell| groups[group][SHARES.len() - 1].of_cell(cell)).sum::<f64>()
        };
        let totals = |sides: &Sides| {
            Vec::from_iter((0..groups.len()).map(|group| rate(group, &sides.concat())))
        };
        if table.inputs[input].readout.as_ref() != Some(readout) {
            foreign
                .iter_mut()
                .zip(pool)
                .for_each(|(most, sides)| *most = totals(sides).into_iter().fold(*most, f64::max));
            continue;
        }
        let answer = |sides: &Sides| match differential && groups.len() == 2 {
            true => {
                (rate(0, &sides[0]) - rate(0, &sides[1]) + rate(1, &sides[1]) - rate(1, &sides[0]))
                    / 2.0
            }
            false => totals(sides).iter().sum::<f64>() / groups.len() as f64,
        };
        // All must answer on the same side as the one that answers most.
        let answers: Vec<f64> = pool.iter().map(answer).collect();
        let side = answers
            .iter()
            .copied()
            .max_by(|a, b| a.abs().total_cmp(&b.abs()))
            .map_or(1.0, f64::signum);
        own.iter_mut().zip(answers).for_each(|(sum, answer)| *sum += side * answer);
        own_inputs += 1.0;
    }
    own.into_iter()
        .zip(foreign)
        .map(|(own, foreign)| own / f64::max(own_inputs, 1.0) - foreign)
        .collect()
}

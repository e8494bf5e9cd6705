//! A block's spikes, grouped by organ, for a sample of the cells that fire.

use base64::prelude::{BASE64_STANDARD, Engine};
use organism_connectome::Key;
use organism_harness::{Circuit, Trace};
use organism_kernel::TICKS_PER_STEP;
use organism_scenarios::Rig;
use serde::Serialize;

use crate::palette::{category, css};

const BINS: usize = 1000;
const ROWS_PER_GROUP: usize = 24;

#[derive(Serialize)]
pub struct Raster {
    title: String,
    bins: usize,
    rows_per_group: usize,
    groups: Vec<Group>,
}

#[derive(Serialize)]
struct Group {
    name: String,
    colour: String,
    firing: usize,
    /// A bit for each bin of each row shown, the lowest bit first.
    bits: String,
}

impl Raster {
    pub fn new(rig: &Rig, circuit: &Circuit, trace: &Trace) -> Self {
        let (groups, neurons) = (groups(rig, circuit), circuit.connectome.neurons.len());
        let mut unplaced = vec![false; neurons];
        trace
            .activity
            .iter()
            .flat_map(|step| &step.spikes)
            .for_each(|spike| unplaced[spike.1 as usize] = true);
        let mut row_of = vec![None; neurons];
        let mut place = |group: usize, mut cells: Vec<u32>| {
            cells.retain(|&cell| std::mem::take(&mut unplaced[cell as usize]));
            let shown = cells.len().min(ROWS_PER_GROUP);
            (0..shown).for_each(|row| {
                row_of[cells[row * cells.len() / shown] as usize] = Some((group, row))
            });
            (cells.len(), vec![0u8; shown * BINS / 8])
        };
        let (names, mut rows): (Vec<_>, Vec<_>) = groups
            .into_iter()
            .enumerate()
            .map(|(at, (name, cells))| (name, place(at, cells)))
            .unzip();
        for (step, activity) in trace.activity.iter().enumerate() {
            for &(tick, cell) in &activity.spikes {
                if let Some((group, row)) = row_of[cell as usize] {
                    let bit = row * BINS
                        + (step * TICKS_PER_STEP + usize::from(tick)) * BINS
                            / (trace.activity.len() * TICKS_PER_STEP);
                    rows[group].1[bit / 8] |= 1 << (bit % 8);
                }
            }
        }
        // The darker of the palette's colours, since a spike is a single dot.
        let colour = |at: usize| css(category([0, 2, 7, 3, 6, 4, 8][at % 7]));
        let group = |(at, (name, (firing, bits))): (usize, (String, (usize, Vec<u8>)))| Group {
            name,
            colour: colour(at),
            firing,
            bits: BASE64_STANDARD.encode(bits),
        };
        Self {
            title: match trace.every {
                1 => "Spikes by organ".into(),
                every => format!("Spikes by organ, in one step of {every}"),
            },
            bins: BINS,
            rows_per_group: ROWS_PER_GROUP,
            groups: names.into_iter().zip(rows).enumerate().map(group).collect(),
        }
    }
}

/// From the senses to the motors. A cell counts in the first group that has it.
fn groups(rig: &Rig, circuit: &Circuit) -> Vec<(String, Vec<u32>)> {
    let (neurons, experiment) = (&circuit.connectome.neurons, &rig.experiment);
    let all = || 0..neurons.len() as u32;
    let of_class = |class: &str| {
        all().filter(|&cell| neurons.label(Key::SuperClass, cell) == class).collect::<Vec<_>>()
    };
    let organ = |name: &String| {
        let organ = &experiment.organs[name];
        let is_fed = |input: &String| {
            experiment.wiring.inputs[input].sense.iter().any(|sense| organ.senses.contains(sense))
        };
        let driven = circuit
            .blueprint
            .drives
            .iter()
            .filter(|(input, _)| is_fed(input))
            .flat_map(|(_, drives)| drives);
        let mut cells = circuit.scope().select(&organ.cells).unwrap_or_default();
        cells.extend(driven.flat_map(|drive| &drive.cells));
        cells.extend(if organ.motors { of_class("descending") } else { Vec::new() });
        (name.clone(), cells)
    };
    let organs = experiment.organ_names().into_iter().map(organ);
    [("receptors".into(), of_class("sensory"))]
        .into_iter()
        .chain(organs)
        .chain([("other".into(), all().collect())])
        .collect()
}

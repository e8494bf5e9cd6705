//! Driving each input's cells at several rates, and counting the spikes of every read-out's.

use std::collections::BTreeMap;
use std::sync::Arc;

use organism_core::{CalibrationMethod, Channel, WiringTable};
use organism_kernel::{Kernel, Number, STEP_S, Stimulus, Stream, Wiring};
use rayon::prelude::*;

use crate::ports::Ports;

/// The shares of an input's highest rate at which it is probed.
pub const SHARES: [f64; 6] = [0.1, 0.2, 0.35, 0.5, 0.75, 1.0];
const STEPS: u32 = 50;

/// The rates of the heard cells that fired during one probe.
#[derive(Default)]
pub struct Answer(BTreeMap<u32, f64>);

impl Answer {
    pub fn of_cell(&self, cell: u32) -> f64 {
        self.0.get(&cell).copied().unwrap_or(0.0)
    }

    pub fn of_channel(&self, channel: &Channel) -> f64 {
        channel.cells.iter().map(|&(cell, weight)| weight * self.of_cell(cell)).sum()
    }
}

/// By input: for each group of its cells, the answer to each of `SHARES`.
pub type Probes = BTreeMap<String, Vec<[Answer; SHARES.len()]>>;

/// Each probe starts from rest, and is the same for every seed.
pub fn measure<N: Number>(table: &WiringTable, ports: &Ports, wiring: &Arc<Wiring<N>>) -> Probes {
    let heard: Vec<u32> = ports.readouts.values().flatten().flatten().copied().collect();
    // As in a block, every input's cells fire only when driven.
    let driven: Vec<u32> = ports.inputs.values().flatten().flatten().copied().collect();

    let probe = |cells: &[u32], rate_hz: f64, noise: &Stream| {
        let mut spikes = vec![0u32; wiring.neurons()];
        let mut kernel = Kernel::new(Arc::clone(wiring));
        kernel.begin(driven.iter().chain(cells).copied(), &[]);
        let mut stimulus = Stimulus::default();
        for step in 0..STEPS {
            stimulus.clear();
            stimulus.add(cells, N::of(rate_hz), noise.branch(step.into()));
            kernel.step(&stimulus);
            kernel.output().for_each(|(cell, _)| spikes[cell as usize] += 1);
        }
        let fired = heard.iter().filter(|&&cell| spikes[cell as usize] > 0);
        let rate_of =
            |&cell: &u32| (cell, f64::from(spikes[cell as usize]) / (f64::from(STEPS) * STEP_S));
        Answer(fired.map(rate_of).collect())
    };
    let of_input = |(name, groups): (&String, &Vec<Vec<u32>>)| {
        let of_group = |(at, cells): (usize, &Vec<u32>)| {
            let noise = Stream::new(0, at as u64, &format!("calibration {name}"));
            SHARES.map(|share| probe(cells, share * table.inputs[name].max_rate_hz, &noise))
        };
        (name.clone(), groups.par_iter().enumerate().map(of_group).collect())
    };
    let removed =
        ports.removed_inputs.par_iter().filter(|_| table.calibration == CalibrationMethod::Joint);
    ports.inputs.par_iter().chain(removed).map(of_input).collect()
}

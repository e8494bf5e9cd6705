//! Calibration: probing each input at several rates, and measuring its read-out.
//!
//! It finds which side answers, and the rates at which a sense of 0.25, 0.5, 0.75 and 1 brings the
//! read-out to that share of its full rate. That evens out the two sides, and inputs that share a
//! read-out. It sees no scene and no reward, and is the same for every seed.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use organism_core::LEVELS;
use organism_network::{Kernel, Number, STEP_S, Stream, Wiring};
use organism_scenarios::{DeadPathways, Input, WiringTable};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::stimulate::drive;

/// The cells on the left and on the right.
pub type Sides = [Vec<u32>; 2];

/// The shares of an input's highest rate at which it is probed.
const PROBES: [f64; 6] = [0.1, 0.2, 0.35, 0.5, 0.75, 1.0];
const PROBE_STEPS: u32 = 50;
/// A pathway that moves its read-out by less than this is dead.
const DEAD_HZ: f64 = 5.0;
/// The full rate of a read-out that no input reaches.
const UNREACHED_HZ: f64 = 100.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    pub inputs: BTreeMap<String, Pathway>,
    /// For each read-out, left and right: the summed rate that its weakest input can bring it to.
    pub full_hz: BTreeMap<String, [f64; 2]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pathway {
    /// Whether the read-out answers on the other side. The left sense then drives the right cells.
    pub crossed: bool,
    /// Left and right: the most that it moved the read-out.
    pub response_hz: [f64; 2],
    /// Left and right: the input's rate at evenly spaced values of its sense.
    pub rates_hz: [[f64; LEVELS]; 2],
}

impl Calibration {
    /// `inputs` and `readouts` hold the cells of the table's live rows.
    pub(crate) fn measure<N: Number>(
        table: &WiringTable,
        wiring: &Arc<Wiring<N>>,
        inputs: &[Sides],
        readouts: &[Sides],
    ) -> Result<Self> {
        let readouts: BTreeMap<_, _> =
            table.live_readouts().map(|row| row.0).zip(readouts).collect();
        let rows: Vec<_> = table.live_inputs().collect();
        // As in a block, every input's cells fire only when driven.
        let driven = inputs.concat().concat();
        let responses: Vec<Response> = (rows.par_iter().zip(inputs))
            .map(|(&(name, row), cells)| {
                let probes = |side: usize| {
                    PROBES.map(|share| {
                        let noise = Stream::new(0, side as u64, &format!("calibration {name}"));
                        probe(
                            wiring,
                            &driven,
                            &cells[side],
                            share * row.max_rate_hz,
                            noise,
                            readouts[&row.readout],
                        )
                    })
                };
                let effect = &table.readouts[&row.readout];
                let only_steers =
                    effect.forward == 0.0 && effect.crouch == 0.0 && effect.brake == 0.0;
                Response::of(rayon::join(|| probes(0), || probes(1)).into(), only_steers)
            })
            .collect();

        let mut calibration = Self::default();
        for &name in readouts.keys() {
            let weakest = |side: usize| {
                let feeding = rows.iter().zip(&responses).filter(|(row, _)| row.1.readout == *name);
                let peaks = feeding.map(|(_, response)| response.peak(side));
                peaks.filter(|&hz| hz >= DEAD_HZ).reduce(f64::min).unwrap_or(UNREACHED_HZ)
            };
            calibration.full_hz.insert(name.clone(), [weakest(0), weakest(1)]);
        }
        for (&(name, row), response) in rows.iter().zip(&responses) {
            let pathway = response.pathway(row, calibration.full_hz[&row.readout]);
            calibration.inputs.insert(name.clone(), pathway);
        }
        if let (DeadPathways::Refuse, Some(name)) =
            (table.dead_pathways, calibration.dead().first())
        {
            let (row, [left, right]) =
                (&table.inputs[*name], calibration.inputs[*name].response_hz);
            bail!(
                "the pathway wiring.inputs.{name} is dead in this network: {} at {} Hz moves the \
                 read-out {} by {left} Hz on the left and {right} Hz on the right, and {DEAD_HZ} is \
                 the least. Use more neurons or other cells, or --set wiring.dead_pathways=allow",
                row.cells.0.join(" and "),
                row.max_rate_hz,
                row.readout
            );
        }
        Ok(calibration)
    }

    /// The inputs that fail to reach their read-out on a side.
    pub fn dead(&self) -> Vec<&str> {
        let dead = |pathway: &Pathway| pathway.response_hz.iter().any(|&hz| hz < DEAD_HZ);
        self.inputs.iter().filter(|(_, pathway)| dead(pathway)).map(|row| row.0.as_str()).collect()
    }
}

/// The read-out's summed rates, left and right, while `cells` are driven from rest.
fn probe<N: Number>(
    wiring: &Arc<Wiring<N>>,
    driven: &[u32],
    cells: &[u32],
    rate_hz: f64,
    noise: Stream,
    readout: &Sides,
) -> [f64; 2] {
    let mut kernel = Kernel::new(Arc::clone(wiring));
    kernel.begin(driven.iter().copied(), &[]);
    let mut spikes = vec![0u32; wiring.neurons()];
    drive(&mut kernel, cells, rate_hz, &noise, PROBE_STEPS, |_, kernel| {
        kernel.output().for_each(|cell| spikes[cell as usize] += 1);
    });
    let total = |cells: &Vec<u32>| cells.iter().map(|&cell| spikes[cell as usize]).sum::<u32>();
    readout.each_ref().map(|cells| f64::from(total(cells)) / (f64::from(PROBE_STEPS) * STEP_S))
}

/// What one input does to its read-out.
struct Response {
    crossed: bool,
    /// By side of the read-out and by probe; it never falls.
    hz: [[f64; PROBES.len()]; 2],
}

impl Response {
    /// `measured` is by side of the input, probe, and side of the read-out.
    fn of(measured: [[[f64; 2]; PROBES.len()]; 2], only_steers: bool) -> Self {
        let total = |across: usize| {
            (0..2).flat_map(|side| measured[side].map(|hz| hz[side ^ across])).sum::<f64>()
        };
        let crossed = total(1) > total(0);
        let hz = [0, 1].map(|side| {
            let mut most = 0.0;
            measured[side ^ usize::from(crossed)].map(|hz| {
                // Steering is the difference between the sides.
                most = f64::max(most, hz[side] - if only_steers { hz[1 - side] } else { 0.0 });
                most
            })
        });
        Self { crossed, hz }
    }

    fn peak(&self, side: usize) -> f64 {
        self.hz[side][PROBES.len() - 1]
    }

    fn pathway(&self, row: &Input, full_hz: [f64; 2]) -> Pathway {
        let rates = |side: usize| {
            std::array::from_fn(|level| {
                let level = level as f64 / (LEVELS - 1) as f64;
                let dead = self.peak(side) < DEAD_HZ;
                row.max_rate_hz
                    * if dead { level } else { self.share_for(side, level * full_hz[side]) }
            })
        };
        Pathway {
            crossed: self.crossed,
            response_hz: [self.peak(0), self.peak(1)],
            rates_hz: [rates(0), rates(1)],
        }
    }

    /// The share of the highest rate at which the response reaches `hz`, or begins if that is 0.
    fn share_for(&self, side: usize, hz: f64) -> f64 {
        let mut below = (0.0, 0.0);
        for (share, response) in PROBES.into_iter().zip(self.hz[side]) {
            if response >= hz && response > 0.0 {
                return below.0 + (share - below.0) * (hz - below.1) / (response - below.1);
            }
            below = (share, response);
        }
        1.0
    }
}

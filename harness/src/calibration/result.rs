//! What calibration finds, as a run stores it.

use std::collections::BTreeMap;

use organism_base::{Context, Result, bail, ensure};
use organism_connectome::{Key, Neurons};
use organism_core::{Channel, DeadPathways, Drive, Input, LEVELS, Readout, WiringTable};
use serde::{Deserialize, Serialize};

use super::response::{DEAD_HZ, even_levels, other_side};
use crate::ports::Groups;

/// The full rate of a read-out for which neither the experiment nor an input gives one.
pub const UNREACHED_HZ: f64 = 100.0;

/// How the ports are fitted to one network. The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    /// By input, for those that name a read-out.
    pub inputs: BTreeMap<String, Pathway>,
    /// By read-out, for each channel: the rate that counts as 1.
    pub full_hz: BTreeMap<String, Vec<f64>>,
    /// By read-out: what a spike counts for, by cell type, where that is not 1.
    pub weights: BTreeMap<String, BTreeMap<String, f64>>,
    /// By input and then read-out, for each channel: its cells' summed rate, unweighted, at the
    /// most that any one number of the signal gives. Read-outs that stay silent are left out.
    pub reach_hz: BTreeMap<String, BTreeMap<String, Vec<f64>>>,
}

/// From an input to the read-out that it names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pathway {
    /// Whether the read-out answers on the other side. The left value then drives the right cells.
    pub crossed: bool,
    /// For each number of the signal: the most that it moved the read-out.
    pub response_hz: Vec<f64>,
    /// For each number: its cells' rate at evenly spaced levels.
    pub rates_hz: Vec<[f64; LEVELS]>,
}

impl Calibration {
    /// The inputs of which some number fails to reach the read-out.
    pub fn dead(&self) -> Vec<&str> {
        let dead = |pathway: &Pathway| pathway.response_hz.iter().any(|&hz| hz < DEAD_HZ);
        self.inputs
            .iter()
            .filter(|(_, pathway)| dead(pathway))
            .map(|(name, _)| name.as_str())
            .collect()
    }

    /// The same in words, if there are any.
    pub fn describe_dead(&self) -> Option<String> {
        let dead = self.dead();
        (!dead.is_empty()).then(|| {
            format!(
                "A pathway is dead: calibration found no way from the input {} to its read-out.",
                dead.join(" or ")
            )
        })
    }

    /// Fails if a pathway is dead, unless the table allows that.
    pub fn refuse_dead_pathways(&self, table: &WiringTable) -> Result<()> {
        let (DeadPathways::Refuse, Some(&name)) = (table.dead_pathways, self.dead().first()) else {
            return Ok(());
        };
        let input = &table.inputs[name];
        let moved = match self.inputs[name].response_hz[..] {
            [left, right] => format!("{left:.0} Hz on the left and {right:.0} Hz on the right"),
            ref all => {
                format!("as little as {:.0} Hz", all.iter().copied().fold(f64::MAX, f64::min))
            }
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

    pub(crate) fn drives(&self, name: &str, input: &Input, groups: &Groups) -> Result<Vec<Drive>> {
        let Some(pathway) = self.inputs.get(name) else {
            let rates_hz = even_levels().map(|level| input.max_rate_hz * level);
            return Ok(groups
                .iter()
                .map(|cells| Drive { cells: cells.clone(), rates_hz })
                .collect());
        };
        let fits =
            pathway.rates_hz.len() == groups.len() && (!pathway.crossed || groups.len() == 2);
        ensure!(fits, "the calibration of wiring.inputs.{name} is for a signal of another width");
        let drive = |(number, &rates_hz): (usize, _)| Drive {
            cells: groups[if pathway.crossed { other_side(number) } else { number }].clone(),
            rates_hz,
        };
        Ok(pathway.rates_hz.iter().enumerate().map(drive).collect())
    }

    pub(crate) fn channels(
        &self,
        name: &str,
        readout: &Readout,
        groups: &Groups,
        neurons: &Neurons,
    ) -> Result<Vec<Channel>> {
        let misfit = || format!("the calibration of wiring.readouts.{name} is for other channels");
        let channel = |(at, cells): (usize, &Vec<u32>)| {
            let found_hz = self.full_hz.get(name).map(|rates| {
                rates.get(at).filter(|_| rates.len() == groups.len()).copied().with_context(misfit)
            });
            let weights = self.weights.get(name);
            let weight =
                |cell| weights.and_then(|weights| weights.get(neurons.label(Key::Type, cell)));
            Ok(Channel {
                cells: cells
                    .iter()
                    .map(|&cell| (cell, weight(cell).copied().unwrap_or(1.0)))
                    .collect(),
                full_hz: readout.full_hz.or(found_hz.transpose()?).unwrap_or(UNREACHED_HZ),
            })
        };
        groups.iter().enumerate().map(channel).collect()
    }
}

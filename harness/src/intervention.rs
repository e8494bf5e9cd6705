//! Lesions and activations, resolved to cells.

use anyhow::{Context, Result};
use organism_core::{Conditions, Forced};
use organism_network::Stream;
use organism_network::connectome::Neurons;
use organism_scenarios::{Organ, Selectors};

use crate::circuit::sense_number;

/// Something done to the brain for a block. The default does nothing.
#[derive(Clone, Debug, Default)]
pub struct Intervention {
    /// Silenced, unless `rate_hz` is given.
    pub cells: Vec<u32>,
    /// The rate at which the cells are made to fire, and the name that keys their noise.
    pub activation: Option<(f64, String)>,
    muted_senses: Vec<u32>,
    reinforcement_held: bool,
    motors_shuffled: bool,
}

impl Intervention {
    pub fn cut(organ: &Organ, neurons: &Neurons) -> Result<Self> {
        Ok(Self {
            cells: neurons.select(&organ.cells.0)?,
            activation: None,
            muted_senses: organ.senses.iter().copied().map(sense_number).collect(),
            reinforcement_held: organ.reinforcement,
            motors_shuffled: organ.motors,
        })
    }

    pub fn silence(cells: Vec<u32>) -> Self {
        Self { cells, ..Self::default() }
    }

    pub fn activate(cells: &Selectors, rate_hz: f64, neurons: &Neurons) -> Result<Self> {
        let name = cells.0.join(";");
        let cells = neurons.select(&cells.0).context("activation")?;
        Ok(Self { activation: Some((rate_hz, name)), ..Self::silence(cells) })
    }

    /// Whether it does anything other than to cells.
    pub fn is_only_cells(&self) -> bool {
        self.muted_senses.is_empty() && !self.reinforcement_held && !self.motors_shuffled
    }

    /// The same, on a share of the cells. For one seed, a smaller share lies within a larger.
    pub fn graded(&self, fraction: f64, seed: u64) -> Self {
        let mut graded = self.clone();
        Stream::new(seed, 0, "graded lesion").shuffle(&mut graded.cells);
        graded.cells.truncate((fraction * self.cells.len() as f64 + 0.5) as usize);
        graded.cells.sort_unstable();
        graded
    }

    pub fn apply(&self, conditions: &mut Conditions) {
        match self.activation.clone() {
            Some((rate_hz, name)) => {
                conditions.forced.push(Forced { name, cells: self.cells.clone(), rate_hz })
            }
            None => conditions.silenced.extend(&self.cells),
        }
        conditions.muted_senses.extend(&self.muted_senses);
        conditions.reinforcement_held |= self.reinforcement_held;
        conditions.motors_shuffled |= self.motors_shuffled;
    }
}

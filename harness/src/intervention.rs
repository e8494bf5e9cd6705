//! Lesions and activations, resolved to cells.

use organism_base::{Context, Result};
use organism_connectome::Neurons;
use organism_core::{Conditions, Forced};
use organism_kernel::Stream;
use organism_kernel::settings::one_or_more;
use serde::{Deserialize, Serialize};

use crate::circuit::Circuit;

/// What cutting an organ does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Organ {
    /// Selectors of the cells that are silenced.
    #[serde(deserialize_with = "one_or_more")]
    pub cells: Vec<String>,
    /// The signals that reach no input.
    pub senses: Vec<String>,
    /// Whether the reinforcement signal is held at zero.
    pub reinforcement: bool,
    /// Whether the actuators' values are shuffled.
    pub motors: bool,
}

/// Something done to the brain for a block. The default does nothing.
#[derive(Clone, Debug, Default)]
pub struct Intervention {
    /// Silenced, unless `rate_hz` is given.
    pub cells: Vec<u32>,
    /// The rate at which the cells are made to fire, and the name that keys their noise.
    pub activation: Option<(f64, String)>,
    muted: Vec<u32>,
    reinforcement_held: bool,
    motors_shuffled: bool,
}

impl Intervention {
    /// Cuts the whole organ.
    pub fn cut(organ: &Organ, circuit: &Circuit) -> Result<Self> {
        Ok(Self {
            cells: circuit.connectome.neurons.select(&organ.cells)?,
            activation: None,
            muted: circuit.signal_places(&organ.senses)?,
            reinforcement_held: organ.reinforcement,
            motors_shuffled: organ.motors,
        })
    }

    /// Silences these cells.
    pub fn silence(cells: Vec<u32>) -> Self {
        Self { cells, ..Self::default() }
    }

    /// Makes the cells of these selectors fire.
    pub fn activate(cells: &[String], rate_hz: f64, neurons: &Neurons) -> Result<Self> {
        let name = cells.join(";");
        let cells = neurons.select(cells).context("activation")?;
        Ok(Self { activation: Some((rate_hz, name)), ..Self::silence(cells) })
    }

    /// Whether it does anything other than to cells.
    pub fn is_only_cells(&self) -> bool {
        self.muted.is_empty() && !self.reinforcement_held && !self.motors_shuffled
    }

    /// The same, on a share of the cells. For one seed, a smaller share lies within a larger.
    pub fn graded(&self, fraction: f64, seed: u64) -> Self {
        let mut graded = self.clone();
        Stream::new(seed, 0, "graded lesion").shuffle(&mut graded.cells);
        graded.cells.truncate((fraction * self.cells.len() as f64 + 0.5) as usize);
        graded.cells.sort_unstable();
        graded
    }

    /// Adds it to a block's conditions.
    pub fn apply(&self, conditions: &mut Conditions) {
        match self.activation.clone() {
            Some((rate_hz, name)) => {
                conditions.forced.push(Forced { name, cells: self.cells.clone(), rate_hz })
            }
            None => conditions.silenced.extend(&self.cells),
        }
        conditions.muted.extend(&self.muted);
        conditions.reinforcement_held |= self.reinforcement_held;
        conditions.motors_shuffled |= self.motors_shuffled;
    }
}

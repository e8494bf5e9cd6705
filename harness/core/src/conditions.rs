//! What is done to a brain in one block. An intervention is a target, an effect and a time.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::timing::Timing;

/// What is particular to one block: its noise, and its interventions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Conditions {
    pub seed: u64,
    /// The block number that keys the noise.
    pub draw: u64,
    /// Whether the body goes on from where the last block left it.
    pub continues: bool,
    pub interventions: Vec<Intervention>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Intervention {
    pub target: Target,
    pub effect: Effect,
    pub timing: Timing,
}

/// Parts of a brain. Cells are in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub cells: Vec<u32>,
    /// The connections from the first cells to the second.
    pub connections: Option<[Vec<u32>; 2]>,
    /// Places among the signals' values.
    pub signals: Vec<u32>,
    pub reinforcement: bool,
    pub motors: bool,
    /// The network as a whole, as the way from inputs to read-outs.
    pub network: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Effect {
    /// Multiplies the cells' outputs, the connections' weights and the signals, so that 0 silences
    /// them. The reinforcement signal is held at zero, the motors are shuffled, and in place of
    /// the network each read-out follows the inputs that name it.
    Scale(f64),
    /// Makes the cells fire at Poisson times.
    Activate {
        rate_hz: f64,
        mode: Mode,
        /// The name of its stream of noise.
        noise: String,
    },
}

/// What becomes of an activated cell's own activity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// It goes on, and the spikes are added to it.
    #[default]
    Excite,
    /// The spikes take its place, whether synapses or an input caused it.
    Clamp,
    /// As format 1 had it: the spikes take the place of those that synapses cause, are added to
    /// those that an input causes, and can count twice in a tick.
    #[serde(rename = "format_1")]
    Format1,
}

impl Target {
    /// These cells, and nothing else.
    pub fn of_cells(cells: Vec<u32>) -> Self {
        Self { cells, ..Self::default() }
    }

    /// Whether it has some cells, and nothing else.
    pub fn is_only_cells(&self) -> bool {
        let Self { cells, connections, signals, reinforcement, motors, network } = self;
        !cells.is_empty()
            && connections.is_none()
            && signals.is_empty()
            && !reinforcement
            && !motors
            && !network
    }
}

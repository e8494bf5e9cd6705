//! A controller's settings with every name resolved. Pairs are `[left, right]`.

use alloc::string::String;
use alloc::vec::Vec;

use organism_network::{Learning, Model};
use serde::{Deserialize, Serialize};

/// A drive's rate is given at this many evenly spaced values of its sense, from 0 to 1.
pub const LEVELS: usize = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blueprint {
    pub model: Model,
    pub learning: Learning,
    /// Connections from the first set of cells to the second learn.
    pub plastic: [Vec<u32>; 2],
    /// The observation holds `senses` pairs from column `first_sense` on. The heading memory's
    /// error counts as one more sense after them.
    pub first_sense: u32,
    pub senses: u32,
    pub heading: Heading,
    pub inputs: Vec<Input>,
    pub readouts: Vec<Readout>,
    pub gait: Gait,
    pub legs: Vec<Leg>,
    pub actions: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heading {
    pub yaw_rate_column: u32,
    pub turn_cue_column: u32,
    /// The error at which the sense reaches 1.
    pub full_rad: f64,
    /// The error is the one expected this much later, at the present rate of turn.
    pub lead_s: f64,
    pub follow_s: f64,
    /// While any of these senses is above zero, the memory follows the body.
    pub released_by: Vec<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    pub sense: u32,
    pub gain: f64,
    pub drives: [Drive; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Drive {
    pub cells: Vec<u32>,
    pub rates_hz: [f64; LEVELS],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Readout {
    pub cells: [Vec<u32>; 2],
    /// The summed rate that counts as 1.
    pub full_hz: [f64; 2],
    pub smoothing_s: f64,
    pub forward: f64,
    pub turn: f64,
    pub crouch: f64,
    pub brake: f64,
    /// How much it mutes the turning of read-outs that have none.
    pub priority: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gait {
    pub frequency_hz: f64,
    pub swing_rad: f64,
    pub lift_rad: f64,
    /// As a share of the stride.
    pub lift_lag: f64,
    pub crouch_rad: f64,
    pub stiffness_nm_per_rad: f64,
    pub max_torque_nm: f64,
    pub dead_zone: f64,
    /// For this long after a block starts, the legs only stand.
    pub settle_s: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Leg {
    pub right: bool,
    pub phase: f64,
    pub hip: Joint,
    pub knee: Joint,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Joint {
    pub angle_column: u32,
    pub action_column: u32,
    pub sign: f64,
    pub rest_rad: f64,
    /// Whether the actuator takes an angle. Otherwise it takes a torque.
    pub servo: bool,
    /// The action for one radian or one newton-metre.
    pub scale: f64,
}

/// What is particular to one block: its noise, lesions and activations.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Conditions {
    pub seed: u64,
    /// The block number that keys the noise.
    pub draw: u64,
    pub silenced: Vec<u32>,
    pub forced: Vec<Forced>,
    pub muted_senses: Vec<u32>,
    pub reinforcement_held: bool,
    pub motors_shuffled: bool,
}

/// Cells made to fire throughout a block.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Forced {
    /// Keys their noise.
    pub name: String,
    pub cells: Vec<u32>,
    pub rate_hz: f64,
}

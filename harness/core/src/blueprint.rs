//! All that a brain is made from, apart from its graph: settings, and the cells that they select.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use organism_kernel::{Learning, Model};
use serde::{Deserialize, Serialize};

use crate::columns::Columns;
use crate::legacy::Legacy;
use crate::motor::gait::{Gait, Leg};
use crate::table::WiringTable;

/// A drive's rate is given at this many evenly spaced levels, from 0 to 1.
pub const LEVELS: usize = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blueprint {
    pub model: Model,
    pub learning: Learning,
    pub table: WiringTable,
    pub motor: MotorSettings,
    pub gait: Gait,
    pub legs: Vec<Leg>,
    pub columns: Columns,
    pub legacy: Vec<Legacy>,
    /// Connections from the first set of cells to the second learn.
    pub plastic: [Vec<u32>; 2],
    /// By input in use: a drive for each number of its signal.
    pub drives: BTreeMap<String, Vec<Drive>>,
    /// By read-out in use: one channel, or a left and a right one.
    pub channels: BTreeMap<String, Vec<Channel>>,
}

/// The `[motor]` table of an experiment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MotorSettings {
    /// The name of the motor program.
    pub program: String,
    /// How many times it acts in each of the world's steps.
    pub steps: u32,
}

/// The cells that one number of a signal drives.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Drive {
    pub cells: Vec<u32>,
    pub rates_hz: [f64; LEVELS],
}

/// The cells that one level of a read-out follows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Channel {
    /// Each with what one of its spikes counts for.
    pub cells: Vec<(u32, f64)>,
    /// The weighted sum of their rates that counts as 1.
    pub full_hz: f64,
}

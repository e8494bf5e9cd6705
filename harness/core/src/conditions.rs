//! What is done to a brain in one block.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

/// What is particular to one block: its noise, lesions and activations.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Conditions {
    pub seed: u64,
    /// The block number that keys the noise.
    pub draw: u64,
    pub silenced: Vec<u32>,
    pub forced: Vec<Forced>,
    /// Places among the signals' values that are held at zero.
    pub muted: Vec<u32>,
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

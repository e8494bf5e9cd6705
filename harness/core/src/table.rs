//! The `[wiring]` table of an experiment: which cells the signals drive, and which are heard.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use organism_kernel::settings::{one, one_or_more};
use serde::{Deserialize, Serialize};

/// The brain's ports, and how they are calibrated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WiringTable {
    /// By name.
    pub inputs: BTreeMap<String, Input>,
    /// By name.
    pub readouts: BTreeMap<String, Readout>,
    /// How rates, sides and weights are found.
    pub calibration: CalibrationMethod,
    /// What to do if an input does not reach its read-out.
    pub dead_pathways: DeadPathways,
    /// The error at which the signal `heading` reaches 1.
    pub heading_full_deg: f64,
    /// The error is the one expected this much later, at the present rate of turn.
    pub heading_lead_s: f64,
    /// How far back the heading memory averages while it follows the body.
    pub heading_follow_s: f64,
    /// While any of these signals is not zero, the memory follows the body.
    pub heading_released_by: Vec<String>,
}

impl WiringTable {
    /// The inputs that have not been removed by a gain of 0.
    pub fn live_inputs(&self) -> impl Iterator<Item = (&String, &Input)> {
        self.inputs.iter().filter(|(_, input)| input.gain != 0.0)
    }

    /// The read-outs that have not been removed by a gain of 0.
    pub fn live_readouts(&self) -> impl Iterator<Item = (&String, &Readout)> {
        self.readouts.iter().filter(|(_, readout)| readout.gain != 0.0)
    }
}

/// How the ports are fitted to a network. No method sees a scene or a reward.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CalibrationMethod {
    /// Measures every input against every read-out.
    Joint,
    /// Measures each input against its own read-out only.
    Pairwise,
    /// Measures nothing: rates are proportional to signals, and every heard spike counts alike.
    Off,
}

/// What to do if an input does not reach its read-out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeadPathways {
    /// Nothing runs.
    Refuse,
    /// It runs all the same.
    Allow,
}

/// Turns a signal into the rates of some cells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    /// The signal, or several side by side.
    #[serde(deserialize_with = "one_or_more")]
    pub sense: Vec<String>,
    /// Selectors. One number drives all their cells, two drive the left and the right ones, and
    /// more are dealt the cells in turn.
    #[serde(deserialize_with = "one_or_more")]
    pub cells: Vec<String>,
    /// Whether two numbers count as left and right. Otherwise they are dealt cells as more are.
    #[serde(default = "yes")]
    pub paired: bool,
    /// The highest rate at which a cell is driven.
    pub max_rate_hz: f64,
    /// The read-out that it is calibrated against, if any.
    pub readout: Option<String>,
    /// The values of the signal that give no drive and full drive.
    #[serde(default = "zero_to_one")]
    pub range: [f64; 2],
    /// Multiplies the drive; 0 removes the input.
    #[serde(default = "one")]
    pub gain: f64,
}

fn zero_to_one() -> [f64; 2] {
    [0.0, 1.0]
}

/// Turns the spikes of some cells into commands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Readout {
    /// Selectors.
    #[serde(deserialize_with = "one_or_more")]
    pub cells: Vec<String>,
    /// Whether cells that lie on both sides are heard as a left and a right channel, and not as one.
    #[serde(default = "yes")]
    pub paired: bool,
    /// The time constant over which spikes are averaged.
    pub smoothing_s: f64,
    /// The summed rate of a channel's cells that counts as 1. By default calibration finds it.
    pub full_hz: Option<f64>,
    /// How much it mutes the commands that yield, in read-outs that have no priority.
    #[serde(default)]
    pub priority: f64,
    /// Multiplies every weight; 0 removes the read-out.
    #[serde(default = "one")]
    pub gain: f64,
    /// Its weight on each of the motor program's commands.
    #[serde(flatten)]
    pub commands: BTreeMap<String, f64>,
}

impl Readout {
    /// The keys of a read-out that are not commands.
    pub const SETTINGS: [&str; 6] =
        ["cells", "paired", "smoothing_s", "full_hz", "priority", "gain"];
}

fn yes() -> bool {
    true
}

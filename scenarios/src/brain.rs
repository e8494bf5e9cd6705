//! The settings of the brain: network, model, wiring table, organs, lesions and activations.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::experiment::one;
use crate::schedule::BlockRange;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arithmetic {
    F32,
    Fixed,
    /// For checking the kernel against other simulators.
    F64,
}

impl fmt::Display for Arithmetic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// One selector, or a list of them, which stands for the cells that any matches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "OneOrMore")]
pub struct Selectors(pub Vec<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a selector such as \"type=DNa02\", or a list of them")]
enum OneOrMore {
    One(String),
    More(Vec<String>),
}

impl From<OneOrMore> for Selectors {
    fn from(written: OneOrMore) -> Self {
        match written {
            OneOrMore::One(selector) => Self(vec![selector]),
            OneOrMore::More(selectors) => Self(selectors),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a whole number of neurons, or \"all\"")]
pub enum NeuronCount {
    Count(u32),
    All(All),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum All {
    All,
}

impl NeuronCount {
    pub fn limit(self) -> Option<usize> {
        match self {
            Self::Count(count) => Some(count as usize),
            Self::All(_) => None,
        }
    }
}

/// A null model of the wiring.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rewiring {
    None,
    /// Keeps every neuron's numbers of inputs and outputs.
    Degrees,
    /// Also keeps how many connections join each pair of super-classes.
    SuperClasses,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConnectomeSettings {
    pub source: String,
    pub neurons: NeuronCount,
    pub min_synapses: f64,
    pub inhibitory: Selectors,
    pub rewire: Rewiring,
    pub seed: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    pub rest_mv: f64,
    pub threshold_mv: f64,
    pub membrane_ms: f64,
    pub synapse_ms: f64,
    pub refractory_ms: f64,
    pub delay_ms: f64,
    pub synapse_mv: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlasticitySettings {
    pub from: Selectors,
    pub to: Selectors,
    pub rate: f64,
    pub max_gain: f64,
    pub forgetting: f64,
    pub eligibility_s: f64,
    pub prediction_s: f64,
}

/// What can drive cells. Each has a left and a right value from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sense {
    Beacon,
    Obstacle,
    Loom,
    LoomBehind,
    OdourFood,
    OdourA,
    OdourB,
    Taste,
    Shove,
    WalkCue,
    /// The heading memory's error. It is the controller's own, and not observed.
    Heading,
}

impl Sense {
    /// The senses that a body reports, in the order of its observation.
    pub const OBSERVED: [Self; 10] = [
        Self::Beacon,
        Self::Obstacle,
        Self::Loom,
        Self::LoomBehind,
        Self::OdourFood,
        Self::OdourA,
        Self::OdourB,
        Self::Taste,
        Self::Shove,
        Self::WalkCue,
    ];
}

impl fmt::Display for Sense {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeadPathways {
    Refuse,
    Allow,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WiringTable {
    pub inputs: BTreeMap<String, Input>,
    pub readouts: BTreeMap<String, Readout>,
    pub heading_full_deg: f64,
    pub heading_lead_s: f64,
    pub heading_follow_s: f64,
    pub heading_released_by: Vec<Sense>,
    pub dead_pathways: DeadPathways,
}

impl WiringTable {
    /// The inputs that are in use.
    pub fn live_inputs(&self) -> impl Iterator<Item = (&String, &Input)> {
        self.inputs.iter().filter(|(_, input)| input.gain != 0.0)
    }

    /// The read-outs that an input in use is calibrated against.
    pub fn live_readouts(&self) -> impl Iterator<Item = (&String, &Readout)> {
        self.readouts
            .iter()
            .filter(|(name, _)| self.live_inputs().any(|(_, i)| i.readout == **name))
    }
}

/// A sense, the cells that it drives, and the read-out that it is calibrated against.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    pub sense: Sense,
    pub cells: Selectors,
    pub max_rate_hz: f64,
    pub readout: String,
    #[serde(default = "one")]
    pub gain: f64,
}

/// Cells that the decoder listens to, and what their activity commands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Readout {
    pub cells: Selectors,
    pub smoothing_s: f64,
    #[serde(default)]
    pub forward: f64,
    #[serde(default)]
    pub turn: f64,
    #[serde(default)]
    pub crouch: f64,
    #[serde(default)]
    pub brake: f64,
    #[serde(default)]
    pub priority: f64,
}

/// What cutting an organ does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Organ {
    /// Silenced.
    pub cells: Selectors,
    /// Held at zero.
    pub senses: Vec<Sense>,
    /// Whether the reinforcement signal is held at zero.
    pub reinforcement: bool,
    /// Whether the motor commands are shuffled.
    pub motors: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lesion {
    pub organ: Option<String>,
    #[serde(default)]
    pub cells: Selectors,
    #[serde(default = "one")]
    pub fraction: f64,
    /// Where it applies; in all if empty.
    #[serde(default)]
    pub situations: Vec<String>,
    pub blocks: Option<BlockRange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Activation {
    pub cells: Selectors,
    pub rate_hz: f64,
    /// Where it applies; in all if empty.
    #[serde(default)]
    pub situations: Vec<String>,
    pub blocks: Option<BlockRange>,
}

//! The `[connectome]` table of an experiment.

use organism_kernel::settings::one_or_more;
use serde::{Deserialize, Serialize};

/// Which network to build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConnectomeSettings {
    /// `surrogate`, `flywire` or a path.
    pub source: String,
    /// How many neurons to keep.
    pub neurons: NeuronCount,
    /// Pairs with fewer synapses, over all their rows, are dropped.
    pub min_synapses: f64,
    /// What to believe where the edge list and the transmitters give different signs.
    #[serde(default)]
    pub signs: Signs,
    /// Selectors of neurons that inhibit whatever their transmitter.
    #[serde(deserialize_with = "one_or_more")]
    pub inhibitory: Vec<String>,
    /// The null model that takes the network's place.
    pub rewire: Rewiring,
    /// Of the surrogate and of rewiring.
    pub seed: u64,
}

impl ConnectomeSettings {
    /// Whether it is a null model.
    pub fn is_rewired(&self) -> bool {
        self.rewire != Rewiring::None
    }

    /// Whether `source` is a path, and not the name of a built-in network.
    pub fn is_path(&self) -> bool {
        !["surrogate", "flywire"].contains(&self.source.as_str())
    }
}

/// Where the signs of a table's connections come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signs {
    /// From all that the tables say. A contradiction is an error.
    #[default]
    Agree,
    /// From the edge list alone.
    Edges,
    /// From the transmitters, wherever those are known.
    Transmitters,
}

/// A number of neurons.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a whole number of neurons, or \"all\"")]
pub enum NeuronCount {
    /// The best connected that many.
    Count(u32),
    /// Every one.
    All(All),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum All {
    All,
}

impl NeuronCount {
    /// `None` for all.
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
    /// The network as it is.
    None,
    /// Keeps every neuron's numbers of inputs and outputs.
    Degrees,
    /// Also keeps how many connections join each pair of super-classes.
    SuperClasses,
}

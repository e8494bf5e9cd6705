//! An experiment: every setting of a run. `default.toml` explains each and gives its default.

use std::collections::BTreeMap;

use organism_base::{Context, Result, ensure, suggest};
use organism_connectome::ConnectomeSettings;
use organism_harness::world::{BodySettings, Parameters, Situation};
use organism_harness::{Gait, Legacy, MotorSettings, Organ, WiringTable};
use organism_kernel::{Arithmetic, Learning, Model};
use serde::{Deserialize, Serialize};

use crate::animal::Animal;
use crate::interventions::{Activation, Lesion};

/// Every setting of a run, under the keys of the experiment file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Experiment {
    /// What the file was merged into.
    pub defaults: Defaults,
    /// Where it behaves as format 1 did.
    pub legacy: Vec<Legacy>,
    /// Of scenes and noise.
    pub seed: u64,
    /// The brain's numbers.
    pub arithmetic: Arithmetic,
    /// The situations of one cycle, in order.
    #[serde(deserialize_with = "crate::cycle::written_out")]
    pub cycle: Vec<String>,
    /// In steps of the world.
    pub steps_per_block: u32,
    /// Whether every cycle has the first one's scenes and noise.
    pub repeat_every_cycle: bool,
    /// How long a run is, and what it keeps.
    pub run: RunSettings,
    /// The network.
    pub connectome: ConnectomeSettings,
    /// Which individual has it.
    pub animal: Animal,
    /// Its neurons.
    pub model: Model,
    /// Its learning.
    pub plasticity: Learning,
    /// Its ports.
    pub wiring: WiringTable,
    /// Named parts, for lesions and audits.
    pub organs: BTreeMap<String, Organ>,
    /// What is cut, and when.
    #[serde(default)]
    pub lesions: Vec<Lesion>,
    /// What is driven, and when.
    #[serde(default)]
    pub activations: Vec<Activation>,
    /// The world.
    pub body: BodySettings,
    /// What turns commands into actuator values.
    pub motor: MotorSettings,
    /// The settings of the motor program `gait`.
    pub gait: Gait,
    /// The kinds of block, by name.
    pub situations: BTreeMap<String, Situation>,
    /// Worlds' own numbers, each world's in a table of its name.
    #[serde(flatten)]
    pub parameters: Parameters<f64>,
}

/// What an experiment file starts from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Defaults {
    /// The fly's ports, organs and rules, and the usual situations.
    Fly,
    /// None of those: only the constants of the model and the body.
    None,
}

/// How long a run is and what it keeps. None of this changes a block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunSettings {
    /// Its length.
    pub cycles: u64,
    /// Takes the place of `cycles`.
    pub blocks: Option<u64>,
    /// In blocks.
    pub checkpoint_every: u64,
    /// Whether every observation is kept, so that the controller can be checked alone.
    pub store_observations: bool,
}

impl Experiment {
    /// How long a block lasts.
    pub fn block_s(&self) -> f64 {
        self.seconds(self.steps_per_block)
    }

    /// How long this many of the world's steps last.
    pub fn seconds(&self, steps: u32) -> f64 {
        f64::from(steps) / (1.0 / self.body.kind().step_s)
    }

    /// Whether it has lesions or activations of its own.
    pub fn is_altered(&self) -> bool {
        !self.lesions.is_empty() || !self.activations.is_empty()
    }

    /// Whether two experiments are of one individual, so that a calibration of one suits the other.
    pub fn is_same_animal(&self, other: &Self) -> bool {
        let individual = |own: &Self| (own.animal.number > 0).then_some((own.animal, own.seed));
        let surrogate =
            |own: &Self| (own.connectome.source == "surrogate").then_some(own.connectome.seed);
        (individual(self), &self.connectome.source, surrogate(self))
            == (individual(other), &other.connectome.source, surrogate(other))
    }

    /// Whether any block can go on from where the last left the body.
    pub fn continues(&self) -> bool {
        self.situations.values().any(|situation| situation.continues)
    }

    /// The situation of this name.
    pub fn situation(&self, name: &str) -> Result<&Situation> {
        let unknown =
            || format!("there is no situation `{name}`{}", suggest(name, self.situations.keys()));
        self.situations.get(name).with_context(unknown)
    }

    /// The same, if the world can show it.
    pub fn playable(&self, name: &str) -> Result<&Situation> {
        let (situation, kind) = (self.situation(name)?, self.body.kind());
        ensure!(
            kind.has_scenes || !situation.has_scene(),
            "`{name}` is a situation for a walking body, and body.model is \"{}\"",
            kind.name
        );
        Ok(situation)
    }

    /// The usual organs from the senses to the motors, and then the user's own. One that has been
    /// emptied is left out.
    pub fn organ_names(&self) -> Vec<&String> {
        const USUAL: [&str; 6] =
            ["vision", "projection", "associative", "reinforcement", "integrator", "motor"];
        let organs = self.organs.iter().filter(|(_, organ)| **organ != Organ::default());
        let mut names: Vec<_> = organs.map(|(name, _)| name).collect();
        names.sort_by_key(|name| USUAL.iter().take_while(|usual| *usual != name).count());
        names
    }

    /// Every selector in the experiment.
    pub(crate) fn selectors_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let Self { connectome, plasticity, wiring, organs, lesions, activations, .. } = self;
        [&mut connectome.inhibitory, &mut plasticity.from, &mut plasticity.to]
            .into_iter()
            .chain(wiring.inputs.values_mut().map(|input| &mut input.cells))
            .chain(wiring.readouts.values_mut().map(|readout| &mut readout.cells))
            .chain(organs.values_mut().flat_map(|Organ { cells, from, to, .. }| [cells, from, to]))
            .chain(lesions.iter_mut().flat_map(|Lesion { cells, from, to, .. }| [cells, from, to]))
            .chain(activations.iter_mut().map(|activation| &mut activation.cells))
            .flatten()
    }
}

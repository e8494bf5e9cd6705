//! An experiment: every setting of a run. `default.toml` explains each and gives its default.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::brain::{
    Activation, Arithmetic, ConnectomeSettings, Lesion, ModelSettings, Organ, PlasticitySettings,
    WiringTable,
};
use crate::situation::Situation;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Experiment {
    pub seed: u64,
    pub arithmetic: Arithmetic,
    pub cycle: Vec<String>,
    pub steps_per_block: u32,
    pub repeat_every_cycle: bool,
    pub run: RunSettings,
    pub connectome: ConnectomeSettings,
    pub model: ModelSettings,
    pub plasticity: PlasticitySettings,
    pub wiring: WiringTable,
    pub organs: BTreeMap<String, Organ>,
    #[serde(default)]
    pub lesions: Vec<Lesion>,
    #[serde(default)]
    pub activations: Vec<Activation>,
    pub body: BodySettings,
    pub gait: Gait,
    pub cartpole: CartPoleSettings,
    pub situations: BTreeMap<String, Situation>,
}

/// How long a run is and what it keeps. None of this changes a block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunSettings {
    pub cycles: u64,
    /// Takes the place of `cycles`.
    pub blocks: Option<u64>,
    pub checkpoint_every: u64,
    pub store_observations: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BodySettings {
    /// `quadruped`, `cartpole` or the path of an MJCF model.
    pub model: String,
    pub legs: Vec<Leg>,
}

impl BodySettings {
    pub fn is_cartpole(&self) -> bool {
        self.model == "cartpole"
    }

    /// The path of the user's own model, if there is one.
    pub fn path(&self) -> Option<&str> {
        (!self.is_cartpole() && self.model != "quadruped").then_some(&self.model)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Left,
    Right,
}

/// The two actuators of one leg.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Leg {
    pub hip: String,
    pub knee: String,
    pub side: Side,
    /// Its place in the stride, from 0 to 1.
    pub phase: f64,
    /// 1 if a larger angle swings the leg forward, and -1 if a smaller one does.
    #[serde(default = "one")]
    pub hip_sign: f64,
    /// 1 if a larger angle lifts the foot, and -1 if a smaller one does.
    #[serde(default = "one")]
    pub knee_sign: f64,
    /// The angles at which the leg stands.
    #[serde(default)]
    pub hip_rest_rad: f64,
    #[serde(default)]
    pub knee_rest_rad: f64,
}

pub(crate) fn one() -> f64 {
    1.0
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gait {
    pub frequency_hz: f64,
    pub swing_rad: f64,
    pub lift_rad: f64,
    pub lift_lag: f64,
    pub crouch_rad: f64,
    pub stiffness_nm_per_rad: f64,
    pub max_torque_nm: f64,
    pub dead_zone: f64,
    pub settle_s: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CartPoleSettings {
    pub theta: f64,
    pub cart_mass: f64,
    pub pole_mass: f64,
    pub half_length: f64,
}

impl Experiment {
    /// The usual organs from the senses to the motors, and then the user's own.
    pub fn organ_names(&self) -> Vec<&String> {
        const USUAL: [&str; 6] =
            ["vision", "projection", "associative", "reinforcement", "integrator", "motor"];
        let mut names: Vec<_> = self.organs.keys().collect();
        names.sort_by_key(|name| USUAL.iter().take_while(|usual| *usual != name).count());
        names
    }

    /// Every selector in the experiment.
    pub fn selectors_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let Self { connectome, plasticity, wiring, organs, lesions, activations, .. } = self;
        [&mut connectome.inhibitory, &mut plasticity.from, &mut plasticity.to]
            .into_iter()
            .chain(wiring.inputs.values_mut().map(|input| &mut input.cells))
            .chain(wiring.readouts.values_mut().map(|readout| &mut readout.cells))
            .chain(organs.values_mut().map(|organ| &mut organ.cells))
            .chain(lesions.iter_mut().map(|lesion| &mut lesion.cells))
            .chain(activations.iter_mut().map(|activation| &mut activation.cells))
            .flat_map(|selectors| &mut selectors.0)
    }
}

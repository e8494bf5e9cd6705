//! What a world is, before it is built.

use std::collections::BTreeMap;

use organism_base::Result;
use organism_core::{Leg, Legacy};
use serde::{Deserialize, Serialize};

use super::interface::World;
use super::situation::{Parameters, Situation};
use crate::mujoco::files::ModelFiles;

/// The `[body]` table of an experiment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BodySettings {
    /// The name of a world, or the path of an MJCF model.
    pub model: String,
    /// The actuators that the gait drives.
    pub legs: Vec<Leg>,
    /// Which way the body faces, to the left of its torso's x axis.
    #[serde(default)]
    pub facing_deg: f64,
}

/// One of the worlds that an experiment can choose.
pub struct Kind {
    /// As `body.model` names it. Its parameters stand in a table of this name.
    pub name: &'static str,
    /// TOML: the settings whose defaults differ in this world, and those of its parameters.
    /// An empty table here empties the usual one.
    pub defaults: &'static str,
    /// Numbers that the experiment sets, and that a situation can change.
    pub parameters: &'static [Parameter],
    /// Whether its situations have cues, things in a scene, rewards and tests.
    pub has_scenes: bool,
    /// Whether its judge has a test of success in a situation.
    pub tests: fn(&Situation) -> bool,
    /// Its body's model, if it has one.
    pub mjcf: Option<&'static str>,
    /// The length of its step, which divides the network's 0.02 s.
    pub step_s: f64,
    /// Makes one.
    pub build: fn(&Setup) -> Result<Box<dyn World>>,
}

/// The name and range of a world's parameter.
pub struct Parameter {
    /// As the experiment file has it.
    pub name: &'static str,
    /// The least and the most.
    pub range: [f64; 2],
}

/// What a world is built from.
pub struct Setup<'a> {
    /// The body's model.
    pub files: &'a ModelFiles,
    /// All that it may be asked to show.
    pub situations: &'a BTreeMap<String, Situation>,
    /// As the experiment sets them.
    pub parameters: &'a Parameters<f64>,
    /// How many actions it is to take in each step.
    pub motor_steps: u32,
    /// As `body.facing_deg`.
    pub facing_deg: f64,
    /// Where it is to behave as in format 1.
    pub legacy: &'a [Legacy],
}

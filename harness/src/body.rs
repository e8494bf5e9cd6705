//! Bodies: what a controller observes and moves.

mod cartpole;
mod grade;
mod mujoco;
mod playback;
mod senses;

use anyhow::Result;

pub use self::cartpole::CartPole;
pub use self::grade::Grade;
pub use self::mujoco::{Model, ModelFiles, MujocoBody, mujoco_version, on_mujoco_error};
pub use self::playback::Playback;
pub(crate) use self::senses::{FIRST_SENSE, TURN_CUE, YAW_RATE};
use crate::block::Plan;

pub trait Body: Send {
    fn columns(&self) -> &Columns;
    /// Puts the body at the start of the plan's scene.
    fn reset(&mut self, plan: &Plan) -> Result<()>;
    /// What the trajectory's fingerprint covers.
    fn state(&self) -> &[f64];
    /// All that a controller may know.
    fn observation(&self) -> &[f64];
    /// Moves on by one control step, and gives that step's reward.
    fn step(&mut self, action: &[f64]) -> Result<f64>;
    /// How the block has gone so far.
    fn outcome(&self) -> Outcome;
    /// The body and its scene, for drawing.
    fn shapes(&self) -> Vec<Shape>;
}

/// The names of a body's numbers, and how often they come.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Columns {
    pub state: Vec<String>,
    pub observation: Vec<String>,
    pub action: Vec<String>,
    pub step_s: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub success: bool,
    pub displacement_m: f64,
    /// For the cart-pole.
    pub grade: Option<Grade>,
}

/// A solid to draw, in metres, with z up and the body's start at x = y = 0.
#[derive(Clone, Debug)]
pub struct Shape {
    pub role: Role,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub enum Form {
    /// A ball if its ends are the same.
    Capsule { ends: [[f64; 3]; 2], radius: f64 },
    /// `axes` reach from the centre to three faces.
    Box { centre: [f64; 3], axes: [[f64; 3]; 3] },
    /// Flat on the ground.
    Patch { centre: [f64; 2], radius: f64 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Torso,
    Limb,
    Obstacle,
    Threat,
    Beacon,
    /// A beacon while the light is out.
    Unlit,
    Odour,
    Sugar,
    Push,
}

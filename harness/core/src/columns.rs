//! What a world offers a controller, as data.

use alloc::string::String;
use alloc::vec::Vec;

use organism_kernel::STEP_S;
use serde::{Deserialize, Serialize};

/// The names of a world's numbers, and how often they come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Columns {
    /// What the trajectory's fingerprint covers.
    pub state: Vec<String>,
    /// All that a controller may know. Each column is also a signal, one wide.
    pub observation: Vec<String>,
    /// The actuators.
    pub action: Vec<String>,
    /// The length of the world's step.
    pub step_s: f64,
    /// How many actions the world takes in each step.
    pub motor_steps: u32,
    /// Names for several columns of the observation at once.
    pub signals: Vec<Signal>,
    /// For each action, the hinge that it turns, if it is a motor or a position servo on one.
    pub hinges: Vec<Option<Hinge>>,
}

impl Columns {
    /// How many of the world's steps pass in one step of the network.
    pub fn steps_per_brain_step(&self) -> u32 {
        (STEP_S / self.step_s + 0.5) as u32
    }

    /// How many actions the world takes in one step of the network.
    pub fn actions_per_brain_step(&self) -> u32 {
        self.steps_per_brain_step() * self.motor_steps
    }
}

/// What a sensor gives: one or more numbers under a name. Two count as left and right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signal {
    /// As an input's `sense` names it.
    pub name: String,
    /// Places in the observation.
    pub columns: Vec<u32>,
}

/// How a motor program reaches a joint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hinge {
    /// Where the observation holds its angle.
    pub angle_column: u32,
    /// Whether the actuator takes an angle. Otherwise it takes a torque.
    pub servo: bool,
    /// The action for one radian or one newton-metre.
    pub scale: f64,
}

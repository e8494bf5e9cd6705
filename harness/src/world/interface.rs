//! What a world is, once it is built.

use organism_base::Result;
use organism_core::Columns;

use super::grade::Grade;
use super::motion::Place;
use super::shape::Shape;
use crate::plan::Plan;

/// A body in its scene. A step is `apply` for each motor step, and then `finish_step`.
pub trait World: Send + Sync {
    /// The names of its numbers.
    fn columns(&self) -> &Columns;
    /// Puts the body at its start, or in the state that it goes on `from`, and draws the plan's scene
    /// around it.
    fn reset(&mut self, plan: &Plan, from: Option<&[f64]>) -> Result<()>;
    /// What the trajectory's fingerprint covers.
    fn state(&self) -> &[f64];
    /// All that a controller may know.
    fn observation(&self) -> &[f64];
    /// Moves the body on by one motor step.
    fn apply(&mut self, action: &[f64]) -> Result<()>;
    /// Reads the sensors, and gives the step's reward.
    fn finish_step(&mut self) -> Result<f64>;
    /// How the block has gone so far.
    fn outcome(&self) -> Outcome;
    /// A twin that goes on with the same bits.
    fn copy(&self) -> Box<dyn World>;

    /// Where the body is, if there is one.
    fn place(&self) -> Option<Place> {
        None
    }

    /// The body and its scene, for drawing. The torso comes first.
    fn shapes(&self) -> Vec<Shape> {
        Vec::new()
    }
}

/// A judge's view of a block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// Whether it passed its situation's test, if that has one.
    pub success: Option<bool>,
    /// From where the body started to where it is.
    pub displacement_m: f64,
    /// In a world that has a grader.
    pub grade: Option<Grade>,
}

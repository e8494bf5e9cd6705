//! The arena: a MuJoCo body, the built-in quadruped or a user's own, on a floor with things on it.

mod body;
mod columns;
mod frame;
mod judge;
mod scene;
mod sensors;
mod shapes;

use organism_base::Result;
use organism_core::Columns;
use organism_kernel::STEP_S;

use self::body::Arena;
use super::interface::{Outcome, World};
use super::kind::Kind;
use super::motion::Place;
use super::shape::Shape;
use crate::plan::Plan;

pub const KIND: Kind = Kind {
    name: "quadruped",
    defaults: "",
    parameters: &[],
    has_scenes: true,
    tests: |situation| situation.success != Default::default(),
    mjcf: Some(include_str!("arena/quadruped.xml")),
    step_s: STEP_S,
    build: |setup| Ok(Box::new(Arena::new(setup)?)),
};

impl World for Arena {
    fn columns(&self) -> &Columns {
        &self.layout.columns
    }

    fn reset(&mut self, plan: &Plan, from: Option<&[f64]>) -> Result<()> {
        self.start(plan, from)
    }

    fn state(&self) -> &[f64] {
        &self.state
    }

    fn observation(&self) -> &[f64] {
        &self.observation
    }

    fn apply(&mut self, action: &[f64]) -> Result<()> {
        self.actuate(action)
    }

    fn finish_step(&mut self) -> Result<f64> {
        self.settle()?;
        Ok(self.judge.reward(&self.scene, self.pose))
    }

    fn outcome(&self) -> Outcome {
        Outcome {
            success: self.judge.success(&self.scene, self.lenient),
            displacement_m: self.pose.displacement_m(),
            grade: None,
        }
    }

    fn copy(&self) -> Box<dyn World> {
        Box::new(self.clone())
    }

    fn place(&self) -> Option<Place> {
        Some(Place { x_m: self.pose.x, y_m: self.pose.y, heading_rad: self.pose.heading })
    }

    fn shapes(&self) -> Vec<Shape> {
        shapes::of(self)
    }
}

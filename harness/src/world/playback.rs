//! A world that only repeats stored observations, so that a brain can be replayed without physics.

use organism_base::{Result, ensure};
use organism_core::Columns;

use super::interface::{Outcome, World};
use crate::plan::Plan;

/// Stands in for the world of one block.
#[derive(Clone)]
pub struct Playback {
    columns: Columns,
    /// Step by step, the observation of each motor step and then the reward that followed.
    numbers: Vec<f64>,
    at: usize,
}

impl Playback {
    /// `numbers` are as a trace's `all_observations`.
    pub fn new(columns: &Columns, numbers: Vec<f64>) -> Self {
        Self { columns: Columns { state: Vec::new(), ..columns.clone() }, numbers, at: 0 }
    }

    fn width(&self) -> usize {
        self.columns.observation.len()
    }
}

impl World for Playback {
    fn columns(&self) -> &Columns {
        &self.columns
    }

    fn reset(&mut self, plan: &Plan, _: Option<&[f64]>) -> Result<()> {
        let per_step = self.width() * self.columns.motor_steps as usize + 1;
        ensure!(self.numbers.len() == per_step * plan.steps as usize, "observations are missing");
        self.at = 0;
        Ok(())
    }

    fn state(&self) -> &[f64] {
        &[]
    }

    fn observation(&self) -> &[f64] {
        &self.numbers[self.at..self.at + self.width()]
    }

    fn apply(&mut self, _: &[f64]) -> Result<()> {
        self.at += self.width();
        Ok(())
    }

    fn finish_step(&mut self) -> Result<f64> {
        self.at += 1;
        Ok(self.numbers[self.at - 1])
    }

    fn outcome(&self) -> Outcome {
        Outcome::default()
    }

    fn copy(&self) -> Box<dyn World> {
        Box::new(self.clone())
    }
}

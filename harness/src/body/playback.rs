//! A body that only repeats stored observations, so that a brain can be replayed without physics.

use anyhow::{Result, ensure};

use super::{Body, Columns, Outcome, Shape};
use crate::block::Plan;

pub struct Playback {
    columns: Columns,
    /// Step by step, the observation and then the reward that followed it.
    numbers: Vec<f64>,
    at: usize,
}

impl Playback {
    pub fn new(columns: &Columns, numbers: Vec<f64>) -> Self {
        Self { columns: Columns { state: Vec::new(), ..columns.clone() }, numbers, at: 0 }
    }

    fn width(&self) -> usize {
        self.columns.observation.len() + 1
    }
}

impl Body for Playback {
    fn columns(&self) -> &Columns {
        &self.columns
    }

    fn reset(&mut self, plan: &Plan) -> Result<()> {
        ensure!(
            self.numbers.len() == self.width() * plan.steps as usize,
            "observations are missing"
        );
        self.at = 0;
        Ok(())
    }

    fn state(&self) -> &[f64] {
        &[]
    }

    fn observation(&self) -> &[f64] {
        &self.numbers[self.at..self.at + self.width() - 1]
    }

    fn step(&mut self, _: &[f64]) -> Result<f64> {
        self.at += self.width();
        Ok(self.numbers[self.at - 1])
    }

    fn outcome(&self) -> Outcome {
        Outcome::default()
    }

    fn shapes(&self) -> Vec<Shape> {
        Vec::new()
    }
}

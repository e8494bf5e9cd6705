//! The connectome controller's side of the `Controller` trait.

use anyhow::Result;
use organism_core::Brain;
use organism_network::{Number, State};

use super::{Activity, Controller};
use crate::block::Plan;

fn exact<N: Number>(values: &[N]) -> Vec<f64> {
    values.iter().map(|value| value.to_f64()).collect()
}

impl<N: Number> Controller for Brain<N> {
    fn begin(&mut self, plan: &Plan) -> Result<()> {
        Brain::begin(self, &plan.conditions);
        Ok(())
    }

    fn act(&mut self, observation: &[f64], reward: f64, action: &mut [f64]) -> Result<()> {
        self.step(observation, reward, action);
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        Brain::end(self);
        Ok(())
    }

    fn save(&self) -> State {
        Brain::save(self)
    }

    fn load(&mut self, state: &State) -> Result<()> {
        Ok(Brain::load(self, state)?)
    }

    fn activity(&self) -> Option<Activity> {
        Some(Activity {
            spikes: self.kernel().spikes().map(|(tick, cell)| (tick as u8, cell)).collect(),
            senses: exact(self.senses()),
            levels: exact(self.levels()),
        })
    }

    fn gains(&self) -> Vec<f64> {
        exact(Brain::gains(self))
    }
}

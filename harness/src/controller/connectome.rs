//! The connectome controller's side of the `Controller` trait.

use organism_base::Result;
use organism_core::{Brain, Conditions};
use organism_kernel::{Number, State};

use super::interface::{Activity, Controller};

fn exact<N: Number>(values: &[N]) -> Vec<f64> {
    values.iter().map(|value| value.to_f64()).collect()
}

impl<N: Number> Controller for Brain<N> {
    fn begin(&mut self, conditions: &Conditions) -> Result<()> {
        Brain::begin(self, conditions);
        Ok(())
    }

    fn act(&mut self, observation: &[f64], reward: f64, action: &mut [f64]) -> Result<()> {
        Brain::act(self, observation, reward, action);
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        Brain::end(self);
        Ok(())
    }

    fn copy(&self) -> Result<Box<dyn Controller>> {
        Ok(Box::new(self.clone()))
    }

    fn save(&self) -> State {
        Brain::save(self)
    }

    fn load(&mut self, state: &State) -> Result<()> {
        Ok(Brain::load(self, state)?)
    }

    fn activity(&self) -> Option<Activity> {
        self.has_stepped().then(|| Activity {
            spikes: self.kernel().spikes().map(|(tick, cell)| (tick as u8, cell)).collect(),
            signals: exact(self.signals()),
            levels: exact(self.levels()),
            commands: exact(self.commands()),
            prediction_error: self.prediction_error().to_f64(),
        })
    }

    fn spikes(&self) -> Box<dyn Iterator<Item = &[u32]> + '_> {
        Box::new(self.kernel().by_tick())
    }

    fn lingering(&self) -> Vec<u32> {
        crate::caveats::lingering(self.kernel())
    }

    fn gains(&self) -> Vec<f64> {
        exact(Brain::gains(self))
    }
}

//! The reinforcement signal: reward, less the reward that experience predicts.

use crate::model::{STEP_S, step_decay};
use crate::number::Number;
use crate::plasticity::Learning;
use crate::state::{DecodeError, State};

#[derive(Clone)]
pub struct Reinforcement<N> {
    /// The errors so far, summed; the prediction is `rate` times this. A sum, unlike a mean, loses
    /// no small error to fixed-point rounding.
    errors: N,
    signal: N,
    rate: N,
    smoothing: N,
}

impl<N: Number> Reinforcement<N> {
    pub fn new(learning: &Learning) -> Self {
        Self {
            errors: N::ZERO,
            signal: N::ZERO,
            rate: N::ONE - step_decay(1, learning.prediction_s),
            smoothing: step_decay(1, 5.0 * STEP_S),
        }
    }

    /// Takes one step's reward, and gives the smoothed prediction error.
    pub fn update(&mut self, reward: N) -> N {
        let error = reward - self.errors * self.rate;
        self.errors = self.errors + error;
        self.signal = self.signal.towards(error, self.smoothing);
        self.signal
    }

    /// What the last step gave.
    pub fn signal(&self) -> N {
        self.signal
    }

    /// Holds the signal at zero for a step. The prediction stays as it is.
    pub fn hold(&mut self) -> N {
        self.signal = N::ZERO;
        self.signal
    }

    pub fn save(&self, state: &mut State) {
        state.put("reinforcement", &(self.errors, self.signal));
    }

    pub fn load(&mut self, state: &State) -> Result<(), DecodeError> {
        if let Some(saved) = state.get("reinforcement", |_| true)? {
            (self.errors, self.signal) = saved;
        }
        Ok(())
    }
}

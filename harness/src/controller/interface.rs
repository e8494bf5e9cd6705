//! What a controller is.

use organism_base::{Error, ErrorKind, Result};
use organism_core::Conditions;
use organism_kernel::State;

/// Turns observations into actions.
pub trait Controller: Send + Sync {
    /// Starts a block.
    fn begin(&mut self, _conditions: &Conditions) -> Result<()> {
        Ok(())
    }

    /// Fills `action`, once for each motor step. `reward` is the previous step's, and 0 at first.
    fn act(&mut self, observation: &[f64], reward: f64, action: &mut [f64]) -> Result<()>;

    /// Ends the block.
    fn end(&mut self) -> Result<()> {
        Ok(())
    }

    /// A twin. An outside controller has one only between blocks.
    fn copy(&self) -> Result<Box<dyn Controller>>;

    /// What carries over between blocks. Outside controllers start each block afresh.
    fn save(&self) -> State {
        State::default()
    }

    /// Takes up the sections that `state` has.
    fn load(&mut self, _state: &State) -> Result<()> {
        Ok(())
    }

    /// What the network did in its last step, if there is one and it has had a step in this block.
    fn activity(&self) -> Option<Activity> {
        None
    }

    /// Only the spikes of that step: the neurons of each tick in turn.
    fn spikes(&self) -> Box<dyn Iterator<Item = &[u32]> + '_> {
        Box::new(std::iter::empty())
    }

    /// The neurons that would still be firing long after all drive had stopped.
    fn lingering(&self) -> Vec<u32> {
        Vec::new()
    }

    /// For each synapse that learns, its weight over the weight it started with.
    fn gains(&self) -> Vec<f64> {
        Vec::new()
    }

    /// The error for something that this controller did, with whatever else it knows.
    fn fault(&mut self, what: &str) -> Error {
        Error::new(ErrorKind::Controller, format!("the controller {what}"))
    }
}

pub(super) const CANNOT_COPY: &str =
    "an outside controller cannot be copied in the middle of a block";

/// One step of the network.
#[derive(Clone, Debug)]
pub struct Activity {
    /// `(tick, neuron)`, with 200 ticks of 0.1 ms to the step.
    pub spikes: Vec<(u8, u32)>,
    /// The values of all signals as the inputs got them, after lesions.
    pub signals: Vec<f64>,
    /// The channels of each read-out in turn, smoothed, as shares of their full rates.
    pub levels: Vec<f64>,
    /// What the motor program was asked for during the step.
    pub commands: Vec<f64>,
    /// The reward prediction error that the step learnt from.
    pub prediction_error: f64,
}

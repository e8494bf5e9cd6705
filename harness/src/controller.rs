//! Controllers: the connectome's, an outside process, a WebAssembly module, or a recording.

mod connectome;
mod process;
mod recorded;
mod wasm;

use anyhow::{Result, anyhow};
use organism_network::State;

pub use self::process::Process;
pub use self::recorded::Recorded;
pub use self::wasm::Module;
use crate::block::Plan;

pub trait Controller: Send {
    fn begin(&mut self, _plan: &Plan) -> Result<()> {
        Ok(())
    }

    /// Fills `action`. `reward` is the previous step's, and 0 on the first.
    fn act(&mut self, observation: &[f64], reward: f64, action: &mut [f64]) -> Result<()>;

    fn end(&mut self) -> Result<()> {
        Ok(())
    }

    /// What carries over between blocks. Outside controllers start each block afresh.
    fn save(&self) -> State {
        State::default()
    }

    /// Takes up the sections that `state` has.
    fn load(&mut self, _state: &State) -> Result<()> {
        Ok(())
    }

    /// What the brain did in the last `act`, if there is a brain.
    fn activity(&self) -> Option<Activity> {
        None
    }

    /// For each synapse that learns, its weight over the weight it started with.
    fn gains(&self) -> Vec<f64> {
        Vec::new()
    }

    /// The error for something that this controller did, with whatever else it knows.
    fn fault(&mut self, what: &str) -> anyhow::Error {
        anyhow!("the controller {what}")
    }
}

/// One step of the brain.
#[derive(Clone, Debug)]
pub struct Activity {
    /// `(tick, neuron)`.
    pub spikes: Vec<(u8, u32)>,
    /// Left and right of each sense, after lesions, with the heading memory's error last.
    pub senses: Vec<f64>,
    /// Left and right of each read-out, smoothed, as shares of its full rate.
    pub levels: Vec<f64>,
}

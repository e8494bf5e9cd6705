//! A controller with recorded observations, in one piece that any processor can play.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::error::Error;

use organism_kernel::{
    Arithmetic, Fingerprint, Graph, Hasher, Number, State, Wiring, decode, encode, with_number,
};
use serde::{Deserialize, Serialize};

use crate::blueprint::Blueprint;
use crate::brain::Brain;
use crate::conditions::Conditions;

const MAGIC: &[u8] = b"organism tape 2\n";

type Failure = Box<dyn Error + Send + Sync>;

pub struct Tape {
    pub arithmetic: Arithmetic,
    pub graph: Graph,
    pub blueprint: Blueprint,
    /// Before the first block.
    pub state: State,
    pub blocks: Vec<TapeBlock>,
}

#[derive(Serialize, Deserialize)]
pub struct TapeBlock {
    pub conditions: Conditions,
    /// Step by step, the observation of each motor step and then the reward that followed.
    pub observations: Vec<f64>,
}

impl Tape {
    pub fn pack(&self) -> Result<Vec<u8>, Failure> {
        // Settings have keys of their users' choosing, which only a self-describing form can hold.
        let blueprint = serde_json::to_vec(&self.blueprint)?;
        let parts = (self.arithmetic, &self.graph, blueprint, &self.state, &self.blocks);
        Ok([MAGIC, &encode(&parts)].concat())
    }

    pub fn unpack(bytes: &[u8]) -> Result<Self, Failure> {
        let bytes = bytes
            .strip_prefix(MAGIC)
            .ok_or("this is no tape of this release; export it again from its run")?;
        let (arithmetic, graph, blueprint, state, blocks): (_, _, Vec<u8>, _, _) = decode(bytes)?;
        Ok(Self {
            arithmetic,
            graph,
            blueprint: serde_json::from_slice(&blueprint)?,
            state,
            blocks,
        })
    }

    /// Each block's action and state fingerprints, as a ledger has them.
    pub fn play(&self) -> Result<Vec<[Fingerprint; 2]>, Failure> {
        with_number!(self.arithmetic, N => self.play_as::<N>())
    }

    fn play_as<N: Number>(&self) -> Result<Vec<[Fingerprint; 2]>, Failure> {
        let Blueprint { model, plastic, columns, .. } = &self.blueprint;
        let wiring = Wiring::<N>::new(&self.graph, model, [&plastic[0], &plastic[1]])?;
        let mut brain = Brain::new(Arc::new(wiring), &self.blueprint)?;
        brain.load(&self.state)?;
        let (width, motor_steps) = (columns.observation.len(), columns.motor_steps as usize);
        let mut action = vec![0.0; columns.action.len()];
        let play = |block: &TapeBlock| {
            let (mut actions, mut reward) = (Hasher::default(), 0.0);
            brain.begin(&block.conditions);
            for step in block.observations.chunks_exact(width * motor_steps + 1) {
                for at in 0..motor_steps {
                    brain.act(&step[at * width..][..width], reward, &mut action);
                    actions.numbers(&action);
                }
                reward = step[width * motor_steps];
            }
            brain.end();
            [actions.finish(), brain.save().fingerprint()]
        };
        Ok(self.blocks.iter().map(play).collect())
    }
}

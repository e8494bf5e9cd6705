//! A controller with recorded observations, in one piece that any processor can play.

use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use organism_network::{Fingerprint, Graph, Hasher, ModelError, Number, Wiring};
use serde::{Deserialize, Serialize};

use crate::blueprint::{Blueprint, Conditions};
use crate::brain::Brain;

#[derive(Serialize, Deserialize)]
pub struct Tape {
    pub graph: Graph,
    pub blueprint: Blueprint,
    /// From a fresh organism on.
    pub blocks: Vec<TapeBlock>,
}

#[derive(Serialize, Deserialize)]
pub struct TapeBlock {
    pub conditions: Conditions,
    /// Each step's observation, and the reward that followed it.
    pub steps: Vec<(Vec<f64>, f64)>,
}

impl Tape {
    /// Each block's action and state fingerprints, as a ledger has them.
    pub fn play<N: Number>(self) -> Result<Vec<[Fingerprint; 2]>, ModelError> {
        let Self { graph, blueprint, blocks } = self;
        let wiring = Wiring::<N>::new(
            &graph,
            &blueprint.model,
            blueprint.plastic.each_ref().map(Vec::as_slice),
        )?;
        let mut action = vec![0.0; blueprint.actions as usize];
        let mut brain = Brain::new(Arc::new(wiring), Arc::new(blueprint));
        let play = |block: &TapeBlock| {
            let (mut actions, mut last_reward) = (Hasher::default(), 0.0);
            brain.begin(&block.conditions);
            for (observation, reward) in &block.steps {
                brain.step(observation, last_reward, &mut action);
                actions.numbers(&action);
                last_reward = *reward;
            }
            brain.end();
            [actions.finish(), brain.save().fingerprint()]
        };
        Ok(blocks.iter().map(play).collect())
    }
}

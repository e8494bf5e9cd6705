//! A controller with recorded observations, in one piece that any processor can play.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::error::Error;

use organism_network::{Fingerprint, Fixed, Graph, Hasher, Number, State, Wiring};
use serde::{Deserialize, Serialize};

use crate::blueprint::{Blueprint, Conditions};
use crate::brain::Brain;

#[derive(Serialize, Deserialize)]
pub struct Tape {
    /// Otherwise the arithmetic is f32.
    pub fixed: bool,
    pub graph: Graph,
    pub blueprint: Blueprint,
    /// Before the first block.
    pub state: State,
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
    pub fn play(self) -> Result<Vec<[Fingerprint; 2]>, Box<dyn Error>> {
        if self.fixed { self.play_as::<Fixed>() } else { self.play_as::<f32>() }
    }

    fn play_as<N: Number>(self) -> Result<Vec<[Fingerprint; 2]>, Box<dyn Error>> {
        let Self { graph, blueprint, state, blocks, .. } = self;
        let wiring = Wiring::<N>::new(
            &graph,
            &blueprint.model,
            blueprint.plastic.each_ref().map(Vec::as_slice),
        )?;
        let mut action = vec![0.0; blueprint.actions as usize];
        let mut brain = Brain::new(Arc::new(wiring), Arc::new(blueprint));
        brain.load(&state)?;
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

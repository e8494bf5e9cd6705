//! The closed loop. Everything that simulates a body comes through here.

use organism_base::{Context, Error, ErrorKind, Result, ensure};
use organism_kernel::{Fingerprint, Hasher, State};

use crate::controller::interface::Controller;
use crate::onlooker::Onlooker;
use crate::plan::Plan;
use crate::world::interface::{Outcome, World};

/// The changing half of an experiment: a world, its controller, and the block under way.
pub struct Organism {
    /// It starts each block afresh, unless that block continues.
    pub world: Box<dyn World>,
    /// Its state carries over from block to block.
    pub controller: Box<dyn Controller>,
    /// Where the last block left the body. It is kept only if some situation continues.
    body: Option<Vec<f64>>,
    block: Option<Tally>,
}

/// The section of a state that holds the body. The state's fingerprint leaves it out, since the next
/// block's trajectory covers it.
pub const BODY_SECTION: &str = "body";

/// A block so far.
#[derive(Clone, Default)]
struct Tally {
    steps: u32,
    action: Vec<f64>,
    last_reward: f64,
    total_reward: f64,
    actions: Hasher,
    trajectory: Hasher,
}

/// What a block came to.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// The mean over its steps.
    pub reward: f64,
    /// As the world's judge saw it.
    pub outcome: Outcome,
    /// Of every action.
    pub actions: Fingerprint,
    /// Of the body's state before every action, and that action.
    pub trajectory: Fingerprint,
}

/// Runs one block.
pub fn run_block(
    organism: &mut Organism,
    plan: &Plan,
    onlooker: &mut dyn Onlooker,
) -> Result<Record> {
    organism.begin(plan)?;
    for _ in 0..plan.steps {
        organism.step(onlooker)?;
    }
    organism.end()
}

impl Organism {
    /// Between blocks.
    pub fn new(world: Box<dyn World>, controller: Box<dyn Controller>) -> Self {
        Self { world, controller, body: None, block: None }
    }

    /// The same, able to go on from where a block leaves the body.
    pub fn remembering_body(self) -> Self {
        Self { body: Some(Vec::new()), ..self }
    }

    /// All that carries over to the next block.
    pub fn save(&self) -> State {
        let mut state = self.controller.save();
        self.body.iter().for_each(|body| state.put(BODY_SECTION, body));
        state
    }

    /// Takes up the sections that `state` has.
    pub fn load(&mut self, state: &State) -> Result<()> {
        if let Some(body) = &mut self.body {
            let fits =
                |saved: &Vec<f64>| [0, self.world.columns().state.len()].contains(&saved.len());
            *body = state.get(BODY_SECTION, fits)?.unwrap_or_default();
        }
        self.controller.load(state)
    }

    /// Starts a block.
    pub fn begin(&mut self, plan: &Plan) -> Result<()> {
        self.block = None;
        let from =
            self.body.as_deref().filter(|body| plan.conditions.continues && !body.is_empty());
        self.world.reset(plan, from)?;
        self.controller.begin(&plan.conditions)?;
        let action = vec![0.0; self.world.columns().action.len()];
        self.block = Some(Tally { action, ..Tally::default() });
        Ok(())
    }

    /// Moves on by one of the world's steps, and gives its reward. A failure ends the block.
    pub fn step(&mut self, onlooker: &mut dyn Onlooker) -> Result<f64> {
        let tally = self.block.as_mut().context(NO_BLOCK)?;
        let number = tally.steps;
        step(&mut *self.world, &mut *self.controller, tally, onlooker)
            .inspect_err(|_| self.block = None)
            .with_context(|| format!("step {number}"))
    }

    /// Ends the block, after however many steps.
    pub fn end(&mut self) -> Result<Record> {
        ensure!(self.steps_done() != Some(0), "a block must have a step before it ends");
        let tally = self.block.take().context(NO_BLOCK)?;
        self.controller.end()?;
        self.body.iter_mut().for_each(|body| self.world.state().clone_into(body));
        Ok(Record {
            reward: tally.total_reward / f64::from(tally.steps),
            outcome: self.world.outcome(),
            actions: tally.actions.finish(),
            trajectory: tally.trajectory.finish(),
        })
    }

    /// How many steps the block under way has had. `None` between blocks.
    pub fn steps_done(&self) -> Option<u32> {
        self.block.as_ref().map(|tally| tally.steps)
    }

    /// The last action of the block under way.
    pub fn action(&self) -> &[f64] {
        self.block.as_ref().map_or(&[], |tally| &tally.action)
    }

    /// A twin that goes on with the same bits, and shares nothing that changes.
    pub fn copy(&self) -> Result<Self> {
        Ok(Self {
            world: self.world.copy(),
            controller: self.controller.copy()?,
            body: self.body.clone(),
            block: self.block.clone(),
        })
    }
}

const NO_BLOCK: &str = "no block is under way; begin one first";

fn step(
    world: &mut dyn World,
    controller: &mut dyn Controller,
    tally: &mut Tally,
    onlooker: &mut dyn Onlooker,
) -> Result<f64> {
    for motor_step in 0..world.columns().motor_steps {
        // The controller gets the senses and the last reward, and never the scene.
        controller.act(world.observation(), tally.last_reward, &mut tally.action)?;
        if let Some(wrong) = tally.action.iter().find(|value| !value.is_finite()) {
            return Err(controller.fault(&format!("answered {wrong}")));
        }

        tally.actions.numbers(&tally.action);
        tally.trajectory.numbers(world.state());
        tally.trajectory.numbers(&tally.action);
        onlooker.before_action(motor_step, world, controller, &tally.action);

        world.apply(&tally.action)?;
    }

    // The world's sensors and its judge see where that has left the body.
    tally.last_reward = world.finish_step()?;
    tally.total_reward += tally.last_reward;
    tally.steps += 1;
    ensure!(
        tally.total_reward.is_finite(),
        Error::new(ErrorKind::Physics, "the physics has diverged")
    );
    onlooker.after_step(tally.last_reward, world, controller)?;
    Ok(tally.last_reward)
}

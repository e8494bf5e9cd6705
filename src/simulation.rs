//! Stepping an organism by hand.

use std::sync::Arc;

use organism_base::{Context, Result, ensure};
use organism_harness::controller::Activity;
use organism_harness::world::{Outcome, Shape};
use organism_harness::{Organism, Record, Signals};
use organism_kernel::{Fingerprint, State, decode, encode};
use organism_scenarios::{Rig, Slot};
use serde::{Deserialize, Serialize};

/// One organism of a rig, living through blocks. With the cycle's situations in order, it gives the
/// same bits as a run.
pub struct Simulation {
    rig: Arc<Rig>,
    organism: Organism,
    /// How many have ended.
    blocks: u64,
    /// As the last of them left it.
    state: State,
    /// Of the block under way.
    situation: Option<String>,
}

/// A simulation at one moment, as plain data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Of the rig's settings and inputs.
    rig: Fingerprint,
    blocks: u64,
    state: State,
    /// The situation under way, and its steps so far. Restoring takes them again.
    under_way: Option<(String, u32)>,
}

impl Snapshot {
    /// For this release only. To keep an organism for later ones, make a run.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self)
    }

    /// The inverse of `to_bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        decode(bytes).context("the snapshot")
    }
}

impl Simulation {
    /// A fresh organism, before its first block.
    pub fn new(rig: impl Into<Arc<Rig>>) -> Result<Self> {
        let rig = rig.into();
        let organism = rig.organism()?;
        Ok(Self { state: organism.save(), rig, organism, blocks: 0, situation: None })
    }

    /// Its constant half.
    pub fn rig(&self) -> &Arc<Rig> {
        &self.rig
    }

    /// How many blocks have ended.
    pub fn blocks(&self) -> u64 {
        self.blocks
    }

    /// How many steps the block under way has had. `None` between blocks.
    pub fn steps(&self) -> Option<u32> {
        self.organism.steps_done()
    }

    /// The situation that the cycle has for the next block.
    pub fn scheduled(&self) -> &str {
        self.rig.experiment.slot(self.blocks + 1).situation
    }

    /// Starts the next block, in any of the experiment's situations. A block that is under way, or
    /// that failed, is forgotten first.
    pub fn begin(&mut self, situation: &str) -> Result<()> {
        let (experiment, block) = (&self.rig.experiment, self.blocks + 1);
        let plan = self.rig.plan_drawn(
            self.rig.seed(),
            Slot { situation, ..experiment.drawn_as(block) },
            block,
        )?;
        if self.situation.replace(situation.into()).is_some() {
            self.organism.controller = self.rig.controller()?;
            self.organism.load(&self.state)?;
        }
        self.organism.begin(&plan)
    }

    /// Moves on by one of the world's steps, and gives its reward.
    pub fn step(&mut self) -> Result<f64> {
        self.organism.step(&mut ())
    }

    /// Ends the block, after however many steps.
    pub fn end(&mut self) -> Result<Record> {
        let record = self.organism.end()?;
        (self.blocks, self.state, self.situation) = (self.blocks + 1, self.organism.save(), None);
        Ok(record)
    }

    /// Runs the cycle's next block whole.
    pub fn run_block(&mut self) -> Result<Record> {
        let rig = Arc::clone(&self.rig);
        self.begin(rig.experiment.slot(self.blocks + 1).situation)?;
        (0..rig.experiment.steps_per_block).try_for_each(|_| self.step().map(drop))?;
        self.end()
    }

    /// A twin that goes on with the same bits. An outside controller has one only between blocks.
    pub fn copy(&self) -> Result<Self> {
        Ok(Self {
            rig: Arc::clone(&self.rig),
            organism: self.organism.copy()?,
            blocks: self.blocks,
            state: self.state.clone(),
            situation: self.situation.clone(),
        })
    }

    /// This moment, between blocks or within one.
    pub fn save(&self) -> Snapshot {
        Snapshot {
            rig: self.rig.fingerprint(),
            blocks: self.blocks,
            state: self.state.clone(),
            under_way: self.situation.clone().zip(self.steps()),
        }
    }

    /// The simulation that was saved, on the same rig or one built alike.
    pub fn restore(rig: impl Into<Arc<Rig>>, snapshot: &Snapshot) -> Result<Self> {
        let mut simulation = Self::new(rig)?;
        ensure!(
            snapshot.rig == simulation.rig.fingerprint(),
            "the snapshot is of another experiment"
        );
        simulation.organism.load(&snapshot.state)?;
        (simulation.blocks, simulation.state) = (snapshot.blocks, snapshot.state.clone());
        if let Some((situation, steps)) = &snapshot.under_way {
            simulation.begin(situation)?;
            (0..*steps).try_for_each(|_| simulation.step().map(drop))?;
        }
        Ok(simulation)
    }

    /// Of the controller as the last block left it: a ledger's `state_sha256`.
    pub fn state_fingerprint(&self) -> Fingerprint {
        let mut state = self.state.clone();
        state.sections.remove(organism_harness::BODY_SECTION);
        state.fingerprint()
    }

    /// The body's state, under the names of the rig's `columns.state`.
    pub fn body_state(&self) -> &[f64] {
        self.organism.world.state()
    }

    /// What the controller will get in the next step, under the names of `columns.observation`.
    pub fn observation(&self) -> &[f64] {
        self.organism.world.observation()
    }

    /// The values of one signal: as the world gives it now or, for one that the controller makes
    /// itself, as the last step made it.
    pub fn signal(&self, name: &str) -> Result<Vec<f64>> {
        ensure!(self.steps().is_some(), "signals have values only within a block");
        let places =
            Signals::of(&self.rig.columns).find(name).map_err(organism_harness::explain)?;
        let inner = |place: usize| self.activity().map_or(0.0, |activity| activity.signals[place]);
        let value =
            |place: usize| self.observation().get(place).copied().unwrap_or_else(|| inner(place));
        Ok(places.into_iter().map(|place| value(place as usize)).collect())
    }

    /// The last action, under the names of `columns.action`.
    pub fn action(&self) -> &[f64] {
        self.organism.action()
    }

    /// The spikes, read-out levels and commands of the network's last step in this block.
    pub fn activity(&self) -> Option<Activity> {
        self.organism.controller.activity()
    }

    /// How the block has gone so far.
    pub fn outcome(&self) -> Outcome {
        self.organism.world.outcome()
    }

    /// The body and its scene, for drawing.
    pub fn shapes(&self) -> Vec<Shape> {
        self.organism.world.shapes()
    }
}

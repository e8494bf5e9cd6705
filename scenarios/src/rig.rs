//! An experiment made ready to run: it plans blocks and makes fresh organisms, for any thread.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use organism_base::{Context, Result, ensure};
use organism_connectome::{Connectome, Origin};
use organism_harness::controller::{Controller, Process, Recorded, Wasm};
use organism_harness::world::{Setup, World};
use organism_harness::{
    Blueprint, Calibration, Circuit, Columns, Conditions, Legacy, Measure, Meter, ModelFiles,
    Organism, Plan, Window, run_block,
};
use organism_kernel::{Fingerprint, Hasher, Stream};

use crate::experiment::Experiment;
use crate::schedule::Slot;
use crate::scheduled::Scheduled;

/// What is to control the body.
#[derive(Clone)]
pub enum Mind {
    /// A spiking network, and its calibration if that is not to be measured afresh.
    Connectome(Arc<Connectome>, Option<Calibration>),
    /// A shell command, started for each block.
    Process {
        /// As `/bin/sh -c` takes it.
        command: String,
        /// For each answer.
        timeout: Duration,
    },
    /// The bytes of a WebAssembly module.
    Wasm(Arc<[u8]>),
    /// An outside process that is not at hand. The caller supplies each block's stored actions.
    Absent,
}

/// What a run records of its sources. None of it changes a block.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// `None` for an outside controller.
    pub connectome: Option<Origin>,
    /// The chain head of the run that the calibration was taken from.
    pub calibration_from: Option<Fingerprint>,
}

/// What a rig was made from. It can be read through the rig, and not changed.
pub struct Parts {
    /// Its settings.
    pub experiment: Experiment,
    /// The names of the world's numbers.
    pub columns: Columns,
    /// The body's model.
    pub files: ModelFiles,
    /// What controls it.
    pub mind: Mind,
    /// Where its parts came from.
    pub provenance: Provenance,
}

/// The constant half of an experiment.
pub struct Rig {
    parts: Parts,
    circuit: Option<Arc<Circuit>>,
    /// Never stepped, only copied.
    fresh: Organism,
    scheduled: Vec<Scheduled>,
    fingerprint: OnceLock<Fingerprint>,
}

impl std::ops::Deref for Rig {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.parts
    }
}

impl Experiment {
    /// The world that it chooses, made from the body's `files`.
    pub fn world(&self, files: &ModelFiles) -> Result<Box<dyn World>> {
        let Self { situations, parameters, .. } = self;
        let setup = Setup {
            files,
            situations,
            parameters,
            motor_steps: self.motor.steps,
            facing_deg: self.body.facing_deg,
            legacy: &self.legacy,
        };
        (self.body.kind().build)(&setup).with_context(|| format!("the body {}", self.body.model))
    }

    fn has_world_of(&self, other: &Self) -> bool {
        (&self.body, &self.situations, &self.parameters, &self.motor, &self.legacy)
            == (&other.body, &other.situations, &other.parameters, &other.motor, &other.legacy)
    }

    fn has_brain_of(&self, other: &Self) -> bool {
        (
            self.arithmetic,
            &self.model,
            &self.plasticity,
            &self.wiring,
            &self.motor,
            &self.gait,
            &self.body,
            &self.legacy,
        ) == (
            other.arithmetic,
            &other.model,
            &other.plasticity,
            &other.wiring,
            &other.motor,
            &other.gait,
            &other.body,
            &other.legacy,
        )
    }

    /// The connectome controller's settings for a world, with no cell selected yet.
    pub fn blueprint(&self, columns: &Columns) -> Blueprint {
        Blueprint {
            model: self.model.clone(),
            learning: self.plasticity.clone(),
            table: self.wiring.clone(),
            motor: self.motor.clone(),
            gait: self.gait.clone(),
            legs: self.body.legs.clone(),
            columns: columns.clone(),
            legacy: self.legacy.clone(),
            plastic: Default::default(),
            drives: BTreeMap::new(),
            channels: BTreeMap::new(),
        }
    }
}

impl Rig {
    /// From parts that are already loaded.
    pub fn new(
        experiment: Experiment,
        files: ModelFiles,
        mind: Mind,
        provenance: Provenance,
    ) -> Result<Self> {
        Self::assemble(experiment, files, mind, provenance, None)
    }

    /// The same, sharing with this rig what the two have in common.
    pub fn beside(
        &self,
        experiment: Experiment,
        files: ModelFiles,
        mind: Mind,
        provenance: Provenance,
    ) -> Result<Self> {
        Self::assemble(experiment, files, mind, provenance, Some(self))
    }

    fn assemble(
        experiment: Experiment,
        files: ModelFiles,
        mind: Mind,
        provenance: Provenance,
        like: Option<&Self>,
    ) -> Result<Self> {
        experiment.check()?;
        let world = match like
            .filter(|like| like.files.0 == files.0 && like.experiment.has_world_of(&experiment))
        {
            Some(like) => like.fresh.world.copy(),
            None => experiment.world(&files)?,
        };
        let (columns, mut circuit) = (world.columns().clone(), None);
        let controller: Box<dyn Controller> = match &mind {
            Mind::Connectome(species, calibration) => {
                let made = wire(&experiment, &columns, species, calibration.as_ref(), like)?;
                circuit.insert(made).brain()?
            }
            Mind::Process { command, timeout } => Box::new(Process::new(
                command,
                *timeout,
                !experiment.legacy.contains(&Legacy::IgnoredExit),
            )),
            Mind::Wasm(bytes) => {
                Box::new(Wasm::new(bytes, &columns).context("the WebAssembly controller")?)
            }
            Mind::Absent => Box::new(Recorded(Vec::new().into_iter())),
        };
        let scheduled = schedule_interventions(&experiment, circuit.as_deref())?;
        let fresh = Organism::new(world, controller);
        let fresh = if experiment.continues() { fresh.remembering_body() } else { fresh };
        Ok(Self {
            parts: Parts { experiment, columns, files, mind, provenance },
            circuit,
            fresh,
            scheduled,
            fingerprint: OnceLock::new(),
        })
    }

    /// The connectome controller's constant half, unless the controller is an outside one.
    pub fn circuit(&self) -> Option<&Circuit> {
        self.circuit.as_deref()
    }

    /// Whether a block depends on those before it. An outside controller starts each afresh.
    pub fn carries_state(&self) -> bool {
        self.circuit.is_some() || self.experiment.continues()
    }

    /// What takes these measures in a block of this many steps.
    pub fn meter(&self, measures: &[Measure], window: Option<Window>, steps: u32) -> Result<Meter> {
        Meter::new(measures, window, steps, &*self.fresh.world, self.circuit())
    }

    /// Whether its world has a body that moves.
    pub fn has_body(&self) -> bool {
        self.fresh.world.place().is_some()
    }

    /// The command of the outside process, if that is the controller.
    pub fn command(&self) -> Option<&str> {
        match &self.mind {
            Mind::Process { command, .. } => Some(command),
            _ => None,
        }
    }

    /// Whether blocks can be run only from stored actions.
    pub fn controller_is_absent(&self) -> bool {
        matches!(self.mind, Mind::Absent)
    }

    /// A controller that has lived through nothing.
    pub fn controller(&self) -> Result<Box<dyn Controller>> {
        self.fresh.controller.copy()
    }

    /// An organism that has lived through nothing.
    pub fn organism(&self) -> Result<Organism> {
        self.fresh.copy()
    }

    /// Of its settings and parts: rigs that share it behave alike.
    pub fn fingerprint(&self) -> Fingerprint {
        *self.fingerprint.get_or_init(|| {
            let mut hasher = Hasher::default();
            let calibration = self.circuit().map(|circuit| &circuit.calibration);
            hasher.framed(serde_json::json!([self.experiment, calibration]).to_string());
            self.files.0.values().for_each(|file| hasher.framed(file));
            match &self.mind {
                Mind::Connectome(connectome, _) => hasher.framed(connectome.pack()),
                Mind::Process { command, .. } => hasher.framed(command),
                Mind::Wasm(module) => hasher.framed(module),
                Mind::Absent => {}
            }
            hasher.finish()
        })
    }

    /// Of the body's motion under a second of small, seeded actions. Machines that agree on it
    /// round alike; no controller takes part.
    pub fn physics_fingerprint(&self) -> Result<Fingerprint> {
        let plan = Plan { steps: 50.min(self.experiment.steps_per_block), ..self.plan(1)? };
        let mut noise = Stream::new(0, 0, "physics");
        let count = (plan.steps * self.columns.motor_steps) as usize * self.columns.action.len();
        let actions: Vec<f64> = (0..count).map(|_| 0.2 * noise.unit() - 0.1).collect();
        let mut organism =
            Organism::new(self.fresh.world.copy(), Box::new(Recorded(actions.into_iter())));
        let record = run_block(&mut organism, &plan, &mut ())
            .context("block 1, tried with the motors nearly still")?;
        Ok(record.trajectory)
    }

    /// The plan of one of the run's blocks.
    pub fn plan(&self, block: u64) -> Result<Plan> {
        self.plan_drawn(self.seed(), self.experiment.drawn_as(block), block)
    }

    /// Of its blocks' scenes and noise.
    pub fn seed(&self) -> u64 {
        self.experiment.animal.seed(self.experiment.seed)
    }

    /// A plan with the scene and noise of `seed` and `drawn`, under the lesions and activations
    /// that the experiment has at `block`.
    pub fn plan_drawn(&self, seed: u64, drawn: Slot, block: u64) -> Result<Plan> {
        let situation = self.experiment.playable(drawn.situation)?.clone();
        let here =
            self.scheduled.iter().filter(|scheduled| scheduled.applies(block, drawn.situation));
        let conditions = Conditions {
            seed,
            draw: drawn.block,
            continues: situation.continues && block > 1,
            interventions: here.map(|scheduled| scheduled.intervention.clone()).collect(),
        };
        Ok(Plan {
            steps: self.experiment.steps_per_block,
            situation,
            even_cycle: drawn.cycle.is_multiple_of(2),
            conditions,
        })
    }
}

/// The circuit of an experiment's animal. What the rig `like` has already made is not made again.
fn wire(
    experiment: &Experiment,
    columns: &Columns,
    species: &Arc<Connectome>,
    calibration: Option<&Calibration>,
    like: Option<&Rig>,
) -> Result<Arc<Circuit>> {
    let same_animal = like.filter(|like| {
        matches!(&like.mind, Mind::Connectome(theirs, _) if Arc::ptr_eq(theirs, species))
            && (like.experiment.animal, like.experiment.seed)
                == (experiment.animal, experiment.seed)
    });
    let network = match same_animal.and_then(|like| Some((like, like.circuit.as_ref()?))) {
        Some((like, circuit))
            if like.columns == *columns
                && like.experiment.has_brain_of(experiment)
                && calibration == Some(&circuit.calibration) =>
        {
            return Ok(Arc::clone(circuit));
        }
        Some((_, circuit)) => Arc::clone(&circuit.connectome),
        None => experiment
            .animal
            .network(species, experiment.seed)
            .map_or_else(|| Arc::clone(species), Arc::new),
    };
    Circuit::new(
        experiment.arithmetic,
        experiment.blueprint(columns),
        network,
        calibration.cloned(),
    )
    .map(Arc::new)
}

fn schedule_interventions(
    experiment: &Experiment,
    circuit: Option<&Circuit>,
) -> Result<Vec<Scheduled>> {
    let Some(circuit) = circuit else {
        ensure!(!experiment.is_altered(), "lesions and activations need the connectome controller");
        return Ok(Vec::new());
    };
    for (name, organ) in &experiment.organs {
        circuit
            .signals
            .find_all(&organ.senses)
            .map_err(organism_harness::explain)
            .with_context(|| format!("organs.{name}"))?;
    }
    experiment.scheduled(circuit.scope(), experiment.block_s())
}

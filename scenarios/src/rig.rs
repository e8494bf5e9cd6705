//! An experiment made ready to run: it plans blocks and makes fresh organisms, for any thread.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use organism_base::{Context, Result, ensure};
use organism_connectome::{Connectome, Origin};
use organism_harness::controller::{Controller, Process, Recorded, Wasm};
use organism_harness::world::{Setup, World};
use organism_harness::{
    Blueprint, Calibration, Circuit, Columns, Conditions, Intervention, ModelFiles, Organism, Plan,
    run_block,
};
use organism_kernel::{Fingerprint, Hasher, Stream};

use crate::blocks::BlockRange;
use crate::experiment::Experiment;
use crate::schedule::Slot;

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

/// One of the experiment's own lesions or activations, and where it applies.
struct Scheduled {
    intervention: Intervention,
    situations: Vec<String>,
    blocks: Option<BlockRange>,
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
    circuit: Option<Circuit>,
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
        let setup = Setup { files, situations, parameters, motor_steps: self.motor.steps };
        (self.body.kind().build)(&setup).with_context(|| format!("the body {}", self.body.model))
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
        experiment.check()?;
        let world = experiment.world(&files)?;
        let (columns, mut circuit) = (world.columns().clone(), None);
        let controller: Box<dyn Controller> = match &mind {
            Mind::Connectome(connectome, calibration) => {
                let blueprint = experiment.blueprint(&columns);
                let made = Circuit::new(
                    experiment.arithmetic,
                    blueprint,
                    Arc::clone(connectome),
                    calibration.clone(),
                )?;
                circuit.insert(made).brain()?
            }
            Mind::Process { command, timeout } => Box::new(Process::new(command, *timeout)),
            Mind::Wasm(bytes) => {
                Box::new(Wasm::new(bytes, &columns).context("the WebAssembly controller")?)
            }
            Mind::Absent => Box::new(Recorded(Vec::new().into_iter())),
        };
        let scheduled = schedule_interventions(&experiment, circuit.as_ref())?;
        Ok(Self {
            parts: Parts { experiment, columns, files, mind, provenance },
            circuit,
            fresh: Organism::new(world, controller),
            scheduled,
            fingerprint: OnceLock::new(),
        })
    }

    /// The connectome controller's constant half, unless the controller is an outside one.
    pub fn circuit(&self) -> Option<&Circuit> {
        self.circuit.as_ref()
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
        let record = run_block(&mut organism, &plan, None)
            .context("block 1, tried with the motors nearly still")?;
        Ok(record.trajectory)
    }

    /// The plan of one of the run's blocks.
    pub fn plan(&self, block: u64) -> Result<Plan> {
        self.plan_drawn(self.experiment.seed, self.experiment.drawn_as(block), block)
    }

    /// A plan with the scene and noise of `seed` and `drawn`, under the lesions and activations
    /// that the experiment has at `block`.
    pub fn plan_drawn(&self, seed: u64, drawn: Slot, block: u64) -> Result<Plan> {
        let mut conditions = Conditions { seed, draw: drawn.block, ..Conditions::default() };
        for Scheduled { intervention, situations, blocks } in &self.scheduled {
            let here =
                situations.is_empty() || situations.iter().any(|name| name == drawn.situation);
            if here && blocks.is_none_or(|range| range.blocks().contains(&block)) {
                intervention.apply(&mut conditions);
            }
        }
        Ok(Plan {
            steps: self.experiment.steps_per_block,
            situation: self.experiment.playable(drawn.situation)?.clone(),
            even_cycle: drawn.cycle.is_multiple_of(2),
            conditions,
        })
    }
}

fn schedule_interventions(
    experiment: &Experiment,
    circuit: Option<&Circuit>,
) -> Result<Vec<Scheduled>> {
    let Experiment { lesions, activations, organs, seed, .. } = experiment;
    let Some(circuit) = circuit else {
        ensure!(
            lesions.is_empty() && activations.is_empty(),
            "lesions and activations need the connectome controller"
        );
        return Ok(Vec::new());
    };
    for (name, organ) in organs {
        circuit.signal_places(&organ.senses).with_context(|| format!("organs.{name}"))?;
    }
    let lesions = lesions.iter().map(|lesion| {
        let mut organ = lesion.organ.as_ref().map(|name| organs[name].clone()).unwrap_or_default();
        organ.cells.extend(lesion.cells.clone());
        let cut = Intervention::cut(&organ, circuit).context("lesions")?;
        ensure!(
            lesion.fraction == 1.0 || cut.is_only_cells(),
            "lesions: a fraction needs an organ that is only cells"
        );
        let intervention = cut.graded(lesion.fraction, *seed);
        Ok(Scheduled { intervention, situations: lesion.situations.clone(), blocks: lesion.blocks })
    });
    let activations = activations.iter().map(|activation| {
        let intervention = Intervention::activate(
            &activation.cells,
            activation.rate_hz,
            &circuit.connectome.neurons,
        )?;
        Ok(Scheduled {
            intervention,
            situations: activation.situations.clone(),
            blocks: activation.blocks,
        })
    });
    lesions.chain(activations).collect()
}

//! An experiment made ready to run: it plans blocks and makes fresh organisms, for any thread.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use organism_core::Conditions;
use organism_network::connectome::Connectome;
use organism_network::{Fingerprint, Stream};
use organism_scenarios::{BlockRange, Experiment, Organ, Scene, Slot};

use crate::block::{Organism, Plan, run_block};
use crate::body::{Body, CartPole, Columns, Model, ModelFiles, MujocoBody};
use crate::calibration::Calibration;
use crate::circuit::Circuit;
use crate::controller::{Controller, Module, Process, Recorded};
use crate::intervention::Intervention;

/// What is to control the body.
pub enum Mind {
    /// With a run's stored calibration, if there is one.
    Connectome(Arc<Connectome>, Option<Calibration>),
    Process {
        command: String,
        timeout: Duration,
    },
    Wasm(Vec<u8>),
    /// An outside process that is not at hand. The caller supplies each block's stored actions.
    Absent,
}

enum Controllers {
    Connectome(Circuit),
    Process { command: String, timeout: Duration },
    Wasm(Module),
    Absent,
}

/// One of the experiment's own lesions or activations, and where it applies.
struct Scheduled {
    intervention: Intervention,
    situations: Vec<String>,
    blocks: Option<BlockRange>,
}

pub struct Rig {
    pub experiment: Experiment,
    pub columns: Columns,
    /// `None` for the cart-pole.
    pub model: Option<Arc<Model>>,
    controllers: Controllers,
    scheduled: Vec<Scheduled>,
}

impl Rig {
    /// `files` is the body's model, which the cart-pole does without.
    pub fn new(experiment: Experiment, files: Option<ModelFiles>, mind: Mind) -> Result<Self> {
        let model = files.map(|files| Model::new(files, &experiment).map(Arc::new));
        let model =
            model.transpose().with_context(|| format!("the body {}", experiment.body.model))?;
        let columns = body(&experiment, model.as_ref())?.columns().clone();
        let controllers = match (mind, &model) {
            (Mind::Connectome(connectome, calibration), Some(model)) => {
                Controllers::Connectome(Circuit::new(&experiment, connectome, model, calibration)?)
            }
            (Mind::Connectome(..), None) => bail!("the cart-pole needs --controller"),
            (Mind::Process { command, timeout }, _) => Controllers::Process { command, timeout },
            (Mind::Wasm(bytes), _) => Controllers::Wasm(
                Module::new(&bytes, &columns).context("the WebAssembly controller")?,
            ),
            (Mind::Absent, _) => Controllers::Absent,
        };
        let mut rig = Self { experiment, columns, model, controllers, scheduled: Vec::new() };
        rig.scheduled = rig.resolve_interventions()?;
        Ok(rig)
    }

    fn resolve_interventions(&self) -> Result<Vec<Scheduled>> {
        let Experiment { lesions, activations, organs, seed, .. } = &self.experiment;
        let Some(circuit) = self.circuit() else {
            ensure!(
                lesions.is_empty() && activations.is_empty(),
                "lesions and activations need the connectome controller"
            );
            return Ok(Vec::new());
        };
        let neurons = &circuit.connectome.neurons;
        let lesions = lesions.iter().map(|lesion| {
            let mut organ: Organ = lesion
                .organ
                .as_ref()
                .and_then(|name| organs.get(name))
                .cloned()
                .unwrap_or_default();
            organ.cells.0.extend(lesion.cells.0.clone());
            let cut = Intervention::cut(&organ, neurons).context("lesions")?;
            ensure!(
                lesion.fraction == 1.0 || cut.is_only_cells(),
                "lesions: a fraction needs an organ that is only cells"
            );
            let intervention = cut.graded(lesion.fraction, *seed);
            Ok(Scheduled {
                intervention,
                situations: lesion.situations.clone(),
                blocks: lesion.blocks,
            })
        });
        let activations = activations.iter().map(|activation| {
            let intervention =
                Intervention::activate(&activation.cells, activation.rate_hz, neurons)?;
            Ok(Scheduled {
                intervention,
                situations: activation.situations.clone(),
                blocks: activation.blocks,
            })
        });
        lesions.chain(activations).collect()
    }

    pub fn circuit(&self) -> Option<&Circuit> {
        match &self.controllers {
            Controllers::Connectome(circuit) => Some(circuit),
            _ => None,
        }
    }

    pub fn module(&self) -> Option<&Module> {
        match &self.controllers {
            Controllers::Wasm(module) => Some(module),
            _ => None,
        }
    }

    /// The command of the outside process, if that is the controller.
    pub fn command(&self) -> Option<&str> {
        match &self.controllers {
            Controllers::Process { command, .. } => Some(command),
            _ => None,
        }
    }

    /// Whether blocks can be run only from stored actions.
    pub fn controller_is_absent(&self) -> bool {
        matches!(self.controllers, Controllers::Absent)
    }

    pub fn controller(&self) -> Box<dyn Controller> {
        match &self.controllers {
            Controllers::Connectome(circuit) => circuit.brain(),
            Controllers::Process { command, timeout } => Box::new(Process::new(command, *timeout)),
            Controllers::Wasm(module) => Box::new(module.controller()),
            Controllers::Absent => Box::new(Recorded(Vec::new().into_iter())),
        }
    }

    pub fn organism(&self) -> Result<Organism> {
        Ok(Organism {
            body: body(&self.experiment, self.model.as_ref())?,
            controller: self.controller(),
        })
    }

    /// Of the body's motion under a second of small, seeded actions. Machines that agree on it
    /// round alike; no controller takes part.
    pub fn physics_fingerprint(&self) -> Result<Fingerprint> {
        let plan = Plan { steps: 50.min(self.experiment.steps_per_block), ..self.plan(1)? };
        let mut noise = Stream::new(0, 0, "physics");
        let count = plan.steps as usize * self.columns.action.len();
        let actions: Vec<f64> = (0..count).map(|_| 0.2 * noise.unit() - 0.1).collect();
        let mut organism =
            Organism { controller: Box::new(Recorded(actions.into_iter())), ..self.organism()? };
        Ok(run_block(&mut organism, &plan, None)
            .context("block 1, tried with the motors nearly still")?
            .trajectory)
    }

    /// The plan of one of the run's blocks.
    pub fn plan(&self, block: u64) -> Result<Plan> {
        self.plan_drawn(self.experiment.seed, self.experiment.drawn_as(block), block)
    }

    /// A plan with the scene and noise of `seed` and `drawn`, under the lesions and activations
    /// that the experiment has at `block`.
    pub fn plan_drawn(&self, seed: u64, drawn: Slot, block: u64) -> Result<Plan> {
        let stream = |name: &str| Stream::new(seed, drawn.block, name);
        let situation = self.experiment.situation(drawn.situation)?;
        let even_cycle = drawn.cycle.is_multiple_of(2);
        let scene = Scene::draw(situation, &self.experiment.cartpole, even_cycle, |name| {
            stream(name).unit()
        });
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
            scene,
            jitter: stream("jitter"),
            conditions,
        })
    }
}

fn body(experiment: &Experiment, model: Option<&Arc<Model>>) -> Result<Box<dyn Body>> {
    Ok(match model {
        Some(model) => Box::new(MujocoBody::new(model)?),
        None => Box::new(CartPole::new(&experiment.cartpole)),
    })
}

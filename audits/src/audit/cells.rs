//! Running an audit's cells.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use organism_harness::{
    Detail, Intervention, Mind, Organism, Plan, Rig, Trace, rewired, run_block,
};
use organism_network::connectome::{Connectome, Key};
use organism_network::{Fingerprint, State, Stream};
use organism_scenarios::{DeadPathways, Rewiring, Slot};
use serde::{Deserialize, Serialize};

use super::design::{ActiveTypes, Condition, Design, circuit, resolve};
use crate::replay::Replay;
use crate::workers::{self, Progress};

/// One block of an audit.
#[derive(Clone, Debug)]
pub struct Cell<'a> {
    pub condition: Arc<Condition>,
    pub situation: &'a str,
    pub checkpoint: u64,
    /// From 1. Cells with the same seed and situation share scene and noise.
    pub seed: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    pub reward: f64,
    pub success: u8,
    pub action_sha256: Fingerprint,
    pub trajectory_sha256: Fingerprint,
}

/// What the cells of one audit share: the wiring, the checkpoints and the organs' cells.
pub struct Bench<'a> {
    rig: &'a Rig,
    connectome: &'a Arc<Connectome>,
    design: &'a Design,
    states: BTreeMap<u64, State>,
    /// By organ: cut, and activated if the audit does that.
    organs: BTreeMap<String, Intervention>,
}

impl<'a> Bench<'a> {
    pub fn new(replay: &Replay<'a>, design: &'a Design) -> Result<Self> {
        let rig = replay.rig;
        let connectome = &circuit(rig)?.connectome;
        let state = |&(block, chain): &(u64, Fingerprint)| {
            let own = if block == 0 { replay.run.chain_start() } else { replay.row(block)?.chain };
            ensure!(own == chain, "this audit was made of another run");
            Ok((block, replay.state(block)?))
        };
        let mut organs = BTreeMap::new();
        for condition in &design.conditions {
            if let Condition::Lesion { organ, activate_hz, .. } = condition {
                organs.insert(organ.clone(), resolve(rig, organ, *activate_hz)?);
            }
        }
        for selector in design.active_types.values().flatten().collect::<BTreeSet<_>>() {
            organs.insert(selector.clone(), resolve(rig, selector, None)?);
        }
        Ok(Self {
            rig,
            connectome,
            design,
            states: design.checkpoints.iter().map(state).collect::<Result<_>>()?,
            organs,
        })
    }

    /// Runs numbered cells in parallel, and hands each result to `take`.
    pub(super) fn measure(
        &self,
        cells: &[(usize, Cell)],
        take: impl Fn(usize, &Measured) -> Result<()> + Sync,
    ) -> Result<()> {
        // Only one null network is in memory at a time.
        let mut by_network: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for numbered in cells {
            let null =
                null_of(&numbered.1).map(|keeping| (keeping == Rewiring::Degrees, numbered.1.seed));
            by_network.entry(null).or_default().push(numbered);
        }
        for cells in by_network.values() {
            let null = self.null_rig(&cells[0].1)?;
            let rig = null.as_ref().unwrap_or(self.rig);
            workers::with_state(
                cells,
                || rig.organism(),
                |organism, (at, cell)| take(*at, &self.run(rig, organism, cell, None)?),
            )?;
        }
        Ok(())
    }

    /// One cell, step by step.
    pub fn trace(&self, cell: &Cell) -> Result<(Measured, Trace)> {
        let null = self.null_rig(cell)?;
        let rig = null.as_ref().unwrap_or(self.rig);
        let mut trace = Trace::new(&rig.columns, Detail::Everything);
        Ok((self.run(rig, &mut rig.organism()?, cell, Some(&mut trace))?, trace))
    }

    /// Runs the intact cells. Gives their results, and by situation the types that fired in them.
    pub(super) fn find_active_types(
        &self,
        progress: Progress,
    ) -> Result<(Vec<Measured>, ActiveTypes)> {
        let neurons = &self.connectome.neurons;
        let mut cells = self.design.cells();
        cells.retain(|cell| *cell.condition == Condition::Intact);
        let found = workers::in_order(&cells, |cell| {
            let (measured, trace) = self.trace(cell)?;
            let mut fired = vec![false; neurons.names(Key::Type).len()];
            let spikes = trace.activity.iter().flat_map(|step| &step.spikes);
            spikes.for_each(|spike| fired[neurons.code(Key::Type, spike.1) as usize] = true);
            progress(cells.len() as u64);
            Ok((measured, fired))
        })?;
        let types = |situation: &String| {
            let own: Vec<_> =
                cells.iter().zip(&found).filter(|(cell, _)| cell.situation == situation).collect();
            let active = |(code, name): &(usize, &String)| {
                !name.is_empty() && own.iter().any(|(_, found)| found.1[*code])
            };
            let names = neurons.names(Key::Type).iter().enumerate().filter(active);
            (situation.clone(), names.map(|(_, name)| format!("type={name}")).collect())
        };
        let active = self.design.situations.iter().map(types).collect();
        Ok((found.into_iter().map(|found| found.0).collect(), active))
    }

    fn run(
        &self,
        rig: &Rig,
        organism: &mut Organism,
        cell: &Cell,
        trace: Option<&mut Trace>,
    ) -> Result<Measured> {
        organism.controller = rig.controller();
        organism.controller.load(&self.states[&cell.checkpoint])?;
        let record = run_block(organism, &self.plan(rig, cell)?, trace).with_context(|| {
            format!("{} in {}, seed {}", cell.condition.label(), cell.situation, cell.seed)
        })?;
        Ok(Measured {
            reward: record.reward,
            success: record.outcome.success.into(),
            action_sha256: record.actions,
            trajectory_sha256: record.trajectory,
        })
    }

    /// Scenes and noise are the audit's own: none is a block of the run.
    fn seed(&self, cell: &Cell) -> u64 {
        Stream::new(self.rig.experiment.seed, cell.seed.into(), "audit").bits()
    }

    fn plan(&self, rig: &Rig, cell: &Cell) -> Result<Plan> {
        // Seeds count as cycles, so that a turn goes left and right in turn.
        let slot = Slot { block: 0, cycle: cell.seed.into(), slot: 1, situation: cell.situation };
        let (seed, neurons) = (self.seed(cell), self.connectome.neurons.len() as u32);
        let mut plan =
            Plan { steps: self.design.steps, ..rig.plan_drawn(seed, slot, cell.checkpoint + 1)? };
        let organ = |name: &String| {
            self.organs.get(name).with_context(|| format!("the audit has no organ {name}"))
        };
        let everything = || (0..neurons).collect();
        let interventions = match &*cell.condition {
            Condition::Intact | Condition::Rewired { .. } => Vec::new(),
            Condition::Lesion { organ: name, fraction, .. } => {
                vec![organ(name)?.graded(*fraction, seed)]
            }
            Condition::Combination { organs } => {
                organs.iter().map(|name| organ(name).cloned()).collect::<Result<_>>()?
            }
            Condition::NoBrain => vec![Intervention::silence(everything())],
            Condition::RandomLesion { like, .. } => {
                let (like, mut all) = (organ(like)?, Intervention::silence(everything()));
                all.activation = like.activation.clone();
                vec![all.graded(like.cells.len() as f64 / f64::from(neurons), seed)]
            }
        };
        interventions.iter().for_each(|intervention| intervention.apply(&mut plan.conditions));
        Ok(plan)
    }

    /// A null network is calibrated like the real one, and scored even if a pathway is dead.
    fn null_rig(&self, cell: &Cell) -> Result<Option<Rig>> {
        let null =
            null_of(cell).and_then(|keeping| rewired(self.connectome, keeping, self.seed(cell)));
        null.map(|connectome| {
            let mut experiment = self.rig.experiment.clone();
            experiment.wiring.dead_pathways = DeadPathways::Allow;
            let files = self.rig.model.as_ref().map(|model| model.files.clone());
            Rig::new(experiment, files, Mind::Connectome(Arc::new(connectome), None))
        })
        .transpose()
    }
}

fn null_of(cell: &Cell) -> Option<Rewiring> {
    match *cell.condition {
        Condition::Rewired { keeping } => Some(keeping),
        _ => None,
    }
}

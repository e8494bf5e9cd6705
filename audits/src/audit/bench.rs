//! Running an audit's trials.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use organism_base::{Context, Counter, Result, Watcher, ensure};
use organism_connectome::{Connectome, Key, Rewiring};
use organism_harness::{DeadPathways, Detail, Intervention, Organism, Plan, Trace, run_block};
use organism_kernel::{Fingerprint, State, Stream};
use organism_scenarios::{Mind, Rig, Slot};
use serde::{Deserialize, Serialize};

use super::design::{ActiveTypes, Condition, Design, Trial, circuit, resolve};
use crate::replay::Replay;
use crate::workers;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    pub reward: f64,
    pub success: u8,
    pub action_sha256: Fingerprint,
    pub trajectory_sha256: Fingerprint,
}

/// What the trials of one audit share: the wiring, the checkpoints and the organs' cells.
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

    /// Runs numbered trials in parallel, and hands each result to `take`.
    pub(super) fn measure(
        &self,
        trials: &[(usize, Trial)],
        take: impl Fn(usize, &Measured) -> Result<()> + Sync,
    ) -> Result<()> {
        // Only one null network is in memory at a time.
        let mut by_network: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for numbered in trials {
            let null =
                null_of(&numbered.1).map(|keeping| (keeping == Rewiring::Degrees, numbered.1.seed));
            by_network.entry(null).or_default().push(numbered);
        }
        for trials in by_network.values() {
            let null = self.null_rig(&trials[0].1)?;
            let rig = null.as_ref().unwrap_or(self.rig);
            workers::with_state(
                trials,
                || rig.organism(),
                |organism, (at, trial)| take(*at, &self.run(rig, organism, trial, None)?),
            )?;
        }
        Ok(())
    }

    /// One trial, step by step.
    pub fn trace(&self, trial: &Trial) -> Result<(Measured, Trace)> {
        let null = self.null_rig(trial)?;
        let rig = null.as_ref().unwrap_or(self.rig);
        let mut trace = Trace::new(&rig.columns, Detail::Everything);
        Ok((self.run(rig, &mut rig.organism()?, trial, Some(&mut trace))?, trace))
    }

    /// Runs the intact trials. Gives their results, and by situation the types that fired in them.
    pub(super) fn find_active_types(
        &self,
        watcher: &dyn Watcher,
    ) -> Result<(Vec<Measured>, ActiveTypes)> {
        let neurons = &self.connectome.neurons;
        let mut trials = self.design.trials();
        trials.retain(|trial| *trial.condition == Condition::Intact);
        let counter = Counter::new(watcher, "blocks", trials.len() as u64);
        let found = workers::in_order(&trials, |trial| {
            let (measured, trace) = self.trace(trial)?;
            let mut fired = vec![false; neurons.names(Key::Type).len()];
            let spikes = trace.activity.iter().flat_map(|step| &step.spikes);
            spikes.for_each(|spike| fired[neurons.code(Key::Type, spike.1) as usize] = true);
            counter.tick()?;
            Ok((measured, fired))
        })?;
        let types = |situation: &String| {
            let own: Vec<_> = trials
                .iter()
                .zip(&found)
                .filter(|(trial, _)| trial.situation == situation)
                .collect();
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
        trial: &Trial,
        trace: Option<&mut Trace>,
    ) -> Result<Measured> {
        organism.controller = rig.controller()?;
        organism.controller.load(&self.states[&trial.checkpoint])?;
        let record = run_block(organism, &self.plan(rig, trial)?, trace).with_context(|| {
            format!("{} in {}, seed {}", trial.condition.label(), trial.situation, trial.seed)
        })?;
        Ok(Measured {
            reward: record.reward,
            success: record.outcome.success.into(),
            action_sha256: record.actions,
            trajectory_sha256: record.trajectory,
        })
    }

    /// Scenes and noise are the audit's own: none is a block of the run.
    fn seed(&self, trial: &Trial) -> u64 {
        Stream::new(self.rig.experiment.seed, trial.seed.into(), "audit").bits()
    }

    fn plan(&self, rig: &Rig, trial: &Trial) -> Result<Plan> {
        // Seeds count as cycles, so that a turn goes left and right in turn.
        let slot = Slot { block: 0, cycle: trial.seed.into(), slot: 1, situation: trial.situation };
        let (seed, neurons) = (self.seed(trial), self.connectome.neurons.len() as u32);
        let mut plan =
            Plan { steps: self.design.steps, ..rig.plan_drawn(seed, slot, trial.checkpoint + 1)? };
        let organ = |name: &String| {
            self.organs.get(name).with_context(|| format!("the audit has no organ {name}"))
        };
        let everything = || (0..neurons).collect();
        let interventions = match &*trial.condition {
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
    fn null_rig(&self, trial: &Trial) -> Result<Option<Rig>> {
        let null =
            null_of(trial).and_then(|keeping| self.connectome.rewired(keeping, self.seed(trial)));
        null.map(|connectome| {
            let mut experiment = self.rig.experiment.clone();
            experiment.wiring.dead_pathways = DeadPathways::Allow;
            Rig::new(
                experiment,
                self.rig.files.clone(),
                Mind::Connectome(Arc::new(connectome), None),
                self.rig.provenance.clone(),
            )
        })
        .transpose()
    }
}

fn null_of(trial: &Trial) -> Option<Rewiring> {
    match *trial.condition {
        Condition::Rewired { keeping } => Some(keeping),
        _ => None,
    }
}

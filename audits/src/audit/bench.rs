//! Running an audit's trials.

use std::collections::BTreeMap;
use std::sync::Arc;

use organism_base::{Context, Counter, Result, Watcher, ensure};
use organism_connectome::{Connectome, Key, Rewiring};
use organism_harness::{
    DeadPathways, Detail, Effect, Intervention, Meter, Onlooker, Organism, Pieces, Plan, Target,
    Timing, Trace, graded,
};
use organism_kernel::{Fingerprint, State, Stream};
use organism_scenarios::{Mind, Rig, Slot, noise_of};

use super::design::{ActiveTypes, Condition, Design, Touched, Trial};
use super::request::{circuit, organ};
use crate::replay::Replay;
use crate::study::Take;
use crate::study::trial::Measured;
use crate::workers;

/// What the trials of one audit share: the wiring, the checkpoints and the organs' cells.
pub struct Bench<'a> {
    rig: &'a Rig,
    connectome: &'a Arc<Connectome>,
    design: &'a Design,
    states: BTreeMap<u64, State>,
    /// By organ: cut, and activated if the audit does that.
    organs: BTreeMap<String, Intervention>,
    meter: Meter,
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
        let (scope, manner) = (circuit(rig)?.scope(), design.manner);
        let timing = manner.when.timing(rig.experiment.seconds(design.steps))?;
        let resolve = |name: &String, rate_hz: Option<f64>| {
            let organ = organ(rig, name)?;
            let activate = |rate_hz| Effect::Activate {
                rate_hz,
                mode: manner.mode,
                noise: noise_of(&organ.cells),
            };
            let intervention = Intervention {
                target: scope.target(&organ)?,
                effect: rate_hz.map_or(Effect::Scale(manner.scale), activate),
                timing,
            };
            rig.experiment
                .check_effect(&intervention, scope)
                .with_context(|| format!("{name:.80}"))
                .map(|()| intervention)
        };
        let lesions = design.conditions.iter().filter_map(|condition| match condition {
            Condition::Lesion { organ, activate_hz, .. } => Some((organ, *activate_hz)),
            _ => None,
        });
        let named: BTreeMap<_, _> = lesions
            .chain(design.active_types.values().flatten().map(|selector| (selector, None)))
            .collect();
        let organs = named
            .into_iter()
            .map(|(name, rate_hz)| Ok((name.clone(), resolve(name, rate_hz)?)))
            .collect::<Result<_>>()?;
        Ok(Self {
            rig,
            connectome,
            design,
            states: design.checkpoints.iter().map(state).collect::<Result<_>>()?,
            organs,
            meter: rig.meter(&design.measures, design.window, design.steps)?,
        })
    }

    /// Runs the trials of these numbers in parallel, and hands each result to `take`.
    pub(super) fn measure(&self, numbers: &[usize], take: Take) -> Result<()> {
        let all = self.design.trials();
        // Only one null network is in memory at a time.
        let mut by_network: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for numbered in numbers.iter().map(|&at| (at, &all[at])) {
            let null =
                null_of(numbered.1).map(|keeping| (keeping == Rewiring::Degrees, numbered.1.seed));
            by_network.entry(null).or_default().push(numbered);
        }
        for trials in by_network.values() {
            let null = self.null_rig(trials[0].1)?;
            let rig = null.as_ref().unwrap_or(self.rig);
            workers::with_state(
                trials,
                || rig.organism(),
                |organism, (at, trial)| take(*at, &self.run(rig, organism, trial, &mut ())?),
            )?;
        }
        Ok(())
    }

    /// One trial, at as many steps as can be drawn.
    pub fn trace(&self, trial: &Trial) -> Result<(Measured, Trace)> {
        let null = self.null_rig(trial)?;
        let rig = null.as_ref().unwrap_or(self.rig);
        let mut trace = Trace::new(&rig.columns, Detail::overview(self.design.steps));
        Ok((self.run(rig, &mut rig.organism()?, trial, &mut trace)?, trace))
    }

    /// What each condition touches.
    pub(super) fn touched(&self) -> Result<BTreeMap<String, Touched>> {
        let (scope, mut all) = (circuit(self.rig)?.scope(), BTreeMap::new());
        let mut trials = self.design.trials();
        trials.retain(|trial| trial.checkpoint == self.design.checkpoints[0].0);
        let mut seen = std::collections::BTreeSet::new();
        for trial in trials.iter().filter(|trial| seen.insert((trial.condition.key(), trial.seed)))
        {
            let most: &mut Touched = all.entry(trial.condition.key()).or_default();
            if let [Intervention { target, .. }] = &self.interventions(trial)?[..] {
                most.cells = target.cells.len();
                most.port_cells = most
                    .port_cells
                    .max(target.cells.iter().filter(|&&cell| scope.ports.contains(cell)).count());
                most.connections = scope.connections(target);
            }
        }
        Ok(all)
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
            let mut fired = vec![false; neurons.names(Key::Type).len()];
            let mut watch = Pieces::new(
                &self.rig.columns,
                Detail::Everything,
                self.design.steps,
                |piece: &Trace| {
                    let spikes = piece.activity.iter().flat_map(|step| &step.spikes);
                    spikes
                        .for_each(|spike| fired[neurons.code(Key::Type, spike.1) as usize] = true);
                    Ok(())
                },
            );
            let measured = self.run(self.rig, &mut self.rig.organism()?, trial, &mut watch)?;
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
        onlooker: &mut dyn Onlooker,
    ) -> Result<Measured> {
        organism.controller = rig.controller()?;
        organism.load(&self.states[&trial.checkpoint])?;
        Measured::take(organism, &self.plan(rig, trial)?, &self.meter, onlooker).with_context(
            || {
                format!(
                    "{:.80} in {}, seed {}",
                    trial.condition.label(),
                    trial.situation,
                    trial.seed
                )
            },
        )
    }

    /// Scenes and noise are the audit's own: none is a block of the run.
    fn seed(&self, trial: &Trial) -> u64 {
        Stream::new(self.rig.seed(), trial.seed.into(), "audit").bits()
    }

    fn plan(&self, rig: &Rig, trial: &Trial) -> Result<Plan> {
        // Seeds count as cycles, so that a turn goes left and right in turn.
        let slot = Slot { block: 0, cycle: trial.seed.into(), slot: 1, situation: trial.situation };
        let mut plan = Plan {
            steps: self.design.steps,
            ..rig.plan_drawn(self.seed(trial), slot, trial.checkpoint + 1)?
        };
        plan.conditions.interventions.extend(self.interventions(trial)?);
        Ok(plan)
    }

    fn interventions(&self, trial: &Trial) -> Result<Vec<Intervention>> {
        let (seed, neurons) = (self.seed(trial), self.connectome.neurons.len() as u32);
        let organ = |name: &String| {
            self.organs.get(name).with_context(|| format!("the audit has no organ {name}"))
        };
        let everything = || Target::of_cells((0..neurons).collect());
        Ok(match &*trial.condition {
            Condition::Intact | Condition::Rewired { .. } => Vec::new(),
            Condition::Lesion { organ: name, fraction, .. } => {
                let whole = organ(name)?;
                vec![Intervention {
                    target: graded(&whole.target, *fraction, seed),
                    ..whole.clone()
                }]
            }
            Condition::Combination { organs } => {
                organs.iter().map(|name| organ(name).cloned()).collect::<Result<_>>()?
            }
            Condition::NoBrain => vec![Intervention {
                target: everything(),
                effect: Effect::Scale(0.0),
                timing: Timing::default(),
            }],
            Condition::RandomLesion { like, .. } => {
                let like = organ(like)?;
                let share = like.target.cells.len() as f64 / f64::from(neurons);
                vec![Intervention { target: graded(&everything(), share, seed), ..like.clone() }]
            }
        })
    }

    /// A null network is calibrated like the real one, and scored even if a pathway is dead.
    fn null_rig(&self, trial: &Trial) -> Result<Option<Rig>> {
        let null =
            null_of(trial).and_then(|keeping| self.connectome.rewired(keeping, self.seed(trial)));
        null.map(|connectome| {
            let mut experiment = self.rig.experiment.clone();
            experiment.wiring.dead_pathways = DeadPathways::Allow;
            // It is made from the animal's own network, which has had its variation.
            experiment.animal.variation = 0.0;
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

//! Running an audit's trials.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use organism_base::{Context, Counter, Result, Watcher, ensure};
use organism_connectome::{Key, Rewiring};
use organism_harness::world::Playback;
use organism_harness::{
    BODY_SECTION, DeadPathways, Detail, Meter, Onlooker, Organism, Plan, SpikeCounts, Target,
    Trace, run_block,
};
use organism_kernel::{Fingerprint, State, Stream};
use organism_scenarios::{Mind, Rig, Slot};

use super::condition::Condition;
use super::design::{ActiveTypes, Design, Touched, Trial};
use super::request::circuit;
use super::targets::Targets;
use crate::replay::Replay;
use crate::study::Take;
use crate::study::trial::Measured;
use crate::workers;

/// What the trials of one audit share: the wiring, the checkpoints and the organs' cells.
pub struct Bench<'a> {
    rig: &'a Rig,
    design: &'a Design,
    states: BTreeMap<u64, State>,
    targets: Targets<'a>,
    meter: Meter,
    /// For an open loop: the intact trials' observations, by situation, checkpoint and seed.
    senses: Mutex<BTreeMap<(String, u64, u32), Vec<f64>>>,
}

/// Whose brain a trial runs on. The default is the run's own.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Subject {
    animal: Option<u32>,
    /// Whether the null network keeps only degrees, and the seed that draws it.
    null: Option<(bool, u32)>,
    chosen_again: bool,
}

impl<'a> Bench<'a> {
    pub fn new(replay: &Replay<'a>, design: &'a Design) -> Result<Self> {
        let rig = replay.rig;
        let state = |&(block, chain): &(u64, Fingerprint)| {
            let own = if block == 0 { replay.run.chain_start() } else { replay.row(block)?.chain };
            ensure!(own == chain, "this audit was made of another run");
            // A trial's body comes from its own lead-in, and not from whatever block came last.
            let mut state = replay.state(block)?;
            state.sections.remove(BODY_SECTION);
            Ok((block, state))
        };
        Ok(Self {
            rig,
            design,
            targets: Targets::new(rig, design)?,
            states: design.checkpoints.iter().map(state).collect::<Result<_>>()?,
            meter: rig.meter(&design.gauges, design.window, design.steps)?,
            senses: Mutex::default(),
        })
    }

    /// Runs the trials of these numbers in parallel, and hands each result to `take`.
    pub(super) fn measure(&self, numbers: &[usize], take: Take) -> Result<()> {
        let all = self.design.trials();
        let due = numbers.iter().map(|&at| (at, &all[at]));
        self.each(due, |rig, organism, at, trial| {
            take(at, &self.run(rig, organism, trial, &mut ())?)
        })
        .map(drop)
    }

    /// The results of the intact trials' scenes under another condition.
    pub(crate) fn try_out(&self, condition: Condition) -> Result<Vec<Measured>> {
        let (condition, intact) = (Arc::new(condition), self.intact_trials());
        let trials: Vec<Trial> = intact
            .into_iter()
            .map(|trial| Trial { condition: Arc::clone(&condition), ..trial })
            .collect();
        self.each(trials.iter().enumerate(), |rig, organism, _, trial| {
            self.run(rig, organism, trial, &mut ())
        })
    }

    /// One trial, at as many steps as can be drawn.
    pub fn trace(&self, trial: &Trial) -> Result<(Measured, Trace)> {
        let traced = self.each([(0, trial)], |rig, organism, _, trial| {
            let mut trace = Trace::new(&rig.columns, Detail::overview(self.design.steps));
            Ok((self.run(rig, organism, trial, &mut trace)?, trace))
        });
        Ok(traced?.remove(0))
    }

    /// Runs the intact trials, and gives what `make` makes of each one's spikes, counted by neuron.
    pub(crate) fn watch_intact<R: Send>(
        &self,
        watcher: &dyn Watcher,
        make: impl Fn(&Trial, Vec<u32>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let trials = self.intact_trials();
        let counter = Counter::new(watcher, "intact blocks", trials.len() as u64);
        self.each(trials.iter().enumerate(), |rig, organism, _, trial| {
            let made = make(trial, self.count_spikes(rig, organism, trial)?)?;
            counter.tick().map(|()| made)
        })
    }

    /// By situation, the types that fire in the intact trials.
    pub(super) fn find_active_types(&self, watcher: &dyn Watcher) -> Result<ActiveTypes> {
        let neurons = &self.targets.scope.connectome.neurons;
        let found = self.watch_intact(watcher, |trial, counts| {
            let fired = counts.iter().zip(0..).filter(|(count, _)| **count > 0);
            Ok((
                trial.situation.to_owned(),
                fired.map(|(_, cell)| neurons.label(Key::Type, cell)).collect::<BTreeSet<_>>(),
            ))
        })?;
        let types = |situation: &String| {
            let names: BTreeSet<&str> = found
                .iter()
                .filter(|own| own.0 == *situation)
                .flat_map(|own| &own.1)
                .copied()
                .collect();
            (
                situation.clone(),
                names
                    .into_iter()
                    .filter(|name| !name.is_empty())
                    .map(|name| format!("type={name}"))
                    .collect(),
            )
        };
        Ok(self.design.situations.iter().map(types).collect())
    }

    /// What each condition touches.
    pub(super) fn touched(&self, watcher: &dyn Watcher) -> Result<BTreeMap<String, Touched>> {
        let touched = |condition: &Condition, trial: &Trial, counts: &[u32]| {
            let interventions = self.targets.of(condition, self.seed(trial), counts)?;
            Ok((
                condition.key(),
                interventions.first().map(|first| self.describe(&first.target)).unwrap_or_default(),
            ))
        };
        let is_matched = |condition: &Condition| matches!(condition, Condition::Matched { .. });
        let (mut trials, mut seen) = (self.design.trials(), BTreeSet::new());
        // Only a share of an organ differs from seed to seed.
        let draw = |trial: &Trial| {
            (trial.condition.key(), (trial.condition.dose().0 != 1.0).then_some(trial.seed))
        };
        trials.retain(|trial| !is_matched(&trial.condition) && seen.insert(draw(trial)));
        let mut found = trials
            .iter()
            .map(|trial| touched(&trial.condition, trial, &[]))
            .collect::<Result<Vec<_>>>()?;
        let matched: Vec<_> =
            self.design.conditions.iter().filter(|condition| is_matched(condition)).collect();
        if !matched.is_empty() {
            let of_trial = |trial: &Trial, counts: Vec<u32>| {
                matched
                    .iter()
                    .map(|condition| touched(condition, trial, &counts))
                    .collect::<Result<Vec<_>>>()
            };
            found.extend(self.watch_intact(watcher, of_trial)?.into_iter().flatten());
        }
        found.sort_by_key(|(_, touched)| touched.port_cells);
        // Of a condition's draws, the last stays.
        Ok(found.into_iter().collect())
    }

    fn describe(&self, target: &Target) -> Touched {
        let scope = self.targets.scope;
        let parts = [
            ("senses", !target.signals.is_empty()),
            ("reward signal", target.reinforcement),
            ("motors", target.motors),
            ("network", target.network),
        ];
        Touched {
            cells: target.cells.len(),
            port_cells: target.cells.iter().filter(|&&cell| scope.ports.contains(cell)).count(),
            connections: scope.connections(target),
            also_cut: parts.into_iter().filter(|part| part.1).map(|part| part.0.into()).collect(),
        }
    }

    pub(crate) fn intact_trials(&self) -> Vec<Trial<'a>> {
        let mut trials = self.design.trials();
        trials.retain(|trial| *trial.condition == Condition::Intact);
        trials
    }

    /// Does `work` on numbered trials in parallel. Only one other subject is in memory at a time.
    fn each<'t, R: Send>(
        &self,
        trials: impl IntoIterator<Item = (usize, &'t Trial<'t>)>,
        work: impl Fn(&Rig, &mut Organism, usize, &Trial) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (mut by_subject, mut all) = (BTreeMap::<Subject, Vec<_>>::new(), Vec::new());
        trials.into_iter().for_each(|numbered| {
            by_subject.entry(self.subject(numbered.1)).or_default().push(numbered)
        });
        for (subject, trials) in by_subject {
            let other = (subject != Subject::default())
                .then(|| self.rig_of(&subject, trials[0].1))
                .transpose()?;
            let rig = other.as_ref().unwrap_or(self.rig);
            all.extend(workers::with_state(
                &trials,
                || rig.organism(),
                |organism, &(at, trial)| work(rig, organism, at, trial),
            )?);
        }
        Ok(all)
    }

    fn subject(&self, trial: &Trial) -> Subject {
        let keeping = match *trial.condition {
            Condition::Rewired { keeping } | Condition::ChosenAgain { keeping } => keeping,
            _ => Rewiring::None,
        };
        Subject {
            animal: self
                .design
                .animals
                .map(|_| (trial.seed - 1) / self.design.seeds_per_unit() + 1),
            null: (keeping != Rewiring::None).then_some((keeping == Rewiring::Degrees, trial.seed)),
            chosen_again: matches!(*trial.condition, Condition::ChosenAgain { .. }),
        }
    }

    /// It is calibrated as the run's own was, and scored even if a pathway is dead.
    fn rig_of(&self, subject: &Subject, trial: &Trial) -> Result<Rig> {
        let (mut experiment, circuit) = (self.rig.experiment.clone(), circuit(self.rig)?);
        let mut network = Arc::clone(&circuit.connectome);
        if let (Some(number), Mind::Connectome(species, _)) = (subject.animal, &self.rig.mind) {
            experiment.animal.number = number;
            network = experiment
                .animal
                .network(species, experiment.seed)
                .map_or_else(|| Arc::clone(species), Arc::new);
        }
        if let Some((only_degrees, _)) = subject.null {
            let keeping = if only_degrees { Rewiring::Degrees } else { Rewiring::SuperClasses };
            network = network.rewired(keeping, self.seed(trial)).map_or(network, Arc::new);
        }
        if subject.chosen_again {
            experiment.wiring = circuit.readouts_chosen_for(&network)?;
        }
        // The network has had its variation.
        (experiment.animal.variation, experiment.wiring.dead_pathways) = (0.0, DeadPathways::Allow);
        self.rig.beside(
            experiment,
            self.rig.files.clone(),
            Mind::Connectome(network, None),
            self.rig.provenance.clone(),
        )
    }

    fn run(
        &self,
        rig: &Rig,
        organism: &mut Organism,
        trial: &Trial,
        onlooker: &mut dyn Onlooker,
    ) -> Result<Measured> {
        let counts = match *trial.condition {
            Condition::Matched { .. } => self.count_spikes(rig, organism, trial)?,
            _ => Vec::new(),
        };
        let mut plan = self.plan(rig, trial)?;
        plan.conditions.interventions.extend(self.targets.of(
            &trial.condition,
            self.seed(trial),
            &counts,
        )?);
        let senses =
            self.design.open_loop.then(|| self.senses(rig, organism, trial)).transpose()?;
        self.lead_in(rig, organism, trial)?;
        match senses {
            Some(senses) => {
                let world = Box::new(Playback::new(&rig.columns, senses));
                self.block(
                    &mut Organism::new(world, organism.controller.copy()?),
                    trial,
                    &plan,
                    onlooker,
                )
            }
            None => self.block(organism, trial, &plan, onlooker),
        }
    }

    /// Takes up the checkpoint. If the situation continues, the blocks before it are lived, intact.
    fn lead_in(&self, rig: &Rig, organism: &mut Organism, trial: &Trial) -> Result<()> {
        organism.controller = rig.controller()?;
        organism.load(&self.states[&trial.checkpoint])?;
        for (situation, block) in rig.experiment.lead_in(trial.situation).into_iter().zip(1..) {
            let plan = self.plan_of(
                rig,
                trial,
                Slot { block, cycle: trial.seed.into(), slot: 1, situation },
            )?;
            run_block(organism, &plan, &mut ())?;
        }
        Ok(())
    }

    fn block(
        &self,
        organism: &mut Organism,
        trial: &Trial,
        plan: &Plan,
        onlooker: &mut dyn Onlooker,
    ) -> Result<Measured> {
        Measured::take(organism, plan, &self.meter, onlooker).with_context(|| {
            format!("{:.80} in {}, seed {}", trial.condition.label(), trial.situation, trial.seed)
        })
    }

    /// Of a trial's scene, with the organism intact.
    fn count_spikes(&self, rig: &Rig, organism: &mut Organism, trial: &Trial) -> Result<Vec<u32>> {
        let mut spikes = SpikeCounts::new(self.targets.scope.connectome.neurons.len());
        self.lead_in(rig, organism, trial)?;
        self.block(organism, trial, &self.plan(rig, trial)?, &mut spikes)?;
        Ok(spikes.counts)
    }

    /// The same for its observations.
    fn senses(&self, rig: &Rig, organism: &mut Organism, trial: &Trial) -> Result<Vec<f64>> {
        let (scene, known) = ((trial.situation.to_owned(), trial.checkpoint, trial.seed), || {
            self.senses.lock().unwrap_or_else(PoisonError::into_inner)
        });
        if let Some(senses) = known().get(&scene) {
            return Ok(senses.clone());
        }
        let mut trace = Trace::new(&rig.columns, Detail::Numbers);
        self.lead_in(rig, organism, trial)?;
        self.block(organism, trial, &self.plan(rig, trial)?, &mut trace)?;
        known().insert(scene, trace.all_observations.clone());
        Ok(trace.all_observations)
    }

    /// Scenes and noise are the audit's own: none is a block of the run.
    fn seed(&self, trial: &Trial) -> u64 {
        Stream::new(self.rig.seed(), trial.seed.into(), "audit").bits()
    }

    /// With only the experiment's own interventions.
    pub(crate) fn plan(&self, rig: &Rig, trial: &Trial) -> Result<Plan> {
        // Seeds count as cycles, so that a turn goes left and right in turn.
        let slot = Slot { block: 0, cycle: trial.seed.into(), slot: 1, situation: trial.situation };
        Ok(Plan { steps: self.design.steps, ..self.plan_of(rig, trial, slot)? })
    }

    fn plan_of(&self, rig: &Rig, trial: &Trial, slot: Slot) -> Result<Plan> {
        let mut plan = rig.plan_drawn(self.seed(trial), slot, trial.checkpoint + 1)?;
        plan.conditions.continues =
            plan.situation.continues && !rig.experiment.lead_in(trial.situation).is_empty();
        Ok(plan)
    }
}

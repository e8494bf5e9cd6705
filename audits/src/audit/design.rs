//! What an audit compares.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use organism_base::{Context, Result, ensure, suggest};
use organism_connectome::{Origin, Rewiring};
use organism_harness::{Circuit, Intervention, Organ};
use organism_kernel::{Fingerprint, MAX_RATE_HZ};
use organism_scenarios::Rig;
use serde::{Deserialize, Serialize};

use crate::replay::Replay;

const MAX_TRIALS: usize = 10_000_000;
const MAX_SHAPLEY_ORGANS: usize = 10;

/// What a user asks for. Empty lists and `None` mean the defaults.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub seeds: Option<u32>,
    pub steps: Option<u32>,
    /// Names of organs, or selectors.
    pub organs: Vec<String>,
    pub situations: Vec<String>,
    pub checkpoints: Vec<u64>,
    pub every_checkpoint: bool,
    pub fractions: Vec<f64>,
    pub activate_hz: Option<f64>,
    pub screen: bool,
    pub controls: bool,
    pub shapley: bool,
}

/// What is done to the organism in a trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Condition {
    Intact,
    /// The organ, or this fraction of its cells, is cut, or made to fire if there is a rate.
    Lesion {
        organ: String,
        fraction: f64,
        activate_hz: Option<f64>,
    },
    /// As many cells as the organ has, drawn anew for each seed.
    RandomLesion {
        like: String,
        activate_hz: Option<f64>,
    },
    /// Every neuron is silenced, which leaves the decoder and the gait.
    NoBrain,
    /// A fresh organism on a null network, drawn and calibrated anew for each seed.
    Rewired {
        keeping: Rewiring,
    },
    /// Several organs at once, for Shapley values.
    Combination {
        organs: Vec<String>,
    },
}

impl Condition {
    pub fn label(&self) -> String {
        match self {
            Self::Intact => "intact".into(),
            Self::Lesion { organ, .. } => organ.clone(),
            Self::RandomLesion { like, .. } => format!("random like {like}"),
            Self::NoBrain => "no brain".into(),
            Self::Rewired { keeping: Rewiring::SuperClasses } => "rewired by super-class".into(),
            Self::Rewired { .. } => "rewired".into(),
            Self::Combination { organs } => organs.join(" + "),
        }
    }

    /// The share of the organ's cells that it touches, and the rate at which it drives them.
    pub fn dose(&self) -> (f64, Option<f64>) {
        match *self {
            Self::Lesion { fraction, activate_hz, .. } => (fraction, activate_hz),
            Self::RandomLesion { activate_hz, .. } => (1.0, activate_hz),
            _ => (1.0, None),
        }
    }

    /// The condition in which just these organs are cut whole.
    pub fn cutting(organs: Vec<String>) -> Self {
        match &organs[..] {
            [] => Self::Intact,
            [organ] => Self::Lesion { organ: organ.clone(), fraction: 1.0, activate_hz: None },
            _ => Self::Combination { organs },
        }
    }
}

/// One block of an audit.
#[derive(Clone, Debug)]
pub struct Trial<'a> {
    pub condition: Arc<Condition>,
    pub situation: &'a str,
    pub checkpoint: u64,
    /// From 1. Trials with the same seed and situation share scene and noise.
    pub seed: u32,
}

/// By situation, the cell types that fire in it, as selectors.
pub type ActiveTypes = BTreeMap<String, Vec<String>>;

/// A request with its defaults filled in, and the comparisons that follow from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Design {
    /// `surrogate` or `tables`.
    pub connectome: String,
    /// Whether the experiment has lesions or activations of its own.
    pub altered: bool,
    pub seeds: u32,
    pub steps: u32,
    pub organs: Vec<String>,
    pub situations: Vec<String>,
    /// Each one's block, and the chain's value there, which ties the audit to the run.
    pub checkpoints: Vec<(u64, Fingerprint)>,
    pub shapley: bool,
    pub screen: bool,
    /// For every situation. The first is `Intact`.
    pub conditions: Vec<Condition>,
    /// For a screen.
    pub active_types: ActiveTypes,
}

pub fn circuit(rig: &Rig) -> Result<&Circuit> {
    rig.circuit()
        .context("an audit cuts parts of the connectome, and this run has an outside controller")
}

/// What cutting an organ of the experiment, or a selector's cells, comes to.
pub fn resolve(rig: &Rig, organ: &str, activate_hz: Option<f64>) -> Result<Intervention> {
    let circuit = circuit(rig)?;
    let (neurons, organs) = (&circuit.connectome.neurons, &rig.experiment.organs);
    let mut named = organs.get(organ).cloned();
    ensure!(
        named.is_some() || organ.contains('='),
        "there is no organ `{organ}` (cells take a selector, such as type={organ}){}",
        suggest(organ, organs.keys())
    );
    let named =
        named.get_or_insert_with(|| Organ { cells: vec![organ.into()], ..Default::default() });
    match activate_hz {
        Some(rate_hz) => Intervention::activate(&named.cells, rate_hz, neurons),
        None => Intervention::cut(named, circuit),
    }
}

fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}

/// Each name once. One that has commas is a list of names, unless it stands `whole`.
fn names(given: &[String], whole: impl Fn(&str) -> bool) -> Vec<String> {
    distinct(
        given
            .iter()
            .flat_map(|name| name.splitn(if whole(name) { 1 } else { usize::MAX }, ','))
            .map(String::from),
    )
}

impl Design {
    /// A screen's `active_types` are found afterwards, from its intact trials.
    pub fn new(replay: &Replay, request: &Request) -> Result<Self> {
        let (rig, experiment) = (replay.rig, &replay.rig.experiment);
        circuit(rig)?;
        let Request { activate_hz, .. } = *request;
        let fractions = if request.fractions.is_empty() {
            vec![1.0]
        } else {
            distinct(request.fractions.clone())
        };
        ensure!(
            fractions.iter().all(|share| (0.0..=1.0).contains(share)),
            "a fraction is from 0 to 1"
        );
        ensure!(
            activate_hz.is_none_or(|hz| (0.0..=MAX_RATE_HZ).contains(&hz)),
            "--activate takes 0 to {MAX_RATE_HZ} Hz"
        );
        let plain = fractions == [1.0] && activate_hz.is_none();
        ensure!(
            plain || !request.shapley && !request.screen,
            "--shapley and --screen cut whole organs; leave out --fraction and --activate"
        );

        let mut organs = names(&request.organs, |name| {
            name.contains('=') || experiment.organs.contains_key(name)
        });
        let can_grade = |organ: &str| {
            resolve(rig, organ, None).map(|cut| cut.is_only_cells() && !cut.cells.is_empty())
        };
        if organs.is_empty() && !request.screen {
            organs = experiment.organ_names().into_iter().cloned().collect();
            organs.retain(|organ| plain || can_grade(organ).unwrap_or(true));
        }
        let mut conditions = vec![Condition::Intact];
        for organ in &organs {
            ensure!(
                can_grade(organ)? || plain,
                "--fraction and --activate need an organ that is only cells, and {organ} is not; give a selector"
            );
            conditions.extend(fractions.iter().map(|&fraction| Condition::Lesion {
                organ: organ.clone(),
                fraction,
                activate_hz,
            }));
        }
        if request.controls {
            conditions.push(Condition::NoBrain);
            conditions.extend(
                [Rewiring::Degrees, Rewiring::SuperClasses]
                    .map(|keeping| Condition::Rewired { keeping }),
            );
            let has_cells =
                |organ: &&String| resolve(rig, organ, None).is_ok_and(|cut| !cut.cells.is_empty());
            conditions.extend(
                organs
                    .iter()
                    .filter(has_cells)
                    .map(|like| Condition::RandomLesion { like: like.clone(), activate_hz }),
            );
        }
        ensure!(
            conditions.len() > 1 || request.screen,
            "this experiment has no organs; name some cells with --organ"
        );
        let situations = match request.situations.is_empty() {
            true => experiment.scheduled_situations().into_iter().map(String::from).collect(),
            false => names(&request.situations, |name| experiment.situations.contains_key(name)),
        };
        situations.iter().try_for_each(|name| experiment.playable(name).map(drop))?;

        let mut design = Self {
            connectome: if replay.run.manifest.connectome == Some(Origin::Surrogate) {
                "surrogate"
            } else {
                "tables"
            }
            .into(),
            altered: !experiment.lesions.is_empty() || !experiment.activations.is_empty(),
            seeds: request.seeds.unwrap_or(10),
            steps: request.steps.unwrap_or(experiment.steps_per_block),
            checkpoints: checkpoints(replay, request)?,
            shapley: request.shapley,
            screen: request.screen,
            active_types: BTreeMap::new(),
            organs,
            situations,
            conditions,
        };
        design.check()?;
        if design.shapley {
            let combinations =
                design.combinations().filter(|cut| matches!(cut, Condition::Combination { .. }));
            design.conditions.extend(combinations.collect::<Vec<_>>());
        }
        design.check()?;
        Ok(design)
    }

    /// Also guards against a stored design that a stranger wrote.
    pub(super) fn check(&self) -> Result<()> {
        ensure!((1..=10_000).contains(&self.seeds), "--seeds takes 1 to 10000");
        ensure!((1..=1_000_000).contains(&self.steps), "--steps takes 1 to 1000000");
        ensure!(
            self.conditions.first() == Some(&Condition::Intact),
            "its first condition must be the intact one"
        );
        ensure!(
            !self.shapley || (1..=MAX_SHAPLEY_ORGANS).contains(&self.organs.len()),
            "--shapley takes 1 to {MAX_SHAPLEY_ORGANS} organs"
        );
        let screened: usize = self
            .situations
            .iter()
            .filter_map(|name| self.active_types.get(name))
            .map(Vec::len)
            .sum();
        let groups = (self.conditions.len() * self.situations.len() + screened)
            .saturating_mul(self.checkpoints.len());
        let trials = groups.saturating_mul(self.seeds as usize);
        ensure!(
            trials <= MAX_TRIALS,
            "that is {trials} blocks, and the limit for an audit is {MAX_TRIALS}"
        );
        Ok(())
    }

    /// Every set of the organs, in the order of the sets as bits.
    pub(super) fn combinations(&self) -> impl Iterator<Item = Condition> + '_ {
        (0..1usize << self.organs.len()).map(|set| {
            let members = self.organs.iter().enumerate().filter(|(at, _)| set >> at & 1 == 1);
            Condition::cutting(members.map(|member| member.1.clone()).collect())
        })
    }

    /// Every trial, with the seeds of one comparison together and all intact trials first.
    pub fn trials(&self) -> Vec<Trial<'_>> {
        let common = self
            .conditions
            .iter()
            .flat_map(|c| self.situations.iter().map(move |s| (c.clone(), s)));
        let screened = self.situations.iter().flat_map(|situation| {
            let types = self.active_types.get(situation).into_iter().flatten();
            types.map(move |selector| (Condition::cutting(vec![selector.clone()]), situation))
        });
        let mut trials = Vec::new();
        for (condition, situation) in common.chain(screened) {
            // What was learnt on one wiring means nothing on another.
            let applies =
                |block: &u64| *block == 0 || !matches!(condition, Condition::Rewired { .. });
            let shared = Arc::new(condition.clone());
            for checkpoint in self.checkpoints.iter().map(|checkpoint| checkpoint.0).filter(applies)
            {
                trials.extend((1..=self.seeds).map(|seed| Trial {
                    condition: shared.clone(),
                    situation,
                    checkpoint,
                    seed,
                }));
            }
        }
        trials
    }
}

fn checkpoints(replay: &Replay, request: &Request) -> Result<Vec<(u64, Fingerprint)>> {
    let blocks: BTreeSet<u64> = match (request.every_checkpoint, &request.checkpoints[..]) {
        (true, _) => replay.checkpoints().chain([0]).collect(),
        (false, []) => replay.checkpoints().next_back().into_iter().chain([0]).collect(),
        (false, chosen) => chosen.iter().copied().chain(request.controls.then_some(0)).collect(),
    };
    let tied = |block: u64| {
        let known = || replay.checkpoints().map(|block| format!(", {block}")).collect::<String>();
        ensure!(
            block == 0 || replay.checkpoints().any(|own| own == block),
            "there is no checkpoint at block {block}; there are 0{:.300}",
            known()
        );
        Ok((block, replay.ledger.row(block).map_or(replay.run.chain_start(), |row| row.chain)))
    };
    blocks.into_iter().map(tied).collect()
}

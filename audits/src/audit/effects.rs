//! From an audit's trials to effects, intervals, tests and Shapley values.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::bench::Measured;
use super::design::{Condition, Design, Trial};
use crate::statistics::{false_discovery, interval, mean, permutation_p, shapley};

/// The false-discovery rate.
const LEVEL: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The same actions and motion to the bit, on every seed: the block never called on the organ.
    Identical,
    NoDetectableEffect,
    Effect,
}

/// A row of `effects.csv`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Effect {
    pub organ: String,
    pub situation: String,
    pub checkpoint: u64,
    pub intact: f64,
    pub cut: f64,
    pub effect: f64,
    pub ci_low: Option<f64>,
    pub ci_high: Option<f64>,
    pub identical: u8,
    pub p: f64,
    pub q: f64,
    pub outcome: Outcome,
    pub intact_success: f64,
    pub cut_success: f64,
    pub seeds: u32,
    /// Whether the row is a null model or a random lesion, and not an organ.
    pub control: u8,
    pub fraction: f64,
    pub activate_hz: Option<f64>,
    pub connectome: String,
}

impl Effect {
    /// The organ, with how much of it was cut or how it was driven.
    pub fn label(&self) -> String {
        let share =
            (self.fraction != 1.0).then(|| format!(" {}%", (1e4 * self.fraction).round() / 100.0));
        let rate = self.activate_hz.map(|rate_hz| format!(" at {rate_hz} Hz"));
        format!(
            "{}{}{}",
            organism_base::shortened(&self.organ, 60),
            share.unwrap_or_default(),
            rate.unwrap_or_default()
        )
    }
}

/// A row of `shapley.csv`: an organ's share of what cutting all the organs does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Share {
    pub organ: String,
    pub situation: String,
    pub checkpoint: u64,
    pub shapley: f64,
    pub ci_low: Option<f64>,
    pub ci_high: Option<f64>,
    /// All cut, less intact. The organs' values sum to it.
    pub whole_gap: f64,
}

/// What `audit.json` holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Results {
    pub name: String,
    pub seeds: u32,
    pub steps: u32,
    pub cells: usize,
    /// Whether the experiment has lesions or activations of its own.
    pub altered: bool,
    /// Set if some row is as clear as it can be with these seeds and still cannot pass the test:
    /// the seeds with which even a lone effect among these rows could.
    pub seeds_needed: Option<u32>,
    /// For a screen, ranked within each situation and checkpoint, the most harmful cut first.
    pub effects: Vec<Effect>,
    pub shapley: Vec<Share>,
    /// Whether it is a screen.
    #[serde(skip)]
    pub screen: bool,
}

impl Results {
    /// What a reader must know before the table.
    pub fn warnings(&self) -> Vec<String> {
        let altered = "The experiment's own lesions and activations stay in force, also in the blocks called intact.";
        let few = |needed| {
            format!(
                "There are too few seeds for some differences to pass the test, however large they are; {needed} would be enough."
            )
        };
        self.altered.then(|| altered.into()).into_iter().chain(self.seeds_needed.map(few)).collect()
    }

    /// `measured` is in the order of the design's trials.
    pub(super) fn of(name: &str, design: &Design, measured: &[Measured]) -> Self {
        let (trials, seeds) = (design.trials(), design.seeds as usize);
        let groups = || trials.iter().step_by(seeds).zip(measured.chunks(seeds));
        let whole = groups().filter(|(trial, _)| match &*trial.condition {
            Condition::Lesion { fraction, activate_hz, .. } => {
                (*fraction, *activate_hz) == (1.0, None)
            }
            condition => matches!(condition, Condition::Intact | Condition::Combination { .. }),
        });
        let key = |condition: &Condition| (*condition == Condition::Intact, condition.label());
        let by_cut: BTreeMap<_, _> = whole
            .map(|(c, seeds)| ((key(&c.condition), c.situation, c.checkpoint), seeds))
            .collect();
        let find = |condition: &Condition, situation, checkpoint| {
            by_cut.get(&(key(condition), situation, checkpoint)).copied()
        };

        let compared = groups().filter(|(trial, _)| {
            !matches!(*trial.condition, Condition::Intact | Condition::Combination { .. })
        });
        let mut effects: Vec<Effect> = compared
            .filter_map(|(trial, cut)| {
                Some(effect(
                    design,
                    trial,
                    find(&Condition::Intact, trial.situation, trial.checkpoint)?,
                    cut,
                ))
            })
            .collect();
        correct(&mut effects);
        if design.screen {
            let place = |effect: &Effect| {
                (
                    design.situations.iter().position(|name| *name == effect.situation),
                    effect.checkpoint,
                )
            };
            effects.sort_by(|a, b| place(a).cmp(&place(b)).then(a.effect.total_cmp(&b.effect)));
        }

        let mut shares = Vec::new();
        for situation in design.situations.iter().filter(|_| design.shapley) {
            for &(checkpoint, _) in &design.checkpoints {
                let sets: Option<Vec<_>> =
                    design.combinations().map(|cut| find(&cut, situation, checkpoint)).collect();
                shares.extend(
                    sets.into_iter()
                        .flat_map(|sets| share_out(design, situation, checkpoint, &sets)),
                );
            }
        }
        Self {
            name: name.into(),
            seeds: design.seeds,
            steps: design.steps,
            cells: measured.len(),
            altered: design.altered,
            seeds_needed: seeds_needed(&effects),
            effects,
            shapley: shares,
            screen: design.screen,
        }
    }
}

fn effect(design: &Design, trial: &Trial, intact: &[Measured], cut: &[Measured]) -> Effect {
    let average = |group: &[Measured], of: fn(&Measured) -> f64| {
        mean(&group.iter().map(of).collect::<Vec<_>>())
    };
    let differences: Vec<f64> =
        cut.iter().zip(intact).map(|(cut, intact)| cut.reward - intact.reward).collect();
    let identical = intact == cut;
    let bounds = if identical { Some([0.0; 2]) } else { interval(&differences) };
    let (fraction, activate_hz) = trial.condition.dose();
    Effect {
        organ: trial.condition.label(),
        situation: trial.situation.into(),
        checkpoint: trial.checkpoint,
        intact: average(intact, |trial| trial.reward),
        cut: average(cut, |trial| trial.reward),
        effect: mean(&differences),
        ci_low: bounds.map(|bounds| bounds[0]),
        ci_high: bounds.map(|bounds| bounds[1]),
        identical: identical.into(),
        p: if identical { 1.0 } else { permutation_p(&differences) },
        q: 1.0,
        outcome: Outcome::Identical,
        intact_success: average(intact, |trial| trial.success.into()),
        cut_success: average(cut, |trial| trial.success.into()),
        seeds: cut.len() as u32,
        control: (!matches!(*trial.condition, Condition::Lesion { .. })).into(),
        fraction,
        activate_hz,
        connectome: design.connectome.clone(),
    }
}

/// Corrects the organs' rows as one family and the controls' as another, so that asking for
/// controls changes no organ's outcome. An identical row could never be a discovery, and is in neither.
fn correct(effects: &mut [Effect]) {
    for control in [0, 1] {
        let mut family: Vec<_> =
            effects.iter_mut().filter(|row| (row.control, row.identical) == (control, 0)).collect();
        let p: Vec<f64> = family.iter().map(|row| row.p).collect();
        for (row, q) in family.iter_mut().zip(false_discovery(&p)) {
            (row.q, row.outcome) =
                (q, if q < LEVEL { Outcome::Effect } else { Outcome::NoDetectableEffect });
        }
    }
}

/// `sets` holds each seed's result for every set of organs cut.
fn share_out(
    design: &Design,
    situation: &str,
    checkpoint: u64,
    sets: &[&[Measured]],
) -> Vec<Share> {
    let of_seed =
        |seed: usize| shapley(&sets.iter().map(|set| set[seed].reward).collect::<Vec<_>>());
    let by_seed: Vec<Vec<f64>> = (0..design.seeds as usize).map(of_seed).collect();
    let gaps: Vec<f64> = sets[sets.len() - 1]
        .iter()
        .zip(sets[0])
        .map(|(all, none)| all.reward - none.reward)
        .collect();
    let share = |(at, organ): (usize, &String)| {
        let values: Vec<f64> = by_seed.iter().map(|values| values[at]).collect();
        let bounds = interval(&values);
        Share {
            organ: organ.clone(),
            situation: situation.into(),
            checkpoint,
            shapley: mean(&values),
            ci_low: bounds.map(|bounds| bounds[0]),
            ci_high: bounds.map(|bounds| bounds[1]),
            whole_gap: mean(&gaps),
        }
    };
    design.organs.iter().enumerate().map(share).collect()
}

fn seeds_needed(effects: &[Effect]) -> Option<u32> {
    let least_p = |seeds: u32| 2.0 * 0.5f64.powi(seeds as i32);
    let mut tested = effects.iter().filter(|row| row.identical == 0);
    let family = tested.clone().count() as f64;
    let thwarted =
        tested.any(|row| row.outcome == Outcome::NoDetectableEffect && row.p <= least_p(row.seeds));
    (1..).find(|&seeds| family * least_p(seeds) < LEVEL).filter(|_| thwarted)
}

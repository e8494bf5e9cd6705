//! From an audit's trials to effects, intervals, tests and Shapley values.

use std::collections::BTreeMap;

use organism_harness::Measure;
use organism_kernel::Fingerprint;
use serde::{Deserialize, Serialize};

use super::design::{Condition, Design, Trial};
use crate::statistics::{LEVEL, Version, false_discovery, interval, mean, shapley};
use crate::study::trial::Measured;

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
    /// `None` in a situation that has no test.
    pub intact_success: Option<f64>,
    pub cut_success: Option<f64>,
    pub seeds: u32,
    /// Whether the row is a null model or a random lesion, and not an organ.
    pub control: u8,
    pub fraction: f64,
    pub activate_hz: Option<f64>,
    pub connectome: String,
    // An audit of format 1 has none of the rest. Its measure is reward.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measure: Option<Measure>,
    /// How many were cut or driven.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cells: Option<usize>,
    /// How many of those are ports.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port_cells: Option<usize>,
    /// How many were cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connections: Option<usize>,
}

impl Effect {
    /// What `intact`, `cut` and `effect` are values of.
    pub fn measure(&self) -> &Measure {
        self.measure.as_ref().unwrap_or(&Measure::Reward)
    }

    /// The organ, with how much of it was cut or how it was driven.
    pub fn label(&self) -> String {
        let share =
            (self.fraction != 1.0).then(|| format!(" {}%", (1e4 * self.fraction).round() / 100.0));
        let rate = self.activate_hz.map(|rate_hz| format!(" at {rate_hz} Hz"));
        format!("{}{}{}", self.organ, share.unwrap_or_default(), rate.unwrap_or_default())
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
    /// `None` in an audit of format 1, whose measure is reward.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measure: Option<Measure>,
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
    /// Of the design and the trials.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trials_sha256: Option<Fingerprint>,
    /// Whether it is a screen.
    #[serde(skip)]
    pub screen: bool,
    /// What was done to the organs, such as `cut`.
    #[serde(skip)]
    pub verb: String,
    /// When it was done and measured, if that was not throughout.
    #[serde(skip)]
    pub times: String,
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
    pub(super) fn of(
        name: &str,
        design: &Design,
        measured: &[Measured],
        seal: Fingerprint,
    ) -> Self {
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
        let mut effects = Vec::new();
        for measure in &design.measures {
            effects.extend(compared.clone().filter_map(|(trial, cut)| {
                effect(
                    design,
                    measure,
                    trial,
                    find(&Condition::Intact, trial.situation, trial.checkpoint)?,
                    cut,
                )
            }));
        }
        correct(&mut effects);
        if design.screen {
            let place = |effect: &Effect| {
                (
                    design.measures.iter().position(|measure| measure == effect.measure()),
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
                    sets.iter()
                        .flat_map(|sets| {
                            design.measures.iter().filter_map(|measure| {
                                share_out(design, measure, situation, checkpoint, sets)
                            })
                        })
                        .flatten(),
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
            trials_sha256: (design.statistics > Version::FIRST).then_some(seal),
            screen: design.screen,
            verb: design.verb(),
            times: design.times(),
        }
    }
}

fn values(design: &Design, measure: &Measure, trials: &[Measured]) -> Option<Vec<f64>> {
    trials.iter().map(|trial| trial.value(measure, &design.measures)).collect()
}

/// `None` for success where there is no test.
fn effect(
    design: &Design,
    measure: &Measure,
    trial: &Trial,
    intact: &[Measured],
    cut: &[Measured],
) -> Option<Effect> {
    let [before, after] = [values(design, measure, intact)?, values(design, measure, cut)?];
    let differences: Vec<f64> =
        after.iter().zip(&before).map(|(after, before)| after - before).collect();
    let motion = |trial: &Measured| (trial.action_sha256, trial.trajectory_sha256, trial.success);
    let identical = before == after && intact.iter().map(motion).eq(cut.iter().map(motion));
    let success = |trials| values(design, &Measure::Success, trials).map(|flags| mean(&flags));
    let is_recent = design.statistics > Version::FIRST;
    let touched =
        is_recent.then(|| design.touched.get(&trial.condition.key()).copied().unwrap_or_default());
    let bounds = if identical { Some([0.0; 2]) } else { interval(&differences) };
    let (fraction, activate_hz) = trial.condition.dose();
    Some(Effect {
        organ: trial.condition.label(),
        situation: trial.situation.into(),
        checkpoint: trial.checkpoint,
        intact: mean(&before),
        cut: mean(&after),
        effect: mean(&differences),
        ci_low: bounds.map(|bounds| bounds[0]),
        ci_high: bounds.map(|bounds| bounds[1]),
        identical: identical.into(),
        p: if identical { 1.0 } else { design.statistics.p(&differences) },
        q: 1.0,
        outcome: Outcome::Identical,
        intact_success: success(intact),
        cut_success: success(cut),
        seeds: cut.len() as u32,
        control: (!matches!(*trial.condition, Condition::Lesion { .. })).into(),
        fraction,
        activate_hz,
        connectome: design.connectome.clone(),
        measure: is_recent.then(|| measure.clone()),
        cells: touched.map(|touched| touched.cells),
        port_cells: touched.map(|touched| touched.port_cells),
        connections: touched.map(|touched| touched.connections),
    })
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
    measure: &Measure,
    situation: &str,
    checkpoint: u64,
    sets: &[&[Measured]],
) -> Option<Vec<Share>> {
    let sets: Vec<Vec<f64>> =
        sets.iter().map(|set| values(design, measure, set)).collect::<Option<_>>()?;
    let of_seed = |seed: usize| shapley(&sets.iter().map(|set| set[seed]).collect::<Vec<_>>());
    let by_seed: Vec<Vec<f64>> = (0..design.seeds as usize).map(of_seed).collect();
    let gaps: Vec<f64> =
        sets[sets.len() - 1].iter().zip(&sets[0]).map(|(all, none)| all - none).collect();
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
            measure: (design.statistics > Version::FIRST).then(|| measure.clone()),
        }
    };
    Some(design.organs.iter().enumerate().map(share).collect())
}

fn seeds_needed(effects: &[Effect]) -> Option<u32> {
    let least_p = |seeds: u32| 2.0 * 0.5f64.powi(seeds as i32);
    let mut tested = effects.iter().filter(|row| row.identical == 0);
    let family = tested.clone().count() as f64;
    let thwarted =
        tested.any(|row| row.outcome == Outcome::NoDetectableEffect && row.p <= least_p(row.seeds));
    (1..).find(|&seeds| family * least_p(seeds) < LEVEL).filter(|_| thwarted)
}

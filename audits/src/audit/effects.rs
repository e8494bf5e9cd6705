//! From an audit's trials to effects, intervals, tests and Shapley values.

use std::collections::BTreeMap;

use organism_harness::Measure;
use organism_kernel::Fingerprint;
use serde::Serialize;

use super::condition::Condition;
use super::design::{Design, Trial};
use crate::statistics::{
    LEVEL, Version, either, false_discovery, interval, least_p, mean, shapley, units_needed,
    unseen_share,
};
use crate::study::trial::Measured;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The same actions, motion and measure to the bit, on every seed.
    Identical,
    NoDetectableEffect,
    Effect,
}

/// A row of `effects.csv`.
#[derive(Clone, Debug, Serialize)]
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
    /// Whether the row is a control, and not an organ.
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
    /// The engineered parts that were cut with them, such as `senses`, joined by ` + `.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub also_cut: Option<String>,
    /// Of the change in success alone, in a row of reward whose situation has a test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p_success: Option<Option<f64>>,
    /// Where no effect is found: the size above which one is ruled out, at 95%.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ruled_out: Option<Option<f64>>,
    /// How many had a part in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub animals: Option<u32>,
    /// Whether actions and motion are the same to the bit, whatever the measure.
    #[serde(skip)]
    pub same_motion: bool,
    /// Whether it is as clear as so few units can make it, and still no effect.
    #[serde(skip)]
    pub thwarted: bool,
}

impl Effect {
    /// How many its `p` covers.
    fn tests(&self) -> usize {
        1 + usize::from(self.p_success.flatten().is_some())
    }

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
#[derive(Clone, Debug, Serialize)]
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
#[derive(Clone, Debug, Serialize)]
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
    /// For a screen, ranked within each situation and checkpoint, the most harmful cut first, and the
    /// controls last.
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
    /// The units of its statistics, such as `14 seeds`.
    #[serde(skip)]
    pub units: String,
}

impl Results {
    /// What a reader must know before the table.
    pub fn warnings(&self) -> Vec<String> {
        let altered = "The experiment's own lesions and activations stay in force, also in the blocks called intact.";
        let unit = if self.units.contains("animal") { "animals" } else { "seeds" };
        let few = |needed| {
            format!(
                "There are too few {unit} for some differences to pass the test, however large they are; {needed} would be enough."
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
            condition => matches!(
                condition,
                Condition::Intact | Condition::Combination { .. } | Condition::ChosenAgain { .. }
            ),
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
                    find(&trial.condition.baseline(), trial.situation, trial.checkpoint)?,
                    cut,
                )
            }));
        }
        correct(&mut effects, design.seeds / design.seeds_per_unit());
        if design.screen {
            let place = |effect: &Effect| {
                (
                    design.statistics > Version::FIRST && effect.control == 1,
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
            units: design.describe_units(),
        }
    }
}

/// One for each unit: a seed, or the mean of an animal's.
fn values(design: &Design, measure: &Measure, trials: &[Measured]) -> Option<Vec<f64>> {
    let each: Vec<f64> =
        trials.iter().map(|trial| trial.value(measure, &design.measures)).collect::<Option<_>>()?;
    Some(each.chunks(design.seeds_per_unit() as usize).map(mean).collect())
}

fn differences(after: &[f64], before: &[f64]) -> Vec<f64> {
    after.iter().zip(before).map(|(after, before)| after - before).collect()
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
    let [passed_before, passed_after] =
        [intact, cut].map(|trials| values(design, &Measure::Success, trials));
    let is_recent = design.statistics > Version::FIRST;
    let tests_success = is_recent && *measure == Measure::Reward;
    let p_success = (passed_after.as_ref().zip(passed_before.as_ref()).filter(|_| tests_success))
        .map(|(after, before)| design.statistics.p(&differences(after, before)));
    let differences = differences(&after, &before);
    let motion = |trial: &Measured| (trial.action_sha256, trial.trajectory_sha256, trial.success);
    let same_motion = intact.iter().map(motion).eq(cut.iter().map(motion));
    let identical = same_motion && before == after;
    let touched =
        is_recent.then(|| design.touched.get(&trial.condition.key()).cloned().unwrap_or_default());
    let mut bounds = if identical { Some([0.0; 2]) } else { interval(&differences) };
    if *measure == Measure::Success
        && !identical
        && differences.iter().all(|&own| own == differences[0])
    {
        // Successes that all agree have no spread, and still leave room for others.
        let room = unseen_share(differences.len());
        bounds = bounds.map(|[low, high]| [(low - room).max(-1.0), (high + room).min(1.0)]);
    }
    let p = if identical { 1.0 } else { design.statistics.p(&differences) };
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
        p: p_success.map_or(p, |p_success| either(p, p_success)),
        q: 1.0,
        outcome: Outcome::Identical,
        intact_success: passed_before.as_deref().map(mean),
        cut_success: passed_after.as_deref().map(mean),
        seeds: cut.len() as u32,
        control: trial.condition.is_control().into(),
        fraction,
        activate_hz,
        connectome: design.connectome.clone(),
        measure: is_recent.then(|| measure.clone()),
        cells: touched.as_ref().map(|touched| touched.cells),
        port_cells: touched.as_ref().map(|touched| touched.port_cells),
        connections: touched.as_ref().map(|touched| touched.connections),
        also_cut: touched.map(|touched| touched.also_cut.join(" + ")),
        p_success: is_recent.then_some(p_success),
        ruled_out: is_recent.then(|| bounds.map(|[low, high]| low.abs().max(high.abs()))),
        animals: is_recent.then_some(design.animals.unwrap_or(1)),
        same_motion,
        thwarted: false,
    })
}

/// Corrects the organs' rows as one family and the controls' as another, so that asking for
/// controls changes no organ's outcome. An identical row could never be a discovery, and is in neither.
fn correct(effects: &mut [Effect], units: u32) {
    for control in [0, 1] {
        let mut family: Vec<_> =
            effects.iter_mut().filter(|row| (row.control, row.identical) == (control, 0)).collect();
        let p: Vec<f64> = family.iter().map(|row| row.p).collect();
        for (row, q) in family.iter_mut().zip(false_discovery(&p)) {
            (row.q, row.outcome) =
                (q, if q < LEVEL { Outcome::Effect } else { Outcome::NoDetectableEffect });
            row.thwarted = q >= LEVEL && row.p <= row.tests() as f64 * least_p(units);
            row.ruled_out.iter_mut().for_each(|size| *size = size.filter(|_| q >= LEVEL));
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
    let by_seed: Vec<Vec<f64>> = (0..sets[0].len()).map(of_seed).collect();
    let gaps: Vec<f64> = differences(&sets[sets.len() - 1], &sets[0]);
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
    let family = effects.iter().filter(|row| row.identical == 0).count();
    effects.iter().filter(|row| row.thwarted).map(|row| units_needed(row.tests() * family)).max()
}

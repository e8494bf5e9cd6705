//! From a sweep's trials to means, intervals, and comparisons with its first condition.

use std::collections::{BTreeMap, BTreeSet};

use organism_base::counted;
use organism_harness::Measure;
use organism_harness::caveats::NOTHING_INHIBITS;
use organism_kernel::Fingerprint;
use serde::Serialize;

use super::design::{Design, Life};
use crate::statistics::{false_discovery, interval, mean, share_interval};
use crate::study::trial::Measured;

/// What `sweep.json` holds.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The keys that were varied.
    pub keys: Vec<String>,
    /// How many.
    pub conditions: usize,
    /// How many.
    pub animals: usize,
    /// How many blocks.
    pub trials: usize,
    /// Of the statistics: `animal`, or `block` if there is one animal.
    pub unit: &'static str,
    /// What a reader must know before the table.
    #[serde(skip)]
    pub caveats: Vec<String>,
    /// By condition, situation and measure.
    pub summary: Vec<Row>,
    /// Of the design and the trials.
    pub trials_sha256: Fingerprint,
}

/// A row of `summary.csv`.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// From 1.
    pub condition: usize,
    /// Its value of each key.
    pub values: Vec<String>,
    /// The blocks of which situation.
    pub situation: String,
    /// What the rest are values of.
    pub measure: Measure,
    /// Over the units.
    pub mean: f64,
    /// Of its 95% interval, which one unit does not give.
    pub ci_low: Option<f64>,
    /// Likewise.
    pub ci_high: Option<f64>,
    /// How many.
    pub animals: usize,
    /// How many, over all animals.
    pub blocks: usize,
    /// From the first condition, unit by unit, if that has as many.
    pub difference: Option<f64>,
    /// Of its 95% interval.
    pub difference_low: Option<f64>,
    /// Likewise.
    pub difference_high: Option<f64>,
    /// Of a paired permutation test.
    pub p: Option<f64>,
    /// Corrected for all rows' tests.
    pub q: Option<f64>,
    /// Each unit's value.
    #[serde(skip)]
    pub units: Vec<f64>,
}

impl Results {
    pub(super) fn of(design: &Design, measured: &[Measured], seal: Fingerprint) -> Self {
        let (lives, animals, mut summary) =
            (design.lives(), design.animal_numbers().len(), Vec::new());
        for cohort in lives.chunks(animals) {
            let mut seen = BTreeSet::new();
            for situation in
                design.situations(cohort[0].condition).filter(|name| seen.insert(*name))
            {
                summary.extend(
                    design
                        .measures
                        .iter()
                        .filter_map(|measure| row(design, cohort, situation, measure, measured)),
                );
            }
        }
        compare(design, &mut summary);
        Self {
            keys: design.axes.iter().map(|axis| axis.key.clone()).collect(),
            conditions: design.conditions(),
            animals,
            trials: measured.len(),
            unit: if animals > 1 { "animal" } else { "block" },
            caveats: caveats(design, &lives, measured),
            summary,
            trials_sha256: seal,
        }
    }
}

/// `None` for success where there is no test.
fn row(
    design: &Design,
    cohort: &[Life],
    situation: &str,
    measure: &Measure,
    measured: &[Measured],
) -> Option<Row> {
    let condition = cohort[0].condition;
    let blocks_of = |life: &Life| -> Option<Vec<f64>> {
        let own = design
            .situations(condition)
            .zip(&measured[life.trials.clone()])
            .filter(|(name, _)| *name == situation);
        own.map(|(_, trial)| trial.value(measure, &design.measures)).collect()
    };
    let by_animal: Vec<Vec<f64>> = cohort.iter().map(blocks_of).collect::<Option<_>>()?;
    let units = match &by_animal[..] {
        [blocks] => blocks.clone(),
        _ => by_animal.iter().map(|blocks| mean(blocks)).collect(),
    };
    let bounds =
        if *measure == Measure::Success { share_interval(&units) } else { interval(&units) };
    Some(Row {
        condition: condition + 1,
        values: design.labels(condition).into_iter().map(String::from).collect(),
        situation: situation.into(),
        measure: measure.clone(),
        mean: mean(&units),
        ci_low: bounds.map(|bounds| bounds[0]),
        ci_high: bounds.map(|bounds| bounds[1]),
        animals: cohort.len(),
        blocks: by_animal.iter().map(Vec::len).sum(),
        difference: None,
        difference_low: None,
        difference_high: None,
        p: None,
        q: None,
        units,
    })
}

fn compare(design: &Design, summary: &mut [Row]) {
    let (first, others) = summary.split_at_mut(summary.partition_point(|row| row.condition == 1));
    for row in others.iter_mut() {
        let is_partner = |other: &&Row| {
            (&other.situation, &other.measure, other.units.len())
                == (&row.situation, &row.measure, row.units.len())
        };
        let Some(partner) = first.iter().find(is_partner) else { continue };
        let differences: Vec<f64> =
            row.units.iter().zip(&partner.units).map(|(own, other)| own - other).collect();
        (row.difference_low, row.difference_high) =
            interval(&differences).map(|[low, high]| (low, high)).unzip();
        (row.difference, row.p) =
            (Some(mean(&differences)), Some(design.statistics.p(&differences)));
    }
    let q = false_discovery(&Vec::from_iter(others.iter().filter_map(|row| row.p)));
    others.iter_mut().filter(|row| row.p.is_some()).zip(q).for_each(|(row, q)| row.q = Some(q));
}

fn caveats(design: &Design, lives: &[Life], measured: &[Measured]) -> Vec<String> {
    const LISTED: usize = 8;
    let caveat = |life: &Life| &measured[life.trials.end - 1].caveat;
    let noted: Vec<&Life> = lives.iter().filter(|life| !caveat(life).is_empty()).collect();
    let by_condition: Vec<_> = noted.chunk_by(|a, b| a.condition == b.condition).collect();
    let describe = |lives: &&[&Life]| {
        let (condition, animals) = (lives[0].condition, counted(lives.len(), "animal"));
        format!(
            "Condition {} ({:.80}) has a caveat in {animals}. In the first: {}",
            condition + 1,
            design.labels(condition).join(", "),
            caveat(lives[0])
        )
    };
    let more = by_condition.len().checked_sub(LISTED + 1).map(|more| {
        format!("So it is in {}; trials.csv has every caveat.", counted(more + 1, "more condition"))
    });
    let unsigned = design
        .inputs
        .networks
        .iter()
        .any(|network| !network.inhibits)
        .then(|| NOTHING_INHIBITS.into());
    unsigned
        .into_iter()
        .chain(idle_axes(design, lives, measured))
        .chain(by_condition.iter().take(LISTED).map(describe))
        .chain(more)
        .collect()
}

/// A key that changes nothing would otherwise read as a null result.
fn idle_axes(design: &Design, lives: &[Life], measured: &[Measured]) -> Vec<String> {
    let is_idle = |axis: usize| {
        let mut firsts = BTreeMap::new();
        lives.iter().all(|life| {
            let (mut others, own) = (design.labels(life.condition), &measured[life.trials.clone()]);
            others.remove(axis);
            *firsts.entry((others, life.animal)).or_insert(own) == own
        })
    };
    let idle =
        design.axes.iter().enumerate().filter(|(at, axis)| axis.values.len() > 1 && is_idle(*at));
    idle.map(|(_, axis)| format!("Every value of {} gives the same actions and measures, to the bit. It may not apply to this experiment.", axis.key)).collect()
}

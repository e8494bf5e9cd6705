//! A sweep as a study: its units, and the tables that it ends in.

use std::ops::Range;

use organism_base::{Result, ensure};
use organism_connectome::inert;
use organism_harness::Measure;
use organism_kernel::Fingerprint;
use organism_runs::FORMAT;
use serde::Serialize;

use super::design::{Design, Life, check_size, check_trials};
use super::summary::Results;
use crate::statistics::Version;
use crate::study;
use crate::study::trial::{self, CAVEAT, Measured, table};

impl Design {
    /// The first fields of a condition's rows. A number stays a number, and other text stays text.
    fn fields(&self, condition: usize) -> impl Serialize + Clone {
        let field = |label: &str| {
            if label.parse::<f64>().is_ok() { label.into() } else { inert(label).into_owned() }
        };
        (self.labels(condition).into_iter().map(field).collect::<Vec<String>>(), condition + 1)
    }

    fn header(&self, more: &[&str]) -> Vec<String> {
        self.axes
            .iter()
            .map(|axis| &*axis.key)
            .chain(["condition"])
            .chain(more.iter().copied())
            .map(String::from)
            .collect()
    }
}

impl study::Design for Design {
    const KIND: &str = "sweep";
    const TRIALS: &str = "trials.csv";
    type Results = Results;

    fn check(&self) -> Result<()> {
        ensure!(
            self.format <= FORMAT && self.statistics <= Version::LATEST,
            "a later release made it"
        );
        let blocks = |&at: &u32| {
            self.schedules
                .get(at as usize)
                .filter(|(cycle, blocks)| !cycle.is_empty() && *blocks > 0)
                .map(|schedule| schedule.1)
        };
        let blocks: Option<Vec<u64>> = self.schedule_of.iter().map(blocks).collect();
        let fits = check_size(&self.axes, self.animals)? == self.conditions()
            && self.axes.iter().all(|axis| axis.labels.len() == axis.values.len());
        ensure!(
            fits && blocks.is_some()
                && !self.measures.is_empty()
                && self.measures.len() == self.gauges.len(),
            "its parts do not fit together"
        );
        check_trials(blocks.into_iter().flatten().fold(0, u64::saturating_add), self.animals)?;
        self.experiment.check()
    }

    fn measures(&self) -> &[Measure] {
        &self.measures
    }

    fn units(&self) -> Vec<Range<usize>> {
        self.lives().into_iter().map(|life| life.trials).collect()
    }

    fn results(&self, _: &str, measured: &[Measured], seal: Fingerprint) -> Results {
        Results::of(self, measured, seal)
    }

    fn tables(
        &self,
        measured: &[Measured],
        results: &Results,
    ) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let header = self
            .header(&["animal", "block", "situation"])
            .into_iter()
            .chain(trial::columns(&self.measures))
            .chain([CAVEAT.into()]);
        let trials = self.lives().into_iter().flat_map(|Life { condition, animal, trials }| {
            let (fields, blocks) =
                (self.fields(condition), (1u64..).zip(self.situations(condition)));
            blocks.zip(&measured[trials]).map(move |(block, trial)| {
                (fields.clone(), animal, block, trial.fields(), &trial.caveat)
            })
        });
        let names = [
            "situation",
            "measure",
            "mean",
            "ci_low",
            "ci_high",
            "animals",
            "blocks",
            "difference",
            "difference_low",
            "difference_high",
            "p",
            "q",
        ];
        let summary = results.summary.iter().map(|row| {
            let comparison =
                (row.difference, row.difference_low, row.difference_high, row.p, row.q);
            (
                self.fields(row.condition - 1),
                &row.situation,
                &row.measure,
                row.mean,
                row.ci_low,
                row.ci_high,
                row.animals,
                row.blocks,
                comparison,
            )
        });
        Ok(vec![
            (Self::TRIALS, table(header, trials)?),
            ("summary.csv", table(self.header(&names), summary)?),
        ])
    }
}

//! What a sweep varies, and what it holds.

use std::ops::Range;

use organism_base::{Result, ensure};
use organism_harness::{Calibration, Measure, Window};
use organism_kernel::Fingerprint;
use organism_runs::Platform;
use organism_scenarios::{Axis, Experiment};
use serde::{Deserialize, Serialize};

use super::inputs::Inputs;
use crate::statistics::Version;

/// A sweep has no name but its folder's, which may change.
pub const NAME: &str = "here";

const MAX_CONDITIONS: usize = 10_000;
const MAX_ANIMALS: u32 = 10_000;
const MAX_TRIALS: u64 = 10_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Design {
    pub format: u64,
    pub statistics: Version,
    /// The last changes fastest from one condition to the next.
    pub axes: Vec<Axis>,
    /// They are numbered from 1. With none, the experiment's own animal is the only one.
    pub animals: Option<u32>,
    /// Whether each condition is calibrated anew.
    pub recalibrate: bool,
    pub measures: Vec<Measure>,
    /// The same, with their ids written out.
    pub gauges: Vec<Measure>,
    pub window: Option<Window>,
    /// The conditions' distinct cycles, each with its number of blocks.
    pub schedules: Vec<(Vec<String>, u64)>,
    /// For each condition, the place of its schedule among those.
    pub schedule_of: Vec<u32>,
    pub inputs: Inputs,
    /// Of the unaltered experiment.
    pub calibration: Option<Calibration>,
    /// The chain head of the run that it was taken from. All animals then share it.
    pub calibration_from: Option<Fingerprint>,
    /// As a run's, and where it was taken.
    pub physics: (Fingerprint, Platform),
    /// Unaltered.
    pub experiment: Experiment,
}

/// One animal under one condition.
pub struct Life {
    /// From 0.
    pub condition: usize,
    pub animal: u32,
    pub trials: Range<usize>,
}

/// Refuses a grid that is too large, before anything is made of it. Gives its number of conditions.
pub fn check_size(axes: &[Axis], animals: Option<u32>) -> Result<usize> {
    let conditions =
        axes.iter().fold(1usize, |product, axis| product.saturating_mul(axis.values.len()));
    ensure!(
        (1..=MAX_CONDITIONS).contains(&conditions),
        "that is {conditions} conditions, and the limit for a sweep is {MAX_CONDITIONS}"
    );
    ensure!(
        (1..=MAX_ANIMALS).contains(&animals.unwrap_or(1)),
        "--animals takes 1 to {MAX_ANIMALS}"
    );
    Ok(conditions)
}

/// The same for this many blocks of each animal.
pub fn check_trials(blocks: u64, animals: Option<u32>) -> Result<()> {
    let trials = blocks.saturating_mul(animals.unwrap_or(1).into());
    ensure!(
        trials <= MAX_TRIALS,
        "that is at least {trials} blocks, and the limit for a sweep is {MAX_TRIALS}"
    );
    Ok(())
}

/// For each axis, the place of a condition's value.
fn places(axes: &[Axis], mut condition: usize) -> Vec<usize> {
    let mut places = vec![0; axes.len()];
    for (place, axis) in places.iter_mut().zip(axes).rev() {
        (*place, condition) = (condition % axis.values.len(), condition / axis.values.len());
    }
    places
}

/// A condition as `KEY=VALUE`.
pub fn settings(axes: &[Axis], condition: usize) -> Vec<String> {
    axes.iter()
        .zip(places(axes, condition))
        .map(|(axis, at)| format!("{}={}", axis.key, axis.values[at]))
        .collect()
}

impl Design {
    pub fn conditions(&self) -> usize {
        self.schedule_of.len()
    }

    pub fn animal_numbers(&self) -> Vec<u32> {
        self.animals.map_or(vec![self.experiment.animal.number], |animals| (1..=animals).collect())
    }

    /// A condition's value on each axis.
    pub fn labels(&self, condition: usize) -> Vec<&str> {
        self.axes
            .iter()
            .zip(places(&self.axes, condition))
            .map(|(axis, at)| axis.labels[at].as_str())
            .collect()
    }

    /// The situation of each of a condition's blocks.
    pub fn situations(&self, condition: usize) -> impl Iterator<Item = &str> + Clone {
        let (cycle, blocks) = &self.schedules[self.schedule_of[condition] as usize];
        cycle.iter().map(String::as_str).cycle().take(*blocks as usize)
    }

    /// Condition by condition.
    pub fn lives(&self) -> Vec<Life> {
        let (mut lives, mut first) = (Vec::new(), 0);
        for (condition, &schedule) in self.schedule_of.iter().enumerate() {
            for animal in self.animal_numbers() {
                let trials = first..first + self.schedules[schedule as usize].1 as usize;
                first = trials.end;
                lives.push(Life { condition, animal, trials });
            }
        }
        lives
    }
}

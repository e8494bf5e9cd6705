//! Sweeps: a grid over any settings, times animals.
//!
//! A sweep is a study. One animal under one condition lives through the experiment's blocks just as
//! a run does, and each block is a trial.

mod cohort;
mod design;
mod inputs;
mod planning;
mod summary;
mod tables;

use std::path::Path;

use organism_base::{Context, Result, Watcher, ensure};
use organism_runs::{Verification, check_plain};
use organism_scenarios::{Mind, Rig};

use self::cohort::Cohort;
pub use self::design::Design;
use self::design::NAME;
pub use self::planning::Request;
pub use self::summary::{Results, Row};
use crate::shard::Shard;
use crate::study::{DESIGN, Study};

pub type Sweep = Study<Design>;

impl Sweep {
    /// Whether a folder holds one, sound or not.
    pub fn is_in(folder: &Path) -> bool {
        folder.join(DESIGN).exists()
            && folder.join("inputs").exists()
            && !folder.join("manifest.json").exists()
    }

    pub fn open(folder: &Path) -> Result<Self> {
        check_plain(folder, 0)?;
        Self::read(NAME, folder, folder)?.with_context(|| {
            format!("{} is not a sweep: there is no {DESIGN} in it", folder.display())
        })
    }

    /// Computes those of a shard's trials that no one has yet, until the watcher wants a stop. The
    /// sweep of an outside process needs that `process` again.
    pub fn compute(
        &self,
        process: Option<Mind>,
        shard: Shard,
        watcher: &dyn Watcher,
    ) -> Result<()> {
        self.compute_with(shard, watcher, |due, take| {
            Cohort::new(self, process)?.measure(due, take)
        })
    }

    /// Computes every trial again, and checks its fingerprints and the tables made from them.
    pub fn verify(&self, process: Option<Mind>, watcher: &dyn Watcher) -> Result<Verification> {
        let verification =
            self.verify_with(watcher, |all, take| Cohort::new(self, process)?.measure(all, take))?;
        Ok(Verification { all_blocks: true, ..verification })
    }

    /// The rig of one animal under one condition. Both count from 1, as in the tables.
    pub fn rig(&self, condition: usize, animal: Option<u32>, process: Option<Mind>) -> Result<Rig> {
        let (conditions, animals) = (self.design.conditions(), self.design.animal_numbers());
        ensure!(
            (1..=conditions).contains(&condition),
            "this sweep's conditions are 1 to {conditions}"
        );
        let animal = animal.or((animals.len() == 1).then_some(animals[0]));
        let at = animals.iter().position(|&own| Some(own) == animal);
        let at = at.with_context(|| {
            format!("give --animal, from {} to {}", animals[0], animals[animals.len() - 1])
        })?;
        Cohort::new(self, process)?.rig((condition - 1) * animals.len() + at)
    }
}

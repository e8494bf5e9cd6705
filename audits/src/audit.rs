//! Lesion audits: the same scenes and noise, with and without a part of the brain.
//!
//! An audit is a list of cells. A cell is one block: a condition, a situation, a checkpoint and a
//! seed. Cells are independent, so neither their order nor who computes them changes anything.

mod cells;
mod design;
mod effects;
mod store;

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use organism_runs::{Cause, Damage, Scope, Verification};

pub use self::cells::{Bench, Cell, Measured};
pub use self::design::{Condition, Design, Request};
pub use self::effects::{Effect, Outcome, Results, Share};
pub use self::store::{Audit, Found};
use crate::replay::Replay;
use crate::shard::Shard;
use crate::verify::finding;
use crate::workers::Progress;

impl Audit {
    /// Computes those of a shard's cells that no one has yet, until `stop` is set.
    pub fn compute(
        &self,
        replay: &Replay,
        shard: Shard,
        stop: &AtomicBool,
        progress: Progress,
    ) -> Result<()> {
        let journal = self.journal(shard)?;
        let (cells, done) = (self.design.cells(), self.measured()?);
        let todo: Vec<_> = cells
            .into_iter()
            .enumerate()
            .filter(|(at, _)| shard.has(*at) && done[*at].is_none())
            .collect();
        Bench::new(replay, &self.design)?.measure(&todo, |at, measured| {
            journal.note(at, measured)?;
            progress(todo.len() as u64);
            ensure!(
                !stop.load(Ordering::Relaxed),
                "the audit was interrupted; the same command continues it"
            );
            Ok(())
        })
    }

    /// Writes the results, if each of `shards` shards has computed all its cells.
    pub fn merge(&self, shards: u32) -> Result<Results> {
        let measured = self.measured()?;
        Shard::require_none(
            (0..measured.len())
                .filter(|&at| measured[at].is_none())
                .map(|at| Shard::of(at, shards)),
        )?;
        let measured: Vec<Measured> = measured.into_iter().flatten().collect();
        let results = Results::of(self, &measured);
        self.finish(&measured, &results)?;
        Ok(results)
    }

    /// Computes every cell again, and checks its fingerprints and the tables made from them.
    pub fn verify(&self, replay: &Replay, progress: Progress) -> Result<Verification> {
        let (mut findings, name) = (Vec::new(), &self.name);
        let recheck = || {
            let stored = self.finished_cells()?;
            self.check_tables(&stored, &Results::of(self, &stored))?;
            replay.run.check_physics(replay.rig)?;
            let cells: Vec<_> = self.design.cells().into_iter().enumerate().collect();
            Bench::new(replay, &self.design)?.measure(&cells, |at, measured| {
                progress(cells.len() as u64);
                let message =
                    || format!("audit {name}: line {} of cells.csv does not replay", at + 2);
                ensure!(
                    *measured == stored[at],
                    Damage::new(Cause::ReplayDiffers, None, message())
                );
                Ok(())
            })
        };
        finding(recheck(), &mut findings)?;
        Ok(Verification {
            head: replay.ledger.head(),
            audit: Some(name.clone()),
            ..Verification::new(Scope::WholeLoop, findings)
        })
    }
}

//! Lesion audits: the same scenes and noise, with and without a part of the brain.
//!
//! An audit is a list of trials. A trial is one block: a condition, a situation, a checkpoint and a
//! seed. Trials are independent, so neither their order nor who computes them changes anything.

mod bench;
mod design;
mod effects;
mod store;

use organism_base::{Cause, Context, Counter, Damage, Result, Watcher, ensure};
use organism_runs::{Scope, Verification};

pub use self::bench::{Bench, Measured};
pub use self::design::{Condition, Design, Request, Trial};
pub use self::effects::{Effect, Outcome, Results, Share};
pub use self::store::{Audit, Found};
use crate::replay::Replay;
use crate::shard::Shard;
use crate::verify::finding;

impl Audit {
    /// Computes those of a shard's trials that no one has yet, until the watcher wants a stop.
    pub fn compute(&self, replay: &Replay, shard: Shard, watcher: &dyn Watcher) -> Result<()> {
        let journal = self.journal(shard)?;
        let (trials, done) = (self.design.trials(), self.measured()?);
        let todo: Vec<_> = trials
            .into_iter()
            .enumerate()
            .filter(|(at, _)| shard.has(*at) && done[*at].is_none())
            .collect();
        let counter = Counter::new(watcher, "blocks", todo.len() as u64);
        Bench::new(replay, &self.design)?.measure(&todo, |at, measured| {
            journal.note(at, measured)?;
            counter.tick().context("the audit is unfinished, and the same command continues it")
        })
    }

    /// Writes the results, if each of `shards` shards has computed all its trials.
    pub fn merge(&self, shards: u32) -> Result<Results> {
        let measured = self.measured()?;
        Shard::require_none(
            (0..measured.len())
                .filter(|&at| measured[at].is_none())
                .map(|at| Shard::of(at, shards)),
        )?;
        let measured: Vec<Measured> = measured.into_iter().flatten().collect();
        let results = Results::of(&self.name, &self.design, &measured);
        self.finish(&measured, &results)?;
        Ok(results)
    }

    /// Computes every trial again, and checks its fingerprints and the tables made from them.
    pub fn verify(&self, replay: &Replay, watcher: &dyn Watcher) -> Result<Verification> {
        let (mut findings, name) = (Vec::new(), &self.name);
        let recheck = || {
            let stored = self.finished_trials()?;
            self.check_tables(&stored, &Results::of(&self.name, &self.design, &stored))?;
            replay.run.check_physics(replay.rig)?;
            let trials: Vec<_> = self.design.trials().into_iter().enumerate().collect();
            let counter = Counter::new(watcher, "blocks", trials.len() as u64);
            Bench::new(replay, &self.design)?.measure(&trials, |at, measured| {
                counter.tick()?;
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

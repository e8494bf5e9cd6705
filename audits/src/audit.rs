//! Audits: the same scenes and noise, with and without an intervention.
//!
//! An audit is a study. A trial is one block: a condition, a situation, a checkpoint and a seed.
//! Trials are independent, so neither their order nor who computes them changes anything.

mod bench;
mod condition;
mod design;
mod effects;
mod findings;
pub(crate) mod request;
mod store;
mod targets;

use organism_base::{Result, Watcher};
use organism_runs::Verification;

pub use self::bench::Bench;
pub use self::condition::Condition;
pub use self::design::{Design, Manner, Trial};
pub use self::effects::{Effect, Outcome, Results, Share};
pub use self::findings::Finding;
pub use self::request::Request;
pub use self::store::Audit;
use crate::replay::Replay;
use crate::shard::Shard;

impl Audit {
    /// Computes those of a shard's trials that no one has yet, until the watcher wants a stop.
    pub fn compute(&self, replay: &Replay, shard: Shard, watcher: &dyn Watcher) -> Result<()> {
        self.compute_with(shard, watcher, |due, take| {
            Bench::new(replay, &self.design)?.measure(due, take)
        })
    }

    /// Computes every trial again, and checks its fingerprints and the tables made from them.
    pub fn verify(&self, replay: &Replay, watcher: &dyn Watcher) -> Result<Verification> {
        let verification = self.verify_with(watcher, |all, take| {
            replay.run.check_physics(replay.rig)?;
            Bench::new(replay, &self.design)?.measure(all, take)
        })?;
        Ok(Verification {
            head: replay.ledger.head(),
            audit: Some(self.name.clone()),
            ..verification
        })
    }
}

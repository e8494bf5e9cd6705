//! Which situation each block is.

use crate::experiment::Experiment;

/// A block's place in the schedule. Blocks, cycles and slots count from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slot<'a> {
    /// In the run.
    pub block: u64,
    /// The cycle that it is in.
    pub cycle: u64,
    /// Its place in that cycle.
    pub slot: u64,
    /// The name of its situation.
    pub situation: &'a str,
}

impl Experiment {
    /// Where a block falls.
    pub fn slot(&self, block: u64) -> Slot<'_> {
        let (length, before) = (self.cycle.len() as u64, block.saturating_sub(1));
        let situation = &self.cycle[(before % length) as usize];
        Slot { block, cycle: before / length + 1, slot: before % length + 1, situation }
    }

    /// The slot whose scene and noise a block has: its own, unless every cycle repeats the first.
    pub fn drawn_as(&self, block: u64) -> Slot<'_> {
        let own = self.slot(block);
        if self.repeat_every_cycle { self.slot(own.slot) } else { own }
    }

    /// The situations from which this one goes on, where the cycle first has it, back to one that
    /// starts afresh. Empty if there is no such start.
    pub fn lead_in(&self, situation: &str) -> Vec<&str> {
        let continues =
            |name: &str| self.situations.get(name).is_some_and(|situation| situation.continues);
        let Some(at) =
            self.cycle.iter().position(|name| name == situation).filter(|_| continues(situation))
        else {
            return Vec::new();
        };
        let before: Vec<&str> =
            self.cycle[at..].iter().chain(&self.cycle[..at]).map(String::as_str).collect();
        before
            .iter()
            .rposition(|name| !continues(name))
            .map_or(Vec::new(), |start| before[start..].into())
    }

    /// How long the run is to be.
    pub fn planned_blocks(&self) -> u64 {
        self.run.blocks.unwrap_or(self.run.cycles.saturating_mul(self.cycle.len() as u64))
    }

    /// The cycle's situations, each once, in order of first appearance.
    pub fn scheduled_situations(&self) -> Vec<&str> {
        let mut seen = std::collections::BTreeSet::new();
        self.cycle.iter().map(String::as_str).filter(|name| seen.insert(*name)).collect()
    }
}

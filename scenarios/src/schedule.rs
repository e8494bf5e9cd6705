//! Which situation each block is.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::experiment::Experiment;

/// A block's place in the schedule. Blocks, cycles and slots count from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slot<'a> {
    pub block: u64,
    pub cycle: u64,
    pub slot: u64,
    pub situation: &'a str,
}

impl Experiment {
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

    pub fn planned_blocks(&self) -> u64 {
        self.run.blocks.unwrap_or(self.run.cycles.saturating_mul(self.cycle.len() as u64))
    }

    /// The cycle's situations, each once, in order of first appearance.
    pub fn scheduled_situations(&self) -> Vec<&str> {
        let mut seen = std::collections::BTreeSet::new();
        self.cycle.iter().map(String::as_str).filter(|name| seen.insert(*name)).collect()
    }
}

/// Blocks `A-B`, both included, or the one block `A`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct BlockRange {
    pub first: u64,
    pub last: u64,
}

impl BlockRange {
    pub fn blocks(self) -> std::ops::RangeInclusive<u64> {
        self.first..=self.last
    }
}

impl FromStr for BlockRange {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(first), Ok(last)) if 1 <= first && first <= last => Ok(Self { first, last }),
            _ => Err("expected blocks such as 31-60, or one such as 7; they count from 1".into()),
        }
    }
}

impl fmt::Display for BlockRange {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{}", self.first, self.last)
    }
}

impl TryFrom<String> for BlockRange {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<BlockRange> for String {
    fn from(range: BlockRange) -> Self {
        range.to_string()
    }
}

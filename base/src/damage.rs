//! A run that is not what it should be. As an error it means exit status 1, and not 2.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Where in the loop a difference arose.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// The controller.
    Brain,
    /// The physics.
    Body,
    /// The judge.
    Reward,
}

impl fmt::Display for Part {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// What kind of thing is wrong with a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// A file is missing, unreadable, or not what its hash says.
    DamagedFile,
    /// The ledger reads well, but its hash chain does not hold.
    EditedLedger,
    /// Nothing is wrong with the record, but physics rounds differently here.
    DifferentPlatform,
    /// The record is consistent, and a replay does not give it.
    ReplayDiffers,
    /// The run has fewer blocks than were planned.
    CutShort,
    /// The chain head is not the one that the caller expected.
    UnexpectedHead,
}

/// One thing that is wrong with a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Damage {
    /// Its kind.
    pub cause: Cause,
    /// The first block that it touches.
    pub block: Option<u64>,
    /// Where a replay first diverges from the record.
    pub parted: Option<Part>,
    /// In words.
    pub message: String,
}

impl Damage {
    /// Damage in no particular part of the loop.
    pub fn new(cause: Cause, block: Option<u64>, message: String) -> Self {
        Self { cause, block, parted: None, message }
    }

    /// A file that is missing, unreadable or changed.
    pub fn file(path: &std::path::Path, what: impl fmt::Display) -> Self {
        Self::new(Cause::DamagedFile, None, format!("{} is damaged: {what}", path.display()))
    }
}

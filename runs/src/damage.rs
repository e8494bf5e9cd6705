//! A run that is not what it should be. As an error it means exit status 1, and not 2.

use serde::{Deserialize, Serialize};

use crate::ledger::Part;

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
    CutShort,
    UnexpectedHead,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Damage {
    pub cause: Cause,
    pub block: Option<u64>,
    pub parted: Option<Part>,
    pub message: String,
}

impl Damage {
    pub fn new(cause: Cause, block: Option<u64>, message: String) -> Self {
        Self { cause, block, parted: None, message }
    }

    pub fn file(path: &std::path::Path, what: impl std::fmt::Display) -> Self {
        Self::new(Cause::DamagedFile, None, format!("{} is damaged: {what:#}", path.display()))
    }
}

//! The records that checks leave in a run's events.

use std::fmt;

use organism_base::{Cause, Damage};
use organism_kernel::Fingerprint;
use organism_scenarios::BlockRange;
use serde::{Deserialize, Serialize};

use crate::platform::Platform;

/// What a check computed again. The rest of the loop came from the run's recordings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scope {
    #[serde(rename = "whole loop")]
    WholeLoop,
    #[serde(rename = "plant only")]
    PlantOnly,
    #[serde(rename = "controller only")]
    ControllerOnly,
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verification {
    /// `identical`, or `failed`.
    pub result: String,
    pub scope: Scope,
    /// The audit whose cells were computed again, in place of the run's blocks.
    pub audit: Option<String>,
    /// The blocks compared, and whether they are all that the run has.
    pub blocks: Option<BlockRange>,
    pub all_blocks: bool,
    pub head: Option<Fingerprint>,
    /// Of what was checked and the chain does not cover: stored observations, or a study's trials.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contents_sha256: Option<Fingerprint>,
    pub reloads: Vec<Reload>,
    pub findings: Vec<Damage>,
    #[serde(flatten)]
    pub platform: Platform,
}

impl Verification {
    /// A check, here and now, that found these things wrong.
    pub fn new(scope: Scope, findings: Vec<Damage>) -> Self {
        Self {
            result: if findings.is_empty() { "identical" } else { "failed" }.into(),
            scope,
            audit: None,
            blocks: None,
            all_blocks: false,
            head: None,
            contents_sha256: None,
            reloads: Vec::new(),
            findings,
            platform: Platform::here(),
        }
    }

    /// The first finding that speaks against the record. A wrong `--expect`, an unfinished run or
    /// another platform does not.
    pub fn objection(&self) -> Option<&Damage> {
        self.findings.iter().find(|finding| {
            matches!(finding.cause, Cause::DamagedFile | Cause::EditedLedger | Cause::ReplayDiffers)
        })
    }

    /// What was checked, in words.
    pub fn describe(&self) -> String {
        match self.blocks {
            Some(blocks) if self.all_blocks => {
                format!("all blocks ({blocks}), {}", self.scope)
            }
            Some(blocks) => format!("only blocks {blocks}, {}", self.scope),
            None => match (&self.audit, self.all_blocks) {
                (Some(name), _) => format!("the audit {name}"),
                (None, true) => "every trial".into(),
                (None, false) => "the run's files".into(),
            },
        }
    }
}

/// A checkpoint that was loaded into a fresh organism, and gave the ledger's state fingerprint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reload {
    pub block: u64,
    pub state_sha256: Fingerprint,
}

/// Two cycles in one go, beside one and one through a checkpoint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interruption {
    pub passed: bool,
    /// The blocks in each half.
    pub half: u64,
    /// State fingerprints, after the first half and after the second.
    pub unbroken: [Fingerprint; 2],
    pub resumed: [Fingerprint; 2],
    pub omissions: Vec<Omission>,
}

impl Interruption {
    /// Each way of running it, its two fingerprints, and a word on them.
    pub fn rows(&self) -> Vec<(String, [Fingerprint; 2], &'static str)> {
        let same = if self.resumed == self.unbroken { "identical" } else { "DIFFERS" };
        let omission = |omission: &Omission| {
            let verdict = match (
                omission.in_use,
                [0, 1].map(|half| omission.states[half] == self.unbroken[half]),
            ) {
                (false, _) => "nothing to leave out",
                (true, [true, _]) => "NOT NOTICED",
                (true, [false, true]) => "differs, and then fades",
                (true, [false, false]) => "differs for good",
            };
            (format!("without {}", omission.section), omission.states, verdict)
        };
        let both = [
            ("in one go".into(), self.unbroken, ""),
            ("through a checkpoint".into(), self.resumed, same),
        ];
        both.into_iter().chain(self.omissions.iter().map(omission)).collect()
    }
}

/// A negative control: the same, with one section left out of the checkpoint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Omission {
    pub section: String,
    /// Whether the section held anything other than a fresh organism's.
    pub in_use: bool,
    pub states: [Fingerprint; 2],
}

//! `events.jsonl`: what happened to a run, and when. It is the only file with clock times in it.

use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result};
use organism_network::Fingerprint;
use organism_scenarios::BlockRange;
use serde::{Deserialize, Serialize};

use crate::damage::Damage;
use crate::manifest::{Length, Platform};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Start {
        length: Length,
    },
    /// `from` is the block of the checkpoint that was reloaded, and 0 for none.
    Resume {
        from: u64,
        length: Length,
        #[serde(flatten)]
        platform: Platform,
    },
    /// Here and in `Stop`, `wall_s` is the whole run's so far.
    Checkpoint {
        block: u64,
        sha256: Fingerprint,
        chain_sha256: Fingerprint,
        wall_s: f64,
    },
    Stop {
        block: u64,
        reason: StopReason,
        wall_s: f64,
    },
    /// Something that `resume` found wrong, and what it did.
    Repair {
        message: String,
    },
    Verify(Verification),
    Interruption(Interruption),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    Finished,
    Signal,
    Error,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verification {
    /// `identical`, or `failed`.
    pub result: String,
    /// What was recomputed: `whole loop`, `plant only`, `controller only`, or `audit NAME`.
    pub scope: String,
    /// The blocks compared, and whether they are all that the run has.
    pub blocks: Option<BlockRange>,
    pub all_blocks: bool,
    pub head: Option<Fingerprint>,
    pub reloads: Vec<Reload>,
    pub findings: Vec<Damage>,
    #[serde(flatten)]
    pub platform: Platform,
}

impl Verification {
    /// What was checked, in words.
    pub fn describe(&self) -> String {
        match self.blocks {
            Some(blocks) if self.all_blocks => {
                format!("all blocks ({blocks}), {}", self.scope)
            }
            Some(blocks) => format!("only blocks {blocks}, {}", self.scope),
            None => self.scope.clone(),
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
            let verdict = match (omission.in_use, omission.states[0] == self.unbroken[0]) {
                (false, _) => "nothing to leave out",
                (true, false) => "differs, as it must",
                (true, true) => "NOT NOTICED",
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Logged {
    pub time: String,
    #[serde(flatten)]
    pub event: Event,
}

pub(crate) fn now() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
}

pub(crate) fn append(path: &Path, event: Event) -> Result<()> {
    let mut line = serde_json::to_string(&Logged { time: now(), event })? + "\n";
    let mut attempt = || {
        let mut file = OpenOptions::new().read(true).append(true).create(true).open(path)?;
        // A line that a crash tore must not swallow this one.
        let mut last = [b'\n'];
        file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
        if last != [b'\n'] {
            line.insert(0, '\n');
        }
        file.write_all(line.as_bytes())?;
        file.sync_data()
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

pub struct Events(pub Vec<Logged>);

impl Events {
    /// Passes over lines that a crash tore.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            bytes => bytes.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let lines = bytes.split(|&byte| byte == b'\n');
        Ok(Self(lines.filter_map(|line| serde_json::from_slice(line).ok()).collect()))
    }

    /// By block, each checkpoint's file hash and the chain's head when it was written.
    pub fn checkpoints(&self) -> BTreeMap<u64, [Fingerprint; 2]> {
        let noted = |logged: &Logged| match logged.event {
            Event::Checkpoint { block, sha256, chain_sha256, .. } => {
                Some((block, [sha256, chain_sha256]))
            }
            _ => None,
        };
        self.0.iter().filter_map(noted).collect()
    }

    /// The wall time spent on blocks, up to the last checkpoint or stop.
    pub fn wall_s(&self) -> f64 {
        let noted = |logged: &Logged| match logged.event {
            Event::Checkpoint { wall_s, .. } | Event::Stop { wall_s, .. } => Some(wall_s),
            _ => None,
        };
        self.0.iter().rev().find_map(noted).unwrap_or(0.0)
    }

    /// Each with its time, oldest first.
    pub fn verifications(&self) -> impl DoubleEndedIterator<Item = (&str, &Verification)> {
        self.0.iter().filter_map(|logged| match &logged.event {
            Event::Verify(verification) => Some((logged.time.as_str(), verification)),
            _ => None,
        })
    }
}

//! `events.jsonl`: what happened to a run, and when. It is the only file with clock times in it.

use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::SystemTime;

use organism_base::{Context, Result};
use organism_kernel::Fingerprint;
use serde::{Deserialize, Serialize};

use crate::evidence::{Interruption, Verification};
use crate::manifest::Length;
use crate::platform::Platform;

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
        /// The command of the outside process that went on with it.
        controller: Option<String>,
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
    /// After this block, the network would have gone on firing with no drive.
    Lingering {
        block: u64,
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
pub struct Logged {
    pub time: String,
    #[serde(flatten)]
    pub event: Event,
}

pub(crate) fn now() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
}

const EVENTS: &str = "events.jsonl";

pub(crate) fn append(folder: &Path, event: Event) -> Result<()> {
    let path = &folder.join(EVENTS);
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
    pub fn read(folder: &Path) -> Result<Self> {
        let path = &folder.join(EVENTS);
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

    /// That activity outlasts its stimulus, in words, if it was found to.
    pub fn lingering(&self) -> Option<String> {
        self.0.iter().find_map(|logged| match &logged.event {
            Event::Lingering { block, message } => {
                Some(format!("{message} It was first seen after block {block}."))
            }
            _ => None,
        })
    }

    /// Each with its time, oldest first.
    pub fn verifications(&self) -> impl DoubleEndedIterator<Item = (&str, &Verification)> {
        self.0.iter().filter_map(|logged| match &logged.event {
            Event::Verify(verification) => Some((logged.time.as_str(), verification)),
            _ => None,
        })
    }
}

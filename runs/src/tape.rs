//! Stored actions and observations: little-endian f64, each block at its own fixed place.

use std::fs::{File, OpenOptions};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use organism_harness::{Rig, Trace};

use crate::damage::Damage;
use crate::directory::Run;
use crate::manifest::ControllerKind;

#[derive(Clone, Copy, PartialEq)]
pub enum Tape {
    /// Kept for outside controllers, so that the plant can be checked without them.
    Actions,
    /// Each step's observation and then its reward, so that the controller can be checked alone.
    Observations,
}

impl Tape {
    /// One block of it.
    pub fn numbers(self, trace: &Trace) -> Vec<f64> {
        let with_rewards = trace.observations.rows().into_iter().zip(&trace.rewards);
        match self {
            Self::Actions => trace.actions.iter().copied().collect(),
            Self::Observations => with_rewards
                .flat_map(|(row, reward)| row.into_iter().chain([reward]))
                .copied()
                .collect(),
        }
    }

    fn block_bytes(self, rig: &Rig) -> u64 {
        let width = match self {
            Self::Actions => rig.columns.action.len(),
            Self::Observations => rig.columns.observation.len() + 1,
        };
        8 * width as u64 * u64::from(rig.experiment.steps_per_block)
    }
}

impl Run {
    /// The tapes that this run keeps.
    pub fn tapes(&self) -> Vec<Tape> {
        let actions =
            (self.manifest.controller != ControllerKind::Connectome).then_some(Tape::Actions);
        let observations =
            self.manifest.experiment.run.store_observations.then_some(Tape::Observations);
        actions.into_iter().chain(observations).collect()
    }

    pub fn tape_path(&self, tape: Tape) -> PathBuf {
        self.path(match tape {
            Tape::Actions => "actions.f64",
            Tape::Observations => "observations.f64",
        })
    }

    pub fn read_tape(&self, tape: Tape, rig: &Rig, block: u64) -> Result<Vec<f64>, Damage> {
        let (path, length) = (self.tape_path(tape), tape.block_bytes(rig));
        let read = || {
            let file = File::open(&path)?;
            anyhow::ensure!(
                file.metadata()?.len() >= block * length,
                "it ends before block {block} does"
            );
            let mut bytes = vec![0; length as usize];
            file.read_exact_at(&mut bytes, (block - 1) * length)?;
            Ok(bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
        };
        read().map_err(|error| Damage { block: Some(block), ..Damage::file(&path, error) })
    }

    pub(crate) fn write_tapes(&self, block: u64, trace: &Trace) -> Result<()> {
        self.each_tape(|tape, file| {
            let bytes: Vec<u8> =
                tape.numbers(trace).into_iter().flat_map(f64::to_le_bytes).collect();
            file.write_all_at(&bytes, (block - 1) * bytes.len() as u64)
        })
    }

    pub(crate) fn sync_tapes(&self) -> Result<()> {
        self.each_tape(|_, file| file.sync_data())
    }

    fn each_tape(&self, act: impl Fn(Tape, File) -> std::io::Result<()>) -> Result<()> {
        self.tapes().into_iter().try_for_each(|tape| {
            let path = self.tape_path(tape);
            let file = OpenOptions::new().write(true).create(true).truncate(false).open(&path);
            file.and_then(|file| act(tape, file))
                .with_context(|| format!("cannot write {}", path.display()))
        })
    }
}

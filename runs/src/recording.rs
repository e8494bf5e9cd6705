//! Stored actions and observations: little-endian f64, each block at its own fixed place.

use std::fs::{File, OpenOptions};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use organism_base::{Context, Damage, Result, ensure, files};
use organism_harness::controller::Recorded;
use organism_harness::{Columns, Onlooker, Organism, Record, Trace};
use organism_kernel::{Fingerprint, Hasher};
use organism_scenarios::Rig;

use crate::directory::Run;
use crate::ledger::{Ledger, Row};
use crate::manifest::ControllerKind;

#[derive(Clone, Copy, PartialEq)]
pub enum Recording {
    /// Kept for outside controllers, so that the plant can be checked without them.
    Actions,
    /// Each step's observation and then its reward, so that the controller can be checked alone.
    Observations,
}

impl Recording {
    /// As much of it as a trace has.
    pub fn numbers(self, trace: &Trace) -> &[f64] {
        match self {
            Self::Actions => &trace.all_actions,
            Self::Observations => &trace.all_observations,
        }
    }

    fn step_bytes(self, columns: &Columns) -> u64 {
        let motor_steps = columns.motor_steps as usize;
        8 * match self {
            Self::Actions => columns.action.len() * motor_steps,
            Self::Observations => columns.observation.len() * motor_steps + 1,
        } as u64
    }
}

impl Run {
    /// The recordings that this run keeps.
    pub fn recordings(&self) -> Vec<Recording> {
        let actions =
            (self.manifest.controller != ControllerKind::Connectome).then_some(Recording::Actions);
        let observations =
            self.manifest.experiment.run.store_observations.then_some(Recording::Observations);
        actions.into_iter().chain(observations).collect()
    }

    pub fn recording_path(&self, recording: Recording) -> PathBuf {
        self.path(match recording {
            Recording::Actions => "actions.f64",
            Recording::Observations => "observations.f64",
        })
    }

    /// Where a step of a block begins in a recording.
    fn offset(&self, recording: Recording, columns: &Columns, block: u64, step: usize) -> u64 {
        let steps = (block - 1) * u64::from(self.manifest.experiment.steps_per_block) + step as u64;
        steps * recording.step_bytes(columns)
    }

    /// Some steps of one block.
    pub fn read_steps(
        &self,
        recording: Recording,
        columns: &Columns,
        block: u64,
        steps: std::ops::Range<usize>,
    ) -> Result<Vec<f64>, Damage> {
        let [start, end] =
            [steps.start, steps.end].map(|step| self.offset(recording, columns, block, step));
        let read = || -> Result<Vec<f64>> {
            let file = File::open(self.recording_path(recording))?;
            ensure!(file.metadata()?.len() >= end, "it ends before block {block} does");
            let mut bytes = vec![0; (end - start) as usize];
            file.read_exact_at(&mut bytes, start)?;
            Ok(bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
        };
        read().map_err(|error| self.recording_damage(recording, block, error))
    }

    /// One whole block.
    pub fn read_recording(
        &self,
        recording: Recording,
        columns: &Columns,
        block: u64,
    ) -> Result<Vec<f64>, Damage> {
        self.read_steps(
            recording,
            columns,
            block,
            0..self.manifest.experiment.steps_per_block as usize,
        )
    }

    /// A block's stored actions, if they are those of its row.
    pub fn actions(&self, columns: &Columns, row: &Row) -> Result<Vec<f64>, Damage> {
        let (actions, mut hasher) =
            (self.read_recording(Recording::Actions, columns, row.block)?, Hasher::default());
        hasher.numbers(&actions);
        match hasher.finish() == row.actions {
            true => Ok(actions),
            false => Err(self.misrecorded(Recording::Actions, row.block)),
        }
    }

    pub fn misrecorded(&self, recording: Recording, block: u64) -> Damage {
        self.recording_damage(
            recording,
            block,
            format!("block {block} is not what the run computed"),
        )
    }

    fn recording_damage(
        &self,
        recording: Recording,
        block: u64,
        what: impl std::fmt::Display,
    ) -> Damage {
        Damage { block: Some(block), ..Damage::file(&self.recording_path(recording), what) }
    }

    /// Computes again a block that the ledger has. A process need not answer alike twice, so its
    /// stored actions stand in for it, unless a power cut has lost them.
    pub(crate) fn repeat(
        &self,
        rig: &Rig,
        organism: &mut Organism,
        known: &Row,
        onlooker: &mut dyn Onlooker,
    ) -> Result<Record> {
        let stored = rig.command().map(|_| self.actions(&rig.columns, known)).transpose();
        let (lost, stored) = (stored.as_ref().err().cloned(), stored.unwrap_or_default());
        let own = stored.map(|actions| {
            std::mem::replace(&mut organism.controller, Box::new(Recorded(actions.into_iter())))
        });
        let (again, record) = Row::compute(rig, organism, known.block, known.chain, onlooker)?;
        own.into_iter().for_each(|own| organism.controller = own);
        known.confirm(&again).map_err(|differs| lost.unwrap_or(differs))?;
        Ok(record)
    }

    /// Fails unless the recordings hold every block that a checkpoint or a check covers, and nothing
    /// that no crash can have left.
    pub fn check_recordings(&self, columns: &Columns, ledger: &Ledger) -> Result<()> {
        let events = self.events()?;
        let verified = events
            .verifications()
            .filter(|(_, check)| check.findings.is_empty())
            .filter_map(|(_, check)| check.blocks);
        let checkpoint = self
            .checkpoints()?
            .into_keys()
            .chain(verified.map(|blocks| blocks.last))
            .max()
            .unwrap_or(0);
        let most = match self.is_whole(ledger) {
            true => ledger.blocks(),
            // Rows, too, reach the disk for certain only at a checkpoint.
            false => checkpoint
                .max(ledger.blocks())
                .saturating_add(self.manifest.experiment.run.checkpoint_every),
        };
        for recording in self.recordings() {
            let length = self.recording_path(recording).metadata().map_or(0, |file| file.len());
            let block_bytes = self.offset(recording, columns, 2, 0);
            if length < checkpoint * block_bytes {
                let block = length / block_bytes + 1;
                return Err(self
                    .recording_damage(
                        recording,
                        block,
                        format!("it ends before block {block} does"),
                    )
                    .into());
            }
            ensure!(
                length <= most.saturating_mul(block_bytes) || self.has_grown(ledger)?,
                Damage::file(
                    &self.recording_path(recording),
                    format!("it goes on past block {most}, the run's last")
                )
            );
        }
        if self.recordings().contains(&Recording::Actions) {
            ledger
                .rows
                .iter()
                .take(checkpoint as usize)
                .try_for_each(|row| self.actions(columns, row).map(drop))?;
        }
        Ok(())
    }

    /// Whether a writer has been at work since this run and its ledger were read.
    fn has_grown(&self, ledger: &Ledger) -> Result<bool> {
        Ok(Self::open(&self.folder)?.manifest.length != self.manifest.length
            || self.ledger()?.blocks() > ledger.blocks())
    }

    /// Of the stored observations, which no row has a hash of.
    pub fn observations_fingerprint(&self) -> Option<Fingerprint> {
        let stored = self.recordings().contains(&Recording::Observations);
        stored
            .then(|| files::fingerprint(&self.recording_path(Recording::Observations)).ok())
            .flatten()
    }

    /// Drops what a block that was never finished has left after these.
    pub(crate) fn trim_recordings(&self, columns: &Columns, blocks: u64) -> Result<()> {
        self.each_recording(|recording, file| {
            file.set_len(file.metadata()?.len().min(self.offset(recording, columns, blocks + 1, 0)))
        })
    }

    /// Writes a piece of a block in its place.
    pub(crate) fn write_recordings(&self, block: u64, piece: &Trace) -> Result<()> {
        self.each_recording(|recording, file| {
            let bytes: Vec<u8> =
                recording.numbers(piece).iter().flat_map(|number| number.to_le_bytes()).collect();
            file.write_all_at(
                &bytes,
                self.offset(recording, &piece.columns, block, piece.first_step),
            )
        })
    }

    pub(crate) fn sync_recordings(&self) -> Result<()> {
        self.each_recording(|_, file| file.sync_data())
    }

    fn each_recording(&self, act: impl Fn(Recording, File) -> std::io::Result<()>) -> Result<()> {
        self.recordings().into_iter().try_for_each(|recording| {
            let path = self.recording_path(recording);
            let file = OpenOptions::new().write(true).create(true).truncate(false).open(&path);
            file.and_then(|file| act(recording, file))
                .with_context(|| format!("cannot write {}", path.display()))
        })
    }
}

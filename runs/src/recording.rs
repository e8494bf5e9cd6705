//! Stored actions and observations: little-endian f64, each block at its own fixed place.

use std::fs::{File, OpenOptions};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use organism_base::{Context, Damage, Result};
use organism_harness::Trace;
use organism_scenarios::Rig;

use crate::directory::Run;
use crate::manifest::ControllerKind;

#[derive(Clone, Copy, PartialEq)]
pub enum Recording {
    /// Kept for outside controllers, so that the plant can be checked without them.
    Actions,
    /// Each step's observation and then its reward, so that the controller can be checked alone.
    Observations,
}

impl Recording {
    /// One block of it.
    pub fn numbers(self, trace: &Trace) -> &[f64] {
        match self {
            Self::Actions => &trace.all_actions,
            Self::Observations => &trace.all_observations,
        }
    }

    fn block_bytes(self, rig: &Rig) -> u64 {
        let motor_steps = rig.columns.motor_steps as usize;
        let width = match self {
            Self::Actions => rig.columns.action.len() * motor_steps,
            Self::Observations => rig.columns.observation.len() * motor_steps + 1,
        };
        8 * width as u64 * u64::from(rig.experiment.steps_per_block)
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

    pub fn read_recording(
        &self,
        recording: Recording,
        rig: &Rig,
        block: u64,
    ) -> Result<Vec<f64>, Damage> {
        let (path, length) = (self.recording_path(recording), recording.block_bytes(rig));
        let read = || -> Result<Vec<f64>> {
            let file = File::open(&path)?;
            organism_base::ensure!(
                file.metadata()?.len() >= block * length,
                "it ends before block {block} does"
            );
            let mut bytes = vec![0; length as usize];
            file.read_exact_at(&mut bytes, (block - 1) * length)?;
            Ok(bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
        };
        read().map_err(|error| Damage { block: Some(block), ..Damage::file(&path, error) })
    }

    pub(crate) fn write_recordings(&self, block: u64, trace: &Trace) -> Result<()> {
        self.each_recording(|recording, file| {
            let bytes: Vec<u8> =
                recording.numbers(trace).iter().flat_map(|number| number.to_le_bytes()).collect();
            file.write_all_at(&bytes, (block - 1) * bytes.len() as u64)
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

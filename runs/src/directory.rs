//! The run directory: making one, opening one that may be a stranger's, and its lock.

use std::fs;
use std::path::{Path, PathBuf};

use organism_base::{Context, Result, ensure, files};
use organism_harness::ModelFiles;
use organism_kernel::Fingerprint;
use organism_scenarios::{Mind, Provenance, Rig};

use crate::events::{self, Event, Events};
use crate::inputs;
use crate::ledger::Ledger;
use crate::lock::Lock;
use crate::manifest::{ControllerKind, FORMAT, Length, MANIFEST, Manifest, Stored};
use crate::platform::Platform;

const LOCK: &str = ".lock";
const GIT_ATTRIBUTES: &str = ".gitattributes";

/// Tells git to leave the ends of lines in a folder as they are.
pub fn keep_git_off(folder: &Path) -> Result<()> {
    files::write_new(&folder.join(GIT_ATTRIBUTES), "* -text\n").map(drop)
}

/// A run directory whose manifest has been read and checked.
#[derive(Clone)]
pub struct Run {
    pub folder: PathBuf,
    pub manifest: Manifest,
    stored: Stored,
}

fn lock(folder: &Path) -> Result<Lock> {
    Lock::take(&folder.join(LOCK))?
        .with_context(|| format!("another process is writing {}", folder.display()))
}

impl Run {
    /// Refuses a folder that holds anything but the remains of a run killed before it began.
    pub fn check_vacant(folder: &Path) -> Result<()> {
        ensure!(
            !folder.exists() || folder.is_dir(),
            "{} is a file; give --out a new folder",
            folder.display()
        );
        let names: Vec<String> = (fs::read_dir(folder).into_iter().flatten().flatten())
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect();
        let stillborn = names.iter().any(|name| name == LOCK)
            && names.iter().all(|name| {
                name.starts_with(LOCK)
                    || ["inputs", GIT_ATTRIBUTES].contains(&&**name)
                    || name.starts_with(files::PARTIAL)
            });
        ensure!(
            names.is_empty() || stillborn,
            "{} is not empty, and nothing is overwritten; give --out a new folder, or continue a run with `organism resume`",
            folder.display()
        );
        Ok(())
    }

    /// Writes the inputs and, last, the manifest, which makes the folder a run.
    pub fn create(folder: &Path, rig: &Rig, length: Length) -> Result<(Self, Lock)> {
        let (controller, physics_sha256) =
            (ControllerKind::of(&rig.mind)?, rig.physics_fingerprint()?);
        Self::check_vacant(folder)?;
        files::create_folder(folder)?;
        let lock = lock(folder)?;
        Self::check_vacant(folder)?;
        remove_partial_files(folder);

        keep_git_off(folder)?;
        let inputs = inputs::store(folder, rig)?;
        let graph = rig.circuit().map(|circuit| &circuit.connectome.graph);
        let manifest = Manifest {
            format: FORMAT,
            created: events::now(),
            platform: Platform::here(),
            length,
            controller,
            connectome: rig.provenance.connectome.clone(),
            calibration_from: rig.provenance.calibration_from,
            neurons: graph.map_or(0, |graph| graph.neurons() as u64),
            connections: graph.map_or(0, |graph| graph.connections() as u64),
            inhibits: rig.circuit().map(|circuit| circuit.connectome.inhibits()),
            inputs,
            physics_sha256,
            calibration: rig.circuit().map(|circuit| circuit.calibration.clone()),
            experiment: rig.experiment.clone(),
        };
        let stored = Stored(serde_json::to_value(&manifest)?);
        stored.write(&folder.join(MANIFEST))?;
        Ok((Self { folder: folder.into(), manifest, stored }, lock))
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let is_run = [MANIFEST, "ledger.csv"]
            .iter()
            .any(|name| folder.join(name).symlink_metadata().is_ok());
        ensure!(is_run, "{} is not a run: there is no {MANIFEST} in it", folder.display());
        check_plain(folder, 0)?;
        let (stored, manifest) = Stored::read(&folder.join(MANIFEST))?;
        Ok(Self { folder: folder.into(), manifest, stored })
    }

    /// Opens a run in order to add blocks to it.
    pub fn open_locked(folder: &Path) -> Result<(Self, Lock)> {
        Self::open(folder)?;
        let lock = lock(folder)?;
        [folder, &folder.join("checkpoints")].into_iter().for_each(remove_partial_files);
        // Again, in case the last holder changed its length meanwhile.
        Ok((Self::open(folder)?, lock))
    }

    pub fn is_being_written(&self) -> bool {
        Lock::is_held(&self.path(LOCK))
    }

    pub fn path(&self, within: &str) -> PathBuf {
        self.folder.join(within)
    }

    pub fn chain_start(&self) -> Fingerprint {
        self.stored.chain_start()
    }

    pub fn ledger(&self) -> Result<Ledger> {
        Ledger::read(&self.path("ledger.csv"), self.chain_start())
    }

    pub(crate) fn cannot_write_ledger(&self) -> String {
        format!("cannot write {}", self.path("ledger.csv").display())
    }

    pub fn events(&self) -> Result<Events> {
        Events::read(&self.folder)
    }

    pub fn log(&self, event: Event) -> Result<()> {
        Self::log_in(&self.folder, event)
    }

    /// For a run whose manifest is too damaged to open.
    pub fn log_in(folder: &Path, event: Event) -> Result<()> {
        events::append(folder, event)
    }

    /// Each time that the run was resumed with another command than its own: after which block, and which.
    pub fn other_controllers<'a>(
        &'a self,
        events: &'a Events,
    ) -> impl Iterator<Item = (u64, &'a str)> {
        events.0.iter().filter_map(|logged| match (&logged.event, &self.manifest.controller) {
            (
                Event::Resume { from, controller: Some(other), .. },
                ControllerKind::Process { command },
            ) if other != command => Some((*from, other.as_str())),
            _ => None,
        })
    }

    /// What a user types to continue it.
    pub fn resume_command(&self) -> String {
        let outside = matches!(self.manifest.controller, ControllerKind::Process { .. });
        format!(
            "organism resume {}{}",
            quoted(&self.folder),
            if outside { " --controller COMMAND" } else { "" }
        )
    }

    /// Whether the ledger has every block that was planned, and no more.
    pub fn is_whole(&self, ledger: &Ledger) -> bool {
        self.manifest.length == Length::Blocks(ledger.blocks()) && ledger.torn_at.is_none()
    }

    pub fn simulated_s(&self, blocks: u64) -> f64 {
        blocks as f64 * self.manifest.experiment.block_s()
    }

    pub(crate) fn set_length(&mut self, length: Length) -> Result<()> {
        if length != self.manifest.length {
            self.manifest.length = length;
            self.stored.0["length"] = serde_json::to_value(length)?;
            self.stored.write(&self.path(MANIFEST))?;
        }
        Ok(())
    }

    /// Its body's files and its controller, each checked against its hash.
    pub fn inputs(&self, process: Option<Mind>) -> Result<(ModelFiles, Mind)> {
        inputs::load(&self.folder, &self.manifest, process)
    }

    /// The rig, from the run's own inputs, each checked against its hash.
    ///
    /// A process controller is run only if the caller brings it as `process`.
    pub fn rig(&self, process: Option<Mind>) -> Result<Rig> {
        let (files, mind) = self.inputs(process)?;
        let Manifest { experiment, connectome, calibration_from, .. } = self.manifest.clone();
        Rig::new(experiment, files, mind, Provenance { connectome, calibration_from })
            .with_context(|| self.folder.display())
    }
}

/// A path as it would be typed in a shell, for commands that a message suggests.
pub fn quoted(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
}

/// A link could lead reads and writes out of the run, and a pipe or device could hang them.
pub fn check_plain(folder: &Path, depth: usize) -> Result<()> {
    // The run's own files lie at most three folders down, and nothing deeper is ever opened.
    for entry in fs::read_dir(folder).into_iter().flatten().flatten().filter(|_| depth <= 4) {
        let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
        if kind.is_dir() {
            check_plain(&path, depth + 1)?;
        } else {
            ensure!(
                kind.is_file(),
                "{} is a link or a device; a run may hold only plain files",
                path.display()
            );
        }
    }
    Ok(())
}

fn remove_partial_files(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(files::PARTIAL) {
            // One that stays does no harm.
            let _ = fs::remove_file(entry.path());
        }
    }
}

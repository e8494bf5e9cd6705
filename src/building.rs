//! From an experiment's settings to its rig.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use organism_base::{Context, Result, Watcher, ensure, files};
use organism_harness::{Calibration, CalibrationMethod, Circuit, Columns, WiringTable};
use organism_kernel::Fingerprint;
use organism_runs::Run;
use organism_scenarios::{DEFAULT_EXPERIMENT, Experiment, Mind, Provenance, Rig};
use serde_json::json;

use crate::networks::load_network;

/// What an experiment file cannot say.
#[derive(Clone, Default)]
pub struct BuildOptions {
    /// Takes the place of the experiment's connectome.
    pub controller: Option<Mind>,
    /// A run whose calibration to use, in place of measuring one.
    pub calibration_from: Option<PathBuf>,
}

/// Loads an experiment's body and network, and calibrates the ports.
pub fn build(experiment: Experiment, options: &BuildOptions, watcher: &dyn Watcher) -> Result<Rig> {
    experiment.idle_settings()?.iter().for_each(|idle| watcher.note(&format!("note: {idle}")));
    let files = experiment.body.files()?;
    if let Some(mind) = &options.controller {
        ensure!(
            experiment.connectome.source == "surrogate" && options.calibration_from.is_none(),
            "--controller takes the place of the connectome and its calibration; give only one of them"
        );
        return Rig::new(experiment, files, mind.clone(), Provenance::default());
    }

    // All that can be refused quickly comes before the slow work of reading tables.
    Circuit::check(&experiment.blueprint(experiment.world(&files)?.columns()))?;
    let borrow = |folder: &PathBuf| {
        borrowed_calibration(folder, &experiment.wiring)
            .with_context(|| format!("the calibration of {}", folder.display()))
    };
    let (calibration, calibration_from) =
        options.calibration_from.as_ref().map(borrow).transpose()?.unzip();
    let loaded = load_network(&experiment, watcher)?;
    let provenance = Provenance { connectome: Some(loaded.origin), calibration_from };
    Rig::new(
        experiment,
        files,
        Mind::Connectome(Arc::new(loaded.connectome), calibration),
        provenance,
    )
}

/// A run's calibration and its chain head, if it was measured for the ports of `table`.
fn borrowed_calibration(folder: &Path, table: &WiringTable) -> Result<(Calibration, Fingerprint)> {
    let run = Run::open(folder)?;
    let mut calibration =
        run.manifest.calibration.clone().context("that run has an outside controller")?;
    let theirs = &run.manifest.experiment.wiring;
    ensure!(
        theirs.calibration == table.calibration && table.calibration != CalibrationMethod::Off,
        "that run's wiring.calibration is {} and this one's is {}; they must be the same, and not \"off\"",
        json!(theirs.calibration),
        json!(table.calibration)
    );

    let calibrated = || table.live_inputs().filter(|(_, input)| input.readout.is_some());
    for (name, input) in calibrated() {
        let same =
            theirs.inputs.get(name).filter(|_| calibration.inputs.contains_key(name)).is_some_and(
                |their| {
                    (&their.cells, their.paired, &their.readout, their.max_rate_hz)
                        == (&input.cells, input.paired, &input.readout, input.max_rate_hz)
                },
            );
        ensure!(
            same,
            "that run has no wiring.inputs.{name} with the same cells, rate and read-out"
        );
    }
    for (name, readout) in
        table.live_readouts().filter(|(name, _)| calibration.full_hz.contains_key(*name))
    {
        let their = &theirs.readouts[name];
        let same = (&their.cells, their.paired, their.full_hz)
            == (&readout.cells, readout.paired, readout.full_hz);
        ensure!(same, "that run's wiring.readouts.{name} has other cells or another full_hz");
    }
    calibration.inputs.retain(|name, _| calibrated().any(|(own, _)| own == name));
    ensure!(
        !calibration.inputs.is_empty(),
        "no input here names a read-out, so none of it applies"
    );
    let is_heard = |name: &String| table.live_readouts().any(|(own, _)| own == name);
    calibration.full_hz.retain(|name, _| is_heard(name));
    calibration.weights.retain(|name, _| is_heard(name));
    // This describes that run's network, and not this one.
    calibration.reach_hz.clear();
    calibration.refuse_dead_pathways(table)?;
    Ok((calibration, run.ledger()?.sound()?.head().unwrap_or(run.chain_start())))
}

/// The names of the numbers that an experiment's world gives and takes.
pub fn columns(experiment: &Experiment) -> Result<Columns> {
    Ok(experiment.world(&experiment.body.files()?)?.columns().clone())
}

/// Writes a commented experiment file that holds every default. It replaces no file.
pub fn init(file: &Path) -> Result<()> {
    ensure!(
        file.symlink_metadata().is_err(),
        "{} exists, and is not overwritten; give another name",
        file.display()
    );
    files::write(file, DEFAULT_EXPERIMENT)
}

/// Does `work` with a pool of this many threads of its own, or of one for each core.
pub fn with_threads<T: Send>(
    threads: Option<usize>,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    const MAX_THREADS: usize = 1024;
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads.unwrap_or(0).min(MAX_THREADS))
        .stack_size(8 << 20);
    pool.build().context("cannot start threads")?.install(work)
}

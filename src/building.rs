//! From an experiment's settings to its rig.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use organism_base::{Context, Result, Watcher, bail, ensure, files};
use organism_harness::{Calibration, Circuit, Columns, WiringTable};
use organism_kernel::Fingerprint;
use organism_runs::{ControllerKind, Length, Run};
use organism_scenarios::{DEFAULT_EXPERIMENT, Experiment, Mind, Provenance, Rig};

use crate::networks::load_species;

/// What an experiment file cannot say.
#[derive(Clone, Default)]
pub struct BuildOptions {
    /// Takes the place of the experiment's connectome.
    pub controller: Option<Mind>,
    /// A run whose calibration to use, in place of measuring one.
    pub calibration_from: Option<PathBuf>,
    /// A run whose body, network and controller to use, unless the experiment now names others.
    pub inputs_from: Option<Run>,
}

/// A stored run's experiment, as long as the run is, with some `KEY=VALUE` changed.
pub fn experiment_of(run: &Run, settings: &[String]) -> Result<Experiment> {
    let mut experiment = run.manifest.experiment.clone();
    if let Length::Blocks(blocks) = run.manifest.length {
        experiment.run.blocks = experiment
            .run
            .blocks
            .map(|_| blocks)
            .or((blocks != experiment.planned_blocks()).then_some(blocks));
    }
    experiment.with(settings)
}

/// Loads an experiment's body and network, and calibrates the ports.
pub fn build(experiment: Experiment, options: &BuildOptions, watcher: &dyn Watcher) -> Result<Rig> {
    experiment.idle_settings()?.iter().for_each(|idle| watcher.note(&format!("note: {idle}")));
    if !experiment.legacy.is_empty() {
        watcher.note("note: this experiment keeps the behaviour of format 1; --set 'legacy=[]' gives today's");
    }
    let source = options.inputs_from.as_ref();
    let (stored_files, stored_mind) = source.map(|run| run.inputs(None)).transpose()?.unzip();
    let is_as_stored = |same: &dyn Fn(&Experiment) -> bool| {
        source.is_some_and(|run| same(&run.manifest.experiment))
    };
    let files = match stored_files
        .filter(|_| is_as_stored(&|stored| stored.body.model == experiment.body.model))
    {
        Some(files) => files,
        None => experiment.body.files()?,
    };
    let outside = stored_mind.clone().filter(|mind| !matches!(mind, Mind::Connectome(..)));
    if let Some(mind) = options.controller.clone().or(outside) {
        if let (Mind::Absent, Some(ControllerKind::Process { command })) =
            (&mind, source.map(|run| &run.manifest.controller))
        {
            bail!(
                "that run's controller was `{command}`. A command named in a run is never executed; give it with --controller"
            );
        }
        let names_network = experiment.connectome.source != "surrogate"
            && !is_as_stored(&|stored| stored.connectome == experiment.connectome);
        ensure!(
            !names_network && options.calibration_from.is_none(),
            "--controller takes the place of the connectome and its calibration; give only one of them"
        );
        return Rig::new(experiment, files, mind, Provenance::default());
    }

    // All that can be refused quickly comes before the slow work of reading tables.
    Circuit::check(&experiment.blueprint(experiment.world(&files)?.columns()))?;
    let borrow = |folder: &PathBuf| {
        borrowed_calibration(folder, &experiment.wiring)
            .with_context(|| format!("the calibration of {}", folder.display()))
    };
    let mut borrowed = options.calibration_from.as_ref().map(borrow).transpose()?;
    // A calibration that the stored run had kept from elsewhere stays, while its ports and animal do.
    if let (None, Some(Run { manifest, .. })) = (&borrowed, source) {
        let own = manifest
            .calibration
            .as_ref()
            .filter(|_| manifest.experiment.is_same_animal(&experiment));
        let kept =
            own.and_then(|own| own.kept_through(&manifest.experiment.wiring, &experiment.wiring));
        borrowed = kept.zip(manifest.calibration_from);
    }
    let (calibration, calibration_from) = borrowed.unzip();
    let (network, connectome) = match stored_mind.zip(source) {
        Some((Mind::Connectome(network, _), run))
            if run.manifest.experiment.connectome == experiment.connectome =>
        {
            (network, run.manifest.connectome.clone())
        }
        _ => load_species(&experiment, watcher)
            .map(|loaded| (Arc::new(loaded.connectome), Some(loaded.origin)))?,
    };
    Rig::new(
        experiment,
        files,
        Mind::Connectome(network, calibration),
        Provenance { connectome, calibration_from },
    )
}

/// A run's calibration and its chain head, if it was measured for the ports of `table`.
fn borrowed_calibration(folder: &Path, table: &WiringTable) -> Result<(Calibration, Fingerprint)> {
    let run = Run::open(folder)?;
    let calibration =
        run.manifest.calibration.as_ref().context("that run has an outside controller")?;
    let calibration = calibration.kept_for(&run.manifest.experiment.wiring, table)?;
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

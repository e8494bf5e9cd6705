//! Running a grid of settings over a cohort of animals.
//!
//! A [`Sweep`] is its folder. [`begin_sweep`] makes one; its `compute` runs a shard of the trials,
//! going on where any earlier call stopped; and [`finish_sweep`] writes its tables and figures.

use std::path::Path;

use organism_audits::sweep::{Request, Results, Sweep};
use organism_audits::{Jobs, submit};
use organism_base::{Result, Watcher, ensure};
use organism_plots::{Page, report_sweep};
use organism_scenarios::{Experiment, Mind};

use crate::building::{BuildOptions, build};
use crate::verifying::process_arguments;

/// Tries every condition, and then stores the sweep in `folder`, unless it is there already.
pub fn begin_sweep(
    folder: &Path,
    experiment: Experiment,
    options: &BuildOptions,
    request: &Request,
    watcher: &dyn Watcher,
) -> Result<Sweep> {
    ensure!(
        !request.recalibrate || options.calibration_from.is_none(),
        "give --recalibrate or --calibration-from, and not both"
    );
    let mut options = options.clone();
    // Other animals have their own calibration, whatever a stored run had kept.
    options
        .inputs_from
        .iter_mut()
        .filter(|_| request.animals.is_some())
        .for_each(|run| run.manifest.calibration_from = None);
    request.check(&experiment)?;
    Sweep::begin(folder, &build(experiment, &options, watcher)?, request, watcher)
}

/// Joins the results of this many shards, and draws them. A missing one is an error.
pub fn finish_sweep(sweep: &Sweep, shards: u32) -> Result<Results> {
    let results = sweep.merge(shards)?;
    report_sweep(sweep, &Page::in_folder(&sweep.folder))?;
    Ok(results)
}

/// Submits the shards and their merge to Slurm, as calls of the running `organism` command.
pub fn submit_sweep(
    sweep: &Sweep,
    process: Option<&Mind>,
    shards: u32,
    sbatch_options: &[String],
) -> Result<Jobs> {
    submit("sweep", &sweep.folder, &process_arguments(process), shards, sbatch_options)
}

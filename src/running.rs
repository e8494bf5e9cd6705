//! Making a run, and going on with one.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use organism_base::{Context, Result, Watcher, ensure, files};
use organism_runs::{Length, Lock, Run, Scheduler, Stop, quoted};
use organism_scenarios::{Mind, Rig};

/// Runs a rig's blocks into a new or empty folder: as many as its experiment plans, or as fit into
/// `wall_time`. A watcher that wants a stop gets one at a checkpoint.
pub fn run(
    rig: &Rig,
    folder: &Path,
    wall_time: Option<Duration>,
    watcher: &dyn Watcher,
) -> Result<(Run, Stop)> {
    let planned = Length::Blocks(rig.experiment.planned_blocks());
    let length = wall_time.map_or(planned, |time| Length::Seconds(time.as_secs_f64()));
    let (run, lock) = Run::create(folder, rig, length)?;
    advance(run, &lock, rig, None, watcher)
}

/// Goes on from a run's last checkpoint, to its planned length or to `total` blocks. The run of an
/// outside process needs that `process` again, since a command named in a run is never executed.
pub fn resume(
    folder: &Path,
    total: Option<u64>,
    process: Option<Mind>,
    watcher: &dyn Watcher,
) -> Result<(Run, Stop)> {
    let (run, lock) = Run::open_locked(folder)?;
    let rig = run.rig(process)?;
    ensure!(
        !rig.controller_is_absent(),
        "this run's controller was {}. A command named in a run is never executed; give it with --controller",
        run.manifest.describe_controller()
    );
    advance(run, &lock, &rig, total, watcher)
}

fn advance(
    mut run: Run,
    lock: &Lock,
    rig: &Rig,
    total: Option<u64>,
    watcher: &dyn Watcher,
) -> Result<(Run, Stop)> {
    let stopped =
        format!("the run {} stopped, and its finished blocks are kept", quoted(&run.folder));
    let stop = Scheduler::new(&mut run, lock, rig, total, watcher)?.advance().context(stopped)?;
    Ok((run, stop))
}

/// `results/run-DATE-TIME`, claimed by creating it, so that runs started together never share one.
pub fn new_run_folder() -> Result<PathBuf> {
    files::create_folder("results".as_ref())?;
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let stem = format!("results/run-{}", now.replace(['-', ':', 'Z'], "").replace('T', "-"));
    let mut names =
        std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
    let claim = |name: String| match std::fs::create_dir(&name) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => None,
        made => Some(made.map(|()| name.into())),
    };
    names
        .find_map(claim)
        .transpose()
        .ok()
        .flatten()
        .context("cannot create a folder under results/; give --out")
}

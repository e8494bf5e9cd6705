//! Checking runs and audits by replay. Each result is added to the run's events.

use std::path::Path;

use organism_audits::audit::Audit;
use organism_audits::sweep::Sweep;
use organism_audits::{Jobs, Replay, Shard, Verify, interruption_test, submit};
use organism_base::{Cause, Context, Damage, Result, Watcher, ensure};
use organism_plots::Page;
use organism_runs::{Event, Interruption, Run, Scope, Verification};
use organism_scenarios::Mind;
use serde::Serialize;

/// A check that was made. What it found wrong is in its findings, and is no error of the call.
#[derive(Serialize)]
pub struct Checked {
    /// What was checked, and found.
    #[serde(flatten)]
    pub verification: Verification,
    /// Whether the run's events have it. A read-only run is checked all the same.
    pub recorded: bool,
}

impl Checked {
    /// Whether nothing was found wrong.
    pub fn passed(&self) -> bool {
        self.verification.findings.is_empty()
    }
}

/// Checks a run's files against their hashes, and its ledger against a replay. A sweep's trials are
/// all computed again.
pub fn verify(folder: &Path, what: &Verify, watcher: &dyn Watcher) -> Result<Checked> {
    if Sweep::is_in(folder) {
        ensure!(
            what.blocks.is_none() && what.expect.is_none() && !what.controller_only,
            "a sweep is verified whole, with no options"
        );
        return conclude(
            folder,
            Sweep::open(folder).and_then(|sweep| sweep.verify(what.process.clone(), watcher)),
            watcher,
        );
    }
    checked(folder, watcher, |run| what.run(run, Some(Shard::WHOLE), watcher))
}

/// Computes every trial of an audit again, and checks the tables made from them.
pub fn verify_audit(folder: &Path, name: &str, watcher: &dyn Watcher) -> Result<Checked> {
    checked(folder, watcher, |run| {
        let audit = Audit::open(run, name)?
            .with_context(|| format!("this run has no audit called {name}"))?;
        audit.verify(&Replay::new(run, &run.rig(None)?, &run.ledger()?.sound()?)?, watcher)
    })
}

/// One part of [`verify`]. It counts once [`merge_verify`] has joined them all.
pub fn verify_shard(
    folder: &Path,
    what: &Verify,
    shard: Shard,
    watcher: &dyn Watcher,
) -> Result<Verification> {
    let run = Run::open(folder)?;
    let verification = what.run(&run, Some(shard), watcher)?;
    Verify::save_shard(&run, shard, &verification)?;
    Ok(verification)
}

/// Joins the results of this many shards, and uses them up. A missing one is an error.
pub fn merge_verify(
    folder: &Path,
    what: &Verify,
    shards: u32,
    watcher: &dyn Watcher,
) -> Result<Checked> {
    checked(folder, watcher, |run| what.merge(run, shards))
}

/// Submits the shards and their merge to Slurm, as calls of the running `organism` command.
pub fn submit_verify(
    folder: &Path,
    what: &Verify,
    shards: u32,
    sbatch_options: &[String],
) -> Result<Jobs> {
    let run = Run::open(folder)?;
    ensure!(
        !run.is_being_written(),
        "the run is still going, so its shards would not see the same blocks"
    );
    Verify::clear_shards(&run)?;
    let mut arguments: Vec<String> =
        what.blocks.iter().map(|blocks| format!("--blocks={blocks}")).collect();
    arguments.extend(what.expect.iter().map(|head| format!("--expect={head}")));
    arguments.extend(what.controller_only.then(|| "--controller-only".into()));
    arguments.extend(process_arguments(what.process.as_ref()));
    submit("verify", folder, &arguments, shards, sbatch_options)
}

/// The options that give a command this process.
pub(crate) fn process_arguments(process: Option<&Mind>) -> Vec<String> {
    let Some(Mind::Process { command, timeout }) = process else { return Vec::new() };
    vec![
        format!("--controller={command}"),
        format!("--controller-timeout={}", humantime::format_duration(*timeout)),
    ]
}

/// Runs two cycles in one go and through a checkpoint, with negative controls.
pub fn test_interruption(folder: &Path, watcher: &dyn Watcher) -> Result<Interruption> {
    let test = interruption_test(&Run::open(folder)?.rig(None)?, watcher)?;
    record(folder, Event::Interruption(test.clone()), watcher);
    Ok(test)
}

fn checked(
    folder: &Path,
    watcher: &dyn Watcher,
    check: impl FnOnce(&Run) -> Result<Verification>,
) -> Result<Checked> {
    match Run::open(folder) {
        Ok(run) => conclude(folder, Ok(check(&run)?), watcher),
        Err(error) => conclude(folder, Err(error), watcher),
    }
}

/// Records a check, or the damage that prevented it. A page that it contradicts does not stay.
fn conclude(folder: &Path, made: Result<Verification>, watcher: &dyn Watcher) -> Result<Checked> {
    let verification = match made {
        Ok(verification) => verification,
        Err(error) => {
            Verification::new(Scope::WholeLoop, vec![error.damage().cloned().ok_or(error)?])
        }
    };
    let page = Page::in_folder(folder);
    let has_lost_rows = |finding: &&Damage| {
        finding.cause == Cause::CutShort && Run::open(folder).and_then(|run| run.inspect()).is_err()
    };
    let against = verification.objection().or(verification.findings.iter().find(has_lost_rows));
    if let Some(Err(error)) =
        against.filter(|_| page.exists()).map(|damage| page.write_failure(folder, &damage.message))
    {
        watcher.note(&format!("note: {} is out of date: {error}", page.file.display()));
    }
    Ok(Checked {
        recorded: record(folder, Event::Verify(verification.clone()), watcher),
        verification,
    })
}

fn record(folder: &Path, event: Event, watcher: &dyn Watcher) -> bool {
    Run::log_in(folder, event)
        .inspect_err(|error| {
            watcher.note(&format!("note: this check is not recorded in the run: {error}"))
        })
        .is_ok()
}

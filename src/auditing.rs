//! Measuring what each part of the brain contributes.
//!
//! `name` is the audit's folder under `audits/`. With the default request, it means that audit as
//! it stands. An audit that was interrupted goes on where it was.

use organism_audits::audit::{Audit, Request, Results};
use organism_audits::{Jobs, Replay, Shard, submit};
use organism_base::{Result, Watcher};
use organism_runs::Run;

use crate::networks::with_ids;

/// Replays situations with parts of the brain cut and intact, and writes the effects into the run.
pub fn audit(
    run: &Run,
    name: Option<&str>,
    request: &Request,
    watcher: &dyn Watcher,
) -> Result<Results> {
    prepare(run, name, request, Step::Compute(Shard::WHOLE), watcher)?.merge(1)
}

/// One part of [`audit`]. It gives the audit's name, for [`merge_audit`].
pub fn audit_shard(
    run: &Run,
    name: Option<&str>,
    request: &Request,
    shard: Shard,
    watcher: &dyn Watcher,
) -> Result<String> {
    Ok(prepare(run, name, request, Step::Compute(shard), watcher)?.name)
}

/// Joins the results of this many shards. A missing one is an error.
pub fn merge_audit(
    run: &Run,
    name: Option<&str>,
    request: &Request,
    shards: u32,
) -> Result<Results> {
    prepare(run, name, request, Step::Find, &())?.merge(shards)
}

/// Submits the shards and their merge to Slurm, as calls of the running `organism` command.
pub fn submit_audit(
    run: &Run,
    name: Option<&str>,
    request: &Request,
    shards: u32,
    sbatch_options: &[String],
    watcher: &dyn Watcher,
) -> Result<Jobs> {
    let audit = prepare(run, name, request, Step::Create, watcher)?;
    submit("audit", &run.folder, &[format!("--name={}", audit.name)], shards, sbatch_options)
}

/// How far to take an audit. Each includes those before it.
#[derive(PartialEq)]
enum Step {
    Find,
    Create,
    Compute(Shard),
}

fn prepare(
    run: &Run,
    name: Option<&str>,
    request: &Request,
    step: Step,
    watcher: &dyn Watcher,
) -> Result<Audit> {
    let request = Request { organs: with_ids(&request.organs)?, ..request.clone() };
    let (rig, ledger) = (run.rig(None)?, run.ledger()?.sound()?);
    run.check_physics(&rig)?;
    let replay = Replay::new(run, &rig, &ledger)?;
    let audit = Audit::of_request(&replay, name, &request, step != Step::Find, watcher)?;
    if let Step::Compute(shard) = step {
        audit.compute(&replay, shard, watcher)?;
    }
    Ok(audit)
}

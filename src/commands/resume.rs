use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, ensure};
use organism_harness::Rig;
use organism_runs::{Length, Lock, Notice, Run, Scheduler, StopReason, quoted};

use super::{grade, status};
use crate::options::ControllerOptions;
use crate::output::{self, Reply, Status};

/// Continue a run from its last checkpoint, or extend a finished one
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  organism resume results/long
  organism resume results/long --blocks 34572")]
pub struct Arguments {
    /// The run directory
    run: PathBuf,
    /// The number of blocks that the run is to have in all [default: as first planned]
    #[arg(long, value_name = "TOTAL", value_parser = clap::value_parser!(u64).range(1..=1_000_000_000))]
    blocks: Option<u64>,
    #[command(flatten)]
    controller: ControllerOptions,
}

pub fn execute(arguments: Arguments) -> Result<Reply> {
    let stop = crate::stop_flag()?;
    let (run, lock) = Run::open_locked(&arguments.run)?;
    let rig = run.rig(arguments.controller.process())?;
    ensure!(
        !rig.controller_is_absent(),
        "this run's controller was {}. A command named in a run is never executed; give it with --controller",
        run.manifest.describe_controller()
    );
    advance(run, &lock, &rig, arguments.blocks, &stop)
}

/// Runs what is left of a run, new or old, and describes it.
pub fn advance(
    mut run: Run,
    lock: &Lock,
    rig: &Rig,
    total: Option<u64>,
    stop: &AtomicBool,
) -> Result<Reply> {
    let (bar, length) = match total.map_or(run.manifest.length, Length::Blocks) {
        Length::Blocks(blocks) => (output::bar("{pos}/{len} blocks"), blocks),
        Length::Seconds(seconds) => (output::bar("{pos}/{len} s"), seconds.ceil() as u64),
    };
    bar.set_length(length);
    let by_time = total.is_none() && matches!(run.manifest.length, Length::Seconds(_));
    let position = |block: u64, wall_s: f64| if by_time { wall_s as u64 } else { block };
    let (mut grades, mut repairs) = (BTreeMap::new(), Vec::new());
    let mut notify = |notice: Notice| match notice {
        Notice::Begun { block, wall_s } => {
            bar.set_position(position(block, wall_s));
            bar.reset_eta();
        }
        Notice::Block { row, record, wall_s } => {
            bar.set_position(position(row.block, wall_s));
            grades.extend(
                record
                    .outcome
                    .grade
                    .clone()
                    .map(|grade| (row.slot, (row.situation.clone(), grade))),
            );
        }
        Notice::Repair(message) => {
            bar.suspend(|| output::note(format!("note: {message}")));
            repairs.push(message.to_owned());
        }
    };
    let folder = quoted(&run.folder);
    let reason = Scheduler::new(&mut run, lock, rig, total, &mut notify)?.advance(stop);
    let reason = reason
        .with_context(|| format!("the run {folder} stopped, and its finished blocks are kept"))?;
    drop(bar);

    let mut reply = status::describe(&run, false)?;
    reply.json["repairs"] = repairs.into();
    if !grades.is_empty() {
        let grades: Vec<_> = grades.into_values().collect();
        reply.lines.extend([String::new(), grade::table("last episode of", &grades)]);
        reply.json["grades"] = grade::json("situation", &grades);
    }
    if reason != StopReason::Finished {
        reply.status = Status::Failed;
    }
    Ok(reply)
}

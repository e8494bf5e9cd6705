use std::path::PathBuf;

use organism::{Result, Run, Stop, Sweep, ensure};

use super::{grade, status, sweep};
use crate::options::ControllerOptions;
use crate::output::{Reply, Status};
use crate::terminal::Terminal;

/// Continue a run from its last checkpoint, or extend a finished one
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  organism resume results/long
  organism resume results/long --blocks 34572")]
pub struct Arguments {
    /// The run directory, or a sweep's
    run: PathBuf,
    /// The number of blocks that the run is to have in all [default: as first planned]
    #[arg(long, value_name = "TOTAL", value_parser = clap::value_parser!(u64).range(1..=1_000_000_000))]
    blocks: Option<u64>,
    #[command(flatten)]
    controller: ControllerOptions,
}

pub fn execute(arguments: Arguments, terminal: &Terminal) -> Result<Reply> {
    terminal.stop_gently();
    if Sweep::is_in(&arguments.run) {
        ensure!(arguments.blocks.is_none(), "a sweep has the blocks that it was planned with");
        return sweep::complete(
            &Sweep::open(&arguments.run)?,
            arguments.controller.process(),
            terminal,
        );
    }
    describe(organism::resume(
        &arguments.run,
        arguments.blocks,
        arguments.controller.process(),
        terminal,
    )?)
}

/// A run that has just stopped.
pub fn describe((run, stop): (Run, Stop)) -> Result<Reply> {
    let mut reply = status::describe(&run)?;
    reply.json["repairs"] = stop.repairs.into();
    if !stop.grades.is_empty() {
        let grades: Vec<_> = stop.grades.into_values().collect();
        reply.lines.extend([String::new(), grade::table("last episode of", &grades)]);
        reply.json["grades"] = grade::json("situation", &grades);
    }
    if !stop.finished {
        reply.status = Status::Failed;
    }
    Ok(reply)
}

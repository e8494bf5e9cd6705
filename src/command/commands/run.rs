use std::path::PathBuf;
use std::time::Duration;

use organism::{BuildOptions, Result, Run};

use super::resume::describe;
use crate::options::{BrainOptions, ControllerOptions, body_help, duration, setting};
use crate::output::Reply;
use crate::terminal::Terminal;

/// Run an experiment, block by block, into a new run directory
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  organism run
  organism run experiment.toml --connectome flywire --for 4h --out results/long
  organism run --set 'lesions=[{organ=\"vision\"}]'
  organism run --body robot.xml --controller 'python3 walk.py'")]
pub struct Arguments {
    /// An experiment file, as `organism init` writes [default: the built-in experiment]
    experiment: Option<PathBuf>,
    /// The run directory, which must be new or empty [default: a new folder under results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many blocks to run
    #[arg(long, value_name = "N", group = "length")]
    blocks: Option<u64>,
    /// How many cycles to run [default: 2]
    #[arg(long, value_name = "N", group = "length")]
    cycles: Option<u64>,
    /// Run for this much wall time, such as 4h or 90s
    #[arg(long = "for", value_name = "TIME", group = "length", value_parser = duration)]
    duration: Option<Duration>,
    /// Blocks between checkpoints [default: 720]
    #[arg(long, value_name = "BLOCKS")]
    checkpoint_every: Option<u64>,
    /// Keep every observation, for `verify --controller-only`
    #[arg(long)]
    store_observations: bool,
    #[arg(long, value_name = "BODY", help = body_help())]
    body: Option<String>,
    /// Use this run's calibration, in place of measuring one
    #[arg(long, value_name = "RUN")]
    calibration_from: Option<PathBuf>,
    #[command(flatten)]
    brain: BrainOptions,
    #[command(flatten)]
    controller: ControllerOptions,
}

pub fn execute(arguments: Arguments, terminal: &Terminal) -> Result<Reply> {
    let flags = [
        setting("body.model", arguments.body.as_ref()),
        setting("run.blocks", arguments.blocks),
        setting("run.cycles", arguments.cycles),
        setting("run.checkpoint_every", arguments.checkpoint_every),
        setting("run.store_observations", arguments.store_observations.then_some(true)),
    ];
    let experiment = arguments.brain.experiment(arguments.experiment.as_deref(), flags)?;
    // Before the slow work of reading tables.
    arguments.out.as_deref().map(Run::check_vacant).transpose()?;
    let options = BuildOptions {
        controller: arguments.controller.process_or_module()?,
        calibration_from: arguments.calibration_from,
    };
    let rig = organism::build(experiment, &options, terminal)?;
    let folder = arguments.out.map_or_else(organism::new_run_folder, Ok)?;
    terminal.stop_gently()?;
    describe(organism::run(&rig, &folder, arguments.duration, terminal)?)
}

use std::path::PathBuf;
use std::time::Duration;

use organism::{Result, Run, Sweep, ensure};

use super::resume::describe;
use crate::options::{ExperimentOptions, duration};
use crate::output::Reply;
use crate::terminal::Terminal;

/// Run an experiment, block by block, into a new run directory
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  organism run
  organism run experiment.toml --connectome flywire --for 4h --out results/long
  organism run --set 'lesions=[{organ=\"vision\"}]'
  organism run --body robot.xml --controller 'python3 walk.py'
  organism run colleagues/run --seed 2
  organism run results/sweep --condition 3 --animal 7")]
pub struct Arguments {
    /// An experiment file, as `organism init` writes, or the folder of a run or a sweep, whose
    /// settings and inputs are taken [default: the built-in experiment]
    experiment: Option<PathBuf>,
    /// The run directory, which must be new or empty [default: a new folder under results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run for this much wall time, such as 4h or 90s
    #[arg(long = "for", value_name = "TIME", group = "length", value_parser = duration)]
    duration: Option<Duration>,
    /// Which of a sweep's conditions to run
    #[arg(long, value_name = "N")]
    condition: Option<usize>,
    /// Which of its animals
    #[arg(long, value_name = "N", requires = "condition")]
    animal: Option<u32>,
    #[command(flatten)]
    options: ExperimentOptions,
}

pub fn execute(arguments: Arguments, terminal: &Terminal) -> Result<Reply> {
    let (source, options) = (arguments.experiment.as_deref(), &arguments.options);
    let is_sweep = source.is_some_and(Sweep::is_in);
    ensure!(
        is_sweep == arguments.condition.is_some(),
        "--condition goes with the folder of a sweep, and a sweep with --condition"
    );
    // Before the slow work of reading tables.
    arguments.out.as_deref().map(Run::check_vacant).transpose()?;
    let rig = match source.zip(arguments.condition) {
        Some((sweep, condition)) => {
            ensure!(
                !options.change_anything(),
                "a sweep's condition is run as it is; to change it, run that run"
            );
            Sweep::open(sweep)?.rig(condition, arguments.animal, options.controller.process())?
        }
        None => options
            .load(source)
            .and_then(|(experiment, options)| organism::build(experiment, &options, terminal))?,
    };
    let folder = arguments.out.map_or_else(organism::new_run_folder, Ok)?;
    terminal.stop_gently();
    describe(organism::run(&rig, &folder, arguments.duration, terminal)?)
}

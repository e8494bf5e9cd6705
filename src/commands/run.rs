use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use organism_harness::body::ModelFiles;
use organism_harness::{Mind, Rig};
use organism_network::connectome::Origin;
use organism_network::files;
use organism_runs::{ControllerKind, Length, Run};
use organism_scenarios::Experiment;

use super::resume::advance;
use crate::options::{self, BrainOptions, ControllerOptions, duration, setting};
use crate::output::{self, Reply};

/// Run an experiment, block by block, into a new run directory
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  organism run
  organism run experiment.toml --connectome flywire --for 4h --out results/long
  organism run --set 'lesions=[{organ=\"vision\"}]'
  organism run --body cartpole --controller 'python3 examples/controllers/balance.py'")]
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
    /// quadruped, cartpole, or an MJCF model [default: quadruped]
    #[arg(long, value_name = "BODY")]
    body: Option<String>,
    #[command(flatten)]
    brain: BrainOptions,
    #[command(flatten)]
    controller: ControllerOptions,
}

pub fn execute(arguments: Arguments) -> Result<Reply> {
    let flags = [
        setting("body.model", arguments.body.as_ref()),
        setting("run.blocks", arguments.blocks),
        setting("run.cycles", arguments.cycles),
        setting("run.checkpoint_every", arguments.checkpoint_every),
        setting("run.store_observations", arguments.store_observations.then_some(true)),
    ];
    let experiment = arguments.brain.experiment(arguments.experiment.as_deref(), flags)?;
    experiment
        .idle_settings(&Experiment::load(None, &[])?)
        .iter()
        .for_each(|idle| output::note(format!("note: {idle}")));
    // Before the slow work of reading tables.
    arguments.out.as_deref().map(Run::check_vacant).transpose()?;

    let files = ModelFiles::of(&experiment.body)?;
    let (mind, kind, origin) = mind(&arguments.controller, &experiment)?;
    let length = match arguments.duration {
        Some(duration) => Length::Seconds(duration.as_secs_f64()),
        None => Length::Blocks(experiment.planned_blocks()),
    };
    let rig = Rig::new(experiment, files, mind)?;
    let folder = arguments.out.map_or_else(new_folder, Ok)?;
    let stop = crate::stop_flag()?;
    let (run, lock) = Run::create(&folder, &rig, kind, origin, length)?;
    advance(run, &lock, &rig, None, &stop)
}

fn mind(
    options: &ControllerOptions,
    experiment: &Experiment,
) -> Result<(Mind, ControllerKind, Option<Origin>)> {
    ensure!(
        options.controller.is_none() || experiment.connectome.source == "surrogate",
        "--controller takes the place of the connectome; give only one of them"
    );
    let is_module = |text: &&String| {
        text.ends_with(".wasm") && (Path::new(text).is_file() || !text.contains(' '))
    };
    if let Some(path) = options.controller.as_ref().filter(is_module) {
        return Ok((Mind::Wasm(files::read(path.as_ref())?), ControllerKind::Wasm, None));
    } else if let Some((mind, command)) = options.process().zip(options.controller.clone()) {
        return Ok((mind, ControllerKind::Process { command }, None));
    }
    ensure!(
        !experiment.body.is_cartpole(),
        "the connectome drives only legs; give the cart-pole a --controller"
    );
    let loaded = options::connectome(experiment)?;
    Ok((
        Mind::Connectome(Arc::new(loaded.connectome), None),
        ControllerKind::Connectome,
        Some(loaded.origin),
    ))
}

/// `results/run-DATE-TIME`, claimed by creating it, so that runs started together never share one.
fn new_folder() -> Result<PathBuf> {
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

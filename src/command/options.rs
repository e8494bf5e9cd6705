//! Options that several commands share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use organism::{
    BuildOptions, Context, Experiment, Jobs, Measure, Mind, Mode, Result, Run, Shard, WORLDS, When,
    Window,
};

use crate::output::Reply;

#[derive(Args)]
pub struct BrainOptions {
    /// surrogate, flywire (downloaded once), a folder of tables, or an edge list [default: surrogate]
    #[arg(long, value_name = "SOURCE")]
    connectome: Option<String>,
    /// How many neurons to keep [default: 50000]
    #[arg(long, value_name = "N|all")]
    neurons: Option<String>,
    /// The brain's numbers; fixed is integers only, and f64 is for checking [default: f32]
    #[arg(long, value_parser = ["f32", "fixed", "f64"])]
    arithmetic: Option<String>,
    /// Seeds scenes and noise [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Change any value of the experiment file, as in model.synapse_mv=0.3
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

/// A setting for a flag, if it was given.
pub fn setting(key: &str, value: Option<impl serde::Serialize>) -> Option<String> {
    // A JSON number or string is a TOML one too.
    value.map(|value| format!("{key}={}", serde_json::json!(value)))
}

impl BrainOptions {
    /// The experiment of `file`, changed by `more`, by these flags, and last by `--set`.
    pub fn experiment(
        &self,
        file: Option<&Path>,
        more: impl IntoIterator<Item = Option<String>>,
    ) -> Result<Experiment> {
        Experiment::load(file, &self.settings(more))
    }

    /// As `KEY=VALUE`: `more`, these flags, and last `--set`.
    pub fn settings(&self, more: impl IntoIterator<Item = Option<String>>) -> Vec<String> {
        let flags = [
            setting("connectome.source", self.connectome.as_ref()),
            self.neurons.as_ref().map(|neurons| format!("connectome.neurons={neurons}")),
            setting("arithmetic", self.arithmetic.as_ref()),
            setting("seed", self.seed),
        ];
        more.into_iter().chain(flags).flatten().chain(self.set.clone()).collect()
    }
}

/// What `run` and `sweep` can change in an experiment.
#[derive(Args)]
pub struct ExperimentOptions {
    /// How many blocks to run
    #[arg(long, value_name = "N", group = "length")]
    blocks: Option<u64>,
    /// How many cycles to run [default: 2]
    #[arg(long, value_name = "N", group = "length")]
    cycles: Option<u64>,
    /// Blocks between a run's checkpoints [default: 720]
    #[arg(long, value_name = "BLOCKS")]
    checkpoint_every: Option<u64>,
    /// Keep every observation of a run, for `verify --controller-only`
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
    pub controller: ControllerOptions,
}

impl ExperimentOptions {
    fn settings(&self) -> Vec<String> {
        self.brain.settings([
            setting("body.model", self.body.as_ref()),
            setting("run.blocks", self.blocks),
            setting("run.cycles", self.cycles),
            setting("run.checkpoint_every", self.checkpoint_every),
            setting("run.store_observations", self.store_observations.then_some(true)),
        ])
    }

    /// Whether any of them changes a setting.
    pub fn change_anything(&self) -> bool {
        !self.settings().is_empty() || self.calibration_from.is_some()
    }

    /// The experiment of a file or of a stored run, as these options change it.
    pub fn load(&self, source: Option<&Path>) -> Result<(Experiment, BuildOptions)> {
        let inputs_from = source.filter(|path| path.is_dir()).map(Run::open).transpose()?;
        let experiment = match &inputs_from {
            Some(run) => organism::experiment_of(run, &self.settings())?,
            None => Experiment::load(source, &self.settings())?,
        };
        let (controller, calibration_from) =
            (self.controller.process_or_module()?, self.calibration_from.clone());
        Ok((experiment, BuildOptions { controller, calibration_from, inputs_from }))
    }
}

/// How and when cells are driven.
#[derive(Args)]
#[command(next_help_heading = "Manner and time")]
pub struct MannerOptions {
    /// Whether driven cells fire on top of their own activity, or in place of it
    #[arg(long, default_value = "excite", value_parser = ["excite", "clamp"])]
    mode: String,
    /// What silencing leaves: 0.5 halves the weights, and 2 doubles them
    #[arg(long, value_name = "FACTOR", default_value_t = 0.0)]
    pub scale: f64,
    /// When the intervention begins
    #[arg(long, value_name = "S", default_value_t = 0.0)]
    from: f64,
    /// How long it lasts [default: to the end]
    #[arg(long = "for", value_name = "S")]
    length: Option<f64>,
    /// Make it a train, with this many pulses a second
    #[arg(long, value_name = "HZ", requires = "pulse_ms")]
    pulse_hz: Option<f64>,
    /// The length of a pulse
    #[arg(long, value_name = "MS", requires = "pulse_hz")]
    pulse_ms: Option<f64>,
}

impl MannerOptions {
    pub fn mode(&self) -> Mode {
        if self.mode == "clamp" { Mode::Clamp } else { Mode::Excite }
    }

    pub fn when(&self) -> When {
        When {
            from_s: self.from,
            for_s: self.length,
            pulse_hz: self.pulse_hz,
            pulse_ms: self.pulse_ms,
        }
    }
}

/// What a study scores.
#[derive(Args)]
pub struct MeasureOptions {
    /// reward, success, displacement_m, speed_m_s, turn_deg_s or rate:SELECTOR; it can be repeated
    /// [default: reward]
    #[arg(long, value_name = "NAME")]
    pub measure: Vec<Measure>,
    /// The part of each block that is measured, in seconds. Success is always the whole block's
    #[arg(long, value_name = "FROM-TO")]
    pub window: Option<Window>,
}

/// The help of `--body`.
pub fn body_help() -> String {
    format!(
        "{}, or an MJCF model [default: {}]",
        WORLDS.map(|kind| kind.name).join(", "),
        WORLDS[0].name
    )
}

#[derive(Args)]
pub struct ControllerOptions {
    /// An outside controller: a shell command, or for a new run a WebAssembly module
    #[arg(long, value_name = "COMMAND|MODULE.wasm")]
    pub controller: Option<String>,
    /// How long a process may take over one answer, and to exit
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = duration)]
    pub controller_timeout: Duration,
}

impl ControllerOptions {
    pub fn process(&self) -> Option<Mind> {
        self.controller
            .clone()
            .map(|command| Mind::Process { command, timeout: self.controller_timeout })
    }

    /// The controller of a new run, which may also be a module.
    pub fn process_or_module(&self) -> Result<Option<Mind>> {
        let is_module = |text: &&String| {
            text.ends_with(".wasm") && (Path::new(text).is_file() || !text.contains(' '))
        };
        let Some(path) = self.controller.as_ref().filter(is_module) else {
            return Ok(self.process());
        };
        Ok(Some(Mind::Wasm(
            std::fs::read(path).with_context(|| format!("cannot read {path}"))?.into(),
        )))
    }
}

/// Such as `4h`, `90s` or `1h 30m`; a bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let unit = if text.ends_with(|last: char| last.is_ascii_digit()) && text.parse::<f64>().is_ok()
    {
        "s"
    } else {
        ""
    };
    let length =
        humantime::parse_duration(&format!("{text}{unit}")).map_err(|error| error.to_string())?;
    let year = Duration::from_secs(366 * 86_400);
    (!length.is_zero() && length <= year)
        .then_some(length)
        .ok_or("it must be above zero, and at most a year".into())
}

#[derive(Args)]
#[command(next_help_heading = "Clusters")]
pub struct ClusterOptions {
    /// Do only part I of N, and keep the result for --merge
    #[arg(long, value_name = "I/N", group = "cluster")]
    pub shard: Option<Shard>,
    /// Join the results of N shards; a missing one is named
    #[arg(long, value_name = "N", group = "cluster", value_parser = shard_count())]
    pub merge: Option<u32>,
    /// Submit the shards as a Slurm job array, and a merge that waits for it
    #[arg(long, group = "cluster")]
    pub slurm: bool,
    /// How many shards --slurm makes
    #[arg(long, value_name = "N", default_value_t = 8, requires = "slurm", value_parser = shard_count())]
    pub shards: u32,
    /// Options for sbatch, after --
    #[arg(last = true, value_name = "SBATCH_OPTION", requires = "slurm")]
    pub sbatch: Vec<String>,
}

fn shard_count() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=i64::from(Shard::MAX))
}

impl ClusterOptions {
    pub fn submitted(&self, jobs: Jobs) -> Result<Reply> {
        let Jobs { array_job, merge_job, logs } = &jobs;
        let lines = vec![
            format!(
                "Submitted {} shards as job {array_job}, and their merge as job {merge_job}.",
                self.shards
            ),
            format!("Their logs go to {logs}."),
        ];
        Ok(Reply::done(lines, serde_json::to_value(&jobs)?))
    }
}

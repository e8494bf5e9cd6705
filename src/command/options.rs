//! Options that several commands share.

use std::path::Path;
use std::time::Duration;

use clap::Args;
use organism::{Context, Experiment, Jobs, Mind, Result, Shard, WORLDS};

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
        let flags = [
            setting("connectome.source", self.connectome.as_ref()),
            self.neurons.as_ref().map(|neurons| format!("connectome.neurons={neurons}")),
            setting("arithmetic", self.arithmetic.as_ref()),
            setting("seed", self.seed),
        ];
        let settings: Vec<String> =
            more.into_iter().chain(flags).flatten().chain(self.set.clone()).collect();
        Experiment::load(file, &settings)
    }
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
    /// How long a process may take over one answer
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

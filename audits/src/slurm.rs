//! Submitting shards to Slurm as a job array, with a merge that waits for it.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use organism_base::{Context, Result, bail, ensure, files};
use serde::Serialize;

#[derive(Serialize)]
pub struct Jobs {
    pub array_job: String,
    pub merge_job: String,
    pub logs: String,
}

/// Submits `organism COMMAND RUN ARGUMENTS --shard I/N` for each shard, and then `--merge N`.
/// `options` go to both calls of sbatch, and take precedence over the job's name and log. An
/// `--array` among them is for the shards alone.
pub fn submit(
    command: &str,
    run: &Path,
    arguments: &[String],
    shards: u32,
    options: &[String],
) -> Result<Jobs> {
    let (array, options) = take_array(options, shards)?;
    let run = run.canonicalize()?;
    let logs = run.join("slurm");
    files::create_folder(&logs)?;
    let text = |path: &Path| path.to_str().map(String::from).context("Slurm needs paths in UTF-8");
    let words = [text(&std::env::current_exe()?)?, command.into(), text(&run)?];
    let call = shlex::try_join(words.iter().chain(arguments).map(String::as_str))
        .context("the command")?;
    // Slurm expands % in a log's path, and expands nothing if the path has a backslash.
    let log = |name: &str| {
        format!("--output={}/{command}-{name}.log", logs.display().to_string().replace('%', "%%"))
    };

    let sbatch = |own: [String; 2], last: String, ending: String| -> Result<String> {
        let mut child = Command::new("sbatch")
            .arg("--parsable")
            .args(own)
            .args(&options)
            .arg(last)
            .env_remove("SBATCH_ARRAY_INX")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .context("cannot run sbatch; --slurm needs Slurm's client, and other schedulers can call --shard")?;
        let script =
            format!("#!/bin/sh\nexec {call} --threads \"${{SLURM_CPUS_PER_TASK:-1}}\" {ending}\n");
        // If sbatch has already refused its options, its own message is the one to show.
        let _ = child.stdin.take().map(|mut input| input.write_all(script.as_bytes()));
        let output = child.wait_with_output()?;
        ensure!(
            output.status.success(),
            "sbatch failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        job_id(&String::from_utf8_lossy(&output.stdout))
    };
    let array_job = sbatch(
        [format!("--job-name=organism-{command}"), log("%A-%a")],
        format!("--array={array}"),
        format!("--shard \"$SLURM_ARRAY_TASK_ID/{shards}\""),
    )?;
    // After any outcome, so that the merge is there to name a shard that failed.
    let merge_job = sbatch(
        [format!("--job-name=organism-{command}-merge"), log("%j-merge")],
        format!("--dependency=afterany:{array_job}"),
        format!("--merge {shards}"),
    )
    .with_context(|| format!("job {array_job} was submitted, but not its merge"))?;
    Ok(Jobs { array_job, merge_job, logs: logs.display().to_string() })
}

/// `--parsable` prints `ID` or `ID;CLUSTER` on a line, and some sites print a banner around it.
fn job_id(printed: &str) -> Result<String> {
    let starts = printed.lines().filter_map(|line| line.trim().split(';').next());
    let is_id = |start: &&str| !start.is_empty() && start.bytes().all(|byte| byte.is_ascii_digit());
    match starts.rev().find(is_id) {
        Some(id) => Ok(id.into()),
        None => bail!("sbatch printed no job id, but `{:.500}`; see squeue", printed.trim()),
    }
}

/// Parts the user's options into the indices of the job array, and the rest.
fn take_array(options: &[String], shards: u32) -> Result<(String, Vec<&String>)> {
    let (mut array, mut rest, mut options) = (format!("1-{shards}"), Vec::new(), options.iter());
    while let Some(option) = options.next() {
        // sbatch also takes any start of a long option that is no other's.
        let is_long = |name: &str| name.starts_with("--ar") && "--array".starts_with(name);
        if option == "-a" || is_long(option) {
            array = options.next().context("sbatch's --array needs a value")?.clone();
        } else if let Some((_, value)) = option.split_once('=').filter(|parts| is_long(parts.0)) {
            array = value.into();
        } else if let Some(value) = option.strip_prefix("-a") {
            array = value.into();
        } else {
            rest.push(option);
        }
    }
    // As in 1-31:2,32%4, where a step follows the colon and a limit the percent sign.
    let ranges = array.split('%').take(1).flat_map(|indices| indices.split(','));
    let mut ends =
        ranges.flat_map(|range| range.split(':').take(1)).flat_map(|range| range.split('-'));
    ensure!(
        ends.all(|end| end.parse().is_ok_and(|shard| (1..=shards).contains(&shard))),
        "--array={array} must name only shards, which are 1 to {shards}; change it or --shards, \
         as in --shards {shards} -- --array=1-{shards}%4"
    );
    Ok((array, rest))
}

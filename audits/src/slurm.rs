//! Submitting shards to Slurm as a job array, with a merge that waits for it.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use organism_base::{Context, Result, ensure, files};
use serde::Serialize;

#[derive(Serialize)]
pub struct Jobs {
    pub array_job: String,
    pub merge_job: String,
    pub logs: String,
}

/// Submits `organism COMMAND RUN ARGUMENTS --shard I/N` for each shard, and then `--merge N`.
/// `options` go to both calls of sbatch, and take precedence over the job's name and log.
pub fn submit(
    command: &str,
    run: &Path,
    arguments: &[String],
    shards: u32,
    options: &[String],
) -> Result<Jobs> {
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
            .args(options)
            .arg(last)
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
        let printed = String::from_utf8_lossy(&output.stdout);
        Ok(printed.trim().split(';').next().unwrap_or_default().to_owned())
    };
    let array_job = sbatch(
        [format!("--job-name=organism-{command}"), log("%A-%a")],
        format!("--array=1-{shards}"),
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

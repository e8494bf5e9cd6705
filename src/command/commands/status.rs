use std::path::PathBuf;

use organism::{AuditStatus, CheckStatus, Length, Result, Run, RunState, Sweep, decimal, quoted};

use crate::output::{self, Reply};

/// Show how far a run has come, and how it has done. Nothing is replayed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  organism status results/long --json")]
pub struct Arguments {
    /// The run directory, or a sweep's
    run: PathBuf,
}

pub fn execute(arguments: Arguments) -> Result<Reply> {
    match Sweep::is_in(&arguments.run) {
        true => super::sweep::status(&Sweep::open(&arguments.run)?),
        false => describe(&Run::open(&arguments.run)?),
    }
}

pub fn describe(run: &Run) -> Result<Reply> {
    let status = organism::status(run)?;
    let organism::Status { summary, checkpoints, simulated_s, wall_s, .. } = &status;
    let of = match run.manifest.length {
        Length::Blocks(blocks) => format!("of {blocks} blocks"),
        Length::Seconds(seconds) => format!("blocks of a run for {seconds} s"),
    };
    let (state, advice) = match status.state {
        RunState::Running => ("running", String::new()),
        RunState::Finished => ("finished", String::new()),
        RunState::Stopped => ("stopped", format!("; continue it with `{}`", run.resume_command())),
    };
    let folder = quoted(&run.folder);
    let mut lines = vec![
        format!("run         {folder}: {state}, {} {of}{advice}", summary.blocks),
        format!("controller  {}", status.controller),
        format!("body        {}", run.manifest.experiment.body.model),
        match status.complete {
            true => format!("time        {simulated_s:.0} s simulated in {wall_s:.1} s"),
            false => format!("time        {simulated_s:.0} s simulated"),
        },
        format!(
            "checkpoints {}{}",
            checkpoints.len(),
            checkpoints.last().map_or(String::new(), |at| format!(", the last at block {at}"))
        ),
    ];
    lines.extend(status.calibration_from.map(|head| format!("calibration kept from {head:.16}")));
    lines.extend(status.verification.iter().map(|CheckStatus { standing, time, checked }| {
        format!("checked     {} ({time}: {checked})", standing.words())
    }));
    lines.extend(status.other_controllers.iter().map(|(from, command)| {
        format!("resumed     after block {from} with another command, `{command}`")
    }));
    lines.extend(status.audits.iter().map(|AuditStatus { name, finished }| {
        format!("audit       {name}{}", if *finished { "" } else { " (unfinished)" })
    }));
    lines.extend(status.caveats.iter().map(|caveat| format!("CAVEAT      {caveat}")));
    if let Some(head) = summary.head {
        let rows = summary.situations.iter().map(|row| {
            let success = if row.tested {
                format!("{}/{}", row.successes, row.blocks)
            } else {
                "no test".into()
            };
            vec![row.situation.clone(), decimal(row.mean_reward, 3, false), success]
        });
        lines.extend([
            String::new(),
            output::table(&["situation", "mean reward", "success"], 1, rows),
            String::new(),
            format!(
                "distinct fingerprints: {} of actions, {} of trajectories, {} of states",
                summary.distinct_actions, summary.distinct_trajectories, summary.distinct_states
            ),
            format!("chain head: {head:.16}"),
        ]);
    }
    Ok(Reply::done(lines, serde_json::to_value(&status)?))
}

use std::path::PathBuf;

use anyhow::Result;
use organism_audits::audit::Audit;
use organism_network::connectome::Origin;
use organism_runs::{Length, Run, quoted};
use serde_json::json;

use crate::output::{self, Reply};

/// Show how far a run has come, and how it has done. Nothing is replayed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  organism status results/long --json")]
pub struct Arguments {
    /// The run directory
    run: PathBuf,
}

pub fn execute(arguments: Arguments) -> Result<Reply> {
    let run = Run::open(&arguments.run)?;
    describe(&run, run.is_being_written())
}

pub fn describe(run: &Run, running: bool) -> Result<Reply> {
    let (manifest, ledger, events) = (&run.manifest, run.ledger()?.sound()?, run.events()?);
    let (summary, whole, folder) = (ledger.summary(), run.is_whole(&ledger), quoted(&run.folder));
    let checkpoints: Vec<u64> = run.checkpoints()?.into_keys().collect();
    let (planned, of) = match manifest.length {
        Length::Blocks(blocks) => (Some(blocks), format!("of {blocks} blocks")),
        Length::Seconds(seconds) => (None, format!("blocks of a run for {seconds} s")),
    };
    let (state, advice) = match (running, whole) {
        (true, _) => ("running", String::new()),
        (false, true) => ("finished", String::new()),
        (false, false) => ("stopped", format!("; continue it with `{}`", run.resume_command())),
    };
    let simulated_s = run.simulated_s(summary.blocks);
    let standing = events.standing(summary.head);
    let audits = Audit::all(run)?;

    let mut lines = vec![
        format!("run         {folder}: {state}, {} {of}{advice}", summary.blocks),
        format!("controller  {}", manifest.describe_controller()),
        format!("body        {}", manifest.experiment.body.model),
        match whole {
            true => format!("time        {simulated_s:.0} s simulated in {:.1} s", events.wall_s()),
            false => format!("time        {simulated_s:.0} s simulated"),
        },
        format!(
            "checkpoints {}{}",
            checkpoints.len(),
            checkpoints.last().map_or(String::new(), |at| format!(", the last at block {at}"))
        ),
    ];
    lines.extend(standing.map(|(standing, time, check)| {
        format!("checked     {} ({time}: {})", standing.words(), check.describe())
    }));
    lines.extend(run.other_controllers(&events).map(|(from, command)| {
        format!("resumed     after block {from} with another command, `{command}`")
    }));
    let audit_line = |audit: &Audit| {
        format!(
            "audit       {}{}",
            audit.name,
            if audit.is_finished() { "" } else { " (unfinished)" }
        )
    };
    lines.extend(audits.iter().map(audit_line));
    if let Some(head) = summary.head {
        let rows = summary.situations.iter().map(|row| {
            let success = format!("{}/{}", row.successes, row.blocks);
            vec![row.situation.clone(), format!("{:.3}", row.mean_reward), success]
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

    let json = json!({
        "run": run.folder.to_string_lossy(),
        "state": state,
        "complete": whole,
        "planned_blocks": planned,
        "controller": manifest.describe_controller(),
        "surrogate": manifest.connectome == Some(Origin::Surrogate),
        "neurons": manifest.neurons,
        "connections": manifest.connections,
        "simulated_s": simulated_s,
        "wall_s": events.wall_s(),
        "checkpoints": checkpoints,
        "verification": standing.map(|(standing, time, check)| json!({ "standing": standing, "time": time, "checked": check.describe() })),
        "audits": audits.iter().map(|audit| json!({ "name": audit.name, "finished": audit.is_finished() })).collect::<Vec<_>>(),
    });
    let mut reply = Reply::done(lines, json);
    reply.extend(serde_json::to_value(&summary)?);
    Ok(reply)
}

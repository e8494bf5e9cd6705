use std::path::PathBuf;

use organism::{AuditRequest, AuditResults, Effect, EffectOutcome as Outcome, Result, Run};
use serde_json::json;

use crate::options::ClusterOptions;
use crate::output::{self, Reply};
use crate::terminal::Terminal;

/// Measure what each organ contributes, by replaying situations with it cut and intact
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  organism audit results/long
  organism audit results/long --name quick --steps 60 --seeds 1
  organism audit results/long --name nulls --controls --shapley
  organism audit results/long --name dose --organ type=LC10a --fraction 0.25,0.5,0.75,1
  organism audit results/long --name types --screen --situation flee
  organism audit results/long --slurm --shards 32 -- --partition=short --time=10")]
pub struct Arguments {
    /// The run directory. Its ledger and checkpoints are only read
    run: PathBuf,
    /// The folder under audits/. Alone, it means that audit as it stands [default: organs]
    #[arg(long)]
    name: Option<String>,
    /// Scenes for each comparison [default: 10]
    #[arg(long, value_name = "N")]
    seeds: Option<u32>,
    /// Steps in each block [default: the experiment's]
    #[arg(long, value_name = "N")]
    steps: Option<u32>,
    /// An organ or a selector; it can be repeated [default: every organ, or with --fraction or
    /// --activate those that are only cells]
    #[arg(long, value_name = "NAME|SELECTOR")]
    organ: Vec<String>,
    /// It can be repeated [default: those of the cycle]
    #[arg(long, value_name = "NAME")]
    situation: Vec<String>,
    /// The blocks of the checkpoints to audit; 0 is a fresh organism [default: 0 and the last]
    #[arg(long, value_name = "BLOCK", value_delimiter = ',')]
    checkpoint: Vec<u64>,
    /// Audit every checkpoint, for a time course
    #[arg(long, conflicts_with = "checkpoint")]
    every_checkpoint: bool,
    /// Cut these shares of each organ's cells, for a dose-response curve
    #[arg(long, value_name = "SHARE", value_delimiter = ',')]
    fraction: Vec<f64>,
    /// Make the cells fire at this rate, in place of silencing them
    #[arg(long, value_name = "HZ")]
    activate: Option<f64>,
    /// Cut each cell type that fires, in turn, and rank them
    #[arg(long)]
    screen: bool,
    /// Add null models: no brain, two rewirings, and random lesions of each organ's size
    #[arg(long)]
    controls: bool,
    /// Cut every combination of the organs, and give exact Shapley values
    #[arg(long)]
    shapley: bool,
    #[command(flatten)]
    cluster: ClusterOptions,
}

/// How many of a screen's rows are printed for each situation and checkpoint.
const SCREEN_ROWS: usize = 10;

pub fn execute(arguments: Arguments, terminal: &Terminal) -> Result<Reply> {
    let request = AuditRequest {
        seeds: arguments.seeds,
        steps: arguments.steps,
        organs: arguments.organ,
        situations: arguments.situation,
        checkpoints: arguments.checkpoint,
        every_checkpoint: arguments.every_checkpoint,
        fractions: arguments.fraction,
        activate_hz: arguments.activate,
        screen: arguments.screen,
        controls: arguments.controls,
        shapley: arguments.shapley,
    };
    let (run, name, cluster) =
        (Run::open(&arguments.run)?, arguments.name.as_deref(), &arguments.cluster);
    terminal.stop_gently()?;
    if cluster.slurm {
        return cluster.submitted(organism::submit_audit(
            &run,
            name,
            &request,
            cluster.shards,
            &cluster.sbatch,
            terminal,
        )?);
    } else if let Some(shard) = cluster.shard {
        let name = organism::audit_shard(&run, name, &request, shard, terminal)?;
        let line = format!(
            "shard {shard} of the audit {name} is done; --merge {} joins them all",
            shard.count
        );
        return Ok(Reply::done(vec![line], json!({ "name": name, "shard": shard.to_string() })));
    }
    let results = match cluster.merge {
        Some(shards) => organism::merge_audit(&run, name, &request, shards)?,
        None => organism::audit(&run, name, &request, terminal)?,
    };
    let mut lines =
        vec![format!("audit {} of {}", results.name, run.manifest.describe_controller())];
    lines.extend(tables(&results));
    lines.push(format!(
        "Every row is in {}.",
        run.path(&format!("audits/{}/effects.csv", results.name)).display()
    ));
    Ok(Reply::done(lines, serde_json::to_value(&results)?))
}

fn tables(results: &AuditResults) -> Vec<String> {
    let differing = |rows: &[Effect]| {
        rows.iter().filter(|row| row.outcome != Outcome::Identical).cloned().collect::<Vec<_>>()
    };
    let rows: Vec<Effect> = match results.screen {
        true => (results
            .effects
            .chunk_by(|a, b| (&a.situation, a.checkpoint) == (&b.situation, b.checkpoint)))
        .flat_map(|ranked| differing(ranked).into_iter().take(SCREEN_ROWS))
        .collect(),
        false => differing(&results.effects),
    };
    let row = |row: &Effect| {
        let bounds = row
            .ci_low
            .zip(row.ci_high)
            .map_or("-".into(), |(low, high)| format!("{low:+.3} to {high:+.3}"));
        vec![
            row.label(),
            row.situation.clone(),
            row.checkpoint.to_string(),
            format!("{:.3}", row.intact),
            format!("{:.3}", row.cut),
            format!("{:+.3}", row.effect),
            bounds,
            format!("{:.3}", row.q),
            format!("{:.0}% > {:.0}%", 100.0 * row.intact_success, 100.0 * row.cut_success),
            if row.outcome == Outcome::Effect { "effect" } else { "not detected" }.into(),
        ]
    };
    let header = [
        "organ",
        "situation",
        "checkpoint",
        "intact",
        "cut",
        "effect",
        "95% interval",
        "q",
        "success",
        "outcome",
    ];
    let count = |outcome| results.effects.iter().filter(|row| row.outcome == outcome).count();
    let mut lines =
        vec![String::new(), output::table(&header, 2, rows.iter().map(row)), String::new()];
    if !results.shapley.is_empty() {
        let games = results
            .shapley
            .chunk_by(|a, b| (&a.situation, a.checkpoint) == (&b.situation, b.checkpoint));
        let organs = games.clone().take(1).flatten().map(|share| share.organ.as_str());
        let header: Vec<&str> = ["Shapley values", "checkpoint"]
            .into_iter()
            .chain(organs)
            .chain(["whole gap"])
            .collect();
        let rows = games.map(|shares| {
            let values = shares.iter().map(|share| share.shapley).chain([shares[0].whole_gap]);
            let place = [shares[0].situation.clone(), shares[0].checkpoint.to_string()];
            place.into_iter().chain(values.map(|value| format!("{value:+.3}"))).collect()
        });
        lines.extend([output::table(&header, 1, rows), String::new()]);
    }
    lines.push(format!(
        "Mean reward over {} seeds of {} steps: {} effects, {} with no detectable effect, and {} identical to the bit (not listed).",
        results.seeds,
        results.steps,
        count(Outcome::Effect),
        count(Outcome::NoDetectableEffect),
        count(Outcome::Identical)
    ));
    lines.extend(results.warnings());
    lines
}

use std::path::PathBuf;

use anyhow::{Result, bail};
use organism_audits::audit::{Audit, Effect, Found, Outcome, Request, Results};
use organism_audits::{Replay, Shard};
use organism_network::connectome::inline_id_files;
use organism_runs::Run;
use serde_json::json;

use crate::options::ClusterOptions;
use crate::output::{self, Reply};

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

pub fn execute(arguments: Arguments) -> Result<Reply> {
    let request = Request {
        seeds: arguments.seeds,
        steps: arguments.steps,
        organs: arguments
            .organ
            .iter()
            .map(|organ| inline_id_files(organ, ".".as_ref()))
            .collect::<Result<_>>()?,
        situations: arguments.situation,
        checkpoints: arguments.checkpoint,
        every_checkpoint: arguments.every_checkpoint,
        fractions: arguments.fraction,
        activate_hz: arguments.activate,
        screen: arguments.screen,
        controls: arguments.controls,
        shapley: arguments.shapley,
    };
    let run = Run::open(&arguments.run)?;
    let (rig, ledger) = (run.rig(None)?, run.ledger()?.sound()?);
    run.check_physics(&rig)?;
    let (replay, progress) = (Replay::new(&run, &rig, &ledger)?, output::block_progress());
    let cluster = &arguments.cluster;
    let audit = match Audit::find(&replay, arguments.name.as_deref(), &request)? {
        Found::Begun(audit) => audit,
        Found::New { name, .. } if cluster.merge.is_some() => {
            bail!("there is no audit {name} with these settings to merge")
        }
        Found::New { name, design } => Audit::create(&replay, name, design, &progress)?,
    };
    if cluster.slurm {
        return cluster.submit("audit", &run.folder, &[format!("--name={}", audit.name)]);
    }
    if cluster.merge.is_none() && !audit.is_finished() {
        audit.compute(
            &replay,
            cluster.shard.unwrap_or(Shard::WHOLE),
            &*crate::stop_flag()?,
            &progress,
        )?;
    }
    drop(progress);
    if let Some(shard) = cluster.shard {
        let line = format!(
            "shard {shard} of the audit {} is done; --merge {} joins them all",
            audit.name, shard.count
        );
        return Ok(Reply::done(
            vec![line],
            json!({ "name": audit.name, "shard": shard.to_string() }),
        ));
    }
    let results = audit.merge(cluster.merge.unwrap_or(1))?;
    let mut lines = vec![format!("audit {} of {}", audit.name, run.manifest.describe_controller())];
    lines.extend(tables(&results, audit.design.screen));
    lines.push(format!("Every row is in {}.", audit.folder.join("effects.csv").display()));
    Ok(Reply::done(lines, serde_json::to_value(&results)?))
}

fn tables(results: &Results, screen: bool) -> Vec<String> {
    let differing = |rows: &[Effect]| {
        rows.iter().filter(|row| row.outcome != Outcome::Identical).cloned().collect::<Vec<_>>()
    };
    let rows: Vec<Effect> = match screen {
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
